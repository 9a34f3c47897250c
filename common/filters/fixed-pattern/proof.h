/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "proof/proof.h"

void clf_fixed_pattern_prove (ClfProof *proof);

/* Draws a noisy scene with an edge, under stripes, with stuck columns and hot
 * and dead pixels. `seed` decides where those are, and `rand`
 * the noise. */
void clf_fixed_pattern_draw (const ClfFrame *frame, guint32 seed, GRand *rand);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These are the `prove` functions of the three rank filters. */

#pragma once

#include "runtime/job.h"

void clf_prove_median (ClfProof *proof);
void clf_prove_minmax (ClfProof *proof);
void clf_prove_extrema (ClfProof *proof);

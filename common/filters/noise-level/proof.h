/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the noise level within the proofs of the filters that measure it. */

#pragma once

#include "filters/noise-level/reference.h"

/* The scene has this many frames. */
#define CLF_NOISE_LEVEL_FRAMES 3

/* Draws a frame of a scene that meets each of the estimator's rules. */
void clf_noise_level_draw (ClfProof *proof, guint number,
    const ClfValidRange *valid);

/* Fails the proof if the two differ by more than rounding explains. */
void clf_noise_level_compare (ClfProof *proof, const ClfNoiseLevel *actual,
    const ClfNoiseLevel *expected);

/* Updates one of the `references` for each plane of the proof's source, and
 * checks that the filter that has just run has measured the same. */
void clf_noise_level_expect (ClfProof *proof, ClfNoiseReference *references,
    const ClfValidRange *valid);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This folder defines the denoiser in scalar C. The kernels are held to it by
 * the run-time proof and the tests, and so is the model in fitting/. */

#pragma once

#include "clfilters.h"

/* This holds the past of one sequence of progressive frames in one layout. */
typedef struct ClfDenoiseReference ClfDenoiseReference;

ClfDenoiseReference *clf_denoise_reference_new (void);
void clf_denoise_reference_free (ClfDenoiseReference *reference);

/* Writes the planes that are denoised. The frames are in host memory. Neither
 * they nor `params` have defaults left to fill in, and there is no valid range.
 *
 * Rounding can tip the choice between two equally good matches, and the results
 * then drift apart. So this goes on with the vectors that the kernels have
 * `found`, as clf_denoise_read_motion() gives them. It returns the share of
 * those that agree with its own. */
gdouble clf_denoise_reference_run (ClfDenoiseReference *reference,
    const ClfFrame *src, const ClfFrame *dst, const ClfDenoiseParams *params,
    const gfloat *found);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfDenoiseReference, clf_denoise_reference_free)

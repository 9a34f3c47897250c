/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Denoises frames that have a valid range, which are usually depth. */

#pragma once

#include "runtime/job.h"

/* Denoises every plane of one field. */
void clf_denoise_around_holes (const ClfJob *job,
    const ClfDenoiseParams *params);

/* Builds the programs for that, so that setting a valid range need not wait. */
void clf_denoise_require_holes (const ClfJob *job);

/* Proves those programs through clf_denoise_filter, and resets the stream.
 *
 * Only gray and Bayer frames can have a valid range. For others, this and
 * clf_denoise_require_holes() do nothing. */
void clf_denoise_prove_holes (ClfProof *proof);

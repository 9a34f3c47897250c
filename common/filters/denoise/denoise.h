/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares what the denoiser shares with its definition and its proof. */

#pragma once

#include "runtime/job.h"

/* A repeated frame is filtered again only if this says that a setting changed.
 */
static inline gboolean
clf_denoise_is_set_alike (const ClfDenoiseParams *a, const ClfDenoiseParams *b)
{
  return a->strength == b->strength &&
      a->chroma_strength == b->chroma_strength && a->sigma == b->sigma;
}

/* Waits for the vectors of the latest progressive frame: an x and a y for each
 * cell. Free them with g_free(). */
gfloat *clf_denoise_read_motion (ClfStream *stream, GError **error);

void clf_denoise_prove (ClfProof *proof);

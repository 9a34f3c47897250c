/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lays out the one buffer that holds the denoiser's state for a field. */

#pragma once

#include "filters/denoise/mixes.h"

/* Fills in the offsets of the mixes and the CLF_MOTION_LEVELS `levels`. Returns
 * the bytes that it all takes. */
guint64 clf_denoise_lay_out (const ClfFormat *format, ClfMixes *mixes,
    ClfLevel *levels);

/* Waits for the state, and gives the typical sigma in the planes of one mix. */
gboolean clf_denoise_read_sigma (ClfStream *stream, cl_mem memory,
    const ClfDenoiseArgs *args, gdouble *sigma, GError **error);

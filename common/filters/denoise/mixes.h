/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sorts a frame's planes into the mixes that are denoised together. */

#pragma once

#include "denoise/args.h"
#include "runtime/job.h"

typedef struct {
  guint count;
  /* These have the mixes, their sizes and their settings. The one after the
   * last has no channels. */
  ClfDenoiseArgs args[CLF_MAX_PLANES + 1];
  guint planes[CLF_MAX_PLANES][4]; /* the index of each plane of each mix */
} ClfMixes;

/* `params` has no defaults left to fill in. */
ClfMixes clf_denoise_mixes (const ClfJob *job, const ClfDenoiseParams *params);

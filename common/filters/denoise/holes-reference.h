/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the denoising of frames with holes in scalar C, for its proof and the
 * tests. */

#pragma once

#include "noise_level/args.h"
#include "runtime/job.h"

/* This is one sample's history. It starts as zeros. */
typedef struct {
  gdouble average;
  gdouble variance; /* of the average, in squared sigmas; 0: no history */
  gdouble lag; /* the recent mean of its steps, in sigmas */
  /* A step has been so near to a jump that a device may have rounded it the
   * other way, and may give other results from then on. */
  gboolean is_ambiguous;
} ClfTrackReference;

/* Takes the sample's next value, and returns its output before rounding.
 * `level` is the noise of its plane, unless `params` has a sigma. */
gdouble clf_track_reference_update (ClfTrackReference *track, gdouble value,
    const ClfNoiseLevel *level, const ClfDenoiseParams *params);

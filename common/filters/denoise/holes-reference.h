/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the denoising of frames with holes in scalar C, for its proof and the
 * tests. */

#pragma once

#include "noise_level/args.h"
#include "proof/grid.h"
#include "runtime/job.h"

/* This is one sample's history. It starts as zeros. */
typedef struct {
  gdouble average;
  gdouble variance; /* of the average, in squared sigmas; 0: no history */
  gdouble lag; /* the recent mean of its steps, in sigmas */
  gdouble grain,
      frames; /* Only a tile's first sample has these; see ClfGrain. */
} ClfTrackReference;

/* Replaces the next values of a plane's field with their output, before
 * rounding. `tracks` has one for each, and `level` is the plane's noise, unless
 * `params` has a sigma. */
void clf_track_reference_update (ClfGrid *grid, ClfTrackReference *tracks,
    const ClfNoiseLevel *level, const ClfDenoiseParams *params);

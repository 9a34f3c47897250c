/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says which levels each of CLAHE's bins holds.
 *
 * A deep level has a place of 16 bits. The high byte is its bin, and the low
 * byte says how much of the bin lies at or below it. */

#pragma once

#include "histeq/levels.cl"

#define FIXED_BIN_LEVELS (N_LEVELS / CLF_TILE_BINS)
#define BINS(mapping) ((global uchar *) (mapping)->bins)
#define FIXED_PLACE(level) ((((level) + 1) << (16 - LEVEL_BITS)) - 1)

/* In an ordinary picture the bins are even, and a level's place needs no table.
 */
INLINE bool
has_uneven_bins (const global ClfHisteqMapping *mapping)
{
  return MOVING_BINS && mapping->has_uneven_bins;
}

/* Returns the first level of bin `edge`, or N_LEVELS after the last bin. */
INLINE int
edge_level (int edge, const global ClfHisteqMapping *mapping,
    const ClfHisteqArgs *a)
{
  return MOVING_BINS ? mapping->edges[a->turn][edge] : edge * FIXED_BIN_LEVELS;
}

/* Returns where that level lay among the previous frame's edges. */
INLINE float
past_edge (int edge, const global ClfSurvey *survey, const ClfHisteqArgs *a)
{
  if (MOVING_BINS)
    return survey->past_edges[edge];
  return clamp (edge - scene_shift (survey, a) * (1.0f / FIXED_BIN_LEVELS),
      0.0f, (float) CLF_TILE_BINS);
}

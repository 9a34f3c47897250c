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

INLINE float
find_among_edges (const global int *edges, int level)
{
  int bin = 0;

  level = clamp (level, 0, N_LEVELS);
  for (int step = CLF_TILE_BINS / 2; step > 0; step /= 2)
    bin += edges[bin + step] <= level ? step : 0;
  return bin +
      (float) (level - edges[bin]) / max (edges[bin + 1] - edges[bin], 1);
}

/* Returns where the level of an edge lay among the previous frame's edges. */
INLINE float
past_edge (int edge, const global ClfHisteqMapping *mapping,
    const ClfHisteqArgs *a)
{
  const int shift = scene_shift (&mapping->survey, a);

  if (MOVING_BINS)
    return find_among_edges (mapping->edges[!a->turn],
        edge_level (edge, mapping, a) - shift);
  return clamp (edge - shift * (1.0f / FIXED_BIN_LEVELS), 0.0f,
      (float) CLF_TILE_BINS);
}

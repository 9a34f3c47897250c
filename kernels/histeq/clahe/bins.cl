/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says which levels each of CLAHE's bins holds.
 *
 * A deep level has a place of 16 bits. The high byte is its bin, and the low
 * byte says how much of the bin lies at or below it. */

#pragma once

#include "histeq/levels.cl"

#define FIXED_BIN_LEVELS (N_LEVELS / CLF_TILE_BINS)
#define FIXED_PLACE(level) ((((level) + 1) << (16 - LEVEL_BITS)) - 1)

INLINE int
place_of (int level, const global ClfHisteqMapping *mapping)
{
  return MOVING_BINS ? TABLE (mapping)[level] : FIXED_PLACE (level);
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

#if MOVING_BINS
/* Returns the level after the one at which the curve reaches `edge`. */
INLINE int
find_edge (const global float *curve, int edge)
{
  /* The margin keeps rounding from moving the edges of a straight curve. */
  const float height = edge * (1.0f / CLF_TILE_BINS) - 0.5f / N_LEVELS;
  int level = 0;

  if (edge % CLF_TILE_BINS == 0)
    return edge * FIXED_BIN_LEVELS;
  for (int step = N_LEVELS / 2; step > 0; step /= 2)
    level += curve[level + step - 1] < height ? step : 0;
  return level + 1;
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

/* Each work-group finds one bin's levels along the mapping's curve, and writes
 * their places to the table. A bin holds whole levels, and may have none. */
KERNEL (GROUP, 1)
void
place_bins (global uint *unused, global ClfSurvey *survey,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local int ends[2];
  const int bin = get_group_id (0);

  for (int i = get_local_id (0); i < 2; i += GROUP) {
    const int edge = bin + i;
    const int level = ends[i] = find_edge (mapping->curves[a.turn], edge);

    if (i == 0 || edge == CLF_TILE_BINS) {
      mapping->edges[a.turn][edge] = level;
      if (a.history_weight > 0)
        survey->past_edges[edge] = find_among_edges (mapping->edges[!a.turn],
            level - scene_shift (survey, &a));
    }
  }
  GROUP_SYNC ();

  /* The slope has 16 bits of fraction, and takes the last level to 255. */
  const int first = ends[0];
  const int count = ends[1] - first;
  const int slope = (1 << 24) / max (count, 1);
  for (int i = get_local_id (0); i < count; i += GROUP)
    TABLE (mapping)[first + i] = bin << 8 | ((i + 1) * slope - 1) >> 16;
}
#endif

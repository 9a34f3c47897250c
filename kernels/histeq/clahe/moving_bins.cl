/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Spaces CLAHE's bins evenly along a curve, which is steep where a narrow scene
 * has its levels. A bin holds whole levels, and may have none. */

#pragma once

#include "histeq/clahe/bins.cl"
#include "histeq/survey/curves.cl"

INLINE float
bin_curve (const global ClfHisteqMapping *mapping, int level, float share,
    float stretch, float narrowness, int shift, const ClfHisteqArgs *a)
{
  return smoothed (mapping, level,
      blend ((level + 1) * (1.0f / N_LEVELS), 0.5f * (share + stretch),
          narrowness),
      shift, a);
}

/* A level lies in the bin that the curve has reached at the level before. A
 * margin of half a level keeps rounding from moving the edges of a straight
 * curve. */
INLINE int
bin_after (float height)
{
  const uint halves = (uint) (height * (2 * N_LEVELS)) + 1;

  return min (halves / (2 * FIXED_BIN_LEVELS), CLF_TILE_BINS - 1u);
}

/* Returns the bin of any level, from the steps. */
INLINE int
find_bin (const global ClfHisteqMapping *mapping, const Curves *curves,
    int level, int shift, const ClfHisteqArgs *a)
{
  const global ClfSurvey *survey = &mapping->survey;
  const uint before = max (level - 1, 0);
  const float height = bin_curve (mapping, before,
      share_at (survey, curves, before / BLOCK, before),
      stretch_at (survey, curves, before / BLOCK, before, a),
      curves->narrowness, shift, a);

  return level > 0 ? bin_after (height) : 0;
}

/* Returns the bin that holds `level`, plus the part of it that lies below. */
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

/* Puts the edges from `first` to `last` at one level. */
INLINE void
store_edges (global ClfHisteqMapping *mapping, int first, int last, int level,
    int shift, const ClfHisteqArgs *a)
{
  if (last > first || level != last * FIXED_BIN_LEVELS)
    atomic_or (&mapping->has_uneven_bins, true);
  for (int edge = first; edge <= last; edge++)
    mapping->edges[a->turn][edge] = level;
  if (a->history_weight > 0) {
    const float past =
        find_among_edges (mapping->edges[!a->turn], level - shift);
    for (int edge = first; edge <= last; edge++)
      mapping->survey.past_edges[edge] = past;
  }
}

/* Stores this work-item's levels of the curve, their bins, and the edges that
 * follow them. */
INLINE void
place_bins (global ClfHisteqMapping *mapping, const Curves *curves,
    const ClfHisteqArgs *a)
{
  const int shift = scene_shift (&mapping->survey, a);
  int bin = find_bin (mapping, curves, FIRST_OWN_LEVEL, shift, a);
  float heights[OWN_LEVELS];

  for (int i = 0; i < OWN_LEVELS; i++)
    heights[i] = bin_curve (mapping, FIRST_OWN_LEVEL + i, curves->own_share[i],
        curves->own_stretch[i], curves->narrowness, shift, a);
  for (int i = 0; i < OWN_LEVELS; i++)
    mapping->curves[a->turn][FIRST_OWN_LEVEL + i] = heights[i];
  if (FIRST_OWN_LEVEL == 0)
    store_edges (mapping, 0, 0, 0, shift, a);

  for (int i = 0; i < OWN_LEVELS; i++) {
    const int above = FIRST_OWN_LEVEL + i + 1;
    const int next = above < N_LEVELS ? bin_after (heights[i]) : CLF_TILE_BINS;

    BINS (mapping)[above - 1] = bin;
    if (next > bin) {
      store_edges (mapping, bin + 1, next, above, shift, a);
      bin = next;
    }
  }
}

/* Gives each level its place in the table, which needs both edges of its bin.
 * So a later launch does this, and all its work-items take a run of levels. */
INLINE void
fill_places (global ClfHisteqMapping *mapping, const ClfHisteqArgs *a)
{
  const global int *edges = mapping->edges[a->turn];
  global Entry *table = TABLE (mapping);
  const uint n_items = get_global_size (0) * get_num_groups (1) *
      get_num_groups (2);
  const uint item = get_global_id (0) +
      get_global_size (0) *
          (get_group_id (1) + get_num_groups (1) * get_group_id (2));
  const uint run = DIV_UP (N_LEVELS, n_items);
  const int end = min ((item + 1) * run, (uint) N_LEVELS);

  for (int level = item * run; level < end;) {
    const int bin = BINS (mapping)[level];
    const int first = edges[bin];
    const int stop = clamp (edges[bin + 1], level + 1, end);
    /* The slope has 16 bits of fraction, and takes the last level to 255. */
    const int slope = (1 << 24) / max (edges[bin + 1] - first, 1);

    for (; level < stop; level++)
      table[level] = bin << 8 | ((level + 1 - first) * slope - 1) >> 16;
  }
}

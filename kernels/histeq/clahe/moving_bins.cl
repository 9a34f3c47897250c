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
    int level, float narrowness, int shift, const ClfHisteqArgs *a)
{
  const global ClfSurvey *survey = &mapping->survey;
  const uint before = max (level - 1, 0);
  const float height = bin_curve (mapping, before,
      share_at (survey, curves, before / BLOCK, before),
      stretch_at (survey, curves, before / BLOCK, before, a), narrowness, shift,
      a);

  return level > 0 ? bin_after (height) : 0;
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

typedef struct {
  int edges[CLF_TILE_EDGES]; /* of the bins that reach into the block */
  int outer_edges[2]; /* The first and the last of those may lie in any block.
                       */
  int below_edges[2]; /* The search for them has found these levels below. */
} BlockBins;

/* Finds the two outer edges. At each step, every work-item tries one level. */
ALWAYS_INLINE void
find_outer_edges (local BlockBins *bins, const global ClfHisteqMapping *mapping,
    const Curves *curves, float narrowness, int shift, const ClfHisteqArgs *a)
{
  NO_UNROLL
  for (int range = N_LEVELS; range > 1; range = DIV_UP (range, GROUP + 1)) {
    const int rise = DIV_UP (range, GROUP + 1) * (get_local_id (0) + 1);
    const int levels[2] = { bins->below_edges[0] + rise,
      bins->below_edges[1] + rise };
    int found[2];

    UNROLL
    for (int i = 0; i < 2; i++)
      found[i] = find_bin (mapping, curves, min (levels[i], N_LEVELS - 1),
          narrowness, shift, a);
    GROUP_SYNC ();
    UNROLL
    for (int i = 0; i < 2; i++) {
      if (found[i] < bins->outer_edges[i])
        atomic_max (&bins->below_edges[i], min (levels[i], N_LEVELS - 1));
    }
    GROUP_SYNC ();
  }
}

/* Stores this work-group's block of the curve, the edges that follow its
 * levels, and their places in the table. */
ALWAYS_INLINE void
place_bins (global ClfHisteqMapping *mapping, const Curves *curves,
    local BlockBins *bins, const ClfHisteqArgs *a)
{
  global ClfSurvey *survey = &mapping->survey;
  global float *curve = mapping->curves[a->turn];
  const float narrowness = survey->narrowness;
  const int shift = scene_shift (survey, a);
  const int item = get_local_id (0);
  const int end = FIRST_OWN_LEVEL + OWN_LEVELS;
  const int first_bin =
      find_bin (mapping, curves, FIRST_OWN_LEVEL, narrowness, shift, a);
  int bin = first_bin;

  FOR_OWN_LEVELS (level)
    curve[level] = bin_curve (mapping, level, survey->share[level],
        survey->stretch[level], narrowness, shift, a);
  const int last_bin = bin_after (curve[end - 1]);
  for (int level = FIRST_OWN_LEVEL; bin < last_bin; level++) {
    for (const int next = bin_after (curve[level]); bin < next; bin++)
      bins->edges[bin + 1] = level + 1;
  }
  if (item == 0) {
    bins->outer_edges[0] = first_bin;
    bins->below_edges[0] = bins->below_edges[1] = 0;
  }
  if (item == GROUP - 1)
    bins->outer_edges[1] = bin + 1;
  GROUP_SYNC ();

  find_outer_edges (bins, mapping, curves, narrowness, shift, a);
  const int first_edge = bins->outer_edges[0];
  const int last_edge = bins->outer_edges[1];
  if (item == 0) {
    bins->edges[first_edge] = first_edge > 0 ? bins->below_edges[0] + 1 : 0;
    bins->edges[last_edge] = bins->below_edges[1] + 1;
  }
  GROUP_SYNC ();

  bin = first_bin;
  for (int level = FIRST_OWN_LEVEL; level < end;) {
    const int first = bins->edges[bin];
    const int stop = clamp (bins->edges[bin + 1], level + 1, end);
    /* The slope has 16 bits of fraction, and takes the last level to 255. */
    const int slope = (1 << 24) / max (bins->edges[bin + 1] - first, 1);

    for (; level < stop; level++)
      TABLE (mapping)
    [level] = bin << 8 | ((level + 1 - first) * slope - 1) >> 16;
    bin = bin_after (curve[level - 1]);
  }

  /* The first block also stores the edge before it, and the last those after.
   */
  const int from = OWN_BLOCK == 0 ? 0 : first_edge + 1;
  const int to = OWN_BLOCK == N_BLOCKS - 1 ? CLF_TILE_EDGES : last_edge;
  for (int edge = from + item; edge < to; edge += GROUP) {
    const int level = edge <= last_edge ? bins->edges[edge] : N_LEVELS;

    mapping->edges[a->turn][edge] = level;
    if (level != edge * FIXED_BIN_LEVELS)
      atomic_or (&mapping->has_uneven_bins, true);
    if (a->history_weight > 0)
      survey->past_edges[edge] =
          find_among_edges (mapping->edges[!a->turn], level - shift);
  }
}

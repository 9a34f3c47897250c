/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Places CLAHE's 256 bins over the levels of a deep gray frame.
 *
 * The bins are evenly spaced along the bin curve, which rises from 0 to 1. That
 * is a straight line in an ordinary picture, and the mean of the share and the
 * stretch in a narrow scene. A bin holds whole levels, and may have none. */

#pragma once

#include "gain_control/curves.cl"

#define EVEN_BIN_LEVELS (N_LEVELS / CLF_TILE_BINS)

/* Returns the bin curve at `level`. It is smoothed, or one black frame would
 * put the whole scene's past into a single bin. But the past gets no more than
 * half of the bins, so that whatever comes into view has some at once. */
INLINE float
bin_curve_at (const global ClfGain *gain, int level, float share, float stretch,
    float narrowness, int shift, const ClfGainArgs *a)
{
  const float height = blend ((level + 1) * (1.0f / N_LEVELS),
      0.5f * (share + stretch), narrowness);

  if (a->history_weight == 0)
    return height;
  return blend (height,
      gain->bin_curves[!a->turn][level_before_shift (level, shift)],
      min (a->history_weight, 0.5f));
}

/* Returns the bin of the level after the one where the curve has this `height`.
 * A straight curve reaches each edge exactly, so a margin of half a level keeps
 * rounding from moving them. */
INLINE int
bin_after (float height)
{
  return min ((int) (height * CLF_TILE_BINS + 0.5f / EVEN_BIN_LEVELS),
      CLF_TILE_BINS - 1);
}

/* Stores the edges that follow this work-item's levels. `heights` has the bin
 * curve at those levels, and `first_bin` holds the first of them. */
INLINE void
store_edges (global ClfGain *gain, int first_bin, const float *heights,
    const ClfGainArgs *a)
{
  global int *edges = gain->edges[a->turn];
  int bin = first_bin;

  for (int i = 0; i < OWN_LEVELS; i++) {
    const int next = FIRST_OWN_LEVEL + i + 1;
    const int next_bin = next < N_LEVELS ? bin_after (heights[i])
                                         : CLF_TILE_BINS;
    while (bin < next_bin) {
      edges[++bin] = next;
      if (next != bin * EVEN_BIN_LEVELS)
        atomic_or (&gain->has_uneven_bins, true);
    }
  }
  if (FIRST_OWN_LEVEL == 0)
    edges[0] = 0;
}

/* Returns the bin that holds `level`, or the last bin if none does. */
INLINE int
find_bin (const global int *edges, int level)
{
  int bin = 0;

  for (int step = CLF_TILE_BINS / 2; step > 0; step /= 2)
    bin += edges[bin + step] <= level ? step : 0;
  return bin;
}

/* Gives each of this work-item's levels its place, which has 16 bits. The high
 * byte is the level's bin. The low byte is one less than the 256ths of the bin
 * that lie at or below the level, rounded up. */
INLINE void
store_places (global ClfGain *gain, const ClfGainArgs *a)
{
  const global int *edges = gain->edges[a->turn];
  global ushort *places = (global ushort *) gain->places;
  const int end = FIRST_OWN_LEVEL + OWN_LEVELS;

  for (int level = FIRST_OWN_LEVEL; level < end;) {
    const int bin = find_bin (edges, level);
    const int first = edges[bin];
    const int size = edges[bin + 1] - first;

    for (const int stop = clamp (first + size, level + 1, end); level < stop;
         level++)
      places[level] = bin << 8 | small_quotient (level - first, 256, 255, size);
  }
}

/* Returns where an edge lay among the previous frame's edges, as a bin and a
 * fraction of it. Smoothing reads the previous tables there. */
INLINE float
find_past_edge (const global ClfGain *gain, int edge, const ClfGainArgs *a)
{
  const global int *past = gain->edges[!a->turn];
  const int level =
      clamp (gain->edges[a->turn][edge] - gain->shift, 0, N_LEVELS);
  const int bin = find_bin (past, level);

  return bin + (float) (level - past[bin]) / max (past[bin + 1] - past[bin], 1);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says which levels each of CLAHE's 256 bins holds.
 *
 * The bins are of equal size, except in a deep gray frame, where the gain
 * control places them. A deep level has a place of 16 bits: the high byte is
 * its bin, and the low byte is one less than the 256ths of the bin that lie at
 * or below the level. */

#pragma once

#include "levels/levels.cl"
#include "histeq/args.h"

#define EVEN_BIN_LEVELS (N_LEVELS / CLF_TILE_BINS)
#define EVEN_PLACE(level) ((((level) + 1) << (16 - LEVEL_BITS)) - 1)

/* An ordinary picture has even bins in deep gray too. Its pixels then need no
 * table to find their places. */
INLINE bool
has_uneven_bins (const global ClfGain *gain)
{
  return DEEP_GRAY && gain->has_uneven_bins;
}

#define UNEVEN_PLACES(gain) ((const global ushort *) (gain)->places)

/* Returns the first level of bin `edge`, or N_LEVELS after the last bin. */
INLINE int
edge_level (int edge, const global ClfGain *gain, const ClfHisteqArgs *a)
{
  return DEEP_GRAY ? gain->edges[a->turn][edge] : edge * EVEN_BIN_LEVELS;
}

/* Returns where an edge lay among the previous frame's edges. */
INLINE float
past_edge (int edge, const global ClfGain *gain)
{
  if (DEEP_GRAY)
    return gain->past_edges[edge];
  return clamp (edge - gain->shift * (1.0f / EVEN_BIN_LEVELS), 0.0f,
      (float) CLF_TILE_BINS);
}

/* Returns the share of the levels below an edge, by which the bins get their
 * limits and what is cut off. In an ordinary picture it rises evenly from 0 at
 * black to 1 at white, and goes on beyond both. */
INLINE float
share_below (int edge, const global ClfGain *gain, const ClfHisteqArgs *a)
{
  const int level = edge_level (edge, gain, a);
  const float even = (level - a->black) * (1.0f / (a->white + 1 - a->black));

  if (!DEEP_GRAY)
    return even;
  return blend (even, level ? gain->share[level - 1] : 0, gain->narrowness);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Floats have no range of their own. So that their scale does not matter, the
 * noise is measured against a unit and a white that come from the frame. */

#pragma once

#include "noise/blocks.cl"

#if IS_FLOAT
#define PROBES 128

/* A unit and its reciprocal both have to be normal numbers. */
INLINE float
usable_unit (const global ClfNoiseCounts *counts)
{
  return clamp (counts->unit, 1e-37f, 1e37f);
}

/* Looks through this probe's share of the blocks for one that varies. Returns
 * its highest value minus its lowest, or 0, and the highest value seen. */
INLINE float2
probe_blocks (const global uchar *src, int probe, const ClfNoiseArgs *a)
{
  const int per_channel = a->blocks_x * a->blocks_y;
  const int share = DIV_UP (per_channel * a->channels, PROBES);
  float2 found = (float2) (0, -FLT_MAX);

  for (int i = 0; i < share && found.x == 0; i++) {
    const int index = probe + (probe + i) % share * PROBES;
    const int channel = index / per_channel;
    const int2 place =
        (int2) (index % a->blocks_x, index % per_channel / a->blocks_x);
    float8 block[8];
    float2 ends;

    if (channel < a->channels &&
        load_sampled_block (block, &ends, src,
            rows_of_channel (a->planes.src, channel), place, a))
      found = (float2) (ends.y - ends.x, fmax (found.y, ends.y));
  }
  return found;
}

/* One work-group finds the scale of a set, unless an earlier plane gave it. The
 * unit is the spread of a block that is flatter than nine in ten. */
KERNEL (GROUP, 1)
void
find_scale (const global uchar *src, global ClfNoiseCounts *all_counts,
    ClfNoiseArgs a)
{
  local float spreads[PROBES], highest[PROBES];
  global ClfNoiseCounts *counts = all_counts + a.set;
  const bool known = counts->unit > 0;

  for (int probe = get_local_id (0); probe < PROBES; probe += GROUP) {
    const float2 found = probe_blocks (src, probe, &a);
    spreads[probe] = found.x;
    highest[probe] = found.y;
  }
  GROUP_SYNC ();

  for (int probe = get_local_id (0); probe < PROBES; probe += GROUP) {
    const float own = spreads[probe];
    float white = -FLT_MAX;
    int count = 0;
    int rank = 0;

#pragma unroll 1
    for (int other = 0; other < PROBES; other++) {
      const float spread = spreads[other];
      white = fmax (white, highest[other]);
      count += spread > 0;
      rank += spread > 0 && (spread < own || (spread == own && other < probe));
    }
    if (!known && own > 0 && rank == count / 10) {
      counts->unit = own;
      counts->white = white;
    }
  }
}
#endif

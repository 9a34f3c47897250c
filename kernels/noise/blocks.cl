/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads the 8x8 blocks that the noise is measured on. */

#pragma once

#include "lib/float_samples.cl"
#include "noise/args.h"

INLINE float
lowest_of (float8 v)
{
  const float4 four = min (v.lo, v.hi);

  return min (min (four.x, four.y), min (four.z, four.w));
}

/* Loads sampled block `place`, and gives its lowest and its highest value.
 * Returns false if it has a hole. */
INLINE bool
load_sampled_block (float8 *block, float2 *ends, const global uchar *src,
    ClfRows rows, int2 place, const ClfNoiseArgs *a)
{
  const int2 corner = place * a->gap * CLF_NOISE_BLOCK;
  float values[8];
  float8 lows = INFINITY;
  float8 highs = -INFINITY;
  int8 unordered = 0;

  UNROLL_ON_GPU
  for (int y = 0; y < 8; y++) {
    const global uchar *row = ROW (src, rows, corner.y + y);
    UNROLL
    for (int x = 0; x < 8; x++)
      values[x] = to_value (load_sample (row, (corner.x + x) * a->planes.step));
    block[y] = vload8 (0, values);
    lows = block[y] < lows ? block[y] : lows;
    highs = block[y] > highs ? block[y] : highs;
    unordered |= block[y] != block[y];
  }

  *ends = (float2) (lowest_of (lows), -lowest_of (-highs));
  return !(IS_FLOAT && any (unordered)) && is_valid (ends->x, &a->planes) &&
      is_valid (ends->y, &a->planes);
}

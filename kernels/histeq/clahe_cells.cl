/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds a level among CLAHE's bins, and blends the four tiles of a cell. */

#pragma once

#include "histeq/pixel_io.cl"

/* These are what one edge maps to in the tiles at a cell's top left, top right,
 * bottom left and bottom right. */
#if DEEP
typedef float Corner;
typedef float4 Corners;
#else
typedef uchar Corner;
typedef uint Corners;
#endif

#define CELL(mapping, x, y, a) \
  ((global Corners *) ((mapping) + \
       CLF_CLAHE_CELLS ((a)->tiles_x, (a)->tiles_y)) + \
      ((y) * ((a)->tiles_x + 1) + (x)) * CLF_TILE_EDGES)

#define LAST_BIN_POSITION (CLF_TILE_BINS - 0x1p-10f)

/* Returns the bin of a deep level, with its place in the bin as the fraction.
 * `range` is x and y of CLF_CLAHE_BINS. */
INLINE float
bin_position (int level, float2 range)
{
  return clamp ((level - range.x) * range.y, 0.0f, LAST_BIN_POSITION);
}

/* CPUs clamp integers much faster than floats. */
INLINE int
bin_of (int level, float2 range)
{
  if (CPU_SHAPE)
    return clamp ((int) ((level - range.x) * range.y), 0, CLF_TILE_BINS - 1);
  return (int) bin_position (level, range);
}

#define LERP(a, b, t) MUL_ADD ((b) - (a), t, a)

/* Returns 2^15 plus the second byte of `bits`. In such a float that byte is the
 * whole part, so bytes become floats and come back without a conversion. */
#define BIASED(real, bits) as_##real (0x47000000u | (0xff00u & (bits)))

/* Defines the 8-bit blend for one pixel, or for a vector of them. */
#define DEFINE_BLEND(name, real, bits) \
  INLINE bits name (bits corners, bits level, real across, float down, \
      float input_weight) \
  { \
    const real top_left = BIASED (real, corners << 8); \
    const real top_right = BIASED (real, corners); \
    const real left = LERP (top_left, BIASED (real, corners >> 8), down); \
    const real right = LERP (top_right, BIASED (real, corners >> 16), down); \
    const real target = LERP (left, right, across); \
    const real blend = LERP (target, BIASED (real, level << 8), input_weight); \
    return as_##bits (blend + 0.5f) >> 8 & 0xff; \
  }

DEFINE_BLEND (blend_one, float, uint)
DEFINE_BLEND (blend_eight, float8, uint8)

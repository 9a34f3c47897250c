/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Blends the four tiles of one of CLAHE's cells. */

#pragma once

#include "histeq/levels.cl"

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
  ((global Corners *) ((global float4 *) ((mapping) + 1) + \
       CLF_CLAHE_CELLS ((a)->tiles_x, (a)->tiles_y)) + \
      ((y) * ((a)->tiles_x + 1) + (x)) * CLF_TILE_EDGES)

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
    const real mixed = LERP (target, BIASED (real, level << 8), input_weight); \
    return as_##bits (mixed + 0.5f) >> 8 & 0xff; \
  }

DEFINE_BLEND (blend_one, float, uint)
DEFINE_BLEND (blend_eight, float8, uint8)

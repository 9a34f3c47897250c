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

/* Returns 2^15 + 0.5 plus one byte of `bits`. In such a float the second byte
 * is the whole part, so bytes become floats and come back rounded, without a
 * conversion. */
#define BIAS 0x47000080u
#if NVIDIA
/* The compiler would take three instructions for this. */
INLINE float
biased_byte (uint bits, int byte)
{
  uint result;

  asm("prmt.b32 %0, %1, %2, %3;"
      : "=r"(result)
      : "r"(bits), "r"(BIAS), "r"(0x7404u | byte << 4));
  return as_float (result);
}
#define BIASED(real, bits, byte) biased_byte (bits, byte)
#else
#define BIASED(real, bits, byte) \
  as_##real (BIAS | (0xff00u & (bits) >> 8 * (byte) << 8))
#endif

/* Defines the 8-bit blend for one pixel, or for a vector of them. */
#define DEFINE_BLEND(name, real, bits) \
  INLINE bits name (bits corners, bits level, real across, float down, \
      bool mixes, float input_weight) \
  { \
    const real top_left = BIASED (real, corners, 0); \
    const real top_right = BIASED (real, corners, 1); \
    const real left = LERP (top_left, BIASED (real, corners, 2), down); \
    const real right = LERP (top_right, BIASED (real, corners, 3), down); \
    const real target = LERP (left, right, across); \
    const real mixed = \
        mixes ? LERP (target, BIASED (real, level, 0), input_weight) : target; \
    return as_##bits (mixed) >> 8 & 0xff; \
  }

DEFINE_BLEND (blend_one, float, uint)
#if CPU_SHAPE
DEFINE_BLEND (blend_sixteen, float16, uint16)
#endif

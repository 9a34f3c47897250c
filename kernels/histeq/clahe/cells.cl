/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Blends the targets of the four tiles around a pixel, bilinearly.
 *
 * A cell is the area between the centres of four tiles. It keeps their targets
 * side by side, so that a pixel gets all four with one load. */

#pragma once

#include "levels/levels.cl"
#include "histeq/args.h"

/* These are the targets of one edge in the tiles at a cell's top left, top
 * right, bottom left and bottom right. */
#if DEEP
typedef float Corner;
typedef float4 Corners;
#else
typedef uchar Corner;
typedef uint Corners;
#endif

#define CELL(mapping, x, y, a) \
  ((global Corners *) ((global float4 *) (mapping) + \
       CLF_CLAHE_CELLS ((a)->tiles_x, (a)->tiles_y)) + \
      ((y) * ((a)->tiles_x + 1) + (x)) * CLF_TILE_EDGES)

#define LERP(a, b, t) MUL_ADD ((b) - (a), t, a)

/* BIASED gives the float 2^15 + 0.5 plus one byte of `bits`. The second byte of
 * such a float holds the whole part above 2^15. So bytes become floats, and
 * come back rounded after a blend, without slow conversions. */
#define BIAS 0x47000080u
#define BIASED(real, bits, byte) \
  as_##real (BIAS | (0xff00u & (bits) >> 8 * (byte) << 8))

/* Defines the 8-bit blend, with `strength`, for one pixel or a vector of them.
 * The pixel lies the fractions `across` and `down` into its cell. */
#define DEFINE_BLEND_BYTES(name, real, bits) \
  INLINE bits name (bits corners, bits level, real across, float down, \
      float input_weight) \
  { \
    const real top_left = BIASED (real, corners, 0); \
    const real top_right = BIASED (real, corners, 1); \
    const real left = LERP (top_left, BIASED (real, corners, 2), down); \
    const real right = LERP (top_right, BIASED (real, corners, 3), down); \
    const real target = LERP (left, right, across); \
    const real mixed = LERP (target, BIASED (real, level, 0), input_weight); \
    return as_##bits (mixed) >> 8 & 0xff; \
  }

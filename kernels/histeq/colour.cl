/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a colour's hue and saturation as its luma changes. */

#pragma once

#include "lib/prelude.cl"

/* Darker colours than this are mostly noise, in parts of the range. */
#define DARKEST_COLOUR (1.0f / 128)

/* Unlike min() and max(), these are one instruction on a CPU. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Defines a function for one colour, or for a vector of them. Its luma goes
 * `from` one value `to` another, both above black, and its brightest primary is
 * `excess` above its luma. The function gives the factor for its chroma. It
 * returns the factor for the new luma, which is 1 unless that primary would
 * then pass the end of the `range`. */
#define DEFINE_SCALE_COLOUR(name, real) \
  INLINE real name (real from, real to, real excess, float range, real *gain) \
  { \
    to = GREATER (to, 0x1p-10f); \
    const real darkest = LESSER (to, range * DARKEST_COLOUR); \
    const real wanted = to / GREATER (from, darkest); \
    const real brightest = to + wanted * excess; \
    const real ceiling = GREATER (from + excess, range); \
    const real dimming = brightest > ceiling ? ceiling / brightest : 1.0f; \
    *gain = wanted * dimming; \
    return dimming; \
  }

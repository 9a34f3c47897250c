/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales a colour along with its luma, so that its hue and saturation stay. */

#pragma once

#include "lib/prelude.cl"

/* Colours darker than this part of the range are mostly noise, so they gain no
 * more than a colour of this brightness would. */
#define DARKEST_COLOUR (1.0f / 128)

/* Unlike min() and max(), these are one instruction on a CPU. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Defines a function for one colour, or for a vector of them.
 *
 * The colour's luma goes `from` one value `to` another, both measured from
 * black, so its chroma wants the gain to / from. Its brightest primary lies
 * `excess` above its luma. If that primary would end beyond the `range`, the
 * whole new colour is dimmed until it fits. The function returns that dimming,
 * which is the factor for the new luma, and gives the chroma's final `gain`.
 *
 * Up to reference white, PQ's codes are about the square root of an ordinary
 * picture's. Saturation then stays with the square root of that gain. */
#define DEFINE_SCALE_COLOUR(name, real) \
  INLINE real name (real from, real to, real excess, float range, bool is_pq, \
      real *gain) \
  { \
    to = GREATER (to, 0x1p-10f); \
    const real darkest = LESSER (to, range * DARKEST_COLOUR); \
    real wanted = native_divide (to, GREATER (from, darkest)); \
    if (is_pq) \
      wanted = native_sqrt (wanted); \
    const real brightest = to + wanted * excess; \
    const real ceiling = GREATER (from + excess, GREATER (to, range)); \
    const real dimming = \
        brightest > ceiling ? native_divide (ceiling, brightest) : 1.0f; \
    *gain = wanted * dimming; \
    return dimming; \
  }

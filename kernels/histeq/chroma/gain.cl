/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales chroma samples by the gain of the luma that they cover. */

#pragma once

#include "histeq/args.h"
#include "histeq/colour.cl"

/* A CPU computes with a run of this many chroma samples at a time. `real` holds
 * a number for each of them. */
#if CPU_SHAPE
#define RUN 8
typedef float8 real;
#else
#define RUN 1
typedef float real;
#endif

#define FOR_COVERED_LUMA(i) \
  UNROLL \
  for (int i = 0; i < SUB_X * SUB_Y; i++)

/* These are codes. The sums are of the covered luma, before and after it was
 * equalised. */
typedef struct {
  real u, v, old_sum, new_sum;
} Colour;

DEFINE_SCALE_COLOUR (scale_colour, real)

/* Returns how far the brightest primary is above luma. The matrix is unknown,
 * so each primary has the larger of its BT.601 and BT.709 weights. */
INLINE real
excess_of (real u, real v)
{
  const real red_or_blue = GREATER (1.575f * v, 1.856f * u);

  return GREATER (red_or_blue, -0.344f * u - 0.714f * v);
}

/* Keeps scaled chroma within the codes. Dimmed luma cannot leave them. */
INLINE real
clamp_chroma (real value, const ClfChromaArgs *a)
{
  value = LESSER (value, a->chroma.max_code);
  return GREATER (value, 0.0f);
}

/* Gives the colour its new chroma. Returns the dimming of its luma, which
 * is 1 unless the colour would leave the gamut. */
INLINE real
follow_luma (Colour *colour, const ClfChromaArgs *a)
{
  const float per_pixel = 1.0f / (SUB_X * SUB_Y);
  const real u = colour->u - a->neutral;
  const real v = colour->v - a->neutral;
  real gain;
  const real dimming = scale_colour (colour->old_sum * per_pixel - a->black,
      colour->new_sum * per_pixel - a->black,
      excess_of (u, v) * a->luma_per_chroma, a->white - a->black, a->is_pq,
      &gain);

  /* Noise can make a colour that has a primary below black. Its U and V stop at
   * their legal range together, so that the hue holds. */
  const real larger = GREATER (fabs (u), fabs (v));
  const real most = native_divide (GREATER (larger, 0.5f * a->chroma_range),
      GREATER (larger, 1.0f));
  gain = LESSER (gain, most);
  colour->u = clamp_chroma (a->neutral + u * gain, a);
  colour->v = clamp_chroma (a->neutral + v * gain, a);
  return dimming;
}

/* HDR's highlights stay as they are. */
INLINE real
dim_luma (real luma, real dimming, const ClfChromaArgs *a)
{
  return luma > a->last_valid
      ? luma
      : MUL_ADD (luma - a->black, dimming, (real) a->black);
}

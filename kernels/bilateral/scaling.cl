/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales samples so that a tap's weight is exp2 (spatial - difference^2). A
 * hole is scaled to a value so remote that its weight vanishes. */

#pragma once

#include "lib/prelude.cl"
#include "bilateral/args.h"
#include "noise_level/args.h"

#define HOLE 1e15f
#define MAX_SCALED 1e14f

/* A general program takes the window from the arguments, which are `a`. */
#if SPECIALISED
#define HOLES FIXED_HOLES
#define AUTOMATIC FIXED_AUTOMATIC
#define RX FIXED_RX
#define RY FIXED_RY
#define SHAPE FIXED_SHAPE
#else
#define HOLES ((CHANNELS == 1 || IS_FLOAT) && a->has_holes)
#define AUTOMATIC (a->first_level >= 0)
#define RX (a->window.rx)
#define RY (a->window.ry)
#define SHAPE (a->window.shape)
#endif

#if CPU_SHAPE
typedef float16 real;
#define ANY(mask) any (mask)
#define AS_REAL as_float16
#define AS_BITS as_int16
#else
typedef float real;
#define ANY(mask) (mask)
#define AS_REAL as_float
#define AS_BITS as_int
#endif

typedef struct {
  real channel[CHANNELS];
  uint bytes; /* all channels, if packed.cl applies */
} Pixel;

typedef struct {
  float scale, unscale; /* from sample units, and back */
  float gain; /* from the weighted differences to sample units */
  const global ClfNoiseLevel *noise; /* for an automatic range */
} Scaling;

/* A picture that is full of detail loses more than it gains by a wide range. */
INLINE float
automatic_sigma (const global ClfNoiseLevel *noise)
{
  const float first = noise->sigma;
  float squares = 0;
  float noise_share = 0;

  /* The squares of float samples could overflow, so these are relative. */
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const float share = c > 0 && first > 0 ? noise[c].sigma / first : 1;
    squares += share * share / CHANNELS;
    noise_share += noise[c].noise_share / CHANNELS;
  }
  return first * sqrt (squares * noise_share);
}

/* An automatic range follows the noise level by level: the filter works on
 * values that are bent so that all their levels are equally noisy. */
INLINE real
bend (real value, const global ClfLevelMap *by)
{
  real sum = value;

  UNROLL
  for (int i = 0; i < CLF_NOISE_BANDS; i++) {
    real part = value - by->starts[i];
    part = part > 0.0f ? part : 0.0f;
    part = part < by->widths[i] ? part : by->widths[i];
    sum = MUL_ADD (part, by->gains[i], sum);
  }
  return sum;
}

INLINE Scaling
find_scaling (const global ClfNoiseLevel *noise, const ClfBilateralArgs *a)
{
  const float sigma = a->sigma_range *
      (AUTOMATIC ? automatic_sigma (noise + a->first_level) : 1.0f);

  noise += AUTOMATIC ? a->first_level + CHANNELS / 2 : 0;

  /* Without noise there is nothing to smooth, but holes are still filled. This
   * scale keeps the most values exact for that. */
  if (IS_FLOAT && !(sigma > 0))
    return (Scaling){ 0x1p-40f, 0x1p40f, 0, noise };

  /* The constant is the root of log2 (e) / 2. */
  const float scale = 0.8493218f /
      (IS_FLOAT ? clamp (sigma, 1e-37f, 1e37f) : fmax (sigma, 1e-2f));
  return (Scaling){ scale, 1.0f / scale, 1.0f / scale, noise };
}

INLINE real
to_scaled (real value, Scaling scaling, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  real scaled = (AUTOMATIC ? bend (value, &scaling.noise->bend) : value) *
      scaling.scale;

  if (IS_FLOAT)
    scaled = clamp (scaled, -MAX_SCALED, MAX_SCALED);
  if (HOLES)
    scaled = value >= planes->valid_min && value <= planes->valid_max ? scaled
                                                                      : HOLE;
  return scaled;
}

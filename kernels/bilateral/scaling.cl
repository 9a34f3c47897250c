/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales samples so that a tap's weight is exp2 (spatial - difference^2). A
 * hole is scaled to a value so remote that its weight vanishes. */

#pragma once

#include "lib/prelude.cl"
#include "bilateral/args.h"
#include "noise/args.h"

#define HOLE 1e15f
#define MAX_SCALED 1e14f

/* A general program takes the window from the arguments, which are `a`. */
#if SPECIALISED
#define HOLES FIXED_HOLES
#define RX FIXED_RX
#define RY FIXED_RY
#define SHAPE FIXED_SHAPE
#else
#define HOLES ((CHANNELS == 1 || IS_FLOAT) && a->has_holes)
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
} Pixel;

typedef struct {
  float scale, unscale; /* from sample units, and back */
  float gain; /* from the weighted differences to sample units */
} Scaling;

INLINE Scaling
find_scaling (const global ClfNoise *noise, const ClfBilateralArgs *a)
{
  const float sigma = a->sigma_range *
      (a->noise_set < 0 ? 1.0f : noise[a->noise_set].sigma);

  /* Without noise there is nothing to smooth, but holes are still filled. This
   * scale keeps the most values exact for that. */
  if (IS_FLOAT && !(sigma > 0))
    return (Scaling){ 0x1p-40f, 0x1p40f, 0 };

  /* The constant is the root of log2 (e) / 2. */
  const float scale = 0.8493218f /
      (IS_FLOAT ? clamp (sigma, 1e-37f, 1e37f) : fmax (sigma, 1e-2f));
  return (Scaling){ scale, 1.0f / scale, 1.0f / scale };
}

INLINE real
to_scaled (real value, float scale, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  real scaled = value * scale;

  if (IS_FLOAT)
    scaled = clamp (scaled, -MAX_SCALED, MAX_SCALED);
  if (HOLES)
    scaled = value >= planes->valid_min && value <= planes->valid_max ? scaled
                                                                      : HOLE;
  return scaled;
}

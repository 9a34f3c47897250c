/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales the bilateral filter's samples, so that each weight takes a single
 * exp2().
 *
 * A tap is one pixel of a window. At (x, y) from the centre, and at a distance
 * d from it in value, its weight is
 *
 *   exp (-(x^2 + y^2) / (2 sigma_space^2)) * exp (-d^2 / (2 sigma_range^2)).
 *
 * With the values multiplied by sqrt (log2 (e) / 2) / sigma_range, that becomes
 * exp2 (spatial - d^2), where `spatial` depends only on x and y.
 *
 * A hole gets the scaled value HOLE, which is so far from every valid one that
 * its weight vanishes without a test. */

#pragma once

#include "lib/prelude.cl"
#include "bilateral/args.h"
#include "noise_level/args.h"

#define HOLE 1e15f
#define MAX_SCALED 1e14f

/* A specialised program has these as constants. The general one reads them from
 * the kernel's arguments, which must be in scope as `a`. */
#if SPECIALISED
#define HOLES FIXED_HOLES
#define AUTOMATIC FIXED_AUTOMATIC
#define RX FIXED_RX
#define RY FIXED_RY
#define SHAPE FIXED_SHAPE
#else
#define HOLES ((CHANNELS == 1 || IS_FLOAT) && a->has_holes)
#define AUTOMATIC (a->noise_index >= 0)
#define RX (a->window.rx)
#define RY (a->window.ry)
#define SHAPE (a->window.shape)
#endif

/* A `real` is one value on a GPU, and the values of sixteen neighbouring pixels
 * on a CPU. */
#if CPU_SHAPE
typedef float16 real;
#define ANY(mask) any (mask)
#else
typedef float real;
#define ANY(mask) (mask)
#endif

typedef struct {
  real channel[CHANNELS];
  uint bytes; /* the channels as one byte each, for packed.cl */
} Pixel;

typedef struct {
  float scale, unscale; /* from sample units, and back */
  float shift_unscale; /* This is `unscale`, or 0 to smooth nothing. */
  const global ClfNoiseLevel *noise; /* for an automatic range */
} Scaling;

/* Returns the sigma that an automatic range is a multiple of. It is the root
 * mean square of the channels' noise, times the root of the share of the
 * picture's detail that is noise. A picture that is full of real detail thus
 * gets a narrower range. */
INLINE float
automatic_sigma (const global ClfNoiseLevel *noise)
{
  const float first = noise->sigma;
  float squares = 0;
  float noise_share = 0;

  /* The squares of float samples could overflow, so the sigmas are taken
   * relative to the first. */
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const float ratio = c > 0 && first > 0 ? noise[c].sigma / first : 1;
    squares += ratio * ratio / CHANNELS;
    noise_share += noise[c].noise_share / CHANNELS;
  }
  return first * sqrt (squares * noise_share);
}

/* Applies a piecewise linear map. A camera's noise depends on brightness, so
 * with an automatic range the filter works on values that the map `bend` has
 * made equally noisy everywhere. The map `unbend` takes its results back. */
INLINE real
apply_map (real value, const global ClfLevelMap *by)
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
      (AUTOMATIC ? automatic_sigma (noise + a->noise_index) : 1.0f);

  /* All channels use the maps of the middle one, which for RGB is green. */
  noise += AUTOMATIC ? a->noise_index + CHANNELS / 2 : 0;

  /* Without noise there is nothing to smooth, but a hole is still filled with
   * its nearest valid sample. Scaling by a power of two keeps that sample
   * exact, and this one brings large floats within MAX_SCALED. */
  if (IS_FLOAT && !(sigma > 0))
    return (Scaling){ 0x1p-40f, 0x1p40f, 0, noise };

  /* The constant is the root of log2 (e) / 2. */
  const float scale = 0.8493218f /
      (IS_FLOAT ? clamp (sigma, 1e-37f, 1e37f) : fmax (sigma, 1e-2f));
  return (Scaling){ scale, 1.0f / scale, 1.0f / scale, noise };
}

/* Returns the scaled form of a value in sample units. */
INLINE real
to_scaled (real value, Scaling scaling, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  real scaled = (AUTOMATIC ? apply_map (value, &scaling.noise->bend) : value) *
      scaling.scale;

  if (IS_FLOAT)
    scaled = clamp (scaled, -MAX_SCALED, MAX_SCALED);
  if (HOLES)
    scaled = value >= planes->valid_min && value <= planes->valid_max ? scaled
                                                                      : HOLE;
  return scaled;
}

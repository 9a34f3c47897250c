/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Weighs the taps, for both the GPU's and the CPU's kernel. Every variant adds
 * them column by column, so that all round alike. */

#pragma once

#include "bilateral/scaling.cl"
#include "bilateral/fetch.cl"

/* Below this total weight, a filled hole just copies its nearest valid sample.
 */
#define MIN_WEIGHT 1e-12f

/* Returns 2^x for x <= 0. The relative error is 2e-3 for 8-bit samples, and
 * 4e-6 for deeper ones. */
INLINE real
polynomial_exp2 (real x)
{
  x = x > -120.0f ? x : -120.0f;
  const real whole = x + 0x1.8p23f;
  const real f = x - (whole - 0x1.8p23f);
#if SAMPLE_BYTES == 1
  const real power = MUL_ADD (f, 0.23985936f, 0.70294179f);
#else
  real power = MUL_ADD (f, 0.00958285f, 0.05590643f);
  power = MUL_ADD (power, f, 0.24024099f);
  power = MUL_ADD (power, f, 0.69312419f);
#endif
  return AS_REAL (AS_BITS (MUL_ADD (power, f, 1.0f)) + (AS_BITS (whole) << 23));
}

INLINE real
hardware_exp2 (real x)
{
#if NVIDIA
  /* NVIDIA's native_exp2() spends three more instructions on denormals. */
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
#else
  return native_exp2 (x);
#endif
}

INLINE real
reciprocal (real x)
{
#if NVIDIA
  /* As with exp2(), no denormal comes here. */
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  return inverse;
#elif SAMPLE_BYTES == 1
  return native_recip (x);
#else
  /* The native_recip() of Intel's CPU runtime is too coarse for deep samples.
   */
  return 1.0f / x;
#endif
}

/* A hole borrows its centre from the nearest valid sample, and from the
 * highest of those that are equally near. In a depth map that is the
 * background. */
OUTLINE real
nearest_valid (const Source *source, int row, const ClfBilateralArgs *a)
{
  real nearest = HOLE;
  real least = HOLE;

#pragma unroll 1
  for (int dx = -RX; dx <= RX; dx++) {
    const int reach = window_reach (SHAPE, abs (dx), RY, RX);
/* A GPU with few registers would spill if this were unrolled. */
#if SPECIALISED && OUTPUTS < 8
#pragma unroll 1
#endif
    for (int dy = -reach; dy <= reach; dy++) {
      const real value = fetch (source, dx, row + dy, a).channel[0];
      const real distance = value < HOLE ? (real) (dx * dx + dy * dy)
                                         : 2 * HOLE;
      nearest = distance < least || (distance == least && value > nearest)
          ? value
          : nearest;
      least = distance < least ? distance : least;
    }
  }
  return nearest;
}

/* This accumulates one output. */
typedef struct {
  Pixel centre;
  Pixel shift; /* the weighted differences from the centre */
  real weight;
} Sum;

INLINE Sum
start_sum (const Source *source, int row, const ClfBilateralArgs *a)
{
  Sum sum = { fetch (source, 0, row, a) };

  if (CHANNELS == 1 && HOLES && a->fill_holes &&
      ANY (sum.centre.channel[0] == HOLE))
    sum.centre.channel[0] = nearest_valid (source, row, a);
  return sum;
}

/* Two pixels give each other the same weight. If one of them is `reversed`,
 * both take the same difference, and a compiler computes that weight only once.
 */
INLINE void
add_tap (Sum *sum, Pixel tap, float spatial, const bool reversed,
    const bool by_polynomial)
{
  real exponent = spatial;

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    tap.channel[c] = reversed ? sum->centre.channel[c] - tap.channel[c]
                              : tap.channel[c] - sum->centre.channel[c];
    exponent = MUL_ADD (-tap.channel[c], tap.channel[c], exponent);
  }
  const real weight = by_polynomial ? polynomial_exp2 (exponent)
                                    : hardware_exp2 (exponent);
  sum->weight += weight;
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    sum->shift.channel[c] = MUL_ADD (reversed ? -weight : weight,
        tap.channel[c], sum->shift.channel[c]);
}

/* Returns channel `c` in sample units. Its input, `original`, is only needed if
 * there can be holes. */
INLINE real
output_value (real original, const Sum *sum, int c, Scaling scaling,
    const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  real step = reciprocal (sum->weight) * scaling.gain;
  const real centre = sum->centre.channel[c];
  real start = centre * scaling.unscale;

  if (HOLES) {
    step = sum->weight > MIN_WEIGHT ? step : 0.0f;
    start = original >= planes->valid_min && original <= planes->valid_max
        ? (AUTOMATIC ? bend (original, &scaling.noise->bend) : original)
        : start;
  }

  real value = MUL_ADD (sum->shift.channel[c], step, start);
  if (AUTOMATIC)
    value = bend (value, &scaling.noise->unbend);
  if (!HOLES)
    return value;
  return centre == HOLE ? original
                        : clamp (value, planes->valid_min, planes->valid_max);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Weighs the bilateral filter's taps and makes their mean, for both the GPU's
 * kernel and the CPU's. scaling.cl has the formula of a weight.
 *
 * The mean is taken as centre + sum (weight * (tap - centre)) / sum (weight).
 * The differences are needed for the weights anyway, and their sum loses less
 * to rounding than that of the samples would. */

#pragma once

#include "bilateral/scaling.cl"
#include "bilateral/fetch.cl"

/* Below this total weight, a filled hole just copies its nearest valid sample.
 */
#define MIN_WEIGHT 1e-12f

#if CPU_SHAPE && defined(__AVX512DQ__)
/* Returns 2^x for x <= 0, with half the instructions of the next function and
 * the same errors. AVX-512 has one that gives f = x - floor (x), and one that
 * multiplies by 2^floor (x). A polynomial gives 2^f. */
INLINE real
fast_exp2 (real x)
{
  enum { ALL_LANES = 0xffff, USUAL_ROUNDING = 4, QUIET_FLOOR = 9 };
  const real f = __builtin_ia32_reduceps512_mask (x, QUIET_FLOOR, x, ALL_LANES,
      USUAL_ROUNDING);
#if SAMPLE_BYTES == 1
  const real power = MUL_ADD (f, 0.32993242f, 0.66596093f);
#else
  real power = MUL_ADD (f, 0.01342740f, 0.05224102f);
  power = MUL_ADD (power, f, 0.24128112f);
  power = MUL_ADD (power, f, 0.69304468f);
#endif
  return __builtin_ia32_scalefps512_mask (MUL_ADD (power, f, 1.0f), x, x,
      ALL_LANES, USUAL_ROUNDING);
}
#elif CPU_SHAPE
/* Returns 2^x for x <= 0, as a CPU has no instruction for it.
 *
 * Adding 1.5 * 2^23 rounds x to an integer, which is then in the low bits of
 * `whole`. A polynomial gives 2^f for the rest, f, which is at most a half, and
 * the integer is added to that float's exponent. The relative error is 2e-3 for
 * 8-bit samples, and 4e-6 for deeper ones. */
INLINE real
fast_exp2 (real x)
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
  return as_float16 (as_int16 (MUL_ADD (power, f, 1.0f)) +
      (as_int16 (whole) << 23));
}
#else
INLINE real
fast_exp2 (real x)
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
#endif

/* Returns the valid sample nearest to the output in `row`, or HOLE if its
 * window has none. A hole that is filled takes this as its centre. Of equally
 * near samples the highest wins, which in a depth map is the background. */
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

/* These are the running sums of one output. */
typedef struct {
  Pixel centre;
  Pixel shift; /* the sum of weight * (tap - centre) */
  real weight; /* the sum of the weights */
} Sum;

/* Returns empty sums for the output that is `row` rows below the source's
 * first. */
INLINE Sum
start_sum (const Source *source, int row, const ClfBilateralArgs *a)
{
  Sum sum = { fetch (source, 0, row, a) };

  if (CHANNELS == 1 && HOLES && a->fill_holes &&
      ANY (sum.centre.channel[0] == HOLE))
    sum.centre.channel[0] = nearest_valid (source, row, a);
  return sum;
}

/* `spatial` is log2 of the tap's weight for its distance from the centre. */
INLINE void
add_tap (Sum *sum, Pixel tap, float spatial)
{
  real exponent = spatial;

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    tap.channel[c] -= sum->centre.channel[c];
    exponent = MUL_ADD (-tap.channel[c], tap.channel[c], exponent);
  }
  const real weight = fast_exp2 (exponent);
  sum->weight += weight;
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    sum->shift.channel[c] =
        MUL_ADD (weight, tap.channel[c], sum->shift.channel[c]);
}

/* Returns the result for channel `c`, in sample units. `original` is the input
 * at that pixel, and is only needed if there can be holes. */
INLINE real
output_value (real original, const Sum *sum, int c, Scaling scaling,
    const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  real factor = 1.0f / sum->weight * scaling.shift_unscale;
  const real centre = sum->centre.channel[c];
  real start = centre * scaling.unscale;

  /* A valid centre is taken from the input, as scaling it there and back would
   * round it. */
  if (HOLES) {
    factor = sum->weight > MIN_WEIGHT ? factor : 0.0f;
    start = original >= planes->valid_min && original <= planes->valid_max
        ? (AUTOMATIC ? apply_map (original, &scaling.noise->bend) : original)
        : start;
  }

  real value = MUL_ADD (sum->shift.channel[c], factor, start);
  if (AUTOMATIC)
    value = apply_map (value, &scaling.noise->unbend);
  if (!HOLES)
    return value;
  /* A hole that is not filled stays as it was, and rounding must not turn a
   * valid sample into a hole. */
  return centre == HOLE ? original
                        : clamp (value, planes->valid_min, planes->valid_max);
}

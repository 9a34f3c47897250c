/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These are the parts of the two networks that estimate a tile's noise. */

#pragma once

#include "denoise/rough_log.cl"
#include "denoise/tile.cl"

/* A work-item takes 16 units at a time on a CPU, and one on a GPU. */
#if CPU_SHAPE
typedef float16 units;
#define LANES ((float16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define FOR_OWN_UNITS(first, count) \
  for (int first = 0; first < (count); first += 16)
#define LOAD_UNITS(from) vload16 (0, from)
#define STORE_UNITS(to, values) vstore16 (values, 0, to)
#else
typedef float units;
#define LANES 0.0f
#define FOR_OWN_UNITS FOR_OWN_ITEMS
#define LOAD_UNITS(from) (*(from))
#define STORE_UNITS(to, values) (*(to) = (values))
#endif

/* `rows` has a row of weights for each input, and then the biases. */
ALWAYS_INLINE void
apply_layer (local float *out, const local float *in, const int count,
    const global float *rows, const bool rectifies)
{
  TILE_SYNC ();
  FOR_OWN_UNITS (first, CLF_UNITS) {
    const global float *weights = rows + first;
    /* Four sums let the multiplications overlap. */
    units sums[4] = { LOAD_UNITS (weights + count * CLF_UNITS), 0, 0, 0 };

    /* A warp would otherwise wait for each few weights in turn. */
#if NVIDIA
    UNROLL
#else
#pragma unroll 2
#endif
    for (int i = 0; i < count / 4 * 4; i += 4) {
      UNROLL
      for (int n = 0; n < 4; n++)
        sums[n] += in[i + n] * LOAD_UNITS (weights + (i + n) * CLF_UNITS);
    }
    UNROLL
    for (int i = count / 4 * 4; i < count; i++)
      sums[0] += in[i] * LOAD_UNITS (weights + i * CLF_UNITS);

    const units sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    STORE_UNITS (out + first, rectifies ? AT_LEAST (sum, 0.0f) : sum);
  }
  TILE_SYNC ();
}

#define LAYER(weights, first_row) ((weights) + (first_row) *CLF_UNITS)

INLINE float
within (float value, float low, float high)
{
  const float above = AT_LEAST (value, low);

  return AT_MOST (above, high);
}

/* Scales a difference of logarithms to the size that a network's inputs have.
 */
INLINE float
octaves (float difference)
{
  return within (difference, -16, 16) / 4;
}

INLINE float
soft_sign (float value)
{
  return native_divide (value, 1 + fabs (value));
}

/* The lowest band has too few coefficients to count. */
#define MEAN_OF_BANDS(b) (((b)[1] + (b)[2] + (b)[3] + (b)[4] + (b)[5]) * 0.2f)

/* Returns the mean over all coefficients. */
INLINE float
mean_power (const local float *bands)
{
  float sum = 0;

  UNROLL
  for (int band = 0; band < CLF_BANDS; band++)
    sum += bands[band] * (CLF_BAND_SIZE (band) / 64.0f);
  return sum;
}

/* Returns where a brightness lies among the knots. They are closer together in
 * the dark, where shot noise changes fastest. */
INLINE float
knot_position (float brightness, float darkest, float range)
{
  const float share = native_divide (brightness - darkest, range + 1e-3f);

  return (CLF_KNOTS - 1) * native_sqrt (within (share, 0, 1));
}

INLINE int
sampling_stride (const ClfDenoiseArgs *a)
{
  return CLF_SAMPLING_STRIDE (a->across * a->down / 4);
}

/* Each sampled tile leaves its step's spectrum here, relative to the bands. */
INLINE global float *
spectra_of (global uchar *memory, const ClfDenoiseArgs *a)
{
  return (global float *) AT (memory, a->spectra) +
      64 * a->channel * DIV_UP (a->across * a->down / 4, sampling_stride (a));
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads a frame's planes as channels. R, G and B, or the greens of a mosaic,
 * share most of their detail. Their mean and their differences do not, so those
 * are denoised far better. */

#pragma once

#include "lib/float_samples.cl"
#include "noise/args.h"

/* These programs have no variants that must round alike. */
#pragma OPENCL FP_CONTRACT ON

/* A row has each plane's weight in one channel. The rows are orthogonal. */
constant float mixings[4][4][4] = {
  [CLF_MIX_NONE] = { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 },
      { 0, 0, 0, 1 } },
  [CLF_MIX_RGB] = { { 1 / 3.0f, 1 / 3.0f, 1 / 3.0f }, { 0.5f, 0, -0.5f },
      { 0.25f, -0.5f, 0.25f } },
  [CLF_MIX_MOSAIC] = { { 0, 0.5f, 0.5f, 0 }, { 0, 0.5f, -0.5f, 0 },
      { 1, 0, 0, 0 }, { 0, 0, 0, 1 } },
  [CLF_MIX_GREEN_FIRST] = { { 0.5f, 0, 0, 0.5f }, { 0.5f, 0, 0, -0.5f },
      { 0, 1, 0, 0 }, { 0, 0, 1, 0 } },
};

/* A row has each channel's weight in one plane. */
constant float unmixings[4][4][4] = {
  [CLF_MIX_NONE] = { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 },
      { 0, 0, 0, 1 } },
  [CLF_MIX_RGB] = { { 1, 1, 2 / 3.0f }, { 1, 0, -4 / 3.0f },
      { 1, -1, 2 / 3.0f } },
  [CLF_MIX_MOSAIC] = { { 0, 0, 1, 0 }, { 1, 1, 0, 0 }, { 1, -1, 0, 0 },
      { 0, 0, 0, 1 } },
  [CLF_MIX_GREEN_FIRST] = { { 1, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 },
      { 1, -1, 0, 0 } },
};

/* Returns the share of the planes' noise variance that a channel has. */
INLINE float
mixed_variance (const ClfMix *mix, int channel)
{
  const float4 weights = vload4 (0, mixings[mix->mixing][channel]);

  return dot (weights, weights);
}

/* Noise depends on brightness, which a difference of colours does not tell. */
INLINE int
brightness_channel (const ClfMix *mix, int channel)
{
  return mix->mixing == CLF_MIX_RGB ||
          (mix->mixing != CLF_MIX_NONE && channel == 1)
      ? 0
      : channel;
}

INLINE int
mirror (int i, int size)
{
  return clamp (min (max (i, -1 - i), 2 * size - 1 - i), 0, size - 1);
}

/* The frame is mirrored at its edges. */
INLINE float
load_one (const global uchar *src, const ClfMix *mix, int channel, int x, int y)
{
  float sum = 0;

  UNROLL
  for (int i = 0; i < 4; i++) {
    const float weight = mixings[mix->mixing][channel][i];
    if (weight != 0)
      sum += weight *
          to_value (load_sample (ROW (src, mix->src[i],
                                     mirror (y, mix->heights[i])),
              mirror (x, mix->widths[i]) * mix->step));
  }
  return sum;
}

OUTLINE float8
load_eight_apart (const global uchar *src, const ClfMix *mix, int channel,
    int x, int y)
{
  float8 values = 0;

  UNROLL_ON_GPU
  for (int i = 0; i < 8; i++)
    values = (float8) (values.s1234, values.s567,
        load_one (src, mix, channel, x + i, y));
  return values;
}

/* This may read up to the sample after the last. */
INLINE float8
load_eight_values (const global uchar *row, int x, int step)
{
  float values[8];

#if CPU_SHAPE && !UNALIGNED
  typedef sample run __attribute__ ((ext_vector_type (8), aligned (1)));
  const global run *from =
      (const global run *) ((const global sample *) row + x * step);
  if (step <= 2) {
    const run stored = step == 1 ? from[0] : (run) (from[0].even, from[1].even);
#if IS_FLOAT
    return as_float8 (SWAP (stored));
#else
    return __builtin_convertvector((SWAP (stored) & SAMPLE_MASK) >> SHIFT,
        float8);
#endif
  }
#endif
  UNROLL
  for (int i = 0; i < 8; i++)
    values[i] = to_value (load_sample (row, (x + i) * step));
  return vload8 (0, values);
}

/* Returns the samples from `x` on. */
INLINE float8
load_eight (const global uchar *src, const ClfMix *mix, int channel, int x,
    int y)
{
  float8 sum = 0;

  if (x < 0 || x + 10 > mix->widths[0])
    return load_eight_apart (src, mix, channel, x, y);
  UNROLL
  for (int i = 0; i < 4; i++) {
    const float weight = mixings[mix->mixing][channel][i];
    if (weight != 0)
      sum += weight *
          load_eight_values (ROW (src, mix->src[i],
                                 mirror (y, mix->heights[i])),
              x, mix->step);
  }
  return sum;
}

INLINE float
sum_of (float8 v)
{
  const float4 four = v.lo + v.hi;
  const float2 two = four.lo + four.hi;

  return two.x + two.y;
}

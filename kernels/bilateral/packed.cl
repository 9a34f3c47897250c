/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Weighs the taps of 8-bit RGB with NVIDIA's instructions for packed bytes.
 * They find the squared distance between two pixels in two instructions, where
 * floats take five.
 *
 * The pixels then stay as bytes, and are not scaled. So this needs a stated
 * range, as an automatic one maps the samples to fractions first. */

#pragma once

#include "bilateral/scaling.cl"

#define PACKED (PACKS_BYTES && !AUTOMATIC)

/* A channel's byte is read as the bits of a float, which saves a conversion.
 * That float is the byte times 2^-149. Its product with a weight would
 * underflow, so every weight is multiplied by 2^WEIGHT_EXPONENT. */
#define WEIGHT_EXPONENT 75.0f

/* The exponent of a weight falls by at most this much for each unit of squared
 * distance. That already gives weight to equal pixels alone, and with more,
 * rounding could make a weight infinite. */
#define MAX_SLOPE 32.0f

INLINE Pixel
unpack_pixel (uint bytes)
{
  Pixel pixel = { .bytes = bytes };

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = as_float (bytes >> 8 * c & 0xff);
  return pixel;
}

/* Returns the exponent of the weight between the pixels `a` and `b`, which is
 * spatial + WEIGHT_EXPONENT - slope * d^2.
 *
 * Adding the integer d^2 to the bits of the float 2^23 gives the float 2^23 +
 * d^2, with no conversion. The same multiply-add that applies the slope takes
 * the 2^23 off again. That rounds `spatial` to a multiple of about `slope`,
 * which moves a result by up to a quarter of a code if sigma-range is under one
 * code. */
INLINE float
packed_exponent (uint a, uint b, float spatial, float scale)
{
  const float slope = fmin (scale * scale, MAX_SLOPE);
  uint sum = 0;

#if PACKS_BYTES
  asm("{ .reg .b32 d; vabsdiff4.u32.u32.u32 d, %1, %2, %3;"
      "dp4a.u32.u32 %0, d, d, %4; }"
      : "=r"(sum)
      : "r"(a), "r"(b), "r"(0), "r"(as_uint (0x1p23f)));
#endif
  return MUL_ADD (as_float (sum), -slope,
      MUL_ADD (0x1p23f, slope, spatial + WEIGHT_EXPONENT));
}

/* Returns a channel's mean, given its weighted sum and 1 / the sum of the
 * weights. The 2^149 that undoes the reading of bytes as floats is too large
 * for one float, so it comes as two factors. */
INLINE float
packed_mean (float sum, float inverse_weight)
{
  return (sum * 0x1p75f) * (inverse_weight * 0x1p74f);
}

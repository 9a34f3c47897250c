/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* NVIDIA's GPUs find the squared distance between two pixels of bytes in two
 * instructions, where floats take five. That serves 8-bit RGB with a stated
 * range. An automatic range bends the samples, so they are bytes no longer. */

#pragma once

#include "bilateral/scaling.cl"

#define PACKED (PACKS_BYTES && !AUTOMATIC)

/* A channel's byte is read as the bits of a float, which saves a conversion.
 * That float is the byte times 2^-149, so every weight is multiplied by 2^LIFT
 * to keep their product from vanishing. */
#define LIFT 75.0f

/* A weight falls by at most this many octaves for each unit of squared
 * distance, which already leaves only equal pixels. With more, rounding could
 * make a weight infinite. */
#define STEEPEST 32.0f

INLINE Pixel
unpack_pixel (uint bytes)
{
  Pixel pixel = { .bytes = bytes };

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = as_float (bytes >> 8 * c & 0xff);
  return pixel;
}

/* Returns log2 of a weight, plus LIFT. The squared distance becomes a float by
 * being added to the bits of 2^23. Taking 2^23 off again rounds `spatial` to a
 * multiple of about `step`. That moves a result by up to a quarter of a code,
 * if sigma-range is under one code. */
INLINE float
packed_exponent (uint a, uint b, float spatial, float scale)
{
  const float step = fmin (scale * scale, STEEPEST);
  uint sum = 0;

#if PACKS_BYTES
  asm("{ .reg .b32 d; vabsdiff4.u32.u32.u32 d, %1, %2, %3;"
      "dp4a.u32.u32 %0, d, d, %4; }"
      : "=r"(sum)
      : "r"(a), "r"(b), "r"(0), "r"(as_uint (0x1p23f)));
#endif
  return MUL_ADD (as_float (sum), -step,
      MUL_ADD (0x1p23f, step, spatial + LIFT));
}

/* Returns a channel's mean, from its weighted sum and the inverse of the
 * weights. Together the factors are 2^149, which no float can hold. */
INLINE float
packed_mean (float sum, float per_weight)
{
  return (sum * 0x1p75f) * (per_weight * 0x1p74f);
}

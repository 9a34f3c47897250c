/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a network's rectifying units on pairs of half floats, which NVIDIA's
 * GPUs can do from sm_80 on. A gain needs no more precision. */

#pragma once

#include "denoise/gains/unit.cl"

#if HALF_UNITS
INLINE uint
pack_halves (float low, float high)
{
  uint pair;

  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

/* The compiler works this out for a constant, which it cannot do for PTX. */
INLINE uint
twice_as_half (float weight)
{
  const int magnitude = ((as_int (fabs (weight)) + 0x1000) >> 13) - (112 << 10);

  return (as_uint (weight) >> 31 << 15 | (magnitude < 1024 ? 0 : magnitude)) *
      0x10001;
}

#define HALF_FMA(modifier, sum, weight, value) \
  asm("fma.rn" modifier ".f16x2 %0, %1, %2, %0;" \
      : "+r"(sum) \
      : "r"(value), "r"(twice_as_half (weight)))

INLINE void
add_half_units (float *sums, Units units, const int count,
    const float *coarseness, const float own[][8], const int features,
    const float *shared)
{
  uint totals[4] = { 0 };

  UNROLL
  for (int u = 1; u < count; u++) {
    const float bias = bias_of (units[u], shared);
    UNROLL
    for (int i = 0; i < 8; i += 2) {
      uint sum = pack_halves (bias, bias);
      UNROLL
      for (int n = 0; n < features; n++)
        HALF_FMA ("", sum, units[u][CLF_OWN + n],
            pack_halves (own[n][i], own[n][i + 1]));
      HALF_FMA (".relu", sum, units[u][CLF_COARSENESS],
          pack_halves (coarseness[i], coarseness[i + 1]));
      HALF_FMA ("", totals[i / 2], units[u][CLF_FACTOR], sum);
    }
  }
  UNROLL
  for (int i = 0; i < 8; i += 2) {
    float low, high;
    asm("{ .reg .f16 l, h; mov.b32 {l, h}, %2;"
        "cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
        : "=f"(low), "=f"(high)
        : "r"(totals[i / 2]));
    sums[i] += low;
    sums[i + 1] += high;
  }
}
#endif

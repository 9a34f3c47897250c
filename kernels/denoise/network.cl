/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Small networks choose the filter's gains. Each has one hidden layer, and sees
 * features of a coefficient and of its block. Most of those are levels: the
 * logarithm of a power, in variances of the noise. */

#pragma once

#include "denoise/lanes.cl"
#include "denoise/weights_best.cl"
#include "denoise/weights_fast.cl"

#define MAX_POWER 4096.0f /* The networks have seen no more. */

/* A float's bits are its log2 to within 0.05, which is near enough. */
#define LOG_BIAS 126.957f

INLINE lanes
levels (lanes power)
{
  return CONVERT (BITS_AS (power + 1 / 32.0f, int), float) * 0x1p-23f -
      LOG_BIAS;
}

INLINE float
level (float power)
{
  return as_int (power + 1 / 32.0f) * 0x1p-23f - LOG_BIAS;
}

INLINE void
add_units (lanes *sums, constant Unit *units, const int count,
    const lanes own[][8], const bool best, const float *shared)
{
  lanes coarseness[8];

  FOR_ROWS (i) {
    coarseness[i] = 8 * native_recip (LANE + (1 + i));
    sums[i] = units->bias;
  }
  /* NVIDIA's GPUs load weights slowly. Elsewhere a quick build matters more. */
#if NVIDIA
  UNROLL
#else
#pragma unroll 1
#endif
  for (int u = 1; u < count; u++) {
    float bias = units[u].bias;
    UNROLL
    for (int n = 0; n < SHARED_FEATURES; n++)
      bias += units[u].shared[n] * shared[n];
    FOR_ROWS (i) {
      lanes sum = bias + units[u].own[0] * coarseness[i];
      UNROLL
      for (int n = 0; n < OWN_FEATURES - 1; n++)
        sum += units[u].own[1 + n] * own[n][i];
      if (best)
        sum += units[u].own[OWN_FEATURES] * own[OWN_FEATURES - 1][i];
      sums[i] += units[u].out * at_least (sum, 0.0f);
    }
  }
}

#define COUNT(array) (int) (sizeof (array) / sizeof (Unit))

/* Gives a factor for each coefficient. */
INLINE void
apply_network (lanes *factors, const bool spatial, bool best,
    const lanes own[][8], const float *shared)
{
  if (best)
    add_units (factors, spatial ? best_spatial : best_temporal,
        COUNT (best_spatial), own, true, shared);
  else
    add_units (factors, spatial ? fast_spatial : fast_temporal,
        COUNT (fast_spatial), own, false, shared);
  FOR_ROWS (i) {
    const lanes exponent = at_most (at_least (factors[i], -20.0f), 20.0f);
    factors[i] =
        BITS_AS (CONVERT (exponent * 0x1p23f + LOG_BIAS * 0x1p23f, int), float);
  }
}

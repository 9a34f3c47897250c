/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Small networks choose the filter's gains. Each has one hidden layer, and sees
 * features of a coefficient and of its block. Most of those are levels: the
 * logarithm of a power, in variances of the noise. */

#pragma once

#include "denoise/spectrum.cl"
#include "denoise/network/half_units.cl"
#include "denoise/network/weights_best.cl"
#include "denoise/network/weights_fast.cl"

#define MAX_POWER 4096.0f /* The networks have seen no more. */

/* A float's bits are its log2 to within 0.05, which is near enough. */
#define LOG_BIAS 126.957f

INLINE strip
levels (strip power)
{
  return CONVERT_STRIP (STRIP_AS (power + 1 / 32.0f, int), float) *
      (0x1p-23f * FEATURE_SCALE) -
      LOG_BIAS * FEATURE_SCALE;
}

INLINE float
level (float power)
{
  return as_int (power + 1 / 32.0f) * (0x1p-23f * FEATURE_SCALE) -
      LOG_BIAS * FEATURE_SCALE;
}

INLINE void
add_unit (strip *sums, constant Unit *unit, const strip *coarseness,
    const strip own[][STRIPS], const float *shared, const bool best)
{
  const float bias = bias_of (unit, shared);

  FOR_STRIPS (i) {
    strip sum = bias + unit->own[0] * coarseness[i];
    UNROLL
    for (int n = 0; n < OWN_FEATURES - 1; n++)
      sum += unit->own[1 + n] * own[n][i];
    if (best)
      sum += unit->own[OWN_FEATURES] * own[OWN_FEATURES - 1][i];
    sum = AT_LEAST (sum, 0.0f);
    sums[i] += unit->out * (CPU_SHAPE ? sum : AT_MOST (sum, 1.0f));
  }
}

#define COUNT(array) (int) (sizeof (array) / sizeof (Unit))

/* Gives a factor for each coefficient. */
INLINE void
apply_network (strip *factors, const bool spatial, const bool best,
    const strip own[][STRIPS], const float *shared)
{
  constant Unit *units = best ? (spatial ? best_spatial : best_temporal)
                              : (spatial ? fast_spatial : fast_temporal);
  strip coarseness[STRIPS];

  FOR_STRIPS (i) {
    coarseness[i] = 8 * FEATURE_SCALE * native_recip (FREQUENCY (i) + 1);
    factors[i] = units->bias * FEATURE_SCALE;
  }
#if HALF_UNITS
  add_half_units (factors, units,
      best ? COUNT (best_spatial) : COUNT (fast_spatial), coarseness, own,
      OWN_FEATURES - !best, shared);
#else
  if (best) {
    /* NVIDIA's GPUs load weights slowly. Elsewhere a quick build matters more.
     */
#if NVIDIA
    UNROLL
#else
#pragma unroll 1
#endif
    for (int u = 1; u < COUNT (best_spatial); u++)
      add_unit (factors, units + u, coarseness, own, shared, true);
  } else {
    UNROLL
    for (int u = 1; u < COUNT (fast_spatial); u++)
      add_unit (factors, units + u, coarseness, own, shared, false);
  }
#endif
  FOR_STRIPS (i) {
    const strip above = AT_LEAST (factors[i], -20 * FEATURE_SCALE);
    const strip exponent = AT_MOST (above, 20 * FEATURE_SCALE);
    factors[i] = STRIP_AS (CONVERT_STRIP (exponent * (0x1p23f / FEATURE_SCALE) +
                                   LOG_BIAS * 0x1p23f,
                               int),
        float);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Small networks adjust the filter's gains. Each has one hidden layer, and sees
 * features of a coefficient and of its block. Most of those are levels of a
 * power relative to the noise. */

#pragma once

#include "denoise/gains/half_units.cl"
#include "denoise/rough_log.cl"
#include "denoise/spectrum.cl"
#include "denoise/weights/gains.h"

/* This is level() for a coefficient's own features, which are scaled. */
INLINE strip
levels (strip ratio)
{
  return CONVERT_STRIP (STRIP_AS (ratio + 1 / 32.0f, int), float) *
      (0x1p-23f * FEATURE_SCALE) -
      CLF_LOG_BIAS * FEATURE_SCALE;
}

INLINE void
add_unit (strip *sums, constant float *unit, const bool rectifies,
    const strip *coarseness, const strip own[][STRIPS], const float *shared,
    const bool best)
{
  const float bias = bias_of (unit, shared);

  FOR_STRIPS (i) {
    strip sum = bias + unit[CLF_COARSENESS] * coarseness[i];
    UNROLL
    for (int n = 0; n < 3; n++)
      sum += unit[CLF_OWN + n] * own[n][i];
    if (best)
      sum += unit[CLF_OWN + 3] * own[3][i];
    if (rectifies) {
      sum = AT_LEAST (sum, 0.0f);
      sum = CPU_SHAPE ? sum : AT_MOST (sum, 1.0f);
    }
    sums[i] += unit[CLF_FACTOR] * sum;
  }
}

#define COUNT(array) (int) (sizeof (array) / sizeof (array[0]))

/* Gives a factor for each coefficient. `biases` adds to its log2 by band. */
INLINE void
apply_network (strip *factors, const global float *biases, const bool spatial,
    const bool best, const strip own[][STRIPS], const float *shared)
{
  const Units units = best ? (spatial ? clf_best_spatial : clf_best_temporal)
                           : (spatial ? clf_fast_spatial : clf_fast_temporal);
  strip coarseness[STRIPS];

  spread_bands (factors, biases);
  FOR_STRIPS (i) {
    coarseness[i] = 8 * FEATURE_SCALE * native_recip (FREQUENCY (i) + 1);
    factors[i] *= FEATURE_SCALE;
  }
  add_unit (factors, units[0], false, coarseness, own, shared, best);
#if HALF_UNITS
  add_half_units (factors, units,
      best ? COUNT (clf_best_spatial) : COUNT (clf_fast_spatial), coarseness,
      own, 3 + best, shared);
#else
  if (best) {
    /* NVIDIA's GPUs load weights slowly. Elsewhere a quick build matters more.
     */
#if NVIDIA
    UNROLL
#else
#pragma unroll 1
#endif
    for (int u = 1; u < COUNT (clf_best_spatial); u++)
      add_unit (factors, units[u], true, coarseness, own, shared, true);
  } else {
    UNROLL
    for (int u = 1; u < COUNT (clf_fast_spatial); u++)
      add_unit (factors, units[u], true, coarseness, own, shared, false);
  }
#endif
  FOR_STRIPS (i) {
    const strip above = AT_LEAST (factors[i], -20 * FEATURE_SCALE);
    const strip exponent = AT_MOST (above, 20 * FEATURE_SCALE);
    factors[i] = STRIP_AS (CONVERT_STRIP (exponent * (0x1p23f / FEATURE_SCALE) +
                                   CLF_LOG_BIAS * 0x1p23f,
                               int),
        float);
  }
}

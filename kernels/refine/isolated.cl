/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides whether a sample stands out alone, for the median filter's `isolated`
 * setting. This tells a hot or dead pixel from the peak of a small detail, such
 * as a star. docs/elements.md states the rule.
 *
 * A sample's deviation is its original value less the median filter's result
 * there. */

#pragma once

#include "lib/float_samples.cl"
#include "rank/keys.cl"
#include "refine/args.h"

INLINE bool
is_hole (sample stored, const ClfRefineArgs *a)
{
  return (sample) (to_ordinal (stored) - a->pass.valid_min) >
      (sample) (a->pass.valid_max - a->pass.valid_min);
}

/* Returns whether sample `i` of row `y`, whose value is `centre`, lies beyond
 * each valid one of its eight neighbours in the plane by more than the
 * threshold. `sign` is 1 for above them, and -1 for below. */
INLINE bool
exceeds_neighbours (const global uchar *original, int i, int y, float centre,
    float sign, const ClfRefineArgs *a)
{
#pragma unroll 1
  for (int n = 0; n < 9; n++) {
    const int near_i = i + (n % 3 - 1) * a->pass.step;
    const int near_y = y + n / 3 - 1;
    if (n == 4 || (uint) near_i >= a->pass.row_samples ||
        (uint) near_y >= a->pass.height)
      continue;

    const sample near =
        load_sample (ROW (original, a->pass.original, near_y), near_i);
    if (!is_hole (near, a) &&
        !(sign * (centre - to_value (near)) > a->threshold))
      return false;
  }
  return true;
}

/* Returns the sum of the deviations of the valid pixels to the left and right
 * of a sample, and above and below it. */
INLINE float
adjacent_deviation (const global uchar *result, const global uchar *original,
    int i, int y, const ClfRefineArgs *a)
{
  float sum = 0;

#pragma unroll 1
  for (int n = 0; n < 4; n++) {
    const bool is_beside = n < 2;
    const int near_i = i + (is_beside ? (2 * n - 1) * a->beside : 0);
    const int near_y = y + (is_beside ? 0 : n == 2 ? a->above : a->below);
    if ((uint) near_i >= a->whole_row ||
        (uint) near_y >= (is_beside ? a->pass.height : a->adjacent_height))
      continue;

    const sample before = load_sample (is_beside
            ? ROW (original, a->pass.original, near_y)
            : ROW (original, a->adjacent_original, near_y),
        near_i);
    const sample after = load_sample (is_beside
            ? ROW (result, a->pass.src, near_y)
            : ROW (result, a->adjacent_result, near_y),
        near_i);
    if (!is_hole (before, a))
      sum += to_value (before) - to_value (after);
  }
  return sum;
}

/* A lens spreads even a point of light over the adjacent pixels, whatever their
 * colour, but a faulty pixel leaves them as they are. So a sample is only
 * isolated if together they deviate at most half as far as it does. */
INLINE bool
is_isolated (const global uchar *result, const global uchar *original, int i,
    int y, const ClfRefineArgs *a)
{
  const float centre =
      to_value (load_sample (ROW (original, a->pass.original, y), i));
  const float deviation = centre -
      to_value (load_sample (ROW (result, a->pass.src, y), i));
  const float sign = deviation > 0 ? 1 : -1;

  return exceeds_neighbours (original, i, y, centre, sign, a) &&
      !(2 * sign * adjacent_deviation (result, original, i, y, a) >
          fabs (deviation));
}

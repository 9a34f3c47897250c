/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Looks up the noise in a channel's model. */

#pragma once

#include "lib/prelude.cl"
#include "noise/args.h"

/* The knots lie closer in the dark, where shot noise changes fastest. */
INLINE float
knot_position (float level, float darkest, float per_range)
{
  const float share = (level - darkest) * per_range;

  return (CLF_NOISE_KNOTS - 1.001f) *
      native_sqrt (share > 0 ? (share < 1 ? share : 1) : 0);
}

INLINE float
between (float a, float b, float share)
{
  return a + (b - a) * share;
}

INLINE float
sigma_at_level (const global ClfNoise *noise, float level)
{
  const float position =
      knot_position (level, noise->darkest, noise->per_range);
  const int knot = (int) position;

  return between (noise->curve[knot], noise->curve[knot + 1], position - knot);
}

/* Returns the sigma at sample (x, y), where the brightness is `level`. */
INLINE float
sigma_at (const global ClfNoise *noise, float level, int x, int y)
{
  const int last_x = noise->probes_x - 1;
  const int last_y = noise->probes_y - 1;
  const float across = max (x - CLF_PROBE_SIZE / 2, 0) * noise->per_gap_x;
  const float down = max (y - CLF_PROBE_SIZE / 2, 0) * noise->per_gap_y;
  const int left = min ((int) across, last_x);
  const int right = min (left + 1, last_x);
  const int top = min ((int) down, last_y);
  const global float *above = noise->map + top * noise->probes_x;
  const global float *below = above + (top < last_y) * noise->probes_x;

  return sigma_at_level (noise, level) *
      between (between (above[left], above[right], across - left),
          between (below[left], below[right], across - left), down - top);
}

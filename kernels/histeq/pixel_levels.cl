/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds a pixel's level, and moves a pixel from its level to its target. */

#pragma once

#include "lib/float_samples.cl"
#include "levels/levels.cl"
#include "histeq/args.h"
#include "histeq/colour.cl"
#include "histeq/pixel_io.cl"

INLINE int
code_of (sample stored)
{
  return (SWAP (stored) & SAMPLE_MASK) >> SHIFT;
}

INLINE sample
stored_code (int code)
{
  const sample bits = code << SHIFT;

  return SWAP (bits);
}

/* A hole has a level too, so that any pixel can index a table. */
INLINE int
level_of (Pixel pixel, const ClfHisteqArgs *a)
{
#if IS_FLOAT
  const float value = to_value (pixel.channel[0]);
  const float level = (value * a->scale - a->origin) * a->levels_per_unit;
  return is_valid (value, &a->planes)
      ? (int) clamp (level + 0.5f, 0.0f, N_LEVELS - 1.0f)
      : 0;
#elif CHANNELS == 3
  const uint sum = 299u * code_of (pixel.channel[0]) +
      587u * code_of (pixel.channel[1]) + 114u * code_of (pixel.channel[2]);
  /* Both divide by 1000. The second needs no product of more than 32 bits. */
  return DEEP ? sum / 1000 : (sum >> 3) * 33555 >> 22;
#else
  return code_of (pixel.channel[0]);
#endif
}

INLINE bool
is_valid_level (int level, const ClfHisteqArgs *a)
{
  return (uint) (level - a->first_valid) <=
      (uint) (a->last_valid - a->first_valid);
}

/* Returns whether a pixel is a deep hole, as HDR's highlights are too. At 8
 * bits no pixel is checked: holes are counted like the rest, their counts are
 * dropped afterwards, and the tables map them to themselves. */
INLINE bool
is_hole (Pixel pixel, const ClfHisteqArgs *a)
{
  if (IS_FLOAT)
    return !is_valid (to_value (pixel.channel[0]), &a->planes);
  return DEEP && !is_valid_level (level_of (pixel, a), a);
}

/* Adds the change of the pixel's level to each of its channels. */
INLINE Pixel
move_pixel (Pixel pixel, int level, int target, const ClfHisteqArgs *a)
{
  /* An RGB hole has its own level as its target. */
  if (CHANNELS == 1 && is_hole (pixel, a)) {
    pixel.channel[0] &= SWAP (SAMPLE_MASK);
    return pixel;
  }

#if IS_FLOAT
  const float value = (a->origin + target * a->units_per_level) *
      a->inverse_scale;
  pixel.channel[0] =
      from_value (clamp (value, a->planes.valid_min, a->planes.valid_max), 0);
#elif CHANNELS == 3
  const int change = target - level;
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = stored_code (clamp (code_of (pixel.channel[c]) + change,
        0, N_LEVELS - 1));
#else
  pixel.channel[0] = stored_code (target);
#endif
  return pixel;
}

DEFINE_SCALE_COLOUR (scale_colour, float)

/* Multiplies an RGB pixel's channels, which keeps hue and saturation. */
INLINE Pixel
scale_pixel (Pixel pixel, int level, int target, const ClfHisteqArgs *a)
{
  int brightest = 0;
  float gain;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    brightest = max (brightest, code_of (pixel.channel[c]));

  const float dimming = scale_colour (level - a->black, target - a->black,
      brightest - level, a->white - a->black, a->is_pq, &gain);
  const float luma = a->black + (target - a->black) * dimming + 0.5f;
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const int code = luma + (code_of (pixel.channel[c]) - level) * gain;
    pixel.channel[c] = stored_code (clamp (code, 0, N_LEVELS - 1));
  }
  return pixel;
}

/* Takes a pixel to its target, in the way that `chroma` says. */
INLINE Pixel
map_pixel (Pixel pixel, int target, const ClfHisteqArgs *a)
{
  const int level = level_of (pixel, a);

  return CHANNELS == 3 && a->scales_chroma
      ? scale_pixel (pixel, level, target, a)
      : move_pixel (pixel, level, target, a);
}

/* Does the same for a span, with one branch for all its pixels. */
INLINE void
map_span (Span *span, const int *targets, const ClfHisteqArgs *a)
{
  if (CHANNELS == 3 && a->scales_chroma) {
    UNROLL
    for (int i = 0; i < SPAN; i++)
      span->pixel[i] = scale_pixel (span->pixel[i],
          level_of (span->pixel[i], a), targets[i], a);
  } else {
    UNROLL
    for (int i = 0; i < SPAN; i++)
      span->pixel[i] = move_pixel (span->pixel[i], level_of (span->pixel[i], a),
          targets[i], a);
  }
}

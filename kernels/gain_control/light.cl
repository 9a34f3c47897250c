/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds out whether a part of the scene is lit, and has the curve that then
 * lifts only the shadows. docs/equalising.md states the method.
 *
 * A shade runs from 0 at black to 1 at white, as an ordinary picture's codes
 * do. Up to reference white, PQ's codes are about the square root of that. */

#pragma once

#include "gain_control/args.h"
#include "levels/sums.cl"

INLINE float
shade_of (float brightness, bool is_pq)
{
  return is_pq ? brightness * brightness : brightness;
}

/* Returns the most that a shade is lifted. */
INLINE float
most_lift (ClfLight light, float shade)
{
  return light.loss * (1.0f - shade) +
      light.lower_loss * max (0.5f - shade, 0.0f);
}

/* The lift grows in proportion to the shade, and levels off at the knee. */
INLINE float
lift_shadows (ClfLight light, float brightness, bool is_pq)
{
  const float shade = shade_of (brightness, is_pq);
  const float ratio = shade / light.knee;
  const float onset = ratio *
      rsqrt (sqrt (1.0f + ratio * ratio * ratio * ratio));
  const float lifted = shade + most_lift (light, shade) * onset;

  return is_pq ? sqrt (lifted) : lifted;
}

/* Each of these is a sum over the scene's pixels, divided by their number. The
 * subject is all that is not dark. */
typedef struct {
  float lit, dark, dark_shade;
  float subject, lower_subject; /* The latter is below mid-gray. */
} Shades;

/* Pixels at or below black, as in a black bar, are no part of the scene. */
INLINE Shades
sum_shades (const global ClfLevelSums *counts, const local uint *starts,
    float least_lit, const ClfGainArgs *a)
{
  uint before = sum_through (counts, starts, a->black);
  const float per_pixel = 1.0f / max (starts[N_BLOCKS] - before, 1u);
  Shades sums = { 0 };

  UNROLL_ON_GPU
  for (int band = 1; band <= CLF_LIGHT_BANDS; band++) {
    const uint through = sum_through (counts, starts,
        band < CLF_LIGHT_BANDS
            ? a->black + (a->white - a->black) * band / CLF_LIGHT_BANDS
            : N_LEVELS - 1);
    const float part = (through - before) * per_pixel;
    const float shade = shade_of ((band - 0.5f) / CLF_LIGHT_BANDS, a->is_pq);
    const float dark = part * ramp (shade, 0.3f, 0.1f);
    const float subject = part - dark;

    sums.lit += part * ramp (shade - least_lit, 0.0f, 0.15f);
    sums.dark += dark;
    sums.dark_shade += dark * shade;
    sums.subject += subject;
    sums.lower_subject += shade < 0.5f ? subject : 0.0f;
    before = through;
  }
  return sums;
}

/* The lift has to fall to nothing at white, which costs contrast. All shades
 * give up the same part of theirs. If that does not lift the dark ones enough,
 * those below mid-gray give up more, as far as the subject can afford. */
INLINE ClfLight
measure_light (const global ClfLevelSums *counts, const local uint *starts,
    int median_level, const ClfGainArgs *a)
{
  const float median =
      shade_of (brightness (median_level, a->black, a->white), a->is_pq);
  const Shades sums =
      sum_shades (counts, starts, min (0.25f + median, 0.45f), a);
  const float wanted = CLF_SHADOW_LIFT * sums.dark_shade /
      max (sums.dark, 1e-4f);
  const float affordable = (CLF_SUBJECT_LOSS - CLF_EVEN_LOSS) *
      max (sums.subject, 1e-4f) / max (sums.lower_subject, 1e-6f);
  const float lower_loss =
      clamp (min (2.0f * (wanted - CLF_EVEN_LOSS), affordable), 0.0f,
          CLF_LOWER_LOSS);
  const float scale = ramp (sums.dark, 0.2f, 0.45f);
  ClfLight light = {
    .lit = max (ramp (sums.lit, 0.001f, 0.008f), ramp (median, 0.25f, 0.4f)),
    .loss = scale * CLF_EVEN_LOSS,
    .lower_loss = scale * lower_loss,
  };

  light.knee = max (most_lift (light, 0.0f) / (a->most_gain - 1.0f), 0.01f);
  return light;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Both methods finish their equalised targets alike: they blend in the gain
 * control's curves, and then as much of the previous mapping as still fits. */

#pragma once

#include "gain_control/light.cl"
#include "gain_control/quantiles.cl"
#include "histeq/args.h"

INLINE bool
blends_curves (const ClfHisteqArgs *a)
{
  return a->linearity > 0 || a->keep_lit > 0;
}

/* Applies `linearity` and `keep-lit` to a level's target. */
INLINE float
blend_curves (float target, int level, const global ClfGain *gain,
    const ClfHisteqArgs *a)
{
  const float range = a->white - a->black;

  if (a->linearity > 0)
    target =
        blend (target, a->black + gain->stretch[level] * range, a->linearity);
  if (a->keep_lit > 0) {
    const float lifted = lift_shadows (gain->light,
        brightness (level, a->black, a->white), a->is_pq);
    target = blend (target, a->black + lifted * range,
        a->keep_lit * gain->light.lit);
  }
  return target;
}

/* This is the target of a quantile by this frame's mapping, and by the previous
 * frame's. */
typedef struct {
  float now, past;
} Probe;

/* Returns the weight of the previous mapping, from the `probes` of a tile with
 * `n_pixels`. All work-items must call it, once they have stored their probes.
 *
 * A mapping that is out of date shows in two ways. The picture is too bright or
 * too dark, by the mean `error` of the quantiles. Or what is new is washed out:
 * two quantiles get less than half of the contrast that they should have. Each
 * pair can lose little more than its pixels' share, so neither a small object
 * nor a flat area adds up to much. In a small tile, noise accounts for some of
 * that. */
ALWAYS_INLINE float
weigh_past (const local Probe *probes, uint n_pixels, const ClfHisteqArgs *a)
{
  GROUP_SYNC ();
  if (a->history_weight == 0 || n_pixels == 0)
    return a->history_weight;

  const float range = a->white + 1 - a->black;
  const float span =
      max (probes[CLF_QUANTILES - 1].now - probes[0].now, 0.25f * range);
  float error = fabs (probes[0].now - probes[0].past);
  float lost = 0;
  /* Unrolled in full, this takes registers from the counting before it. */
  UNROLL_BY_4
  for (int i = 1; i < CLF_QUANTILES; i++) {
    const float now = probes[i].now - probes[i - 1].now;
    const float past = probes[i].past - probes[i - 1].past;

    error += fabs (probes[i].now - probes[i].past);
    lost += clamp (now - 2.0f * past, 0.0f, span * (1.5f / CLF_QUANTILES));
  }

  const float change = max (error / range * (CLF_ERROR_WEIGHT / CLF_QUANTILES),
      lost / span - rsqrt ((float) n_pixels));
  return a->history_weight * ramp (change, CLF_LARGE_CHANGE, CLF_SMALL_CHANGE);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes two curves that rise from 0 to 1 over the levels of the scene.
 *
 * Each level in use is a step above the one before it. The step is their
 * distance, but no more than the level's pixels earn, and no more than a small
 * part of the scene's width. So the curves are straight within the scene, and
 * outliers take room by their number, however far away they lie.
 *
 *   share    hands out the clip limit in a narrow scene, and the counts that it
 *            cuts off. In an ordinary picture, all its steps are 1.
 *   stretch  is the plain stretch. Near the scene a pixel earns much more here,
 *            so that a small, warm subject keeps its shape. */

#pragma once

#include "histeq/survey/quantiles.cl"

/* Steps are summed in these parts of a level. */
#define STEP_PARTS 16384.0f

/* These are in widths of the scene. */
#define EARNED_BY_ALL_PIXELS 2.0f
#define LONGEST_STEP 0.125f

/* These scale what a pixel earns: near the scene in the stretch, and far from
 * it in the share. */
#define NEAR_FACTOR 256.0f
#define FAR_FACTOR 0.25f

/* The curves span at least this many levels, which limits the gain on a frame
 * that holds nothing but noise. */
#define FEWEST_CLAHE_LEVELS 64
#define FEWEST_STRETCHED_LEVELS (MOVING_BINS ? 16 : N_LEVELS / 16)

/* Returns 1 for a level that many quantiles reach, down to 0 if none does. A
 * cluster of outliers thus joins the scene little by little as it grows. */
INLINE float
nearness_at (int level, const global ClfSurvey *survey, float per_width)
{
  int sum = 0;

  for (int i = 0; i < CLF_QUANTILES; i++)
    sum += max (survey->reaches[i] - (int) abs (level - survey->middles[i]), 0);
  return min (sum * per_width * (2.0f / CLF_QUANTILES), 1.0f);
}

/* Returns the steps of the share and of the stretch, in levels. */
INLINE float2
find_steps (int level, int gap, float earned, const global ClfSurvey *survey,
    float per_width)
{
  const float most = min ((float) gap, LONGEST_STEP * survey->scene_width);

  if (earned * FAR_FACTOR >= most)
    return most;

  const float nearness = nearness_at (level, survey, per_width);
  const float squared = nearness * nearness;
  return (float2) (min (earned * blend (FAR_FACTOR, 1.0f, nearness), most),
      min (earned * max (NEAR_FACTOR * squared * squared, 1.0f), most));
}

KERNEL (GROUP, 1)
void
sum_steps (global uint *unused, global ClfSurvey *survey,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  const global ClfLevelSums *counts = &survey->counts;
  const BlockSums block = sum_blocks (counts);
  const float width = survey->scene_width;
  const float per_width = 8.0f * rounded_quotient (1, (uint) (8.0f * width));
  const float per_pixel = EARNED_BY_ALL_PIXELS * width *
      rounded_quotient (1, max (block.total, 1u));
  const float narrowness = survey->narrowness;
  /* CLAHE makes the same blend with its own even share. */
  const float share_weight = a.is_clahe && narrowness > 0 ? 1.0f : narrowness;
  const bool is_needed = !block.is_empty &&
      (narrowness > 0 || a.linearity > 0 || !a.is_clahe);
  uint shares[OWN_LEVELS];
  uint stretches[OWN_LEVELS];
  uint2 sums = 0;
  uint below = is_needed ? sum_below (counts, FIRST_OWN_LEVEL) : 0;
  int previous = -1;

  for (int i = 0; is_needed && i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    const uint count = counts->running[level] - below;

    shares[i] = stretches[i] = 0;
    if (count == 0)
      continue;

    const bool is_first = block.before + below == 0;
    if (previous < 0) {
      uint rank = block.before + below - 1;
      previous = is_first ? level - 1 : level_of_rank (counts, &rank);
    }
    const float2 steps = narrowness > 0 || a.linearity > 0
        ? find_steps (level, level - previous, count * per_pixel, survey,
              per_width)
        : 0;
    sums.x += shares[i] = blend (1.0f, steps.x, share_weight) * STEP_PARTS;
    /* Stretching the noise below black would turn black into gray. */
    sums.y += stretches[i] =
        is_first || level <= a.black ? 0 : steps.y * STEP_PARTS;
    previous = level;
    below += count;
  }
  store_sums (&survey->share_steps, scratch, shares, sums.x);
  store_sums (&survey->stretch_steps, scratch, stretches, sums.y);
}

/* Pads the steps to at least `least`. The part `below` goes before them. */
INLINE BlockSums
padded (BlockSums steps, uint least, float below)
{
  steps.before += (uint) ((least - min (steps.total, least)) * below);
  steps.total = max (steps.total, least);
  return steps;
}

/* Returns `sum` / `total`, which is exactly 1 at the end. */
INLINE float
fraction (uint sum, uint total, float inverse)
{
  return sum == total ? 1.0f : min (sum * inverse, 1.0f);
}

/* Turns the steps into the curves. If CLAHE's bins move, this also makes the
 * curve along which they are evenly spaced. */
KERNEL (GROUP, 1)
void
make_curves (global uint *unused, global ClfSurvey *restrict survey,
    global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const float per_level = rounded_quotient (1, max (a.white - a.black, 1));
  const BlockSums shares = padded (sum_blocks (&survey->share_steps),
      a.is_clahe ? FEWEST_CLAHE_LEVELS * STEP_PARTS : 1, 0.5f);
  BlockSums stretches = sum_blocks (&survey->stretch_steps);
  const bool is_flat = stretches.total == 0;

  /* A frame that is nearly flat keeps its brightness. */
  stretches = padded (stretches, FEWEST_STRETCHED_LEVELS * STEP_PARTS,
      is_flat
          ? 0
          : clamp ((first_level (survey) - a.black) * per_level, 0.0f, 1.0f));

  const float per_share = rounded_quotient (1, shares.total);
  const float per_stretch = rounded_quotient (1, stretches.total);
  const float narrowness = survey->narrowness;
  const int shift = scene_shift (survey, &a);

  FOR_OWN_LEVELS (level)
    survey->share[level] =
        fraction (sum_through (&survey->share_steps, shares, level),
            shares.total, per_share);
  FOR_OWN_LEVELS (level)
    survey->stretch[level] = is_flat
        ? clamp ((level - a.black) * per_level, 0.0f, 1.0f)
        : fraction (sum_through (&survey->stretch_steps, stretches, level),
              stretches.total, per_stretch);
  if (MOVING_BINS && a.is_clahe) {
    FOR_OWN_LEVELS (level)
      follow_curve (mapping, level,
          blend ((level + 1) * (1.0f / N_LEVELS),
              0.5f * (survey->share[level] + survey->stretch[level]),
              narrowness),
          shift, &a);
  }
}

/* Returns where the plain stretch takes `level`. */
INLINE float
stretched (const global ClfSurvey *survey, int level, const ClfHisteqArgs *a)
{
  return a->black + survey->stretch[level] * (a->white - a->black);
}

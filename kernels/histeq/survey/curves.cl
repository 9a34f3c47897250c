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
nearness_at (int level, const local Scene *scene, float per_width)
{
  int sum = 0;

  for (int i = 0; i < CLF_QUANTILES; i++)
    sum += max (scene->reaches[i] - (int) abs (level - scene->middles[i]), 0);
  return min (sum * per_width * (2.0f / CLF_QUANTILES), 1.0f);
}

/* Returns the steps of the share and of the stretch, in levels. */
INLINE float2
find_steps (int level, int gap, float earned, const local Scene *scene,
    float per_width)
{
  const float most = min ((float) gap, LONGEST_STEP * scene->width);

  if (earned * FAR_FACTOR >= most)
    return most;

  const float nearness = nearness_at (level, scene, per_width);
  const float squared = nearness * nearness;
  return (float2) (min (earned * blend (FAR_FACTOR, 1.0f, nearness), most),
      min (earned * max (NEAR_FACTOR * squared * squared, 1.0f), most));
}

ALWAYS_INLINE void
sum_steps (const local Scene *scene, local uint *scratch,
    global ClfSurvey *survey, const ClfHisteqArgs *a)
{
  const global ClfLevelSums *counts = &survey->counts;
  const BlockSums block = block_sums (scene->starts, OWN_BLOCK);
  const float width = scene->width;
  const float narrowness = scene->narrowness;
  const bool is_needed = a->makes_curves && !block.is_empty &&
      (narrowness > 0 || a->linearity > 0 || !a->is_clahe);
  uint shares[OWN_LEVELS];
  uint stretches[OWN_LEVELS];
  uint2 sums = 0;

  if (is_needed) {
    const float per_width = 8.0f * rounded_quotient (1, (uint) (8.0f * width));
    const float per_pixel = EARNED_BY_ALL_PIXELS * width *
        rounded_quotient (1, block.total);
    /* CLAHE makes the same blend with its own even share. */
    const float share_weight = a->is_clahe && narrowness > 0 ? 1.0f
                                                             : narrowness;
    uint below = sum_below (counts, FIRST_OWN_LEVEL);
    uint rank = block.before + below - 1;
    int previous = block.before + below > 0
        ? level_of_rank (counts, scene->starts, &rank)
        : -1;

    for (int i = 0; i < OWN_LEVELS; i++) {
      const int level = FIRST_OWN_LEVEL + i;
      const uint count = counts->running[level] - below;
      const bool is_first = previous < 0;

      shares[i] = stretches[i] = 0;
      if (count == 0)
        continue;

      const float2 steps = narrowness > 0 || a->linearity > 0
          ? find_steps (level, is_first ? 1 : level - previous,
                count * per_pixel, scene, per_width)
          : 0;
      sums.x += shares[i] = blend (1.0f, steps.x, share_weight) * STEP_PARTS;
      /* Stretching the noise below black would turn black into gray. */
      sums.y += stretches[i] =
          is_first || level <= a->black ? 0 : steps.y * STEP_PARTS;
      previous = level;
      below += count;
    }
  }
  store_sums (&survey->share_steps, scratch, shares, sums.x);
  store_sums (&survey->stretch_steps, scratch, stretches, sums.y);
}

/* This turns a sum of steps into a fraction. */
typedef struct {
  uint padding, total;
  float inverse;
} Scale;

/* Pads the `total` to at least `least`. The part `below` goes before the steps.
 */
INLINE Scale
padded (uint total, uint least, float below)
{
  return (Scale){ (uint) ((least - min (total, least)) * below),
    max (total, least), rounded_quotient (1, max (total, least)) };
}

/* The fraction is exactly 1 at the end. */
INLINE float
fraction (uint sum, Scale scale)
{
  sum += scale.padding;
  return sum == scale.total ? 1.0f : min (sum * scale.inverse, 1.0f);
}

/* With these, a work-group can find the curves at any level, without waiting
 * for the others to store them. */
typedef struct {
  const local uint *share_starts, *stretch_starts;
  Scale share, stretch;
  bool is_flat;
  float per_level;
  float narrowness;
  /* Reading these back from the survey would wait for the stores. */
  float own_share[OWN_LEVELS], own_stretch[OWN_LEVELS];
} Curves;

INLINE float
share_at (const global ClfSurvey *survey, const Curves *curves, int block,
    int level)
{
  return fraction (sum_through (&survey->share_steps,
                       block_sums (curves->share_starts, block), level),
      curves->share);
}

INLINE float
stretch_at (const global ClfSurvey *survey, const Curves *curves, int block,
    int level, const ClfHisteqArgs *a)
{
  if (curves->is_flat)
    return clamp ((level - a->black) * curves->per_level, 0.0f, 1.0f);
  return fraction (sum_through (&survey->stretch_steps,
                       block_sums (curves->stretch_starts, block), level),
      curves->stretch);
}

/* Turns the steps into the curves, and stores this work-group's block of them.
 */
ALWAYS_INLINE void
store_curves (Curves *curves, local BlockStarts *starts, local uint *scratch,
    global ClfSurvey *survey, const ClfHisteqArgs *a)
{
  const int darkest = survey->first_level;

  curves->narrowness = survey->narrowness;
  sum_blocks (starts[0], &survey->share_steps, scratch);
  sum_blocks (starts[1], &survey->stretch_steps, scratch);
  curves->share_starts = starts[0];
  curves->stretch_starts = starts[1];
  curves->is_flat = starts[1][N_BLOCKS] == 0;
  curves->per_level = rounded_quotient (1, max (a->white - a->black, 1));
  curves->share = padded (starts[0][N_BLOCKS],
      a->is_clahe ? FEWEST_CLAHE_LEVELS * STEP_PARTS : 1, 0.5f);
  /* A frame that is nearly flat keeps its brightness. */
  curves->stretch = padded (starts[1][N_BLOCKS],
      FEWEST_STRETCHED_LEVELS * STEP_PARTS,
      clamp ((darkest - a->black) * curves->per_level, 0.0f, 1.0f));

  for (int i = 0; i < OWN_LEVELS; i++)
    curves->own_share[i] =
        share_at (survey, curves, OWN_BLOCK, FIRST_OWN_LEVEL + i);
  for (int i = 0; i < OWN_LEVELS; i++)
    curves->own_stretch[i] =
        stretch_at (survey, curves, OWN_BLOCK, FIRST_OWN_LEVEL + i, a);
  for (int i = 0; i < OWN_LEVELS; i++) {
    survey->share[FIRST_OWN_LEVEL + i] = curves->own_share[i];
    survey->stretch[FIRST_OWN_LEVEL + i] = curves->own_stretch[i];
  }
}

/* Returns where the plain stretch takes `level`. */
INLINE float
stretched (const global ClfSurvey *survey, int level, const ClfHisteqArgs *a)
{
  return a->black + survey->stretch[level] * (a->white - a->black);
}

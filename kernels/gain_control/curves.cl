/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes two curves that rise from 0 to 1 over the levels of the scene:
 *
 *   share    hands out the clip limit, and the counts that it cuts off
 *   stretch  is the plain stretch that `linearity` blends in
 *
 * In both, each level in use is a step above the one before it. The step is
 * their distance, so the curves are straight within the scene. But it is no
 * longer than an eighth of the scene's width, or than the level's pixels earn.
 * So outliers take room by their number, however far away they lie. */

#pragma once

#include "gain_control/scene.cl"

/* Steps are rounded to these parts of a level, so that their sums are exact. */
#define STEP_PARTS 16384

/* These are in widths of the scene. */
#define LONGEST_STEP 0.125f
#define EARNED_BY_ALL_PIXELS 2.0f
#define NEAR_DISTANCE 2.5f

/* The curves span at least this many levels, which limits the gain on a frame
 * that holds nothing but noise. */
#define FEWEST_CLAHE_LEVELS 64
#define FEWEST_STRETCHED_LEVELS (DEEP_GRAY ? 16 : N_LEVELS / 16)

/* Returns the steps of the share and of the stretch, in levels, for a level
 * that lies `gap` above the previous one in use.
 *
 * A level is near the scene as far as other pixels lie around it, and fully so
 * if half of them do. In the share, far pixels earn only a quarter. In the
 * stretch, near ones earn 256 times as much, so that a small subject keeps its
 * shape. The eighth power keeps a wide, thin sky from being near to itself. */
INLINE float2
find_steps (const local Scene *scene, const global ClfLevelSums *counts,
    int level, int gap, float width)
{
  const float longest = min ((float) gap, LONGEST_STEP * width);
  const float earned = EARNED_BY_ALL_PIXELS * width * value_at (counts, level) /
      N_PIXELS (scene);
  const float nearness = min (2.0f *
          fraction_within (scene, counts, level, (int) (NEAR_DISTANCE * width)),
      1.0f);
  const float squared = nearness * nearness;
  const float2 weights = (float2) (blend (0.25f, 1.0f, nearness),
      blend (1.0f, 256.0f, squared * squared * squared * squared));

  return min (earned * weights, longest);
}

/* Returns the nearest level in use below `level`, or -1 if there is none. */
INLINE int
previous_in_use (const local Scene *scene, const global ClfLevelSums *counts,
    int level)
{
  const uint darker = sum_through (counts, scene->starts, level - 1);

  return darker > 0 ? level_of_rank (counts, scene->starts, darker - 1) : -1;
}

/* Stores the running sums of the steps in this work-group's block. */
ALWAYS_INLINE void
sum_steps (global ClfGain *gain, const local Scene *scene, float width,
    float narrowness, local uint *scratch, const ClfGainArgs *a)
{
  const global ClfLevelSums *counts = &gain->counts;
  uint shares[OWN_LEVELS];
  uint stretches[OWN_LEVELS];

  /* In an ordinary picture, every level in use has the same share. */
  for (int i = 0; i < OWN_LEVELS; i++) {
    shares[i] = value_at (counts, FIRST_OWN_LEVEL + i) > 0 ? STEP_PARTS : 0;
    stretches[i] = 0;
  }
  if ((narrowness > 0 || a->needs_stretch) && counts->totals[OWN_BLOCK] > 0) {
    int previous = previous_in_use (scene, counts, FIRST_OWN_LEVEL);

    for (int i = 0; i < OWN_LEVELS; i++) {
      const int level = FIRST_OWN_LEVEL + i;
      if (shares[i] == 0)
        continue;

      const float2 steps = find_steps (scene, counts, level,
          previous < 0 ? 1 : level - previous, width);
      shares[i] = blend (1.0f, steps.x, narrowness) * STEP_PARTS + 0.5f;
      /* The stretch starts at the darkest level. Stretching the noise below
       * black would turn black into gray. */
      if (previous >= 0 && level > a->black)
        stretches[i] = steps.y * STEP_PARTS + 0.5f;
      previous = level;
    }
  }
  store_sums (&gain->share_steps, shares, scratch);
  store_sums (&gain->stretch_steps, stretches, scratch);
}

/* Turns a running `sum` of steps into a curve's value. If their `total` is less
 * than `least`, the curve spans only a part of 0 to 1, and the fraction `below`
 * of the rest lies below it. Otherwise it ends at exactly 1. */
INLINE float
scale_steps (uint sum, uint total, uint least, float below)
{
  const uint padded = max (total, least);

  sum += (uint) ((padded - total) * below);
  return sum == padded ? 1.0f : min (sum * (1.0f / padded), 1.0f);
}

INLINE float
share_of (uint sum, uint total, const ClfGainArgs *a)
{
  return scale_steps (sum, total,
      a->is_clahe ? FEWEST_CLAHE_LEVELS * STEP_PARTS : 1, 0.5f);
}

/* A flat frame is left alone, and a nearly flat one keeps its brightness. */
INLINE float
stretch_of (uint sum, uint total, int level, int darkest, const ClfGainArgs *a)
{
  if (total == 0)
    return brightness (level, a->black, a->white);
  return scale_steps (sum, total, FEWEST_STRETCHED_LEVELS * STEP_PARTS,
      brightness (darkest, a->black, a->white));
}

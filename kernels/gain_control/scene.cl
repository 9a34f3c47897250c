/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Measures a frame's scene from 32 quantiles of its levels: how wide it is,
 * whether that is narrow for its format, and how far it has shifted since the
 * previous frame. The width holds up when half of the pixels lie elsewhere. */

#pragma once

#include "gain_control/quantiles.cl"
#include "levels/sums.cl"

#define PARTS CLF_QUANTILE_PARTS

/* A scene counts as at least this many levels wide. */
#define LEAST_WIDTH (DEEP_GRAY ? 128.0f : N_LEVELS / 8.0f)

/* This takes the place of a value that select_value() is to leave out. */
#define LEFT_OUT INT_MAX

/* A work-group keeps this in local memory. */
typedef struct {
  BlockStarts starts; /* of the counts */
  int quantiles[CLF_QUANTILES]; /* -1 if no pixel was counted */
  int values[CLF_QUANTILES], selected; /* for select_value() */
} Scene;

#define N_PIXELS(scene) ((scene)->starts[N_BLOCKS])

/* A level's pixels count as evenly spread from that level to the next. */
ALWAYS_INLINE void
find_quantiles (local Scene *scene, const global ClfLevelSums *counts,
    local uint *scratch)
{
  find_block_starts (scene->starts, counts, scratch);
  FOR_OWN_QUANTILES (i) {
    const uint rank = quantile_rank (N_PIXELS (scene), i);
    int quantile = -1;

    if (N_PIXELS (scene) > 0) {
      const int level = level_of_rank (counts, scene->starts, rank);
      const uint darker = sum_through (counts, scene->starts, level - 1);
      quantile = level * PARTS +
          small_quotient (rank - darker, PARTS, 0, value_at (counts, level));
    }
    scene->quantiles[i] = quantile;
  }
  GROUP_SYNC ();
}

/* Returns the one of the scene's `values` that has `eighths` / 8 of them below
 * it, or 0 if there are fewer than `least`. Each work-item finds the rank of
 * its own value; of two equal values, the earlier ranks first. */
ALWAYS_INLINE int
select_value (local Scene *scene, int eighths, int least)
{
  GROUP_SYNC ();
  FOR_OWN_QUANTILES (i) {
    const int own = scene->values[i];
    int count = 0;
    int rank = 0;

    for (int other = 0; other < CLF_QUANTILES; other++) {
      const int value = scene->values[other];
      count += value != LEFT_OUT;
      rank += (value < own) | ((value == own) & (other < i));
    }
    if (rank == count * eighths / 8)
      scene->selected = count < least ? 0 : own;
  }
  GROUP_SYNC ();
  return scene->selected;
}

/* Returns whether quantile i and the next are on the same level. They then lie
 * in a flat area, such as a black bar or a saturated sky. */
INLINE bool
is_flat_after (const local Scene *scene, int i)
{
  return i >= 0 && i < CLF_QUANTILES - 1 &&
      scene->quantiles[i] / PARTS == scene->quantiles[i + 1] / PARTS;
}

/* Returns a distance between neighbouring quantiles that is typical of the
 * denser pixels. Flat areas are no part of the scene. */
ALWAYS_INLINE int
find_spacing (local Scene *scene)
{
  FOR_OWN_QUANTILES (i)
    scene->values[i] = i == CLF_QUANTILES - 1 || is_flat_after (scene, i)
        ? LEFT_OUT
        : scene->quantiles[i + 1] - scene->quantiles[i];
  return select_value (scene, 3, 1);
}

/* Returns how many levels the pixels would span if all had this spacing. */
INLINE float
scene_width (int spacing)
{
  return max (spacing * ((float) CLF_QUANTILES / PARTS), LEAST_WIDTH);
}

/* Returns the fraction of the pixels that are within `distance` of `level`. */
INLINE float
fraction_within (const local Scene *scene, const global ClfLevelSums *counts,
    int level, int distance)
{
  const uint count = sum_through (counts, scene->starts,
                         min (level + distance, N_LEVELS - 1)) -
      sum_through (counts, scene->starts, level - distance - 1);

  return (float) count / max (N_PIXELS (scene), 1u);
}

/* Returns 1 for a thermal scene, 0 for an ordinary picture, or a value between.
 * A very dense scene is narrow whatever else is in view. A wider one has to
 * hold over three quarters of the pixels, or a picture with a plain wall in it
 * would be narrow too. */
INLINE float
find_narrowness (const local Scene *scene, const global ClfLevelSums *counts,
    float width)
{
  if (!DEEP_GRAY)
    return 0;

  const int median = scene->quantiles[CLF_QUANTILES / 2] / PARTS;
  const float held = fraction_within (scene, counts, median, N_LEVELS / 8);
  return clamp (max (1.25f - width * (16.0f / N_LEVELS), 4.0f * held - 3.0f),
      0.0f, 1.0f);
}

/* Returns by how many levels the whole histogram has risen since the frame
 * whose quantiles are `past`. That is the median of the quantiles' movements,
 * provided that they agree: an object that comes into view, or a change of
 * gain, moves each by another amount. */
ALWAYS_INLINE int
find_shift (local Scene *scene, const global int *past, int spacing)
{
  /* A flat area that has stayed where it was says nothing about the rest. */
  FOR_OWN_QUANTILES (i) {
    const int now = scene->quantiles[i];
    const bool is_flat = is_flat_after (scene, i - 1) ||
        is_flat_after (scene, i);
    scene->values[i] =
        is_flat && now / PARTS == past[i] / PARTS ? LEFT_OUT : now - past[i];
  }
  const int median = select_value (scene, 4, CLF_QUANTILES / 2);

  FOR_OWN_QUANTILES (i) {
    if (scene->values[i] != LEFT_OUT)
      scene->values[i] = abs (scene->values[i] - median);
  }
  const int scatter = select_value (scene, 7, 1);

  /* The shift fades out as the scatter grows from an eighth to a quarter of the
   * shift's size, or of the scene if that is smaller. Noise scatters a small
   * shift more, so its size counts double, up to four spacings. */
  const int size = abs (median);
  const int scale =
      max (min (size + min (size, 4 * spacing), CLF_QUANTILES * spacing), 1);
  const float agreement = clamp (2.0f - 8.0f * scatter / scale, 0.0f, 1.0f);

  /* Noise alone moves the quantiles by up to half of their spacing. */
  if (N_PIXELS (scene) == 0 || past[0] < 0 || 2 * size <= spacing)
    return 0;
  return round (agreement * median * (1.0f / PARTS));
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds from a frame's quantiles how wide its scene is, and how far that has
 * shifted. Both hold up when half of the pixels lie elsewhere. */

#pragma once

#include "histeq/survey/level_sums.cl"

/* A quantile counts in these parts of a level. */
#define PARTS 256
#define NO_VALUE (1 << 29)

/* A scene counts as at least this wide. */
#define LEAST_WIDTH (MOVING_BINS ? 128.0f : N_LEVELS / 8.0f)

/* The densest pixels reach this many widths of the scene. */
#define REACH 4

#define FOR_OWN_QUANTILES(i) \
  for (int i = get_local_id (0); i < CLF_QUANTILES; i += GROUP)

/* Returns the value that has `eighths` / 8 of the others below it, or 0 if
 * there are fewer than `least`. The work-group has just written `values`, which
 * has room for one more. */
INLINE int
select_value (local int *values, uint eighths, uint least)
{
  GROUP_SYNC ();
  FOR_OWN_QUANTILES (i) {
    const uint own = values[i];
    uint count = 0;
    uint rank = 0;

    /* The signs of differences take a GPU far fewer steps than comparisons. Of
     * two equal values, the earlier ranks first. */
    for (int other = 0; other < CLF_QUANTILES; other++) {
      const uint value = values[other];
      count += (value - NO_VALUE) >> 31;
      rank += (value - own - ((uint) (other - i) >> 31)) >> 31;
    }
    if (rank == count * eighths / 8)
      values[CLF_QUANTILES] = count < least ? 0 : values[i];
  }
  GROUP_SYNC ();
  return values[CLF_QUANTILES];
}

INLINE int
find_quantile (const global ClfLevelSums *counts, const local uint *starts,
    int index)
{
  uint rank = part_of (starts[N_BLOCKS], 2 * index + 1, 2 * CLF_QUANTILES);
  const int level = level_of_rank (counts, starts, &rank);

  return level * PARTS +
      small_quotient (rank, PARTS, 0,
          counts->running[level] - sum_below (counts, level));
}

/* Returns the distance to the next quantile. It has no value if both are on one
 * level, as in a saturated area or a black bar, which are no part of a scene.
 */
INLINE int
spacing_after (const local int *quantiles, int i)
{
  return i < CLF_QUANTILES - 1 &&
          quantiles[i] / PARTS != quantiles[i + 1] / PARTS
      ? quantiles[i + 1] - quantiles[i]
      : NO_VALUE;
}

/* Returns how many levels the pixels would span if all had this spacing. */
INLINE float
width_at (int spacing)
{
  return max (spacing * ((float) CLF_QUANTILES / PARTS), LEAST_WIDTH);
}

/* Returns how far a quantile has moved. That has no value in a flat area that
 * has stayed where it was. */
INLINE int
movement (const local int *now, const global int *past, int i)
{
  const int level = now[i] / PARTS;
  const bool is_flat = (i > 0 && now[i - 1] / PARTS == level) ||
      (i < CLF_QUANTILES - 1 && now[i + 1] / PARTS == level);

  return is_flat && past[i] / PARTS == level ? NO_VALUE : now[i] - past[i];
}

/* Returns the movement that nearly all quantiles share, in levels. An object
 * that comes into view, or a change of gain, moves each by another amount. */
ALWAYS_INLINE int
find_shift (const local int *now, const global int *past, local int *values,
    int spacing)
{
  FOR_OWN_QUANTILES (i)
    values[i] = movement (now, past, i);
  const int median = select_value (values, 4, CLF_QUANTILES / 2);
  FOR_OWN_QUANTILES (i) {
    if (values[i] != NO_VALUE)
      values[i] = abs (values[i] - median);
  }
  const int scatter = select_value (values, 7, 1);

  /* The shift fades out as the scatter grows from an eighth to a quarter of its
   * size, or of the scene's width. Noise scatters a small shift more. */
  const int size = abs (median);
  const float scale = clamp (size + min (size, 4 * spacing), 1,
      max (CLF_QUANTILES * spacing, 1));
  const float trust = clamp (2.0f - 8.0f * scatter / scale, 0.0f, 1.0f);
  const int levels = 2 * size > spacing ? (int) (trust * size / PARTS + 0.5f)
                                        : 0;
  return median < 0 ? -levels : levels;
}

/* Returns how much a quantile counts as near the median, up to an eighth of the
 * levels. */
INLINE int
closeness (const local int *quantiles, int i)
{
  const int distance =
      abs (quantiles[i] / PARTS - quantiles[CLF_QUANTILES / 2] / PARTS);

  return clamp (N_LEVELS * 3 / 16 - distance, 0, N_LEVELS / 8);
}

/* Returns 1 for a thermal scene, and 0 for an ordinary picture. A very dense
 * scene is narrow whatever else is in view. A wider one has to hold over three
 * quarters of the pixels, or a picture with a plain wall would be narrow too.
 */
INLINE float
find_narrowness (int all_closeness, float width)
{
  return clamp (max (1.25f - width * (16.0f / N_LEVELS),
                    all_closeness * (1.0f / N_LEVELS) - 3.0f),
      0.0f, 1.0f);
}

typedef struct {
  BlockStarts starts; /* of the counts */
  int quantiles[CLF_QUANTILES];
  int values[CLF_QUANTILES + 1]; /* to select from */
  /* This is the width at a spacing that is typical of the denser pixels. */
  float width;
  int spacing, all_closeness;
  float narrowness;
  int middles[CLF_QUANTILES]; /* the level between each two quantiles */
  /* This many levels from there are near the scene. The thinner the pixels are
   * spread, the fewer. */
  int reaches[CLF_QUANTILES];
} Scene;

/* Every work-group measures the scene for itself, which saves a launch. The
 * first also gives the survey its `narrowness`, the `first_level`
 * in use, and the `n_pixels` that were counted. */
ALWAYS_INLINE void
measure_scene (local Scene *scene, local uint *scratch,
    global ClfHisteqMapping *mapping, const ClfHisteqArgs *a)
{
  global ClfSurvey *survey = &mapping->survey;
  local int *quantiles = scene->quantiles;
  local int *values = scene->values;

  if (get_local_id (0) == 0)
    scene->all_closeness = 0;
  sum_blocks (scene->starts, &survey->counts, scratch);
  const uint total = scene->starts[N_BLOCKS];
  FOR_OWN_QUANTILES (i)
    quantiles[i] = total ? find_quantile (&survey->counts, scene->starts, i)
                         : -1;
  /* The last work-item has the least to do. */
  const bool is_writer = get_local_id (0) == GROUP - 1;
  if (is_writer && OWN_BLOCK == 0) {
    survey->first_level = total > 0 ? first_level (survey, scene->starts) : 0;
    survey->n_pixels = total;
    mapping->has_uneven_bins = false;
  }
  GROUP_SYNC ();
  FOR_OWN_QUANTILES (i) {
    values[i] = spacing_after (quantiles, i);
    if (MOVING_BINS)
      atomic_add (&scene->all_closeness, closeness (quantiles, i));
  }

  const int spacing = select_value (values, 3, 1);
  const float width = width_at (spacing);
  FOR_OWN_QUANTILES (i) {
    const bool has_spacing = values[i] != NO_VALUE;
    scene->middles[i] = has_spacing ? (quantiles[i] + values[i] / 2) / PARTS
                                    : 0;
    scene->reaches[i] =
        has_spacing ? (int) (REACH * width - width_at (values[i])) : 0;
    if (OWN_BLOCK == 0)
      mapping->quantiles[a->turn][i] = quantiles[i];
  }
  if (is_writer) {
    scene->spacing = spacing;
    scene->width = width;
    scene->narrowness =
        MOVING_BINS ? find_narrowness (scene->all_closeness, width) : 0;
    if (OWN_BLOCK == 0)
      survey->narrowness = scene->narrowness;
  }
  GROUP_SYNC ();
}

/* One work-group gives the survey its `shift`. */
ALWAYS_INLINE void
measure_shift (local Scene *scene, global ClfHisteqMapping *mapping,
    const ClfHisteqArgs *a)
{
  const global int *past = mapping->quantiles[!a->turn];
  const int shift =
      find_shift (scene->quantiles, past, scene->values, scene->spacing);

  if (get_local_id (0) == 0)
    mapping->survey.shift = scene->starts[N_BLOCKS] > 0 && past[0] >= 0 ? shift
                                                                        : 0;
}

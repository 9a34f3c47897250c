/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds from a frame's quantiles how wide its scene is, and how far that has
 * shifted. Both hold up when half of the pixels lie elsewhere. */

#pragma once

#include "histeq/survey/level_sums.cl"

/* A quantile counts in these parts of a level. */
#define PARTS 256
#define NO_VALUE INT_MAX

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
select_value (local int *values, int eighths, int least)
{
  int count = 0;

  GROUP_SYNC ();
  for (int i = 0; i < CLF_QUANTILES; i++)
    count += values[i] != NO_VALUE;
  FOR_OWN_QUANTILES (i) {
    int rank = 0;
    for (int other = 0; other < CLF_QUANTILES; other++)
      rank += values[other] < values[i] ||
          (values[other] == values[i] && other < i);
    if (rank == count * eighths / 8)
      values[CLF_QUANTILES] = count < least ? 0 : values[i];
  }
  GROUP_SYNC ();
  return values[CLF_QUANTILES];
}

INLINE int
find_quantile (const global ClfLevelSums *counts, uint total, int index)
{
  uint rank = part_of (total, 2 * index + 1, 2 * CLF_QUANTILES);
  const int level = level_of_rank (counts, &rank);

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

/* Returns 1 for a thermal scene, and 0 for an ordinary picture. A very dense
 * scene is narrow whatever else is in view. A wider one has to hold over three
 * quarters of the pixels, or a picture with a plain wall would be narrow too.
 */
INLINE float
find_narrowness (const local int *quantiles, float width)
{
  const int median = quantiles[CLF_QUANTILES / 2] / PARTS;
  int held = 0; /* A quantile near the median adds an eighth of the levels. */

  for (int i = 0; i < CLF_QUANTILES; i++)
    held +=
        clamp (N_LEVELS * 3 / 16 - (int) abs (quantiles[i] / PARTS - median), 0,
            N_LEVELS / 8);
  return clamp (max (1.25f - width * (16.0f / N_LEVELS),
                    held * (1.0f / N_LEVELS) - 3.0f),
      0.0f, 1.0f);
}

/* One work-group fills in the survey's `shift` and `narrowness`, and:
 *   scene_width  the width at a spacing that is typical of the denser pixels
 *   middles      the level between each two quantiles
 *   reaches      how many levels from there are near the scene; the thinner the
 *                pixels are spread, the fewer */
KERNEL (GROUP, 1)
void
measure_scene (global uint *unused, global ClfSurvey *survey,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local int quantiles[CLF_QUANTILES];
  local int values[CLF_QUANTILES + 1];
  const global int *past = mapping->quantiles[!a.turn];
  const uint total = sum_blocks (&survey->counts).total;

  FOR_OWN_QUANTILES (i)
    mapping->quantiles[a.turn][i] = quantiles[i] =
        total ? find_quantile (&survey->counts, total, i) : -1;
  GROUP_SYNC ();
  FOR_OWN_QUANTILES (i)
    values[i] = spacing_after (quantiles, i);

  const int spacing = select_value (values, 3, 1);
  const float width = width_at (spacing);
  FOR_OWN_QUANTILES (i) {
    const bool has_spacing = values[i] != NO_VALUE;
    survey->middles[i] = has_spacing ? (quantiles[i] + values[i] / 2) / PARTS
                                     : 0;
    survey->reaches[i] =
        has_spacing ? (int) (REACH * width - width_at (values[i])) : 0;
  }

  const int shift = find_shift (quantiles, past, values, spacing);
  if (get_local_id (0) == 0) {
    survey->shift = total > 0 && past[0] >= 0 ? shift : 0;
    survey->scene_width = width;
    survey->narrowness = MOVING_BINS ? find_narrowness (quantiles, width) : 0;
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines how the columns are corrected, and how defective pixels are found and
 * repaired. */

#include "filters/fixed-pattern/reference.h"

#include "runtime/mosaic.h"

typedef struct {
  const ClfPatternPicture *picture;
  const ClfColumn *columns;
  const gint *shifts;
  const ClfFixedPatternParams *params;
  gint max_code;
  gint threshold; /* A defective pixel stands out by more than this. */
  gint needed_score;
} Repair;

static gboolean
is_stuck (const Repair *repair, gint x)
{
  return !repair->params->keep_defects &&
      repair->columns[x].stuck_code != CLF_NOT_STUCK;
}

static gint
destriped (const Repair *repair, gint x, gint y)
{
  const ClfPatternPicture *picture = repair->picture;
  const gint column = clf_mirror_index (x, picture->grid.width);
  const gint value = clf_pattern_sample (picture, column, y);
  /* Clipped areas and black bars have no stripes, and must not get any. */
  const gboolean is_flat =
      clf_pattern_sample (picture, column - picture->period, y) == value &&
      clf_pattern_sample (picture, column + picture->period, y) == value;

  if (is_flat || repair->params->keep_stripes || is_stuck (repair, column))
    return value;
  return CLAMP (value - repair->shifts[column], 0, repair->max_code);
}

/* Returns a sample without its stripe, or filled in if its column is stuck. */
static gint
corrected (const Repair *repair, gint x, gint y)
{
  const ClfPatternPicture *picture = repair->picture;
  const gint column = clf_mirror_index (x, picture->grid.width);

  if (!is_stuck (repair, column) ||
      clf_pattern_sample (picture, column, y) !=
          repair->columns[column].stuck_code)
    return destriped (repair, column, y);
  return (destriped (repair, column - picture->period, y) +
             destriped (repair, column + picture->period, y) + 1) /
      2;
}

/* Returns 1 if a sample lies far above three of the four nearest of its colour,
 * -1 if it lies far below three, and otherwise 0. */
static gint
stands_out (const Repair *repair, gint x, gint y)
{
  const ClfPatternPicture *picture = repair->picture;
  const gint period = picture->period;
  const gint value = clf_pattern_sample (picture, x, y);
  gint cross[] = { clf_pattern_sample (picture, x - period, y),
    clf_pattern_sample (picture, x + period, y),
    clf_pattern_sample (picture, x, y - period),
    clf_pattern_sample (picture, x, y + period) };

  clf_pattern_sort (cross, 4);
  return (value - cross[2] > repair->threshold) -
      (cross[1] - value > repair->threshold);
}

typedef struct {
  gint sum, size; /* of the lifts, and of their absolute values */
} Spill;

/* Measures how much of a pixel's light, or lack of it, also falls on the pixels
 * beside it. The highest of the four is left out, as it may be defective too.
 */
static Spill
measure_spill (const Repair *repair, gint x, gint y, gint sign)
{
  static const gint sides[4][2] = { { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } };
  const gint period = repair->picture->period;
  gint lifts[4];

  for (gint i = 0; i < 4; i++) {
    const gint dx = sides[i][0];
    const gint dy = sides[i][1];
    /* These have that pixel's colour, and are further from the centre. */
    gint outer[] = {
      corrected (repair, x + dx + dx * period, y + dy + dy * period),
      corrected (repair, x + dx + dy * period, y + dy + dx * period),
      corrected (repair, x + dx - dy * period, y + dy - dx * period),
    };

    clf_pattern_sort (outer, 3);
    lifts[i] = sign * (corrected (repair, x + dx, y + dy) - outer[1]);
  }
  clf_pattern_sort (lifts, 4);
  return (Spill){ lifts[0] + lifts[1] + lifts[2],
    ABS (lifts[0]) + ABS (lifts[1]) + ABS (lifts[2]) };
}

/* Holds the eight nearest samples of a pixel's colour in rising order. They are
 * multiplied by the pixel's sign, so that a dead pixel is like a hot one. */
typedef struct {
  gint values[8];
  gint top_x, top_y; /* where the first of the highest is */
} Ring;

static Ring
read_ring (const Repair *repair, gint x, gint y, gint sign)
{
  const gint period = repair->picture->period;
  gint highest = G_MININT;
  gint count = 0;
  Ring ring;

  for (gint dy = -period; dy <= period; dy += period) {
    for (gint dx = -period; dx <= period; dx += period) {
      if (dx == 0 && dy == 0)
        continue;

      const gint value = sign * corrected (repair, x + dx, y + dy);
      ring.values[count++] = value;
      if (value > highest) {
        highest = value;
        ring.top_x = x + dx;
        ring.top_y = y + dy;
      }
    }
  }
  clf_pattern_sort (ring.values, 8);
  return ring;
}

/* Returns what a frame adds to the score of a pixel that stands out. */
static gint
vote (const Repair *repair, gint x, gint y, gint sign, const Ring *ring)
{
  const gint value = sign * corrected (repair, x, y);
  gint around = ring->values[6];

  /* One neighbour may be as high, but then it must have no third beside it.
   * Otherwise this is the end of a line. */
  if (2 * ring->values[7] > value + around)
    around = MAX (around,
        read_ring (repair, ring->top_x, ring->top_y, sign).values[6]);

  const gint excess = value - around;
  if (excess <= repair->threshold)
    return 0;

  const Spill spill = measure_spill (repair, x, y, sign);
  if (4 * spill.sum > excess)
    return -2 * CLF_DEFECT_VOTE;

  /* Fine texture has pixels that stand out by chance. They are no evidence
   * either way, unless they are at an end of the range, where most defects are.
   */
  const gint code = clf_pattern_sample (repair->picture, x, y);
  const gint range = around - ring->values[1] - repair->threshold / 2;
  const gboolean is_calm = 3 * range < 2 * excess &&
      3 * spill.size <= excess + repair->threshold;
  return is_calm || code == 0 || code == repair->max_code ? CLF_DEFECT_VOTE : 0;
}

static gint
repaired (const Repair *repair, gint x, gint y, gint *score)
{
  const gint sign = stands_out (repair, x, y);

  if (repair->params->keep_defects || sign == 0 || is_stuck (repair, x))
    return corrected (repair, x, y);

  const Ring ring = read_ring (repair, x, y, sign);
  *score += vote (repair, x, y, sign, &ring);
  *score = CLAMP (*score, 0, CLF_DEFECT_MAX_SCORE);
  if (*score < repair->needed_score)
    return corrected (repair, x, y);
  return (sign * (ring.values[3] + ring.values[4]) + 1) / 2;
}

static void
filter_picture (ClfPatternPicture *picture, gint **scores, Repair repair)
{
  const gint width = picture->grid.width;
  const gint height = picture->grid.height;

  if (MIN (width, height) < CLF_PATTERN_MIN_SIZE)
    return;

  g_autofree ClfColumn *columns = g_new (ClfColumn, width);
  g_autofree gint *shifts = g_new (gint, width);
  const ClfGrid result = clf_grid_new (width, height);

  for (gint x = 0; x < width; x++)
    columns[x] = clf_pattern_survey (picture, x);
  const gint noise = clf_pattern_fit_stripes (picture, columns, shifts);

  repair.picture = picture;
  repair.columns = columns;
  repair.shifts = shifts;
  repair.threshold = CLF_DEFECT_SIGMAS * noise / CLF_PATTERN_FINE +
      CLF_DEFECT_CODES;
  if (!*scores)
    *scores = g_new0 (gint, (gsize) width * height);
  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      gint *score = &(*scores)[(gsize) y * width + x];

      *score = MAX (*score - 1, 0);
      CLF_GRID_AT (&result, x, y) = repaired (&repair, x, y, score);
    }
  }
  clf_grid_clear (&picture->grid);
  picture->grid = result;
}

static void
filter_mosaic (const ClfFrame *src, const ClfFrame *dst, guint field,
    gint **scores, Repair repair)
{
  ClfGrid sites[4];

  for (guint i = 0; i < 4; i++)
    sites[i] = clf_grid_read (src, i, field);

  ClfPatternPicture picture = { clf_grid_new (sites[0].width + sites[1].width,
                                    sites[0].height + sites[2].height),
    2 };

  for (gint y = 0; y < picture.grid.height; y++) {
    for (gint x = 0; x < picture.grid.width; x++)
      CLF_GRID_AT (&picture.grid, x, y) =
          CLF_GRID_AT (&sites[y % 2 * 2 + x % 2], x / 2, y / 2);
  }
  filter_picture (&picture, scores, repair);
  for (gint y = 0; y < picture.grid.height; y++) {
    for (gint x = 0; x < picture.grid.width; x++)
      CLF_GRID_AT (&sites[y % 2 * 2 + x % 2], x / 2, y / 2) =
          CLF_GRID_AT (&picture.grid, x, y);
  }
  for (guint i = 0; i < 4; i++) {
    clf_grid_write (&sites[i], dst, i, field);
    clf_grid_clear (&sites[i]);
  }
  clf_grid_clear (&picture.grid);
}

void
clf_pattern_reference (ClfPatternReference *history, const ClfFrame *src,
    const ClfFrame *dst, const ClfFixedPatternParams *params)
{
  const gboolean is_mosaic =
      clf_planes_form_mosaic (&src->format, src->planes, src->n_planes);
  const Repair repair = { .params = params,
    .max_code = (gint) clf_frame_peak (src),
    .needed_score = CLF_DEFECT_NEEDED_SCORE (history->past_frames) };

  for (guint field = 0; field <= (src->interlaced ? 1 : 0); field++) {
    gint **scores = history->scores[field];

    if (is_mosaic) {
      filter_mosaic (src, dst, field, scores, repair);
      continue;
    }
    for (guint i = 0; i < src->n_planes; i++) {
      const ClfRole role = src->planes[i].role;
      ClfPatternPicture picture = { clf_grid_read (src, i, field), 1 };

      if (role != CLF_ROLE_CHROMA && role != CLF_ROLE_COPY)
        filter_picture (&picture, &scores[i], repair);
      clf_grid_write (&picture.grid, dst, i, field);
      clf_grid_clear (&picture.grid);
    }
  }
  history->past_frames++;
}

void
clf_pattern_reference_clear (ClfPatternReference *history)
{
  for (guint i = 0; i < CLF_MAX_PLANES; i++) {
    g_free (history->scores[0][i]);
    g_free (history->scores[1][i]);
  }
  *history = (ClfPatternReference){ 0 };
}

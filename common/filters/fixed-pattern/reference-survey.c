/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the survey of one column: by how much the next one is brighter, how
 * noisy the two are, and whether it is stuck. */

#include <stdlib.h>

#include "filters/fixed-pattern/reference.h"

#define BANDS CLF_PATTERN_BANDS

static gint
compare (gconstpointer a, gconstpointer b)
{
  return *(const gint *) a - *(const gint *) b;
}

void
clf_pattern_sort (gint *values, guint count)
{
  qsort (values, count, sizeof (gint), compare);
}

/* Sorts the values, and returns the sum of their middle half. */
static gint
sum_middle (gint *values)
{
  gint sum = 0;

  clf_pattern_sort (values, BANDS);
  for (gint i = BANDS / 4; i < BANDS * 3 / 4; i++)
    sum += values[i];
  return sum;
}

static gint
surveyed_row (const ClfPatternPicture *picture, gint band, gint row)
{
  return (band * BANDS + row) * picture->grid.height / CLF_PATTERN_ROWS;
}

static gboolean
is_constant (const ClfPatternPicture *picture, gint x, gint band)
{
  const gint first =
      clf_pattern_sample (picture, x, surveyed_row (picture, band, 0));

  for (gint row = 1; row < BANDS; row++) {
    if (clf_pattern_sample (picture, x, surveyed_row (picture, band, row)) !=
        first)
      return FALSE;
  }
  return TRUE;
}

/* A stuck column holds one code while the scene or the noise changes those
 * beside it. So does a bright pole that is clipped, but the lens spreads its
 * light into the columns beside it. */
static gboolean
looks_stuck (const ClfPatternPicture *picture, gint x, gint band)
{
  const gint period = picture->period;
  gint contrast = 0;
  gint spill = 0;

  if (!is_constant (picture, x, band))
    return FALSE;
  for (gint side = -1; side <= 1; side += 2) {
    if (is_constant (picture, x + side, band))
      return FALSE;
    for (gint row = 0; row < BANDS; row++) {
      const gint y = surveyed_row (picture, band, row);
      const gint difference = clf_pattern_sample (picture, x, y) -
          clf_pattern_sample (picture, x + side * period, y);
      const gint lift = clf_pattern_sample (picture, x + side, y) -
          clf_pattern_sample (picture, x + side * (1 + period), y);

      contrast += ABS (difference);
      spill += difference > 0 ? lift : -lift;
    }
  }
  return contrast > 2 * BANDS * CLF_DEFECT_CODES && 8 * spill < contrast;
}

static gint
find_stuck_code (const ClfPatternPicture *picture, gint x)
{
  gint code = CLF_NOT_STUCK;
  gint run = 0;

  for (gint band = 0; band < BANDS && run < CLF_STUCK_BANDS; band++) {
    const gint here = looks_stuck (picture, x, band)
        ? clf_pattern_sample (picture, x, surveyed_row (picture, band, 0))
        : CLF_NOT_STUCK;

    if (here != CLF_NOT_STUCK) {
      run = here == code ? run + 1 : 1;
      code = here;
    }
  }
  return run == CLF_STUCK_BANDS ? code : CLF_NOT_STUCK;
}

ClfColumn
clf_pattern_survey (const ClfPatternPicture *picture, gint x)
{
  ClfColumn column = { .stuck_code = find_stuck_code (picture, x) };
  gint rises[BANDS];
  gint ranges[BANDS];

  /* A stripe adds the same to every row, and the scene's edges only to some. So
   * both within a band and among the bands, only the middle half counts. */
  for (gint band = 0; band < BANDS; band++) {
    gint differences[BANDS];

    for (gint row = 0; row < BANDS; row++) {
      const gint y = surveyed_row (picture, band, row);

      differences[row] = clf_pattern_sample (picture, x + picture->period, y) -
          clf_pattern_sample (picture, x, y);
    }
    rises[band] = sum_middle (differences);
    ranges[band] = differences[11] - differences[4];
  }
  column.rise = sum_middle (rises);
  column.disagreement = 8 * (rises[11] - rises[4]);
  /* In Gaussian noise, the middle half of 16 differences spans 2 sigmas of a
   * sample. */
  column.noise = 4 * sum_middle (ranges);
  return column;
}

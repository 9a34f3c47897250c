/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Surveys each column on 256 rows, as reference-survey.c defines it. */

#pragma once

#include "fixed_pattern/picture.cl"

#define BANDS CLF_PATTERN_BANDS

/* This is Batcher's merge exchange, whose loops unroll into a network. */
INLINE void
sort_bands (ints *values)
{
  UNROLL
  for (int level = 0; level < 4; level++) {
    UNROLL
    for (int round = 0; round < 4; round++) {
      const int bit = 8 >> level;
      const int distance = round ? (16 >> round) - bit : bit;

      UNROLL
      for (int i = 0; i < BANDS; i++) {
        if (round <= level && i + distance < BANDS &&
            (i & bit) == (round ? bit : 0)) {
          const ints low = LOWER (values[i], values[i + distance]);

          values[i + distance] = HIGHER (values[i], values[i + distance]);
          values[i] = low;
        }
      }
    }
  }
}

typedef struct {
  ints sum, range;
} MiddleHalf;

INLINE MiddleHalf
middle_half (ints *values)
{
  MiddleHalf middle = { 0 };

  sort_bands (values);
  UNROLL
  for (int i = 4; i < 12; i++)
    middle.sum += values[i];
  middle.range = values[11] - values[4];
  return middle;
}

INLINE const global uchar *
surveyed_row (const Picture *picture, int band, int row)
{
  return row_at (picture,
      (band * BANDS + row) * picture->height / CLF_PATTERN_ROWS);
}

/* Returns the code at which a column that is constant in this band looks stuck.
 */
OUTLINE int
judge_constant_column (const Picture *picture, int x, int band)
{
  const global uchar *top = surveyed_row (picture, band, 0);
  const int code = code_in_row (picture, top, x);
  int contrast = 0;
  int spill = 0;

#pragma unroll 1
  for (int side = -1; side <= 1; side += 2) {
    const int first = code_in_row (picture, top, x + side);
    bool varies = false;

    UNROLL_ON_GPU
    for (int i = 0; i < BANDS; i++) {
      const global uchar *row = surveyed_row (picture, band, i);
      const int beside = code_in_row (picture, row, x + side);
      const int difference = code -
          code_in_row (picture, row, x + side * PERIOD);
      const int lift = beside -
          code_in_row (picture, row, x + side * (1 + PERIOD));

      varies |= beside != first;
      contrast += abs (difference);
      spill += difference > 0 ? lift : -lift;
    }
    if (!varies)
      return CLF_NOT_STUCK;
  }
  return contrast > 2 * BANDS * CLF_DEFECT_CODES && 8 * spill < contrast
      ? code
      : CLF_NOT_STUCK;
}

typedef struct {
  MiddleHalf differences;
  ints stuck_code;
} Band;

INLINE Band
survey_band (const Picture *picture, int x, int band)
{
  ints differences[BANDS];
  codes first = 0, first_beside = 0, changes = 0, changes_beside = 0;
  Band result = { .stuck_code = CLF_NOT_STUCK };

  UNROLL
  for (int i = 0; i < BANDS; i++) {
    const global uchar *row = surveyed_row (picture, band, i);
    const codes own = load_codes (picture, row, x);
    const codes beside = load_codes (picture, row, x + 1);

    differences[i] = CONVERT (load_codes (picture, row, x + PERIOD), ints) -
        CONVERT (own, ints);
    first = i ? first : own;
    first_beside = i ? first_beside : beside;
    changes |= own ^ first;
    changes_beside |= beside ^ first_beside;
  }
  result.differences = middle_half (differences);

#pragma unroll 1
  for (int i = 0; i < LANES; i++) {
    if (LANE (changes, i) == 0 && LANE (changes_beside, i) != 0)
      LANE (result.stuck_code, i) =
          judge_constant_column (picture, x + i, band);
  }
  return result;
}

INLINE void
combine_bands (const Band *bands, global ClfColumn *columns, int x, int width)
{
  ints sums[BANDS], ranges[BANDS];
  ints code = CLF_NOT_STUCK, run = 0;

  UNROLL
  for (int i = 0; i < BANDS; i++) {
    const ints here = bands[i].stuck_code;
    const ints counts = here != CLF_NOT_STUCK && run < CLF_STUCK_BANDS;

    run = counts ? (here == code ? run + 1 : (ints) 1) : run;
    code = counts ? here : code;
    sums[i] = bands[i].differences.sum;
    ranges[i] = bands[i].differences.range;
  }
  code = run == CLF_STUCK_BANDS ? code : (ints) CLF_NOT_STUCK;

  const MiddleHalf rises = middle_half (sums);
  const ints noise = 4 * middle_half (ranges).sum;
  for (int i = 0; i < LANES && x + i < width; i++)
    columns[x + i] = (ClfColumn){ LANE (rises.sum, i),
      8 * LANE (rises.range, i), LANE (noise, i), LANE (code, i) };
}

/* On a CPU, a work-group takes 16 columns. On a GPU it has a work-item for each
 * band of each of its columns. */
KERNEL (GROUP, 1)
void
survey_columns (const global uchar *restrict src,
    global ClfColumn *restrict columns, ClfPatternArgs a)
{
  const Picture picture = source_picture (src, &a);
  Band bands[BANDS];

#if CPU_SHAPE
  const int x = get_group_id (0) * LANES;

#pragma unroll 1
  for (int band = 0; band < BANDS; band++)
    bands[band] = survey_band (&picture, x, band);
#else
  local Band shared[BANDS][GROUP / BANDS];
  const int column = get_local_id (0) % (GROUP / BANDS);
  const int band = get_local_id (0) / (GROUP / BANDS);
  const int x = get_group_id (0) * (GROUP / BANDS) + column;

  shared[band][column] = survey_band (&picture, x, band);
  GROUP_SYNC ();
  if (band > 0)
    return;
  UNROLL
  for (int i = 0; i < BANDS; i++)
    bands[i] = shared[i][column];
#endif
  combine_bands (bands, columns, x, a.width);
}

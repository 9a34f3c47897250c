/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Fills in stuck columns, and judges the few pixels that stand out, as
 * reference.c defines it. The loops stay rolled, because this code seldom runs
 * and should take little time to build. */

#pragma once

#include "fixed_pattern/picture.cl"

typedef struct {
  Picture picture;
  const global ClfColumn *columns;
  const global short *shifts;
  int max_code, threshold;
} Repair;

INLINE int
destriped (const Repair *repair, const global uchar *row, int x)
{
  const Picture *picture = &repair->picture;
  const int column = mirror (x, picture->width);
  const int value = code_in_row (picture, row, column);
  const int shift = repair->shifts[column];

  if (shift == 0 || shift == CLF_SHIFT_STUCK ||
      (code_in_row (picture, row, column - PERIOD) == value &&
          code_in_row (picture, row, column + PERIOD) == value))
    return value;
  return clamp (value - shift, 0, repair->max_code);
}

INLINE int
corrected (const Repair *repair, int x, int y)
{
  const Picture *picture = &repair->picture;
  const global uchar *row = row_at (picture, y);
  const int column = mirror (x, picture->width);
  const int value = destriped (repair, row, column);

  if (repair->shifts[column] != CLF_SHIFT_STUCK ||
      value != repair->columns[column].stuck_code)
    return value;
  return (destriped (repair, row, column - PERIOD) +
             destriped (repair, row, column + PERIOD) + 1) /
      2;
}

typedef struct {
  int sum, size;
} Spill;

INLINE Spill
measure_spill (const Repair *repair, int x, int y, int sign)
{
  Spill all = { 0 };
  int highest = INT_MIN;

#pragma unroll 1
  for (int side = 0; side < 4; side++) {
    const int dx = side < 2 ? 2 * side - 1 : 0;
    const int dy = side < 2 ? 0 : 2 * side - 5;
    int4 values = 0;

    /* These are the pixel on that side, the next of its colour outwards, and
     * the two across. Each moves the earlier ones along. */
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
      const int out = i == 1 ? 1 + PERIOD : 1;
      const int across = i < 2 ? 0 : (2 * i - 5) * PERIOD;

      values = (int4) (values.yzw,
          corrected (repair, x + dx * out + dy * across,
              y + dy * out + dx * across));
    }

    const int median =
        clamp (values.y, min (values.z, values.w), max (values.z, values.w));
    const int lift = sign * (values.x - median);
    all.sum += lift;
    all.size += abs (lift);
    highest = max (highest, lift);
  }
  return (Spill){ all.sum - highest, all.size - (int) abs (highest) };
}

typedef struct {
  int values[8];
  int top_x, top_y;
} Ring;

OUTLINE Ring
read_ring (const Repair *repair, int x, int y, int sign)
{
  Ring ring = { 0 };

  UNROLL
  for (int j = 0; j < 8; j++)
    ring.values[j] = INT_MIN;
#pragma unroll 1
  for (int i = 0; i < 8; i++) {
    const int place = i + i / 4; /* This skips the centre of the 3x3. */
    const int ring_x = x + (place % 3 - 1) * PERIOD;
    const int ring_y = y + (place / 3 - 1) * PERIOD;
    int carried = sign * corrected (repair, ring_x, ring_y);

    if (carried > ring.values[7]) {
      ring.top_x = ring_x;
      ring.top_y = ring_y;
    }
    UNROLL
    for (int j = 7; j >= 0; j--) {
      const int higher = max (ring.values[j], carried);

      carried = min (ring.values[j], carried);
      ring.values[j] = higher;
    }
  }
  return ring;
}

/* `value` is the corrected sample times `sign`. */
INLINE int
vote (const Repair *repair, int x, int y, int sign, int value, const Ring *ring)
{
  int around = ring->values[6];

  if (value - around > repair->threshold &&
      2 * ring->values[7] > value + around)
    around = max (around,
        read_ring (repair, ring->top_x, ring->top_y, sign).values[6]);

  const int excess = value - around;
  if (excess <= repair->threshold)
    return 0;

  const Spill spill = measure_spill (repair, x, y, sign);
  if (4 * spill.sum > excess)
    return -2 * CLF_DEFECT_VOTE;

  const int code = code_at (&repair->picture, x, y);
  const int range = around - ring->values[1] - repair->threshold / 2;
  const bool is_calm = 3 * range < 2 * excess &&
      3 * spill.size <= excess + repair->threshold;
  return is_calm || code == 0 || code == repair->max_code ? CLF_DEFECT_VOTE : 0;
}

/* Returns the result for a pixel of a stuck column, or for one that stands out
 * from three of the four nearest of its colour. */
OUTLINE int
repair_pixel (const Repair *repair, global ClfPixelHistory *history, int x,
    int y, uint frame_number, int needed_score)
{
  const Picture *picture = &repair->picture;
  const int value = corrected (repair, x, y);

  if (repair->shifts[x] == CLF_SHIFT_STUCK)
    return value;

  /* If it lies above three of the four, it lies above two of any three. */
  const int own = code_at (picture, x, y);
  const int n_below = (own > code_at (picture, x - PERIOD, y)) +
      (own > code_at (picture, x + PERIOD, y)) +
      (own > code_at (picture, x, y - PERIOD));
  const int sign = n_below >= 2 ? 1 : -1;
  const Ring ring = read_ring (repair, x, y, sign);

  /* The frame numbers wrap, after weeks. An old score may then count once more,
   * which does no harm. */
  const uint now = frame_number << CLF_DEFECT_SCORE_BITS;
  const int old_score = *history & CLF_DEFECT_MAX_SCORE;
  const int age = (now - (*history - old_score)) >> CLF_DEFECT_SCORE_BITS;
  const int score = clamp (max (old_score - age, 0) +
          vote (repair, x, y, sign, sign * value, &ring),
      0, CLF_DEFECT_MAX_SCORE);

  *history = now | score;
  if (score < needed_score)
    return value;
  return (sign * (ring.values[3] + ring.values[4]) + 1) / 2;
}

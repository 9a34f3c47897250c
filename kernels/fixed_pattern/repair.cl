/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Subtracts the columns' shifts from every sample, and passes the few that need
 * more to defects.cl. */

#pragma once

#include "fixed_pattern/defects.cl"

/* Gives a - b, or 0 where that would be negative. */
#define EXCESS(a, b) (HIGHER (a, b) - (b))

#if CPU_SHAPE
typedef short16 shorts;
#define LOAD_SHIFTS(shifts, x) (*(const global short16 *) ((shifts) + (x)))

INLINE bool
has_any (shorts mask)
{
  const ulong2 halves = as_ulong2 (CONVERT (mask, char16));

  return (halves.x | halves.y) != 0;
}
#else
typedef int shorts;
#define LOAD_SHIFTS(shifts, x) ((shifts)[x])
#endif

INLINE global uchar *
output_row (global uchar *dst, const ClfPatternArgs *a, int y)
{
  return y & 1 ? ROW (dst, a->dst[1], y >> 1) : ROW (dst, a->dst[0], y >> 1);
}

/* Returns the samples from `x` on without their stripes. `*suspect` is not 0
 * for those that repair_pixel() has to look at. */
INLINE codes
destripe (const Repair *repair, const Picture *picture, int x, int y,
    shorts *suspect)
{
  const global uchar *row = row_at (picture, y);
  const codes own = load_codes (picture, row, x);
  const codes left = load_codes (picture, row, x - PERIOD);
  const codes right = load_codes (picture, row, x + PERIOD);
  const codes above = load_codes (picture, row_at (picture, y - PERIOD), x);
  const codes below = load_codes (picture, row_at (picture, y + PERIOD), x);
  const shorts shift = LOAD_SHIFTS (repair->shifts, x);

  /* These are the middle two of the four neighbours. */
  const codes one = LOWER (HIGHER (left, right), HIGHER (above, below));
  const codes other = HIGHER (LOWER (left, right), LOWER (above, below));
  const codes distance = EXCESS (own, HIGHER (one, other)) |
      EXCESS (LOWER (one, other), own);
  *suspect = (distance > (codes) repair->threshold) |
      (shift == (shorts) CLF_SHIFT_STUCK);

  const codes max_code = (codes) repair->max_code;
  const codes down = CONVERT (HIGHER (shift, (shorts) 0), codes);
  const codes up = LOWER (down - CONVERT (shift, codes), max_code);
  const codes shifted = LOWER (EXCESS (own, down), max_code - up) + up;
  return ((left == own) & (right == own)) ? own : shifted;
}

#if !CPU_SHAPE
/* Destripes a piece of one column, and returns a bit for each suspect row. With
 * no branch or store between them, all the loads overlap. */
INLINE uint
destripe_column (const Repair *repair, const Picture *picture, int x, int top,
    codes *results)
{
  uint suspects = 0;

  UNROLL
  for (int i = 0; i < REPAIR_ROWS; i++) {
    shorts suspect;

    results[i] = destripe (repair, picture, x, top + i, &suspect);
    suspects |= suspect << i;
  }
  return suspects;
}
#endif

/* A work-group takes REPAIR_ROWS rows: all their columns on a CPU, and one for
 * each work-item on a GPU. */
KERNEL (GROUP, 1)
void
repair (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfColumn *restrict columns,
    const global short *restrict shifts, const global int *restrict threshold,
    global ClfPixelHistory *restrict histories, ClfPatternArgs a)
{
  const Repair repair = { source_picture (src, &a), columns, shifts, a.max_code,
    a.repairs_defects ? min (*threshold, a.max_code) : a.max_code };
  const int top = get_group_id (1) * REPAIR_ROWS;
  const int rows = min (a.height - top, REPAIR_ROWS);

#define REPAIR_PIXEL(x, y) \
  store_code (output_row (dst, &a, y), x, \
      repair_pixel (&repair, histories + (size_t) (y) *a.width + (x), x, y, \
          a.frame_number, a.needed_score))

  Picture inner = repair.picture;
  inner.has_borders = false;

#if CPU_SHAPE
  for (int y = top; y < top + rows; y++) {
    global uchar *out = output_row (dst, &a, y);
    const int inner_end =
        y >= PERIOD && y < a.height - PERIOD ? a.width - PERIOD - LANES : 0;

    for (int x = 0; x < a.width; x += LANES) {
      shorts suspect;

      /* This loop calls nothing, so its constants stay in registers. It leaves
       * the first vector that needs more to the code below. */
      for (; x > 0 && x < inner_end; x += LANES) {
        store_codes (&inner, out, x,
            destripe (&repair, &inner, x, y, &suspect));
        if (has_any (suspect))
          break;
      }
      store_codes (&repair.picture, out, x,
          destripe (&repair, &repair.picture, x, y, &suspect));
      for (int i = 0; has_any (suspect) && i < LANES && x + i < a.width; i++) {
        if (suspect[i])
          REPAIR_PIXEL (x + i, y);
      }
    }
  }
#else
  const int x = get_global_id (0);
  const bool is_inner = x >= PERIOD && x < a.width - PERIOD && top > 0 &&
      top + REPAIR_ROWS + PERIOD <= a.height;
  codes results[REPAIR_ROWS];

  if (x >= a.width)
    return;
  uint suspects = is_inner
      ? destripe_column (&repair, &inner, x, top, results)
      : destripe_column (&repair, &repair.picture, x, top, results) &
          ((1u << rows) - 1);
  UNROLL
  for (int i = 0; i < REPAIR_ROWS; i++) {
    if (i < rows)
      store_codes (&repair.picture, output_row (dst, &a, top + i), x,
          results[i]);
  }
  while (suspects) {
    const int i = 31 - clz (suspects);

    REPAIR_PIXEL (x, top + i);
    suspects ^= 1u << i;
  }
#endif
}

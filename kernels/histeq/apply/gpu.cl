/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These kernels apply the mapping on a GPU. A work-group takes a rectangle that
 * is ITEMS_X spans wide, and each work-item goes down a column of spans. */

#pragma once

#include "histeq/apply/cells.cl"
#include "histeq/apply/table.cl"
#include "histeq/surroundings.cl"

#if !CPU_SHAPE
#define OWN_X ((get_group_id (0) * ITEMS_X + get_local_id (0) % ITEMS_X) * SPAN)
#define GROUP_TOP(a) ((int) get_group_id (1) * (a).rows_per_group)
#define FOR_OWN_ROWS(y, a) \
  NO_UNROLL \
  for (int y = GROUP_TOP (a) + (int) get_local_id (0) / ITEMS_X; \
       y < min (GROUP_TOP (a) + (a).rows_per_group, (a).planes.height); \
       y += GROUP / ITEMS_X)

KERNEL (GROUP, 1)
void
apply_table (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const int x = OWN_X;
#if DEEP
  const global Entry *table = TABLE (mapping);
#else
  local Entry table[N_LEVELS];

  for (int i = 0; i < OWN_LEVELS; i++)
    table[FIRST_OWN_LEVEL + i] = TABLE (mapping)[FIRST_OWN_LEVEL + i];
  GROUP_SYNC ();
#endif

  if (x + SPAN <= a.planes.width) {
    FOR_OWN_ROWS (y, a)
      span_through_table (src, dst, x, y, table, &a);
  } else {
    FOR_OWN_ROWS (y, a)
      row_end_through_table (src, dst, x, y, table, &a);
  }
}

KERNEL (GROUP, 1)
void
apply_cells (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const int x = OWN_X;

  if (x + SPAN <= a.planes.width) {
    Position columns[SPAN];

    find_columns (columns, x, &a);
    FOR_OWN_ROWS (y, a)
      span_through_cells (src, dst, x, y, columns, mapping, &a);
  } else {
    FOR_OWN_ROWS (y, a)
      row_end_through_cells (src, dst, x, y, mapping, &a);
  }
}

/* A loop only unrolls into registers if its limit is a constant. */
#define FOR_PIXELS(i, n) \
  UNROLL \
  for (int i = 0; i < SPAN; i++) \
    if (i < (n))

/* Gives the `targets` of the `n` pixels from (x, y) on, with `keep-lit`. */
INLINE void
find_targets (const Pixel *pixels, int *targets, int x, int y, int n,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  int higher[SPAN];

  FOR_PIXELS (i, n) {
    const uint patch = patch_position (x + i, a->patches_x, a) / 256;
    const uint2 sides = surroundings_across (patch, y, mapping, a);

    higher[i] =
        level_for_gain (level_of (pixels[i], a), x + i, sides.x, sides.y, a);
  }
  if (a->is_clahe) {
    FOR_PIXELS (i, n)
      targets[i] = target_in_cell (higher[i],
          position_of (x + i, a->tile_width), position_of (y, a->tile_height),
          mapping, a);
  } else {
    FOR_PIXELS (i, n)
      targets[i] = TABLE (mapping)[higher[i]];
  }
  FOR_PIXELS (i, n)
    targets[i] = take_gain (level_of (pixels[i], a), higher[i], targets[i], a);
}

/* This serves either method with `keep-lit`. A work-item takes just one span,
 * as keeping its positions for further rows would take too many registers. */
KERNEL (GROUP, 1)
void
apply_general (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const int y = GROUP_TOP (a) + (int) get_local_id (0) / ITEMS_X;
  int x = OWN_X;
  int targets[SPAN];

  if (y >= a.planes.height)
    return;
  if (x + SPAN <= a.planes.width) {
    Span span = load_span (src, x, y, &a.planes);

    find_targets (span.pixel, targets, x, y, SPAN, mapping, &a);
    map_span (&span, targets, &a);
    store_span (dst, x, y, &span, &a.planes);
    return;
  }
  NO_UNROLL
  for (; x < a.planes.width; x++) {
    const Pixel pixel = load_pixel (src, x, y, &a.planes);

    find_targets (&pixel, targets, x, y, 1, mapping, &a);
    store_pixel (dst, x, y, map_pixel (pixel, targets[0], &a), &a.planes);
  }
}
#endif

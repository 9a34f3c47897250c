/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These kernels apply the mapping on a GPU. A work-group takes a rectangle that
 * is ITEMS_X spans wide, and each work-item goes down a column of spans. */

#pragma once

#include "histeq/apply/cells.cl"
#include "histeq/apply/table.cl"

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
#endif

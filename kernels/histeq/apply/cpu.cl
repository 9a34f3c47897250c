/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These kernels apply the mapping on a CPU. A work-group takes a few whole
 * rows. It maps each with vectors if the format has such a function, and
 * otherwise in spans. Single pixels finish the row. */

#pragma once

#include "histeq/apply/cells.cl"
#include "histeq/apply/cells_vectors.cl"
#include "histeq/apply/table.cl"
#include "histeq/apply/table_shuffles.cl"

#if CPU_SHAPE
#define GROUP_TOP(a) ((int) get_group_id (1) * (a).rows_per_group)
#define FOR_OWN_ROWS(y, a) \
  for (int y = GROUP_TOP (a); \
       y < min (GROUP_TOP (a) + (a).rows_per_group, (a).planes.height); y++)

KERNEL (GROUP, 1)
void
apply_table (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const global Entry *table = TABLE (mapping);

  /* The table maps an integer hole to itself. With every level valid, the
   * compiler drops the check of each pixel. */
  a.first_valid = 0;
  a.last_valid = N_LEVELS - 1;
  FOR_OWN_ROWS (y, a)
  {
#if TABLE_BY_SHUFFLES
    const int x = row_through_shuffles (src, dst, y, table, &a.planes);
#else
    int x = 0;
    for (; x + SPAN <= a.planes.width; x += SPAN)
      span_through_table (src, dst, x, y, table, &a);
#endif
    row_end_through_table (src, dst, x, y, table, &a);
  }
}

KERNEL (GROUP, 1)
void
apply_cells (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  FOR_OWN_ROWS (y, a)
  {
#if CELLS_BY_VECTORS
    const int x = row_through_cells (src, dst, y, mapping, &a);
#else
    int x = 0;
    for (; x + SPAN <= a.planes.width; x += SPAN) {
      Position columns[SPAN];
      find_columns (columns, x, &a);
      span_through_cells (src, dst, x, y, columns, mapping, &a);
    }
#endif
    row_end_through_cells (src, dst, x, y, mapping, &a);
  }
}
#endif

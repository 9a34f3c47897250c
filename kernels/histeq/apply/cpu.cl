/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These kernels apply the mapping on a CPU, where a work-group takes a few
 * whole rows. The first two are for one channel of integers, whose samples are
 * their levels. They map a row in vectors or spans, and single pixels finish
 * it. */

#pragma once

#include "histeq/apply/cells.cl"
#include "histeq/apply/cells_vectors.cl"
#include "histeq/apply/table.cl"
#include "histeq/apply/table_shuffles.cl"
#include "histeq/strips.cl"
#include "histeq/surroundings.cl"

#if CPU_SHAPE
#define GROUP_TOP(a) ((int) get_group_id (1) * (a).rows_per_group)
#define FOR_OWN_ROWS(y, a) \
  for (int y = GROUP_TOP (a); \
       y < min (GROUP_TOP (a) + (a).rows_per_group, (a).planes.height); y++)

#if CHANNELS == 1 && !IS_FLOAT
KERNEL (GROUP, 1)
void
apply_table (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const global Entry *table = TABLE (mapping);

  /* The table maps a hole to itself. With every level valid, the
   * compiler drops the check of each pixel. */
  a.first_valid = 0;
  a.last_valid = N_LEVELS - 1;
  FOR_OWN_ROWS (y, a) {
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
  FOR_OWN_ROWS (y, a) {
    const int x = row_through_cells (src, dst, y, mapping, &a);

    row_end_through_cells (src, dst, x, y, mapping, &a);
  }
}
#endif

/* Returns the first column at or after the centre of a patch. */
INLINE int
patch_centre (uint patch, const ClfHisteqArgs *a)
{
  return (((patch * 256 + 128) << 17) + a->patches_per_pixel - 1) /
      a->patches_per_pixel / 2;
}

/* Gives the `higher` levels whose gains the `n` pixels from (x, y) on take.
 * From one patch's centre to the next the pixels share their look-ups, so the
 * loop over them is vectorised without gathers. */
INLINE void
find_levels_for_gain (const int *restrict levels, int *restrict higher, int x,
    int y, int n, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  for (int first = 0, end; first < n; first = end) {
    const uint patch = patch_position (x + first, a->patches_x, a) / 256;
    const uint2 sides = surroundings_across (patch, y, mapping, a);

    end = patch + 1 < (uint) a->patches_x
        ? min (patch_centre (patch + 1, a) - x, n)
        : n;
#pragma clang loop vectorize_width(8) interleave_count(1)
    for (int i = first; i < end; i++)
      higher[i] = level_for_gain (levels[i], x + i, sides.x, sides.y, a);
  }
}

/* Gives the `targets` of the `n` pixels from (x, y) on, from their `levels`. */
INLINE void
find_strip_targets (const int *restrict levels, int *restrict targets, int x,
    int y, int n, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  const int *looked_up = levels;
  int higher[STRIP];

  if (a->keep_lit > 0) {
    find_levels_for_gain (levels, higher, x, y, n, mapping, a);
    looked_up = higher;
  }
  if (a->is_clahe) {
    for (int i = 0; i < n; i++)
      targets[i] = looked_up[i];
    levels_through_cells (targets, x, y, n, mapping, a);
  } else {
    /* Without volatile the compiler makes gathers, which are slower. */
    const volatile global Entry *table = TABLE (mapping);

    UNROLL_BY_4
    for (int i = 0; i < n; i++)
      targets[i] = table[looked_up[i]];
  }
  if (a->keep_lit > 0) {
    FOR_STRIP (i, n)
      targets[i] = take_gain (levels[i], higher[i], targets[i], a);
  }
}

/* This serves either method with any format, and with `keep-lit`. */
KERNEL (GROUP, 1)
void
apply_general (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  int levels[STRIP];
  int targets[STRIP];

  FOR_OWN_ROWS (y, a) {
    for (int x = 0; x < a.planes.width; x += STRIP) {
      const int n = min (STRIP, a.planes.width - x);

      find_strip_levels (src, x, y, n, levels, &a);
      find_strip_targets (levels, targets, x, y, n, mapping, &a);
      map_strip (src, dst, x, y, n, levels, targets, &a);
    }
  }
}
#endif

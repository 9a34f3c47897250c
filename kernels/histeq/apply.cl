/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes each pixel through the global table, or through CLAHE's cells. */

#pragma once

#include "histeq/pixel_io.cl"
#include "histeq/global_table.cl"
#include "histeq/clahe_cells.cl"
#include "histeq/apply_cpu.cl"

/* Stores `MAP (pixel, x, y)` for each pixel of this work-group's region,
 * except the first `done` of each row. */
#define MAP_REGION(src, dst, done, planes, MAP) \
  do { \
    const int left = get_group_id (0) * REGION_WIDTH + \
        (int) get_local_id (0) % ITEMS_X * SPAN; \
    const int right = \
        min ((int) (get_group_id (0) + 1) * REGION_WIDTH, (planes)->width); \
    FOR_REGION_ROWS (y, planes) { \
      int x = left + (done); \
      for (; x + SPAN <= right; x += ITEMS_X * SPAN) { \
        Span span = load_span (src, x, y, planes); \
        UNROLL \
        for (int i = 0; i < SPAN; i++) \
          span.pixel[i] = MAP (span.pixel[i], x + i, y); \
        store_span (dst, x, y, &span, planes); \
      } \
      for (; x < right; x++) \
        store_pixel (dst, x, y, MAP (load_pixel (src, x, y, planes), x, y), \
            planes); \
    } \
  } while (0)

KERNEL (GROUP, 1)
void
apply_table (const global uchar *restrict src, global uchar *restrict dst,
    const global float *restrict mapping, ClfHisteqArgs a)
{
  const global ushort *restrict table = GLOBAL_TABLE (mapping, &a);
  const int done = apply_table_by_vectors (src, dst, table, &a.planes);

#define THROUGH_TABLE(pixel, x, y) \
  move_pixel (pixel, level_of (pixel, &a), \
      table[max (level_of (pixel, &a), 0)], &a)
  MAP_REGION (src, dst, done, &a.planes, THROUGH_TABLE);
}

INLINE Pixel
through_cells (Pixel pixel, int x, int y, const global float4 *restrict mapping,
    float2 per_pixel, const ClfHisteqArgs *a)
{
  const float2 place = MUL_ADD ((float2) (x, y), per_pixel, 0.5f);
  const int2 index = convert_int2 (place);
  const float2 within = place - convert_float2 (index);
  const global Corners *cell = CELL (mapping, index.x, index.y, a);
  const int level = level_of (pixel, a);

#if DEEP
  const float position = bin_position (level, mapping[CLF_CLAHE_BINS].xy);
  const int bin = (int) position;
  const float4 corners = mix (cell[bin], cell[bin + 1], position - bin);
  const float2 sides = LERP (corners.lo, corners.hi, within.y);
  const int target = (int) (LERP (LERP (sides.x, sides.y, within.x),
                                (float) level, a->input_weight) +
      0.5f);
#else
  const bool hole = (uint) (level - a->first_valid) >
      (uint) (a->last_valid - a->first_valid);
  const uint corners = cell[level + 1];
  const uint blended =
      blend_one (corners, level, within.x, within.y, a->input_weight);
  const int target = hole ? level : blended;
#endif
  return move_pixel (pixel, level, target, a);
}

KERNEL (GROUP, 1)
void
apply_cells (const global uchar *restrict src, global uchar *restrict dst,
    const global float4 *restrict mapping, ClfHisteqArgs a)
{
  const float2 per_pixel = 1.0f / (float2) (a.tile_width, a.tile_height);
  const int done = apply_cells_by_vectors (src, dst, mapping, per_pixel, a);

#define THROUGH_CELLS(pixel, x, y) \
  through_cells (pixel, x, y, mapping, per_pixel, &a)
  MAP_REGION (src, dst, done, &a.planes, THROUGH_CELLS);
}

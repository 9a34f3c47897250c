/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes each pixel through the global table, or through CLAHE's cells. */

#pragma once

#include "histeq/pixel_io.cl"
#include "histeq/clahe/bins.cl"
#include "histeq/clahe/cells.cl"
#include "histeq/apply_cpu.cl"

/* Takes each pixel of this work-group's region to `TARGET (level, x, y)` with
 * the function `move`, except the first `done` of each row. */
#define MOVE_REGION(src, dst, done, a, TARGET, move) \
  do { \
    const int left = get_group_id (0) * REGION_WIDTH + \
        (int) get_local_id (0) % ITEMS_X * SPAN; \
    const int right = \
        min ((int) (get_group_id (0) + 1) * REGION_WIDTH, (a)->planes.width); \
    FOR_REGION_ROWS (y, &(a)->planes) { \
      int x = left + (done); \
      for (; x + SPAN <= right; x += ITEMS_X * SPAN) { \
        Span span = load_span (src, x, y, &(a)->planes); \
        UNROLL \
        for (int i = 0; i < SPAN; i++) { \
          const int level = level_of (span.pixel[i], a); \
          span.pixel[i] = move (span.pixel[i], level, \
              TARGET (max (level, 0), x + i, y), a); \
        } \
        store_span (dst, x, y, &span, &(a)->planes); \
      } \
      for (; x < right; x++) { \
        const Pixel pixel = load_pixel (src, x, y, &(a)->planes); \
        const int level = level_of (pixel, a); \
        store_pixel (dst, x, y, \
            move (pixel, level, TARGET (max (level, 0), x, y), a), \
            &(a)->planes); \
      } \
    } \
  } while (0)

/* The choice lies outside the loops, so that it does not slow them. */
#define MAP_REGION(src, dst, done, a, TARGET) \
  do { \
    if (CHANNELS == 3 && (a)->scales_chroma) \
      MOVE_REGION (src, dst, done, a, TARGET, scale_pixel); \
    else \
      MOVE_REGION (src, dst, done, a, TARGET, move_pixel); \
  } while (0)

KERNEL (GROUP, 1)
void
apply_table (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const global ushort *restrict table = TABLE (mapping);
  const int done = apply_table_by_vectors (src, dst, table, &a.planes);

#define THROUGH_TABLE(level, x, y) table[level]
  MAP_REGION (src, dst, done, &a, THROUGH_TABLE);
}

INLINE int
through_cells (int level, int x, int y,
    const global ClfHisteqMapping *restrict mapping, float2 per_pixel,
    const ClfHisteqArgs *a)
{
  const float2 place = MUL_ADD ((float2) (x, y), per_pixel, 0.5f);
  const int2 index = convert_int2 (place);
  const float2 within = place - convert_float2 (index);
  const global Corners *cell = CELL (mapping, index.x, index.y, a);

#if DEEP
  const int in_bins = place_of (level, mapping);
  const int bin = in_bins >> 8;
  const float4 corners = LERP (cell[bin], cell[bin + 1],
      (float4) (((in_bins & 255) + 1) * 0x1p-8f));
  const float2 sides = LERP (corners.lo, corners.hi, within.y);
  return (int) (LERP (LERP (sides.x, sides.y, within.x), (float) level,
                    a->input_weight) +
      0.5f);
#else
  const bool hole = (uint) (level - a->first_valid) >
      (uint) (a->last_valid - a->first_valid);
  const uint corners = cell[level + 1];
  const uint blended =
      blend_one (corners, level, within.x, within.y, a->input_weight);
  return hole ? level : blended;
#endif
}

KERNEL (GROUP, 1)
void
apply_cells (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const float2 per_pixel = 1.0f / (float2) (a.tile_width, a.tile_height);
  const int done = apply_cells_by_vectors (src, dst, mapping, per_pixel, a);

#define THROUGH_CELLS(level, x, y) \
  through_cells (level, x, y, mapping, per_pixel, &a)
  MAP_REGION (src, dst, done, &a, THROUGH_CELLS);
}

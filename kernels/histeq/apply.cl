/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes each pixel through the global table, or through CLAHE's cells. */

#pragma once

#include "histeq/pixel_io.cl"
#include "histeq/clahe/bins.cl"
#include "histeq/clahe/cells.cl"
#include "histeq/apply_cpu.cl"

/* This says where a column or a row of pixels lies among CLAHE's cells. */
typedef struct {
  int cell;
  float within;
} Position;

INLINE Position
position_of (int pixel, int tile_size)
{
  const float place = MUL_ADD ((float) pixel, 1.0f / tile_size, 0.5f);

  return (Position){ (int) place, place - (int) place };
}

INLINE void
find_columns (Position *columns, int x, const ClfHisteqArgs *a)
{
  UNROLL
  for (int i = 0; i < SPAN; i++)
    columns[i] = position_of (x + i, a->tile_width);
}

#define MOVE_SPAN(src, dst, x, y, columns, a, TARGET, move) \
  do { \
    Span span = load_span (src, x, y, &(a)->planes); \
    UNROLL \
    for (int i = 0; i < SPAN; i++) { \
      const int level = level_of (span.pixel[i], a); \
      span.pixel[i] = move (span.pixel[i], level, \
          TARGET (max (level, 0), (columns)[i], y), a); \
    } \
    store_span (dst, x, y, &span, &(a)->planes); \
  } while (0)

#define MOVE_PIXEL(src, dst, x, y, a, TARGET, move) \
  do { \
    const Pixel pixel = load_pixel (src, x, y, &(a)->planes); \
    const int level = level_of (pixel, a); \
    const int target = \
        TARGET (max (level, 0), position_of (x, (a)->tile_width), y); \
    store_pixel (dst, x, y, move (pixel, level, target, a), &(a)->planes); \
  } while (0)

#define MOVE_ROW_END(src, dst, first, y, a, TARGET, move) \
  NO_UNROLL \
  for (int at = first; at < (a)->planes.width; at++) \
    MOVE_PIXEL (src, dst, at, y, a, TARGET, move);

/* Takes each pixel of this work-group's region to `TARGET (level, column, y)`
 * with the function `move`. A CPU's region has whole rows. If the first `done`
 * pixels of each went `by_vectors`, the rest are too few for spans. A GPU's
 * work-item goes down a column of spans. */
#if CPU_SHAPE
#define MOVE_REGION(src, dst, by_vectors, done, a, TARGET, move) \
  FOR_REGION_ROWS (y, a) { \
    int x = done; \
    for (; !(by_vectors) && x + SPAN <= (a)->planes.width; x += SPAN) { \
      Position columns[SPAN]; \
      find_columns (columns, x, a); \
      MOVE_SPAN (src, dst, x, y, columns, a, TARGET, move); \
    } \
    MOVE_ROW_END (src, dst, x, y, a, TARGET, move) \
  }
#else
#define MOVE_REGION(src, dst, by_vectors, done, a, TARGET, move) \
  const int x = (done) + \
      (get_group_id (0) * ITEMS_X + get_local_id (0) % ITEMS_X) * SPAN; \
  if (x + SPAN <= (a)->planes.width) { \
    Position columns[SPAN]; \
    find_columns (columns, x, a); \
    NO_UNROLL \
    FOR_REGION_ROWS (y, a) \
      MOVE_SPAN (src, dst, x, y, columns, a, TARGET, move); \
  } else if (SPAN > 1 && x < (a)->planes.width) { \
    NO_UNROLL \
    FOR_REGION_ROWS (y, a) \
      MOVE_ROW_END (src, dst, x, y, a, TARGET, move) \
  }
#endif

/* The choice lies outside the loops, so that it does not slow them. */
#define MAP_REGION(src, dst, by_vectors, done, a, TARGET) \
  do { \
    if (CHANNELS == 3 && (a)->scales_chroma) { \
      MOVE_REGION (src, dst, by_vectors, done, a, TARGET, scale_pixel) \
    } else { \
      MOVE_REGION (src, dst, by_vectors, done, a, TARGET, move_pixel) \
    } \
  } while (0)

#define THROUGH_TABLE(level, column, y) table[level]

KERNEL (GROUP, 1)
void
apply_table (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
#if DEEP || CPU_SHAPE
  const global Entry *restrict table = TABLE (mapping);
#else
  local Entry table[N_LEVELS];

  FOR_OWN_LEVELS (level)
    table[level] = TABLE (mapping)[level];
  GROUP_SYNC ();
#endif
  const int done = apply_table_by_vectors (src, dst, table, &a);

  /* The table maps an integer hole to itself, so no pixel has to be checked. */
  a.first_valid = 0;
  a.last_valid = N_LEVELS - 1;
  MAP_REGION (src, dst, TABLE_BY_VECTORS, done, &a, THROUGH_TABLE);
}

INLINE int
through_cells (int level, Position column, Position row, bool is_uneven,
    bool mixes, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  /* A GPU takes fewer steps for one index of 32 bits than for a pointer. */
  const global Corners *cells = CELL (mapping, 0, 0, a);
  const uint first_edge = (uint) row.cell * (a->tiles_x + 1) * CLF_TILE_EDGES +
      (uint) column.cell * CLF_TILE_EDGES;

#if DEEP
  const uint place = is_uneven ? TABLE (mapping)[level] : FIXED_PLACE (level);
  const global Corners *edges = cells + (first_edge + (place >> 8));
  const float4 corners =
      LERP (edges[0], edges[1], (float4) (((place & 255) + 1) * 0x1p-8f));
  const float2 sides = LERP (corners.lo, corners.hi, row.within);
  return (int) (LERP (LERP (sides.x, sides.y, column.within), (float) level,
                    a->input_weight) +
      0.5f);
#else
  return blend_one ((cells + 1)[first_edge + level], level, column.within,
      row.within, mixes, a->input_weight);
#endif
}

KERNEL (GROUP, 1)
void
apply_cells (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const bool is_uneven = has_uneven_bins (mapping);

#define MIXED(level, column, y) \
  through_cells (level, column, position_of (y, a.tile_height), is_uneven, \
      true, mapping, &a)
#define UNMIXED(level, column, y) \
  through_cells (level, column, position_of (y, a.tile_height), is_uneven, \
      false, mapping, &a)
#if CELLS_BY_PIXELS
  const int x = get_group_id (0) * ITEMS_X + get_local_id (0) % ITEMS_X;
  if (x < a.planes.width) {
    NO_UNROLL
    FOR_REGION_ROWS (y, &a)
      MOVE_PIXEL (src, dst, x, y, &a, MIXED, move_pixel);
  }
#else
  const int done = apply_cells_by_vectors (src, dst, mapping, a);

  /* Arithmetic bounds a GPU on one plane of bytes, so that leaves out what it
   * can. */
  if (!CPU_SHAPE && !DEEP && CHANNELS == 1 && a.input_weight == 0)
    MAP_REGION (src, dst, USE_VECTORS, done, &a, UNMIXED);
  else
    MAP_REGION (src, dst, USE_VECTORS, done, &a, MIXED);
#endif
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes pixels through CLAHE's cells. */

#pragma once

#include "histeq/clahe/bins.cl"
#include "histeq/clahe/cells.cl"
#include "histeq/pixel_levels.cl"

/* This says where a column or a row of pixels lies among the cells. */
typedef struct {
  int cell;
  float within; /* from 0 to 1 */
} Position;

INLINE Position
position_of (int pixel, int tile_size)
{
  const float cells = MUL_ADD ((float) pixel, 1.0f / tile_size, 0.5f);

  return (Position){ (int) cells, cells - (int) cells };
}

INLINE void
find_columns (Position *columns, int x, const ClfHisteqArgs *a)
{
  UNROLL
  for (int i = 0; i < SPAN; i++)
    columns[i] = position_of (x + i, a->tile_width);
}

DEFINE_BLEND_BYTES (blend_bytes, float, uint)

/* Returns a pixel's target, after `strength`. A deep level lies between the two
 * edges of its bin, and an 8-bit level on the upper one. */
INLINE int
target_in_cell (int level, Position column, Position row,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  /* A GPU takes fewer steps for one index of 32 bits than for a pointer. */
  const global Corners *cells = CELL (mapping, 0, 0, a);
  const uint first_edge = (uint) row.cell * (a->tiles_x + 1) * CLF_TILE_EDGES +
      (uint) column.cell * CLF_TILE_EDGES;

#if DEEP
  const uint place = has_uneven_bins (&mapping->gain)
      ? UNEVEN_PLACES (&mapping->gain)[level]
      : EVEN_PLACE (level);
  const global Corners *edges = cells + (first_edge + (place >> 8));
  const float4 corners =
      LERP (edges[0], edges[1], (float4) (((place & 255) + 1) * 0x1p-8f));
  const float2 sides = LERP (corners.lo, corners.hi, row.within);
  const float target = LERP (sides.x, sides.y, column.within);
  if (CHANNELS == 3 && !is_valid_level (level, a))
    return level;
  return (int) (LERP (target, (float) level, a->input_weight) + 0.5f);
#else
  return blend_bytes ((cells + 1)[first_edge + level], level, column.within,
      row.within, a->input_weight);
#endif
}

/* `columns` has the position of each of the span's pixels. */
INLINE void
span_through_cells (const global uchar *restrict src,
    global uchar *restrict dst, int x, int y, const Position *columns,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  const Position row = position_of (y, a->tile_height);
  Span span = load_span (src, x, y, &a->planes);
  int targets[SPAN];

  UNROLL
  for (int i = 0; i < SPAN; i++)
    targets[i] = target_in_cell (level_of (span.pixel[i], a), columns[i], row,
        mapping, a);
  map_span (&span, targets, a);
  store_span (dst, x, y, &span, &a->planes);
}

/* Maps a row's pixels from `x` on, one by one. */
INLINE void
row_end_through_cells (const global uchar *restrict src,
    global uchar *restrict dst, int x, int y,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  NO_UNROLL
  for (; x < a->planes.width; x++) {
    const Pixel pixel = load_pixel (src, x, y, &a->planes);
    const int target = target_in_cell (level_of (pixel, a),
        position_of (x, a->tile_width), position_of (y, a->tile_height),
        mapping, a);

    store_pixel (dst, x, y, map_pixel (pixel, target, a), &a->planes);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The minimum or maximum of any window, streaming through a tile's rows.
 *
 * A slab holds rows of `pitch` keys: CLF_WORK_ROWS to work in, then a ring with
 * one for each row of the window. */

#include "lib/prelude.cl"
#include "rank/keys.cl"
#include "rank/cpu/row_io.cl"

/* to[x] = min (from[x + i * gap]), with i * gap at most `last`, for i < 4. */
INLINE keys
gather (const global sample *from, int gap, int last)
{
  return keys_min (keys_min (LOAD (from), LOAD (from + min (gap, last))),
      keys_min (LOAD (from + min (2 * gap, last)), LOAD (from + last)));
}

/* Rows quadruple their span up to the window's width. Down the columns, a
 * window is the end of one block of rows and the start of the next (van Herk;
 * Gil and Werman). */
INLINE void
filter_box (global sample *slab, const global uchar *src, const Outputs *to,
    Tile tile, const ClfOrderArgs *a, Order order)
{
  const int width = 2 * a->window.rx + 1;
  const int height = 2 * a->window.ry + 1;
  const int step = a->step;
  const int pitch = a->pitch;
  const int halo = a->window.rx * step;
  global sample *line = slab;
  global sample *start = slab + pitch;
  global sample *results = slab + 2 * pitch;
  global sample *ring = slab + CLF_WORK_ROWS * pitch;

  for (int y = 0, place = 0; y < tile.height + height - 1; y++) {
    stage_row (line, src, tile.x - halo, tile.width + 2 * halo,
        tile.y + y - a->window.ry, a, order);

    int span = 1;
    for (; 4 * span < width; span *= 4) {
      const int count = tile.width + (width - 4 * span) * step;
      for (int x = 0; x < count; x += KEY_LANES)
        STORE (line + x, gather (line + x, span * step, 3 * span * step));
    }

    const int last = (width - span) * step;
    const bool ends_block = place == height - 1;
    global sample *row = ring + place * pitch;
    const global sample *before = place ? start : row;
    const global sample *end = ends_block ? row : row + pitch;
    for (int x = 0; x < tile.width; x += KEY_LANES) {
      const keys across = gather (line + x, span * step, last);
      STORE (row + x, across);
      const keys lowest = keys_min (across, LOAD (before + x));
      STORE (start + x, lowest);
      STORE (results + x, keys_min (lowest, LOAD (end + x)));
    }
    if (y >= height - 1)
      emit_row (to, results, tile.x, tile.width, tile.y + y - (height - 1), a,
          order);

    place = ends_block ? 0 : place + 1;
    for (row -= pitch; ends_block && row > ring; row -= pitch) {
      for (int x = 0; x < tile.width; x += KEY_LANES)
        STORE (row + x, keys_min (LOAD (row + x), LOAD (row + pitch + x)));
    }
  }
}

/* Level k of a row holds minima of 2^k pixels, two of which cover any chord
 * (Urbach and Wilkinson). Each row goes into all the windows that it is in. */
INLINE void
filter_chords (global sample *slab, const global uchar *src, const Outputs *to,
    Tile tile, const ClfOrderArgs *a, Order order, const uchar *reaches)
{
  const int rx = a->window.rx;
  const int ry = a->window.ry;
  const int step = a->step;
  const int pitch = a->pitch;
  global sample *ring = slab + CLF_WORK_ROWS * pitch;

  for (int y = -ry; y < tile.height + ry; y++) {
    stage_row (slab, src, tile.x - rx * step, tile.width + 2 * rx * step,
        tile.y + y, a, order);
    for (int level = 0; 2 << level <= 2 * rx + 1; level++) {
      global sample *from = slab + level * pitch;
      const int count = tile.width + (2 * rx + 1 - (2 << level)) * step;
      for (int x = 0; x < count; x += KEY_LANES)
        STORE (from + pitch + x,
            keys_min (LOAD (from + x), LOAD (from + x + (step << level))));
    }

    for (int target = max (y - ry, 0); target <= min (y + ry, tile.height - 1);
         target++) {
      const int reach = reaches[abs (target - y)];
      const int level = 31 - clz (2 * reach + 1);
      const global sample *left = slab + level * pitch + (rx - reach) * step;
      const global sample *right = left + (2 * reach + 1 - (1 << level)) * step;
      global sample *row = ring + target % (2 * ry + 1) * pitch;
      const global sample *before = target == y + ry ? left : row;
      for (int x = 0; x < tile.width; x += KEY_LANES)
        STORE (row + x,
            keys_min (LOAD (before + x),
                keys_min (LOAD (left + x), LOAD (right + x))));
    }
    if (y >= ry)
      emit_row (to, ring + (y - ry) % (2 * ry + 1) * pitch, tile.x, tile.width,
          tile.y + y - ry, a, order);
  }
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, global uchar *other, global uchar *slabs,
    global int *tickets, ClfOrderArgs a)
{
  global sample *slab =
      (global sample *) (slabs + get_group_id (0) * a.slab_bytes);
  const ClfOrderArgs passes[2] = { first_of_both (&a), a };
  uchar reaches[256];
  Outputs to[2];

  for (int dy = 0; dy <= a.window.ry; dy++)
    reaches[dy] = window_reach (a.window.shape, dy, a.window.rx, a.window.ry);
  init_outputs (&to[0], other, original, other, &a);
  init_outputs (&to[1], dst, original, other, &a);

  FOR_EACH_TILE (ticket, tickets, a.n_tiles) {
    const Tile tile = tile_at (ticket, &a);
#pragma unroll 1
    for (int pass = a.pick != CLF_PICK_BOTH; pass < 2; pass++) {
      const Order order = make_order (&a, pass && a.pick);
      if (a.window.shape == CLF_SHAPE_BOX)
        filter_box (slab, src, &to[pass], tile, &passes[pass], order);
      else
        filter_chords (slab, src, &to[pass], tile, &passes[pass], order,
            reaches);
    }
  }
}

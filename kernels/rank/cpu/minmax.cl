/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the minimum or maximum of any window, as it streams through the rows of
 * a tile.
 *
 * The host defines the parameters of lib/prelude.cl only. */

#include "rank/cpu/row_io.cl"

/* Returns the minimum of four vectors that start `gap` apart, but no further on
 * than `last`. */
INLINE keys
gather (const global sample *from, int gap, int last)
{
  return keys_min (keys_min (LOAD (from), LOAD (from + min (gap, last))),
      keys_min (LOAD (from + min (2 * gap, last)), LOAD (from + last)));
}

/* Along a row, each step makes minima of four times as many pixels, up to the
 * window's width. Down the columns, a window is the end of one block of rows
 * and the start of the next (van Herk; Gil and Werman). */
INLINE void
filter_box (global sample *scratch, const global uchar *src, const Outputs *to,
    Tile tile, const ClfRankArgs *a, KeyMap map)
{
  const int width = 2 * a->window.rx + 1;
  const int height = 2 * a->window.ry + 1;
  const int step = a->step;
  const int pitch = a->pitch;
  const int halo = a->window.rx * step;
  global sample *line = scratch;
  global sample *start = scratch + pitch;
  global sample *results = scratch + 2 * pitch;
  global sample *ring = scratch + CLF_MINMAX_RING_ROW * pitch;

  for (int y = 0, place = 0; y < tile.height + height - 1; y++) {
    load_row (line, src, tile.x - halo, tile.width + 2 * halo,
        tile.y + y - a->window.ry, a, map);

    int span = 1;
    for (; 4 * span < width; span *= 4) {
      const int count = tile.width + (width - 4 * span) * step;
      for (int x = 0; x < count; x += VECTOR_WIDTH)
        STORE (line + x, gather (line + x, span * step, 3 * span * step));
    }

    const int last = (width - span) * step;
    const bool ends_block = place == height - 1;
    global sample *row = ring + place * pitch;
    const global sample *before = place ? start : row;
    const global sample *end = ends_block ? row : row + pitch;
    for (int x = 0; x < tile.width; x += VECTOR_WIDTH) {
      const keys across = gather (line + x, span * step, last);
      STORE (row + x, across);
      const keys lowest = keys_min (across, LOAD (before + x));
      STORE (start + x, lowest);
      STORE (results + x, keys_min (lowest, LOAD (end + x)));
    }
    if (y >= height - 1)
      store_row (to, results, tile.x, tile.width, tile.y + y - (height - 1), a,
          map);

    place = ends_block ? 0 : place + 1;
    for (row -= pitch; ends_block && row > ring; row -= pitch) {
      for (int x = 0; x < tile.width; x += VECTOR_WIDTH)
        STORE (row + x, keys_min (LOAD (row + x), LOAD (row + pitch + x)));
    }
  }
}

/* Level k of a row holds minima of 2^k pixels, two of which cover any chord
 * (Urbach and Wilkinson). Each row goes into all the windows that it is in. */
INLINE void
filter_chords (global sample *scratch, const global uchar *src,
    const Outputs *to, Tile tile, const ClfRankArgs *a, KeyMap map,
    const uchar *reaches)
{
  const int rx = a->window.rx;
  const int ry = a->window.ry;
  const int step = a->step;
  const int pitch = a->pitch;
  global sample *ring = scratch + CLF_MINMAX_RING_ROW * pitch;

  for (int y = -ry; y < tile.height + ry; y++) {
    load_row (scratch, src, tile.x - rx * step, tile.width + 2 * rx * step,
        tile.y + y, a, map);
    for (int level = 0; 2 << level <= 2 * rx + 1; level++) {
      global sample *from = scratch + level * pitch;
      const int count = tile.width + (2 * rx + 1 - (2 << level)) * step;
      for (int x = 0; x < count; x += VECTOR_WIDTH)
        STORE (from + pitch + x,
            keys_min (LOAD (from + x), LOAD (from + x + (step << level))));
    }

    for (int target = max (y - ry, 0); target <= min (y + ry, tile.height - 1);
         target++) {
      const int reach = reaches[abs (target - y)];
      const int level = 31 - clz (2 * reach + 1);
      const global sample *left = scratch + level * pitch + (rx - reach) * step;
      const global sample *right = left + (2 * reach + 1 - (1 << level)) * step;
      global sample *row = ring + target % (2 * ry + 1) * pitch;
      const global sample *before = target == y + ry ? left : row;
      for (int x = 0; x < tile.width; x += VECTOR_WIDTH)
        STORE (row + x,
            keys_min (LOAD (before + x),
                keys_min (LOAD (left + x), LOAD (right + x))));
    }
    if (y >= ry)
      store_row (to, ring + (y - ry) % (2 * ry + 1) * pitch, tile.x, tile.width,
          tile.y + y - ry, a, map);
  }
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, global uchar *other, global uchar *memory,
    global int *tile_counter, ClfRankArgs a)
{
  global sample *scratch =
      (global sample *) (memory + get_group_id (0) * a.scratch_bytes);
  const ClfRankArgs passes[2] = { args_for_minimum (&a), a };
  uchar reaches[256];
  Outputs to[2];

  for (int dy = 0; dy <= a.window.ry; dy++)
    reaches[dy] = window_reach (a.window.shape, dy, a.window.rx, a.window.ry);
  init_outputs (&to[0], other, original, other, &a);
  init_outputs (&to[1], dst, original, other, &a);

  FOR_EACH_TILE (index, tile_counter, a.n_tiles) {
    const Tile tile = tile_at (index, &a);
#pragma unroll 1
    for (int pass = a.pick != CLF_PICK_BOTH; pass < 2; pass++) {
      const KeyMap map = make_key_map (&a, pass && a.pick);
      if (a.window.shape == CLF_SHAPE_BOX)
        filter_box (scratch, src, &to[pass], tile, &passes[pass], map);
      else
        filter_chords (scratch, src, &to[pass], tile, &passes[pass], map,
            reaches);
    }
  }
}

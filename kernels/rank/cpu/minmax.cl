/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the minimum or the maximum of any window on a CPU, in one walk down the
 * rows of each tile. Boxes follow van Herk, and Gil and Werman; crosses and
 * disks follow Urbach and Wilkinson.
 *
 * The code only takes minima, as flipped keys turn a maximum into one; see
 * rank/keys.cl. Interleaved lanes stay where they are, so the next pixel is
 * `step` samples on.
 *
 * The host defines the parameters of lib/prelude.cl only. */

#include "rank/cpu/row_io.cl"

/* A row is read and written in short bursts, between which the memory would be
 * idle. OpenCL's own prefetch() does nothing on PoCL. */
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(address) __builtin_prefetch ((const void *) (size_t) (address))
#else
#define PREFETCH(address) prefetch (address, 1)
#endif

/* Returns the minimum of the vectors at 0, `gap`, 2 * `gap` and `last`. One
 * that would start beyond `last` starts there. */
INLINE keys
min_of_four (const global sample *from, int gap, int last)
{
  return keys_min (keys_min (LOAD (from), LOAD (from + min (gap, last))),
      keys_min (LOAD (from + min (2 * gap, last)), LOAD (from + last)));
}

/* Filters a tile with a box, first along each row and then down the columns.
 *
 * Along a row, each entry of `line` is the minimum of `covered` pixels.
 * Combining four entries covers four times as many, until four entries, which
 * may overlap, cover the window's width.
 *
 * Down the columns, the rows are cut into segments that are as high as the
 * window. Every window then consists of a suffix of one segment and a prefix of
 * the next. `prefix` is the minimum of the current segment so far. The ring
 * buffer holds the current segment's rows, and after them the minima of the
 * previous segment's suffixes. That makes three comparisons for each sample,
 * whatever the height. */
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
  global sample *prefix = scratch + pitch;
  global sample *results = scratch + 2 * pitch;
  global sample *ring = scratch + CLF_MINMAX_RING_ROW * pitch;

  int last_hole = -height; /* the latest row that had one */

  for (int y = 0, ring_row = 0; y < tile.height + height - 1; y++) {
    if (load_row (line, src, tile.x - halo, tile.width + 2 * halo,
            tile.y + y - a->window.ry, a, map))
      last_hole = y;

    int covered = 1;
    for (; 4 * covered < width; covered *= 4) {
      const int count = tile.width + (width - 4 * covered) * step;
      for (int x = 0; x < count; x += VECTOR_WIDTH)
        STORE (line + x,
            min_of_four (line + x, covered * step, 3 * covered * step));
    }

    const int last = (width - covered) * step;
    const bool ends_segment = ring_row == height - 1;
    global sample *row = ring + ring_row * pitch;
    const global sample *before = ring_row ? prefix : row;
    const global sample *suffix = ends_segment ? row : row + pitch;
    const global uchar *next_input = ROW (src, a->src,
        clamp (tile.y + y + 1 - a->window.ry, 0, a->height - 1));
    const global uchar *output =
        ROW (to->dst, a->dst, tile.y + max (y - (height - 1), 0));
    for (int x = 0; x < tile.width; x += VECTOR_WIDTH) {
      PREFETCH (next_input + (tile.x + x) * SAMPLE_BYTES);
      PREFETCH (output + (tile.x + x) * SAMPLE_BYTES);

      const keys across = min_of_four (line + x, covered * step, last);
      STORE (row + x, across);
      const keys lowest = keys_min (across, LOAD (before + x));
      STORE (prefix + x, lowest);
      STORE (results + x, keys_min (lowest, LOAD (suffix + x)));
    }
    if (y >= height - 1)
      store_row (to, results, tile.x, tile.width, tile.y + y - (height - 1),
          y - last_hole < height, a, map);

    /* When a segment is complete, each of its rows becomes the minimum of the
     * suffix that starts there. */
    ring_row = ends_segment ? 0 : ring_row + 1;
    for (row -= pitch; ends_segment && row > ring; row -= pitch) {
      for (int x = 0; x < tile.width; x += VECTOR_WIDTH)
        STORE (row + x, keys_min (LOAD (row + x), LOAD (row + pitch + x)));
    }
  }
}

/* Filters a tile with a window of any shape, which it takes as one chord, a
 * horizontal line of pixels, on each row. `reaches[dy]` is the reach of the
 * chord that is dy rows from the centre.
 *
 * For each input row, row k of the scratch memory gets the minima of 2^k
 * neighbouring pixels. Any chord is the union of two such stretches, one at
 * each end. The input row then lowers all the output rows whose windows it is
 * in. Those wait in a ring buffer until their last input row has come. */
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
    for (int power = 0; 2 << power <= 2 * rx + 1; power++) {
      global sample *from = scratch + power * pitch;
      const int count = tile.width + (2 * rx + 1 - (2 << power)) * step;
      for (int x = 0; x < count; x += VECTOR_WIDTH)
        STORE (from + pitch + x,
            keys_min (LOAD (from + x), LOAD (from + x + (step << power))));
    }

    for (int target = max (y - ry, 0); target <= min (y + ry, tile.height - 1);
         target++) {
      const int reach = reaches[abs (target - y)];
      const int power = 31 - clz (2 * reach + 1);
      const global sample *left = scratch + power * pitch + (rx - reach) * step;
      const global sample *right = left + (2 * reach + 1 - (1 << power)) * step;
      global sample *row = ring + target % (2 * ry + 1) * pitch;
      /* An output row starts afresh with the first input row of its window. */
      const global sample *before = target == y + ry ? left : row;
      for (int x = 0; x < tile.width; x += VECTOR_WIDTH)
        STORE (row + x,
            keys_min (LOAD (before + x),
                keys_min (LOAD (left + x), LOAD (right + x))));
    }
    if (y >= ry)
      store_row (to, ring + (y - ry) % (2 * ry + 1) * pitch, tile.x, tile.width,
          tile.y + y - ry, true, a, map);
  }
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, const global uchar *other,
    global uchar *memory, global int *tile_counter, ClfRankArgs a)
{
  global sample *scratch =
      (global sample *) (memory + get_group_id (0) * a.scratch_bytes);
  const KeyMap map = make_key_map (&a, a.pick);
  uchar reaches[256];
  Outputs to;

  for (int dy = 0; dy <= a.window.ry; dy++)
    reaches[dy] = window_reach (a.window.shape, dy, a.window.rx, a.window.ry);
  init_outputs (&to, dst, original, other, &a);

  FOR_EACH_TILE (index, tile_counter, a.n_tiles) {
    const Tile tile = tile_at (index, &a);
    if (a.window.shape == CLF_SHAPE_BOX)
      filter_box (scratch, src, &to, tile, &a, map);
    else
      filter_chords (scratch, src, &to, tile, &a, map, reaches);
  }
}

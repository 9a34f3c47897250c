/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a box of 8-bit samples on a CPU, at a cost that does not
 * depend on the box's size (Perreault and Hebert).
 *
 * Each column of a tile has a histogram of the samples that lie in the window's
 * rows. Moving down a row adds one sample to each and removes one. A window's
 * histogram is the sum of those of its columns, so moving right adds one
 * column's histogram and subtracts another's.
 *
 * A histogram has 16 coarse bins, for the high four bits of a key, and each of
 * those has 16 fine bins, for the low four. Sixteen bins are one vector. The
 * window's coarse bins are updated at every pixel, and a vector of fine bins
 * only when the rank falls into it. All counts are cumulative: a bin also
 * counts the keys of the bins below it in its vector.
 *
 * The host defines the parameters of lib/prelude.cl only. */

#include "rank/keys.cl"

#define BIN_NUMBERS \
  ((uchar16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* Counts a row of keys in the columns' histograms, or takes it out again if
 * `sign` is -1. Column x has its coarse bins at [x], and the fine bins of
 * coarse bin i at [(i + 1) * pitch + x]. `increments[i]` has a 1 in bin i and
 * in all above it. */
INLINE void
count_row (global uchar16 *restrict columns, int pitch,
    const global uchar *restrict row, int count, const int sign,
    const uchar16 *restrict increments)
{
  for (int x = 0; x < count; x++) {
    const uint value = row[x];
    columns[x] += (uchar) sign * increments[value >> 4];
    columns[((value >> 4) + 1) * pitch + x] += (uchar) sign *
        increments[value & 15];
  }
}

/* Returns the bin that holds `rank`, which is the number of cumulative counts
 * that do not exceed it. Each comparison that holds gives a byte of eight set
 * bits. */
INLINE uint
find_bin (ushort16 counts, ushort rank)
{
  typedef char narrow __attribute__ ((ext_vector_type (16)));
  const ulong2 within =
      as_ulong2 (__builtin_convertvector(counts <= rank, narrow));

  return (popcount (within.x) + popcount (within.y)) / 8;
}

#define WIDEN(counts) __builtin_convertvector(counts, ushort16)

/* Finds the key of `rank` in each of `count` windows along a row. A window is
 * `width` columns wide. */
INLINE void
rank_row (global uchar *restrict results,
    const global uchar16 *restrict columns, int pitch, int count, int width,
    ushort rank)
{
  ushort16 coarse = 0;
  ushort16 fine[16];
  int fine_x[16]; /* the window that each vector of `fine` counts */
  /* Entry 15 + i will be the number of keys below coarse bin i. */
  ushort below[32] __attribute__ ((aligned (32))) = { 0 };

  for (int i = 0; i < 16; i++)
    fine_x[i] = -width;
  for (int i = 0; i < width - 1; i++)
    coarse += WIDEN (columns[i]);

  for (int x = 0; x < count; x++) {
    coarse += WIDEN (columns[x + width - 1]);
    const uint bin = find_bin (coarse, rank);
    *(ushort16 *) (below + 16) = coarse;
    coarse -= WIDEN (columns[x]);

    /* The fine bins are moved on from the window that last used them, unless
     * summing them afresh takes fewer steps. */
    const global uchar16 *fine_columns = columns + (bin + 1) * pitch;
    ushort16 counts = 0;
    if (2 * (x - fine_x[bin]) > width) {
      for (int i = x; i < x + width; i++)
        counts += WIDEN (fine_columns[i]);
    } else {
      counts = fine[bin];
      for (int i = fine_x[bin]; i < x; i++)
        counts += WIDEN (fine_columns[i + width]) - WIDEN (fine_columns[i]);
    }
    fine[bin] = counts;
    fine_x[bin] = x;
    results[x] = 16 * bin + find_bin (counts, rank - below[15 + bin]);
  }
}

/* Each work-group takes whole tiles, and goes down their rows. A ring buffer
 * keeps the keys of the window's rows until they leave the histograms. */
KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, const global uchar *other,
    global uchar *memory, global int *tile_counter, ClfRankArgs a)
{
  global uchar *scratch = memory + get_group_id (0) * a.scratch_bytes;
  global uchar16 *columns = (global uchar16 *) scratch;
  global uchar *results = scratch + CLF_COLUMNS_RESULT_ROW * a.pitch;
  global uchar *ring = scratch + CLF_COLUMNS_RING_ROW * a.pitch;
  const KeyMap map = make_key_map (&a, false);
  const int width = 2 * a.window.rx + 1;
  const int height = 2 * a.window.ry + 1;
  const ushort rank = rank_among (width * height, &a);
  uchar16 increments[16];

  for (uchar i = 0; i < 16; i++)
    increments[i] = BIN_NUMBERS >= i ? (uchar16) 1 : (uchar16) 0;

  FOR_EACH_TILE (index, tile_counter, a.n_tiles) {
    const int left = index % a.tiles_x * a.tile_width;
    const int top = index / a.tiles_x * a.tile_height;
    const int count = min (a.tile_width, a.width - left);
    const int padded = count + width - 1;

    for (int i = 0; i < CLF_COLUMN_HISTOGRAMS * a.pitch; i++)
      columns[i] = 0;
    for (int y = 0; y < min (a.tile_height, a.height - top) + height - 1; y++) {
      global uchar *row = ring + y % height * a.pitch;
      if (y >= height)
        count_row (columns, a.pitch, row, padded, -1, increments);
      for (int x = 0; x < padded; x++)
        row[x] = load_key (src, left + x - a.window.rx, top + y - a.window.ry,
            &a, map);
      count_row (columns, a.pitch, row, padded, 1, increments);
      if (y < height - 1)
        continue;

      rank_row (results, columns, a.pitch, count, width, rank);
      for (int x = 0; x < count; x++)
        store_key (dst, original, other, left + x, top + y - (height - 1),
            results[x], &a, map);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of an 8-bit box, at a cost that does not depend on its size.
 *
 * Each column has a histogram, and the window's is their sum (Perreault and
 * Hebert). Its 16 coarse bins slide at every pixel. Each of those has 16 fine
 * bins, which catch up when they are needed. The counts are cumulative, so one
 * comparison finds a rank.
 *
 * The host defines the parameters of lib/prelude.cl only. */

#include "rank/keys.cl"

#define BINS ((uchar16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* Adds a row to the columns, or removes it if `sign` is -1. Column x has its
 * coarse counts at [x], and the fine ones of coarse bin i at [(i + 1) * pitch +
 * x]. */
INLINE void
count_row (global uchar16 *restrict columns, int pitch,
    const global uchar *restrict row, int count, const int sign,
    const uchar16 *restrict steps)
{
  for (int x = 0; x < count; x++) {
    const uint value = row[x];
    columns[x] += (uchar) sign * steps[value >> 4];
    columns[((value >> 4) + 1) * pitch + x] += (uchar) sign * steps[value & 15];
  }
}

/* Returns the bin that holds `rank`, given cumulative counts. */
INLINE uint
find_bin (ushort16 counts, ushort rank)
{
  typedef char narrow __attribute__ ((ext_vector_type (16)));
  const ulong2 within =
      as_ulong2 (__builtin_convertvector(counts <= rank, narrow));

  return (popcount (within.x) + popcount (within.y)) / 8;
}

#define WIDEN(counts) __builtin_convertvector(counts, ushort16)

INLINE void
rank_row (global uchar *restrict results,
    const global uchar16 *restrict columns, int pitch, int count, int width,
    ushort rank)
{
  ushort16 coarse = 0;
  ushort16 fine[16];
  int fine_at[16];
  ushort below[32] __attribute__ ((aligned (32))) = { 0 };

  for (int i = 0; i < 16; i++)
    fine_at[i] = -width;
  for (int i = 0; i < width - 1; i++)
    coarse += WIDEN (columns[i]);

  for (int x = 0; x < count; x++) {
    coarse += WIDEN (columns[x + width - 1]);
    const uint bin = find_bin (coarse, rank);
    *(ushort16 *) (below + 16) = coarse;
    coarse -= WIDEN (columns[x]);

    const global uchar16 *part = columns + (bin + 1) * pitch;
    ushort16 counts = 0;
    if (2 * (x - fine_at[bin]) > width) {
      for (int i = x; i < x + width; i++)
        counts += WIDEN (part[i]);
    } else {
      counts = fine[bin];
      for (int i = fine_at[bin]; i < x; i++)
        counts += WIDEN (part[i + width]) - WIDEN (part[i]);
    }
    fine[bin] = counts;
    fine_at[bin] = x;
    results[x] = 16 * bin + find_bin (counts, rank - below[15 + bin]);
  }
}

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
  uchar16 steps[16];

  for (uchar i = 0; i < 16; i++)
    steps[i] = BINS >= i ? (uchar16) 1 : (uchar16) 0;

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
        count_row (columns, a.pitch, row, padded, -1, steps);
      for (int x = 0; x < padded; x++)
        row[x] = load_key (src, left + x - a.window.rx, top + y - a.window.ry,
            &a, map);
      count_row (columns, a.pitch, row, padded, 1, steps);
      if (y < height - 1)
        continue;

      rank_row (results, columns, a.pitch, count, width, rank);
      for (int x = 0; x < count; x++)
        store_key (dst, original, other, left + x, top + y - (height - 1),
            results[x], &a, map);
    }
  }
}

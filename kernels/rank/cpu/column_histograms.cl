/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of an 8-bit box, at a cost that does not depend on its size.
 *
 * Each column has a histogram, and the window's is their sum (Perreault and
 * Hebert): 16 coarse bins that slide at every pixel, and 16 fine ones for each
 * of those that catch up when they are needed. The counts are cumulative, so
 * that one comparison finds a rank. */

#include "lib/prelude.cl"
#include "rank/keys.cl"

#define BINS ((uchar16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* Column x has its coarse counts at [x], and the fine ones of coarse bin i at
 * [(i + 1) * pitch + x]. `sign` adds or removes a row. */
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

INLINE uint
bins_up_to (ushort16 counts, ushort rank)
{
  typedef char narrow __attribute__ ((ext_vector_type (16)));
  const ulong2 within =
      as_ulong2 (__builtin_convertvector(counts <= rank, narrow));

  return (popcount (within.x) + popcount (within.y)) / 8;
}

#define WIDEN(counts) __builtin_convertvector(counts, ushort16)

INLINE void
select_row (global uchar *restrict results,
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
    const uint bin = bins_up_to (coarse, rank);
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
    results[x] = 16 * bin + bins_up_to (counts, rank - below[15 + bin]);
  }
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, const global uchar *other,
    global uchar *slabs, global int *tickets, ClfOrderArgs a)
{
  global uchar16 *columns =
      (global uchar16 *) (slabs + get_group_id (0) * a.slab_bytes);
  global uchar *results = (global uchar *) (columns + 17 * a.pitch);
  global uchar *ring = results + a.pitch;
  const Order order = make_order (&a, false);
  const int width = 2 * a.window.rx + 1;
  const int height = 2 * a.window.ry + 1;
  const ushort rank = rank_among (width * height, &a);
  uchar16 steps[16];

  for (uchar i = 0; i < 16; i++)
    steps[i] = BINS >= i ? (uchar16) 1 : (uchar16) 0;

  FOR_EACH_TILE (ticket, tickets, a.n_tiles) {
    const int left = ticket % a.tiles_x * a.tile_width;
    const int top = ticket / a.tiles_x * a.tile_height;
    const int count = min (a.tile_width, a.width - left);
    const int padded = count + width - 1;

    for (int i = 0; i < 17 * a.pitch; i++)
      columns[i] = 0;
    for (int y = 0; y < min (a.tile_height, a.height - top) + height - 1; y++) {
      global uchar *row = ring + y % height * a.pitch;
      if (y >= height)
        count_row (columns, a.pitch, row, padded, -1, steps);
      for (int x = 0; x < padded; x++)
        row[x] = load_key (src, left + x - a.window.rx, top + y - a.window.ry,
            &a, order);
      count_row (columns, a.pitch, row, padded, 1, steps);
      if (y < height - 1)
        continue;

      select_row (results, columns, a.pitch, count, width, rank);
      for (int x = 0; x < count; x++)
        store_key (dst, original, other, left + x, top + y - (height - 1),
            results[x], &a, order);
    }
  }
}

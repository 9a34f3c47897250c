/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sorts the valid samples of a tile and its halo, for sorted_search.cl.
 *
 * The sorted list is cut into buckets of BUCKET_SIZE samples. The result says
 * both where in the tile each sorted sample lies, and which bucket the sample
 * at each position is in. */

#pragma once

#include "rank/keys.cl"

#define BUCKET_SIZE CLF_SORTED_BUCKET_SIZE
/* A hole has this as its bucket, so that it is never below a pivot. */
#define NO_BUCKET ((ushort) 0xffff)
#define MAX_DIGIT_BITS 11

typedef struct {
  ushort x, y;
  uint key;
} __attribute__ ((aligned (8))) Entry;

/* Positions count from the top left corner of the tile's halo. */
typedef struct {
  int2 size;
  int n_valid;
  global Entry *sorted;
  global ushort *xs, *ys; /* the sorted positions, to load as vectors */
  global ushort *buckets; /* of the sample at each position, row by row */
} SortedTile;

/* Lists the valid samples in `tile->sorted`, as yet unsorted, and returns their
 * lowest and highest keys. */
INLINE uint2
list_samples (SortedTile *tile, const global uchar *restrict src, int2 corner,
    const ClfRankArgs *a, KeyMap map)
{
  global Entry *restrict entries = tile->sorted;
  uint lowest = ~0u;
  uint highest = 0;
  int count = 0;

  for (int y = 0; y < tile->size.y; y++) {
    for (int x = 0; x < tile->size.x; x++) {
      const uint key = load_key (src, corner.x + x, corner.y + y, a, map);
      /* The next sample overwrites a hole, which avoids a branch. */
      entries[count] = (Entry){ x, y, key };
      count += key <= map.last_valid;
      lowest = min (lowest, key);
      highest = max (highest, key <= map.last_valid ? key : 0);
    }
  }
  tile->n_valid = count;
  return (uint2) (lowest, max (lowest, highest));
}

/* Sorts by key, with a radix sort that starts at the lowest digit. It only
 * sorts the bits of key - range.x that can differ, so a tile of similar samples
 * takes few digits. The entries go back and forth between the two arrays, and
 * this returns the one that has the result. */
INLINE global Entry *
sort_entries (global Entry *from, global Entry *to, int count, uint2 range)
{
  const int end = 32 - clz (range.y - range.x);
  const int digits = max (DIV_UP (end - SHIFT, MAX_DIGIT_BITS), 1);
  const int bits = DIV_UP (end - SHIFT, digits);
  uint starts[1 << MAX_DIGIT_BITS];

  for (int shift = SHIFT; shift < end; shift += bits) {
    const uint digit_mask = (1 << bits) - 1;

    for (int i = 0; i < 1 << bits; i++)
      starts[i] = 0;
    for (int i = 0; i < count; i++)
      starts[(from[i].key - range.x) >> shift & digit_mask]++;
    for (int i = 0, sum = 0; i < 1 << bits; i++) {
      const int size = starts[i];
      starts[i] = sum;
      sum += size;
    }
    for (int i = 0; i < count; i++) {
      const Entry entry = from[i];
      to[starts[(entry.key - range.x) >> shift & digit_mask]++] = entry;
    }

    global Entry *filled = to;
    to = from;
    from = filled;
  }
  return from;
}

/* Sorts the `size` samples from `corner` on, which may lie outside the
 * frame. */
INLINE SortedTile
sort_tile (global uchar *scratch, const global uchar *restrict src, int2 corner,
    int2 size, const ClfRankArgs *a, KeyMap map)
{
  const int room = CLF_SORTED_ROOM (size.x * size.y);
  global Entry *entries = (global Entry *) scratch;
  global ushort *xs = (global ushort *) (entries + 2 * room);
  SortedTile tile = { size, 0, entries, xs, xs + room, xs + 2 * room };
  const uint2 range = list_samples (&tile, src, corner, a, map);

  tile.sorted = sort_entries (entries, entries + room, tile.n_valid, range);
  for (int i = 0; tile.n_valid < size.x * size.y && i < room; i++)
    tile.buckets[i] = NO_BUCKET;
  for (int i = 0; i < tile.n_valid; i++) {
    const Entry entry = tile.sorted[i];
    tile.xs[i] = entry.x;
    tile.ys[i] = entry.y;
    tile.buckets[entry.y * size.x + entry.x] = (uint) i / BUCKET_SIZE;
  }
  return tile;
}

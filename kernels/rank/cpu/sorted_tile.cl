/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sorts the valid samples of a tile and its margins, and cuts the sorted list
 * into chunks. */

#pragma once

#include "rank/keys.cl"

#define CHUNK CLF_CHUNK_SAMPLES
/* A hole has this as its chunk, so that it is never below a pivot. */
#define NO_CHUNK ((ushort) 0xffff)
#define MAX_DIGIT_BITS 11

typedef struct {
  ushort x, y;
  uint key;
} __attribute__ ((aligned (8))) Entry;

/* Coordinates count from the top left corner of the tile's margins. */
typedef struct {
  int2 size;
  int n_valid;
  global Entry *sorted;
  global ushort *xs, *ys; /* of the sorted entries, for loading as vectors */
  global ushort *chunks; /* of the sample at each place */
} SortedTile;

/* Lists the valid samples, and returns their lowest and highest keys. */
INLINE uint2
list_samples (SortedTile *tile, const global uchar *restrict src, int2 corner,
    const ClfRankArgs *a, KeyMap map)
{
  global Entry *restrict entries = tile->sorted;
  const bool inside = all (corner >= 0) &&
      all (corner + tile->size <= (int2) (a->width, a->height));
  uint lowest = ~0u;
  uint highest = 0;
  int count = 0;

  for (int y = 0; y < tile->size.y; y++) {
    const global uchar *row = ROW (src, a->src, inside ? corner.y + y : 0);
    for (int x = 0; x < tile->size.x; x++) {
      const uint key = inside
          ? to_key (load_sample (row, (corner.x + x) * a->step), map)
          : load_key (src, corner.x + x, corner.y + y, a, map);
      entries[count] = (Entry){ x, y, key };
      count += key <= map.span;
      lowest = min (lowest, key);
      highest = max (highest, key <= map.span ? key : 0);
    }
  }
  tile->n_valid = count;
  return (uint2) (lowest, max (lowest, highest));
}

/* This is a radix sort, with as few digits as the range of the keys needs.
 * Returns the one of the two arrays that has the result. */
INLINE global Entry *
sort_entries (global Entry *from, global Entry *to, int count, uint2 range)
{
  const int end = 32 - clz (range.y - range.x);
  const int passes = max (DIV_UP (end - SHIFT, MAX_DIGIT_BITS), 1);
  const int bits = DIV_UP (end - SHIFT, passes);
  uint starts[1 << MAX_DIGIT_BITS];

  for (int shift = SHIFT; shift < end; shift += bits) {
#define START(entry) \
  starts[((entry).key - range.x) >> shift & ((1 << bits) - 1)]
    for (int i = 0; i < 1 << bits; i++)
      starts[i] = 0;
    for (int i = 0; i < count; i++)
      START (from[i])++;
    for (int i = 0, sum = 0; i < 1 << bits; i++) {
      const int own = starts[i];
      starts[i] = sum;
      sum += own;
    }
    for (int i = 0; i < count; i++) {
      const Entry entry = from[i];
      to[START (entry)++] = entry;
    }

    global Entry *filled = to;
    to = from;
    from = filled;
  }
  return from;
}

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
    tile.chunks[i] = NO_CHUNK;
  for (int i = 0; i < tile.n_valid; i++) {
    const Entry entry = tile.sorted[i];
    tile.xs[i] = entry.x;
    tile.ys[i] = entry.y;
    tile.chunks[entry.y * size.x + entry.x] = (uint) i / CHUNK;
  }
  return tile;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lays out the scratch memory that the kernels of slide.cl have for one tile.
 *
 * A tile covers its outputs and a halo, which is as wide as the window's radii.
 * A position is x | y << 16, counted from the top left corner of the halo. An
 * index is y * pitch + x.
 *
 * Each sample has a byte that gives its bucket. For 8-bit samples that is the
 * key, and all holes share the key after the last valid one. Deeper samples are
 * sorted, and the sorted list is cut into at most 255 buckets of equal size.
 * Their holes are in no list, and have the bucket HOLE_BUCKET. */

#pragma once

#include "lib/prelude.cl"
#include "rank/args.h"

#define DEEP (SAMPLE_BYTES > 1)
#define HOLE_BUCKET (CLF_BUCKETS - 1)
/* Buckets are searched this many positions at a time, and their size is a
 * multiple of it. */
#define SEARCH_WIDTH 8
/* This position is in no window. It pads the last bucket. */
#define NOWHERE 0x7fff7fffu

typedef struct {
  uint bucket_size;
  uint valid; /* the number of valid samples */
} Header;

typedef struct {
  int2 origin; /* of the outputs, in the frame */
  uint size; /* in samples, with the halo; a multiple of 8 */
  global uchar *buckets; /* by index */

  /* The rest is only there for deep samples. */
  global Header *header;
  global uint *sorted; /* the positions of the valid samples, by key */
  /* The sort alone uses these two. The keys of floats borrow the memory of
   * `sorted`, and those of 16-bit samples that of `binned`. */
  global sample *keys; /* by index */
  global uint2 *binned; /* for floats; x is a bin and an index, and y a key */
  /* After the sort, the memory of `binned` holds a query for each output. */
  global uint *queries;
} Tile;

/* Returns the arguments for the lane of tile `index` of this launch. The host
 * gives those of the first filtered lane, and each lane has `n_tiles`. */
INLINE ClfRankArgs
lane_args (const ClfRankArgs *first, int index)
{
  const uint mask = first->lane_mask;
  ClfRankArgs a = *first;
  uint later = mask;

  for (int i = (a.first_tile + index) / a.n_tiles; i > 0; i--)
    later &= later - 1;

  const uint bytes = SAMPLE_BYTES * (clz (mask & -mask) - clz (later & -later));
  a.src.offset += bytes;
  a.dst.offset += bytes;
  a.original.offset += bytes;
  return a;
}

/* Returns tile `index` of this launch. */
INLINE Tile
tile_at (global uchar *scratch, int index, const ClfRankArgs *a)
{
  const int number = (a->first_tile + index) % a->n_tiles;
  const int tiles_x = max (a->tiles_x, 1);
  global uchar *start = scratch + index * (size_t) a->scratch_bytes;
  Tile tile;

  tile.origin = (int2) (number % tiles_x * a->tile_width,
      number / tiles_x * a->tile_height);
  tile.size = a->pitch * (a->tile_height + 2 * a->window.ry);
  tile.header = (global Header *) start;
  tile.buckets = start + CLF_SLIDING_HEADER_BYTES;
  tile.sorted =
      (global uint *) (tile.buckets + CLF_SLIDING_BUCKET_BYTES (tile.size));
  tile.binned = (global uint2 *) (tile.sorted + tile.size);
  tile.keys = IS_FLOAT ? (global sample *) tile.sorted
                       : (global sample *) tile.binned;
  tile.queries = (global uint *) tile.binned;
  return tile;
}

/* Returns how many of a tile's outputs lie in the frame, along each axis. */
INLINE int2
tile_outputs (Tile tile, const ClfRankArgs *a)
{
  return min ((int2) (a->tile_width, a->tile_height),
      (int2) (a->width, a->height) - tile.origin);
}

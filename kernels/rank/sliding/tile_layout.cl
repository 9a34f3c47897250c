/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Describes a padded tile of bytes, which a sliding histogram can count.
 *
 * 8-bit keys serve as they are. Deeper ones are sorted: a byte then says which
 * of up to 255 equally full buckets a sample is in, and the sorted positions
 * say what a bucket holds. Holes get a bucket of their own. */

#pragma once

#include "lib/prelude.cl"
#include "rank/args.h"

#define DEEP (SAMPLE_BYTES > 1)
#define HOLE_BUCKET (CLF_BUCKETS - 1)
/* Buckets are searched this many positions at a time. */
#define SEARCH_WIDTH 8
/* This position is in no window. */
#define NOWHERE 0x7fff7fffu

/* These point into the scratch memory. */
typedef struct {
  int2 origin; /* of its outputs */
  uint size; /* in samples, with the padding; a multiple of 8 */
  global uint *counts; /* the samples in a bucket, and the valid ones in all */
  global uchar *buckets;
  global uint *sorted; /* positions, as x | y << 16 */
  /* Only the sort uses these. The keys of floats lie where their sorted
   * positions go later. */
  global sample *keys;
  global uint2 *work; /* for floats; x is an index, and y a key */
  global uint *queries; /* for each output; they replace those two */
} Tile;

INLINE Tile
tile_at (global uchar *scratch, int index, const ClfRankArgs *a)
{
  const int number = a->first_tile + index;
  const int tiles_x = max (a->tiles_x, 1);
  global uchar *start = scratch + index * (size_t) a->scratch_bytes;
  Tile tile;

  tile.origin = (int2) (number % tiles_x * a->tile_width,
      number / tiles_x * a->tile_height);
  tile.size = a->pitch * (a->tile_height + 2 * a->window.ry);
  tile.counts = (global uint *) start;
  tile.buckets = start + CLF_SLIDING_HEADER_BYTES;
  tile.sorted =
      (global uint *) (tile.buckets + CLF_SLIDING_BUCKET_BYTES (tile.size));
  tile.work = (global uint2 *) (tile.sorted + tile.size);
  tile.keys = IS_FLOAT ? (global sample *) tile.sorted
                       : (global sample *) tile.work;
  tile.queries = (global uint *) tile.work;
  return tile;
}

/* Returns how many of a tile's outputs lie in the frame, along each axis. */
INLINE int2
tile_outputs (Tile tile, const ClfRankArgs *a)
{
  return min ((int2) (a->tile_width, a->tile_height),
      (int2) (a->width, a->height) - tile.origin);
}

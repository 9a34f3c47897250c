/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the result for samples of more than 8 bits, once slide.cl has found its
 * bucket and its rank within that bucket (after Weiss, 2025).
 *
 * A bucket lists the positions of its samples from the lowest key up. The
 * search goes through that list and counts the positions that lie in the
 * window. It mostly waits for memory, so it is a kernel of its own: without the
 * histograms in local memory, far more work-items can wait at once. */

#pragma once

#include "rank/keys.cl"
#include "rank/sliding/tile_layout.cl"

#define BACKWARDS 0x100
#define TO_SKIP_SHIFT 9

/* A query asks for the sample that has `rank` among the `count` that a window
 * has in `bucket`. The search starts from the nearer end of the bucket. */
INLINE uint
make_query (uint bucket, uint rank, uint count)
{
  const uint after = count - 1 - rank;

  return bucket | (after < rank ? BACKWARDS : 0) |
      min (rank, after) << TO_SKIP_SHIFT;
}

/* This is the query of a window without valid samples. */
#define NO_RESULT HOLE_BUCKET

#if DEEP
/* Tests SEARCH_WIDTH positions, and returns a bit for each that lies in the
 * window. `corner` is the position of the top left corner of the window's
 * bounding box, and `reaches` has the vertical reach of each of its columns. */
INLINE uint
positions_in_window (const global uint *entries, uint corner,
    const local uchar *reaches, const ClfRankArgs *a)
{
  const uint signs = 0x80008000u;
  const uint far_corner = corner + 2 * (a->window.rx | a->window.ry << 16);
  uint positions[SEARCH_WIDTH];
  uint inside = 0;

  vstore8 (*(const global uint8 *) entries, 0, positions);
  UNROLL
  for (int i = 0; i < SEARCH_WIDTH; i++) {
    /* A position has x in its low half and y in its high half, so one
     * subtraction compares both. The top bit of each half is set beforehand,
     * and stays set unless the difference is negative. */
    const uint from = positions[i] + (signs - corner);
    const uint to = (far_corner + signs) - positions[i];
    inside += (from & to & signs) >> (15 - i);
  }
  /* The low bits now say which x are in the bounding box, and the high ones
   * which y. */
  inside &= inside >> 16;
  if (a->window.shape == CLF_SHAPE_BOX)
    return inside;

  UNROLL
  for (int i = 0; i < SEARCH_WIDTH; i++) {
    const uint offset = positions[i] - corner;
    inside &=
        ~((abs ((int) (offset >> 16) - a->window.ry) > reaches[offset & 0xff])
            << i);
  }
  return inside;
}

/* Returns the position of the sample that `query` asks for. */
INLINE uint
find_in_bucket (Tile tile, uint query, uint corner, const local uchar *reaches,
    const ClfRankArgs *a)
{
  const bool forwards = !(query & BACKWARDS);
  const uint first = (query & 0xff) * tile.header->bucket_size;
  const uint last = min (first + tile.header->bucket_size, tile.header->valid) -
      1;
  const global uint *entries = tile.sorted +
      (forwards ? first : last & -SEARCH_WIDTH);
  uint to_skip = query >> TO_SKIP_SHIFT;
  uint inside;

  for (;; entries += forwards ? SEARCH_WIDTH : -SEARCH_WIDTH) {
    inside = positions_in_window (entries, corner, reaches, a);
    if (to_skip < popcount (inside))
      break;
    to_skip -= popcount (inside);
  }
  if (!forwards)
    to_skip = popcount (inside) - 1 - to_skip;
  /* Each turn clears the lowest set bit, and the lowest that is left wins. */
  for (; to_skip > 0; to_skip--)
    inside &= inside - 1;
  return entries[31 - clz (inside & -inside)];
}

/* Each work-item answers one query. Nearby pixels mostly search the same
 * buckets, so a square work-group makes the best use of the cache. */
KERNEL (SEARCH_SIDE, SEARCH_SIDE)
void
search (global uchar *scratch, global uchar *dst, const global uchar *original,
    ClfRankArgs args)
{
  local uchar reaches[256];
  const ClfRankArgs a = lane_args (&args, get_group_id (2));
  const Tile tile = tile_at (scratch, get_group_id (2), &a);
  const KeyMap map = make_key_map (&a, false);
  const int2 at = (int2) (get_global_id (0), get_global_id (1));

  for (int i = get_local_id (1) * SEARCH_SIDE + get_local_id (0);
       i < 256 && a.window.shape != CLF_SHAPE_BOX;
       i += SEARCH_SIDE * SEARCH_SIDE)
    reaches[i] = i <= 2 * a.window.rx
        ? window_reach (a.window.shape, abs (i - a.window.rx), a.window.ry,
              a.window.rx)
        : 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (any (at >= tile_outputs (tile, &a)))
    return;

  const uint query = tile.queries[at.y * a.pitch + at.x];
  /* A window without valid samples gets the key of a hole. */
  sample key = map.last_valid + (1 << SHIFT);
  if (query != NO_RESULT) {
    const uint position =
        find_in_bucket (tile, query, at.x | at.y << 16, reaches, &a);
    key = load_key (original, tile.origin.x - a.window.rx + (position & 0xffff),
        tile.origin.y - a.window.ry + (position >> 16), &a, map);
  }
  store_key (dst, original, original, tile.origin.x + at.x,
      tile.origin.y + at.y, key, &a, map);
}
#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds each deep result within its bucket. That is a chain of loads, so it has
 * a kernel of its own, in which far more work-items can wait at once. */

#pragma once

#include "rank/keys.cl"
#include "rank/sliding/tile_layout.cl"

/* A query has a bucket, the end that its search starts from, and how many of
 * the window's samples to pass. HOLE_BUCKET alone says that there is no result.
 */
#define BACKWARDS 0x100
#define TO_PASS_SHIFT 9

/* Asks for the sample at `rank` among the `count` that a window has in a
 * bucket.
 */
INLINE uint
make_query (uint bucket, uint rank, uint count)
{
  const uint after = count - 1 - rank;

  return bucket | (after < rank ? BACKWARDS : 0) |
      min (rank, after) << TO_PASS_SHIFT;
}

#if DEEP
/* Returns which of some sorted positions lie in the window at `corner`, as one
 * bit each. */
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
    /* One subtraction tests both axes: a half keeps its top bit unless it
     * borrows. */
    const uint from = positions[i] + (signs - corner);
    const uint to = (far_corner + signs) - positions[i];
    inside += (from & to & signs) >> (15 - i);
  }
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
  const uint bucket_size = tile.counts[0];
  const uint first = (query & 0xff) * bucket_size;
  const uint last = min (first + bucket_size, tile.counts[1]) - 1;
  const global uint *entries = tile.sorted +
      (forwards ? first : last & -SEARCH_WIDTH);
  int to_pass = query >> TO_PASS_SHIFT;
  uint inside;

  for (;; entries += forwards ? SEARCH_WIDTH : -SEARCH_WIDTH) {
    inside = positions_in_window (entries, corner, reaches, a);
    if (to_pass < (int) popcount (inside))
      break;
    to_pass -= popcount (inside);
  }
  for (int i = forwards ? to_pass : popcount (inside) - 1 - to_pass; i > 0; i--)
    inside &= inside - 1;
  return entries[31 - clz (inside & -inside)];
}

/* Neighbours mostly search the same buckets, so a work-group is a square. */
KERNEL (SEARCH_SIDE, SEARCH_SIDE)
void
search (global uchar *scratch, global uchar *dst, const global uchar *original,
    ClfRankArgs a)
{
  local uchar reaches[256];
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
  sample key = map.span + (1 << SHIFT);
  if (query != HOLE_BUCKET) {
    const uint position =
        find_in_bucket (tile, query, at.x | at.y << 16, reaches, &a);
    key = load_key (original, tile.origin.x - a.window.rx + (position & 0xffff),
        tile.origin.y - a.window.ry + (position >> 16), &a, map);
  }
  store_key (dst, original, original, tile.origin.x + at.x,
      tile.origin.y + at.y, key, &a, map);
}
#endif

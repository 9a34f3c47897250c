/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of any window, at a cost that grows with its width.
 *
 * Each work-item slides histograms of buckets down two columns (Huang), and
 * follows the wanted rank with a pivot and the count below it. For deep samples
 * another kernel then searches the pivot's bucket in order, as Weiss does a
 * whole tile.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP        the number of work-items that sort a tile
 *   BINS         the number of counters that they have in local memory
 *   PAIRS        the number of work-items that slide side by side
 *   SEARCH_SIDE  the side of a work-group that searches */

#include "rank/keys.cl"
#include "rank/sliding/bucket_search.cl"
#include "rank/sliding/tile_buckets.cl"
#include "rank/sliding/tile_layout.cl"
#include "rank/sliding/window_histogram.cl"

typedef struct {
  uint pivot;
  uint below, count; /* the samples below the pivot, and in its bucket */
} Cursor;

/* Moves a cursor one bucket towards `rank`, and returns whether it is there. */
INLINE bool
approach (Cursor *cursor, uint rank, bool is_empty, Histogram histogram,
    const int side)
{
  const bool down = cursor->below > rank;

  cursor->pivot -= down;
  cursor->count = HALF (CELL (cursor->pivot), side);

  const bool up = !is_empty & (cursor->below + cursor->count <= rank);
  cursor->below += down ? -cursor->count : up ? cursor->count : 0;
  cursor->pivot += up;
  return !up & (cursor->below <= rank);
}

/* Puts the cursors near their ranks, as a walk from the first bucket is slow.
 */
INLINE void
start_cursors (Cursor *cursors, const uint *ranks, Histogram histogram)
{
  uint below = 0;

#pragma unroll 1
  for (int pivot = 8; pivot < CLF_BUCKETS; pivot += 8) {
    UNROLL
    for (int i = 1; i <= 8; i++)
      below += CELL (pivot - i);
    UNROLL
    for (int side = 0; side < 2; side++) {
      if (HALF (below, side) <= ranks[side])
        cursors[side] = (Cursor){ pivot, HALF (below, side) };
    }
  }
}

KERNEL (PAIRS, 1)
void
slide (global uchar *scratch, global uchar *dst, const global uchar *original,
    ClfRankArgs a)
{
  local uint histograms[CLF_BUCKETS * PAIRS] __attribute__ ((aligned (16)));
  local int2 columns[SHAPE_COLUMNS];
  local uchar half_widths[128];
  const Histogram histogram = own_histogram (histograms, &a);
  const Tile tile = tile_at (scratch, get_group_id (2), &a);
  const KeyMap map = make_key_map (&a, false);
  const int2 size = tile_outputs (tile, &a);
  const int left = 2 * PAIRS * get_group_id (0);
  const int x = 2 * get_global_id (0);
  const int top = get_group_id (1) * a.item_height;
  const int bottom = min (top + a.item_height, size.y);

  list_columns (columns, &a);
  for (int i = get_local_id (0); i <= a.window.ry; i += PAIRS)
    half_widths[i] = window_reach (a.window.shape, i, a.window.rx, a.window.ry);

  const int n_pairs = top < bottom ? (size.x - left + 1) / 2 : 0;
  const global uchar *line = tile.buckets + (top + a.window.ry) * a.pitch +
      left;
  fill_histograms (histograms, line, n_pairs, half_widths, &a);
  if ((int) get_local_id (0) >= n_pairs)
    return;
  line += x - left;

  const uint hole_bucket = DEEP ? HOLE_BUCKET : map.span + 1;
  const bool is_box = a.window.shape == CLF_SHAPE_BOX && a.window.rx > 0;
  Cursor cursors[2] = { 0 };

  for (int y = top;;) {
    /* These loads start early. Those of a box also bring the rest of their rows
     * to the cache. */
    Change ends[2];
    ShapeBatch first;
    if (y + 1 < bottom && is_box) {
      ends[0] = load_box_change (line, 0, &a);
      ends[1] = load_box_change (line, 2 * a.window.rx, &a);
    } else if (y + 1 < bottom) {
      load_shape_batch (&first, line, columns, &a);
    }

    const uint valid = a.window_size * BOTH -
        (hole_bucket < CLF_BUCKETS ? CELL (hole_bucket) : 0);
    const uint ranks[] = { rank_among (HALF (valid, 0), &a),
      rank_among (HALF (valid, 1), &a) };

    if (y == top)
      start_cursors (cursors, ranks, histogram);
    /* The two cursors move in one loop, so that their latencies overlap. */
    for (bool found = false; !found;) {
      found = approach (&cursors[0], ranks[0], !HALF (valid, 0), histogram, 0);
      found &= approach (&cursors[1], ranks[1], !HALF (valid, 1), histogram, 1);
    }
    UNROLL
    for (int side = 0; side < 2; side++) {
      if (DEEP)
        tile.queries[y * a.pitch + x + side] = HALF (valid, side)
            ? make_query (cursors[side].pivot,
                  ranks[side] - cursors[side].below, cursors[side].count)
            : HOLE_BUCKET;
      else if (x + side < size.x)
        store_key (dst, original, original, tile.origin.x + x + side,
            tile.origin.y + y,
            HALF (valid, side) ? cursors[side].pivot : hole_bucket, &a, map);
    }
    if (++y == bottom)
      break;

    const uint2 pivots = (uint2) (cursors[0].pivot, cursors[1].pivot);
    const int2 gained = is_box
        ? move_box (histogram, pivots, line, ends, &a)
        : move_any_shape (histogram, pivots, line, &first, columns, &a);
    cursors[0].below += gained.x;
    cursors[1].below += gained.y;
    line += a.pitch;
  }
}

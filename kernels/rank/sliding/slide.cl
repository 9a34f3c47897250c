/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of any window on a GPU, with a histogram that slides down the
 * frame (Huang). Its cost grows with the window's width, and not its area.
 *
 * Only small histograms fit in local memory. So the frame is cut into tiles,
 * and each sample is put into one of 256 buckets, such that a lower bucket
 * never holds a higher key. Three kernels run in turn:
 *
 *   make_buckets  writes each sample's bucket (tile_buckets.cl). An 8-bit key
 *                 is its own bucket, and deeper ones are sorted to find theirs.
 *   slide         keeps the histogram of each window's buckets, and finds the
 *                 bucket that holds the wanted rank (this file). For 8-bit
 *                 samples that is the result.
 *   search        finds a deeper result among the sorted samples of that bucket
 *                 (bucket_search.cl; after Weiss, 2025).
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP        the number of work-items that sort a tile
 *   BINS         the number of counters that they have in local memory
 *   PAIRS        the number of work-items that slide side by side, each with a
 *                pair of windows
 *   SEARCH_SIDE  the side of the square work-groups that search */

#include "rank/keys.cl"
#include "rank/sliding/bucket_search.cl"
#include "rank/sliding/tile_buckets.cl"
#include "rank/sliding/tile_layout.cl"
#include "rank/sliding/window_histogram.cl"

/* A pivot is the bucket of a window's last result. The next window's result is
 * usually near it, so the histogram need not be summed from its start. */
typedef struct {
  uint bucket;
  uint below; /* the number of the window's samples in lower buckets */
  uint count; /* and in this one */
} Pivot;

/* Puts the pivots of the first windows at most eight buckets below their ranks.
 * move_pivot() would wait for the load of each bucket on the way there. */
INLINE void
start_pivots (Pivot *pivots, const uint *ranks, Histograms histograms)
{
  uint below = 0;

#pragma unroll 1
  for (int bucket = 8; bucket < CLF_BUCKETS; bucket += 8) {
    UNROLL
    for (int i = 1; i <= 8; i++)
      below += *counts_at (histograms, bucket - i);
    UNROLL
    for (int side = 0; side < 2; side++) {
      if (COUNT_OF (below, side) <= ranks[side])
        pivots[side] = (Pivot){ bucket, COUNT_OF (below, side) };
    }
  }
}

/* Moves a pivot by at most one bucket, and returns whether its bucket is then
 * known to hold `rank`. `side` is 0 for the left window and 1 for the right. A
 * window without valid samples has no such bucket, and its pivot never rises.
 * There are no branches, as the work-items beside this one go other ways. */
INLINE bool
move_pivot (Pivot *pivot, uint rank, bool is_empty, Histograms histograms,
    const int side)
{
  const bool down = pivot->below > rank;

  pivot->bucket -= down;

  const uint count = COUNT_OF (*counts_at (histograms, pivot->bucket), side);
  const bool up = !is_empty & (pivot->below + count <= rank);
  pivot->below += down ? -count : up ? count : 0;
  pivot->bucket += up;
  pivot->count = count;
  return !up & (pivot->below <= rank);
}

/* Each work-item takes two neighbouring columns of a tile, and goes down
 * `item_height` of their rows. The third axis of the launch is the tile. */
KERNEL (PAIRS, 1)
void
slide (global uchar *scratch, global uchar *dst, const global uchar *original,
    ClfRankArgs args)
{
  local uint all_histograms[CLF_BUCKETS * PAIRS] __attribute__ ((aligned (16)));
  local int2 columns[SHAPE_COLUMNS];
  local uchar row_reaches[128];
  const Histograms histograms = own_histograms (all_histograms);
  const ClfRankArgs a = lane_args (&args, get_group_id (2));
  const Tile tile = tile_at (scratch, get_group_id (2), &a);
  const KeyMap map = make_key_map (&a, false);
  const int2 size = tile_outputs (tile, &a);
  const int left = 2 * PAIRS * get_group_id (0);
  const int x = 2 * get_global_id (0);
  const int top = get_group_id (1) * a.item_height;
  const int bottom = min (top + a.item_height, size.y);

  list_columns (columns, &a);
  for (int i = get_local_id (0); i <= a.window.ry; i += PAIRS)
    row_reaches[i] = window_reach (a.window.shape, i, a.window.rx, a.window.ry);

  const int n_pairs = top < bottom ? (size.x - left + 1) / 2 : 0;
  const global uchar *line = tile.buckets + (top + a.window.ry) * a.pitch +
      left;
  fill_histograms (all_histograms, line, n_pairs, row_reaches, &a);
  if ((int) get_local_id (0) >= n_pairs)
    return;
  line += x - left;

  /* This is 256 if all 8-bit keys are valid. */
  const uint hole_bucket = DEEP ? HOLE_BUCKET : map.last_valid + 1;
  const bool is_box = a.window.shape == CLF_SHAPE_BOX && a.window.rx > 0;
  Pivot pivots[2] = { 0 };

  for (int y = top;;) {
    /* These first loads of the next row overlap with the search in this one. */
    Change ends[2];
    ShapeBatch first;
    if (y + 1 < bottom && is_box) {
      ends[0] = load_two_columns (line, 0, &a);
      ends[1] = load_two_columns (line, 2 * a.window.rx, &a);
    } else if (y + 1 < bottom) {
      load_shape_batch (&first, line, columns);
    }

    const uint valid = a.window_size * BOTH -
        (hole_bucket < CLF_BUCKETS ? *counts_at (histograms, hole_bucket) : 0);
    const uint ranks[] = { rank_among (COUNT_OF (valid, 0), &a),
      rank_among (COUNT_OF (valid, 1), &a) };

    if (y == top)
      start_pivots (pivots, ranks, histograms);
    /* The two pivots move in one loop, so that their loads overlap in time. */
    for (bool found = false; !found;) {
      found = move_pivot (&pivots[0], ranks[0], !COUNT_OF (valid, 0),
          histograms, 0);
      found &= move_pivot (&pivots[1], ranks[1], !COUNT_OF (valid, 1),
          histograms, 1);
    }
    UNROLL
    for (int side = 0; side < 2; side++) {
      if (DEEP)
        tile.queries[y * a.pitch + x + side] = COUNT_OF (valid, side)
            ? make_query (pivots[side].bucket, ranks[side] - pivots[side].below,
                  pivots[side].count)
            : NO_RESULT;
      else if (x + side < size.x)
        store_key (dst, original, original, tile.origin.x + x + side,
            tile.origin.y + y,
            COUNT_OF (valid, side) ? pivots[side].bucket : hole_bucket, &a,
            map);
    }
    if (++y == bottom)
      break;

    const uint2 buckets = (uint2) (pivots[0].bucket, pivots[1].bucket);
    const int2 more_below = is_box
        ? move_boxes_down (histograms, buckets, line, ends, &a)
        : move_shapes_down (histograms, buckets, line, &first, columns, &a);
    pivots[0].below += more_below.x;
    pivots[1].below += more_below.y;
    line += a.pitch;
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of any window, at a cost that grows with its width.
 *
 * Each work-item slides a histogram of buckets down one column (Huang), and
 * follows the wanted rank with a pivot and the count below it. For deep samples
 * it then searches the pivot's bucket in order, as Weiss does a whole tile.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   NVIDIA   whether the device is NVIDIA's
 *   GROUP    the number of work-items that sort a tile
 *   BINS     the number of counters that they have in local memory
 *   COLUMNS  the number of work-items that slide side by side */

#include "rank/keys.cl"
#include "rank/sliding/tile_buckets.cl"
#include "rank/sliding/tile_layout.cl"
#include "rank/sliding/window_histogram.cl"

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
    inside |= ((from & to & signs) == signs) << i;
  }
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

/* Returns the position of the sample at `rank` among the `count` that a bucket
 * has in the window at `corner`. The search starts from the nearer end. */
INLINE uint
find_in_bucket (const global uint *entries, int n_entries, int rank, int count,
    uint corner, const local uchar *reaches, const ClfRankArgs *a)
{
  const bool forwards = 2 * rank < count;
  int to_pass = forwards ? rank : count - 1 - rank;
  uint inside;

  entries += forwards ? 0 : (n_entries - 1) & -SEARCH_WIDTH;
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

KERNEL (COLUMNS, 1)
void
slide (global uchar *scratch, global uchar *dst, const global uchar *original,
    ClfRankArgs a)
{
  local uint histograms[HISTOGRAM_CELLS * COLUMNS];
  local uchar reaches[256];
  local uchar half_widths[128];
  local uint *histogram = histograms + get_local_id (0);
  const Tile tile = tile_at (scratch, get_group_id (2), &a);
  const KeyMap map = make_key_map (&a, false);
  const int width = 2 * a.window.rx + 1;
  const int x = get_global_id (0);
  const int top = get_group_id (1) * a.item_height;
  const int bottom =
      min (min (top + a.item_height, a.tile_height), a.height - tile.origin.y);

  for (int i = get_local_id (0); i < 256; i += COLUMNS)
    reaches[i] = i < width
        ? window_reach (a.window.shape, abs (i - a.window.rx), a.window.ry,
              a.window.rx)
        : 0;
  for (int i = get_local_id (0); i <= a.window.ry; i += COLUMNS)
    half_widths[i] = window_reach (a.window.shape, i, a.window.rx, a.window.ry);
  barrier (CLK_LOCAL_MEM_FENCE);

  const int left = get_group_id (0) * COLUMNS;
  const int n_columns =
      top < bottom ? min (a.tile_width, a.width - tile.origin.x) - left : 0;
  const global uchar *restrict line = tile.buckets +
      (top + a.window.ry) * a.pitch + left;
  fill_histograms (histograms, line, n_columns, reaches, half_widths, &a);
  if (x - left >= n_columns)
    return;
  line += x - left;

  const uint hole_bucket = DEEP ? HOLE_BUCKET : map.span + 1;
  const uint bucket_size = DEEP ? tile.counts[0] : 0;
  const uint n_sorted = DEEP ? tile.counts[1] : 0;
  uint pivot = 0;
  uint below = 0;

  for (int y = top;;) {
    const uint valid = a.window_size -
        (hole_bucket < CLF_BUCKETS ? COUNT (hole_bucket) : 0);
    sample key = map.span + (1 << SHIFT);
    if (valid > 0) {
      const uint rank = rank_among (valid, &a);
      while (below > rank) {
        pivot--;
        below -= COUNT (pivot);
      }
      uint count;
      for (; below + (count = COUNT (pivot)) <= rank; pivot++)
        below += count;
      key = pivot;
      if (DEEP) {
        const uint first = pivot * bucket_size;
        const uint position = find_in_bucket (tile.sorted + first,
            min (bucket_size, n_sorted - first), rank - below, count,
            x | y << 16, reaches, &a);
        key = load_key (original,
            tile.origin.x - a.window.rx + (position & 0xffff),
            tile.origin.y - a.window.ry + (position >> 16), &a, map);
      }
    }
    store_key (dst, original, original, tile.origin.x + x, tile.origin.y + y,
        key, &a, map);
    if (++y == bottom)
      break;

    if (a.window.shape == CLF_SHAPE_BOX)
      below += move_down (histogram, line, pivot, true, reaches, &a);
    else
      below += move_down (histogram, line, pivot, false, reaches, &a);
    line += a.pitch;
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of any window, at a cost that grows with its width.
 *
 * Each work-item slides a histogram of buckets down one column (Huang), and
 * follows the wanted rank with a pivot and the count below it. For deep samples
 * it then walks the pivot's bucket in order, as Weiss does a whole tile. */

#if COLUMNS > 1
/* Two counts to a word, and each work-item in its own bank. The updates are
 * atomic only because nothing then waits for them. */
#define HISTOGRAM_WORDS 128
#define WORD_OF(bucket) histogram[((bucket) >> 1) * COLUMNS]
#define COUNT(bucket) (WORD_OF (bucket) >> ((bucket) & 1) * 16 & 0xffff)
#define ADD(bucket) atomic_add (&WORD_OF (bucket), 1u << ((bucket) & 1) * 16)
#define REMOVE(bucket) atomic_add (&WORD_OF (bucket), ~0u << ((bucket) & 1) * 16)
#else
#define HISTOGRAM_WORDS 256
#define COUNT(bucket) histogram[bucket]
#define ADD(bucket) histogram[bucket]++
#define REMOVE(bucket) histogram[bucket]--
#endif

/* Of the `count` samples that a bucket has in the window around `centre`, the
 * position of the one at `rank`. Walks from the nearer end. */
INLINE uint
find_in_bucket (const global uint *entries, int n_entries, int rank, int count, int2 centre, const local uchar *reaches, const ClfOrderArgs *a)
{
  const int direction = 2 * rank < count ? 1 : -1;
  const uint width = 2 * a->window.rx;
  const uint height = 2 * a->window.ry;
  const uint left = centre.x - a->window.rx;
  const uint top = centre.y - a->window.ry;
  int to_pass = direction > 0 ? rank : count - 1 - rank;

  for (entries += direction > 0 ? 0 : n_entries - 1;; entries += direction) {
    const uint position = *entries;
    const uint x = (position & 0xffff) - left;
    const uint y = (position >> 16) - top;
    bool inside = (x <= width) & (y <= height);
    if (a->window.shape != CLF_SHAPE_BOX)
      inside &= abs ((int) y - a->window.ry) <= reaches[min (x, width)];
    to_pass -= inside;
    if (to_pass < 0)
      return position;
  }
}

KERNEL (COLUMNS, 1) void
slide (global uchar *scratch, global uchar *dst, const global uchar *original, ClfOrderArgs a)
{
  local uint histograms[HISTOGRAM_WORDS * COLUMNS];
  local uchar reaches[256];
  local uint *histogram = histograms + get_local_id (0);
  const Slab slab = slab_at (scratch, get_group_id (2), &a);
  const Order order = make_order (&a, false);
  const int width = 2 * a.window.rx + 1;
  const int x = get_global_id (0);
  const int top = get_group_id (1) * a.run;
  const int bottom = min (min (top + a.run, a.tile_height), a.height - slab.origin.y);

  for (int i = get_local_id (0); i < width; i += COLUMNS)
    reaches[i] = window_reach (a.window.shape, abs (i - a.window.rx), a.window.ry, a.window.rx);
  if (COLUMNS > 1)
    barrier (CLK_LOCAL_MEM_FENCE);
  if (x >= a.tile_width || slab.origin.x + x >= a.width || top >= bottom)
    return;

  const global uchar *restrict line = slab.buckets + (top + a.window.ry) * a.pitch + x;
  uint size = 0;
  for (int i = 0; i < HISTOGRAM_WORDS; i++)
    histogram[i * COLUMNS] = 0;
  for (int i = 0; i < width; i++) {
    const int reach = reaches[i];
    size += 2 * reach + 1;
#pragma unroll 8
    for (int dy = -reach; dy <= reach; dy++) {
      const uint bucket = line[dy * a.pitch + i];
      ADD (bucket);
    }
  }

  const uint hole_bucket = DEEP ? HOLE_BUCKET : order.span + 1;
  const uint bucket_size = DEEP ? slab.counts[0] : 0;
  const uint n_sorted = DEEP ? slab.counts[1] : 0;
  uint pivot = 0;
  uint below = 0;

  for (int y = top;;) {
    const uint valid = size - (hole_bucket < 256 ? COUNT (hole_bucket) : 0);
    sample key = order.span + (1 << SHIFT);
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
        const uint position = find_in_bucket (slab.sorted + first, min (bucket_size, n_sorted - first), rank - below, count, (int2) (x + a.window.rx, y + a.window.ry), reaches, &a);
        key = slab.keys[(position >> 16) * a.pitch + (position & 0xffff)];
      }
    }
    store_key (dst, original, original, slab.origin.x + x, slab.origin.y + y, key, &a, order);
    if (++y == bottom)
      break;

#define EXCHANGE(leaving, entering) \
  do { \
    const uint old = (leaving); \
    const uint new = (entering); \
    REMOVE (old); \
    ADD (new); \
    below += (int) (old - pivot) >> 31; \
    below += (new - pivot) >> 31; \
  } while (0)

    if (a.window.shape == CLF_SHAPE_BOX) {
      const global uchar *restrict leaving = line - a.window.ry * a.pitch;
      const global uchar *restrict entering = line + (a.window.ry + 1) * a.pitch;
#pragma unroll 8
      for (int i = 0; i < width; i++)
        EXCHANGE (leaving[i], entering[i]);
    } else {
#pragma unroll 8
      for (int i = 0; i < width; i++) {
        const int up = reaches[i] * a.pitch;
        EXCHANGE (line[i - up], line[i + up + a.pitch]);
      }
    }
    line += a.pitch;
  }
}

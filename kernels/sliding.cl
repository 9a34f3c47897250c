/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of any window, at a cost that grows with its width.
 *
 * Each work-item slides a histogram of buckets down one column (Huang), and
 * follows the wanted rank with a pivot and the count below it. For deep samples
 * it then walks the pivot's bucket in order, as Weiss does a whole tile. */

#if COLUMNS > 1
/* Two counts to a word, and each work-item in its own bank. The updates are
 * atomic only because nothing then waits for them. */
#define BATCH 16
#define HISTOGRAM_WORDS 128
#define WORD_OF(bucket) histogram[((bucket) >> 1) * COLUMNS]
#define COUNT(bucket) (WORD_OF (bucket) >> ((bucket) &1) * 16 & 0xffff)
#define ADD(bucket) atomic_add (&WORD_OF (bucket), 1u << ((bucket) &1) * 16)
#define REMOVE(bucket) atomic_add (&WORD_OF (bucket), ~0u << ((bucket) &1) * 16)
#else
#define BATCH 8
#define HISTOGRAM_WORDS 256
#define COUNT(bucket) histogram[bucket]
#define ADD(bucket) histogram[bucket]++
#define REMOVE(bucket) histogram[bucket]--
#endif

/* Which of a chunk's positions lie in the window at `corner`, a bit each. */
INLINE uint
chunk_in_window (const global uint *chunk, uint corner,
    const local uchar *reaches, const ClfOrderArgs *a)
{
  const uint signs = 0x80008000u;
  const uint far_corner = corner + 2 * (a->window.rx | a->window.ry << 16);
  uint positions[CHUNK];
  uint inside = 0;

  vstore8 (*(const global uint8 *) chunk, 0, positions);
  UNROLL
  for (int i = 0; i < CHUNK; i++) {
    /* Both axes at once: a half keeps its top bit unless it borrows. */
    const uint from = positions[i] + (signs - corner);
    const uint to = (far_corner + signs) - positions[i];
    inside |= ((from & to & signs) == signs) << i;
  }
  if (a->window.shape == CLF_SHAPE_BOX)
    return inside;

  UNROLL
  for (int i = 0; i < CHUNK; i++) {
    const uint offset = positions[i] - corner;
    inside &=
        ~((abs ((int) (offset >> 16) - a->window.ry) > reaches[offset & 0xff])
            << i);
  }
  return inside;
}

/* Of the `count` samples that a bucket has in the window at `corner`, the
 * position of the one at `rank`. Walks from the nearer end. */
INLINE uint
find_in_bucket (const global uint *entries, int n_entries, int rank, int count,
    uint corner, const local uchar *reaches, const ClfOrderArgs *a)
{
  const bool forwards = 2 * rank < count;
  int to_pass = forwards ? rank : count - 1 - rank;
  uint inside;

  entries += forwards ? 0 : (n_entries - 1) & -CHUNK;
  for (;; entries += forwards ? CHUNK : -CHUNK) {
    inside = chunk_in_window (entries, corner, reaches, a);
    if (to_pass < (int) popcount (inside))
      break;
    to_pass -= popcount (inside);
  }
  for (int i = forwards ? to_pass : popcount (inside) - 1 - to_pass; i > 0; i--)
    inside &= inside - 1;
  return entries[31 - clz (inside & -inside)];
}

/* Moves the window, whose left centre is `line`, down a row. Returns how the
 * count below `pivot` changes. A batch's loads come first, to overlap. */
INLINE int
move_down (local uint *histogram, const global uchar *restrict line, uint pivot,
    const bool box, const local uchar *reaches, const ClfOrderArgs *a)
{
  const int width = 2 * a->window.rx + 1;
  int change = 0;

#define EXCHANGE(count) \
  do { \
    uint leaving[count]; \
    uint entering[count]; \
    UNROLL \
    for (int i = 0; i < (count); i++) { \
      const int up = (box ? a->window.ry : reaches[x + i]) * a->pitch; \
      leaving[i] = (line + x - up)[i]; \
      entering[i] = (line + x + up + a->pitch)[i]; \
    } \
    UNROLL \
    for (int i = 0; i < (count); i++) { \
      REMOVE (leaving[i]); \
      ADD (entering[i]); \
      change += (int) (leaving[i] - pivot) >> 31; \
      change += (entering[i] - pivot) >> 31; \
    } \
    x += (count); \
  } while (0)

  int x = 0;
  while (x + BATCH < width)
    EXCHANGE (BATCH);
  if (BATCH > 8 && x + 8 < width)
    EXCHANGE (8);
  if (x + 4 < width)
    EXCHANGE (4);
  if (x + 2 < width)
    EXCHANGE (3);
  else
    EXCHANGE (1);
  return change;
}

#if COLUMNS > 1
/* Between columns, a work-item deals with these words of all the histograms.
 * Each is at another column at any time, and so in another bank. */
#define OWN_WORDS (HISTOGRAM_WORDS / COLUMNS)
#define OWN_WORD(i, column) \
  histograms[((i) *COLUMNS + get_local_id (0)) * COLUMNS + (column)]

/* Moves the sum of all the histograms into the first. */
INLINE void
gather_histograms (local uint *histograms)
{
  uint sums[OWN_WORDS] = { 0 };

  for (uint step = 0; step < COLUMNS; step++) {
    const uint column = (step + get_local_id (0)) % COLUMNS;
    UNROLL
    for (int i = 0; i < OWN_WORDS; i++) {
      sums[i] += OWN_WORD (i, column);
      OWN_WORD (i, column) = 0;
    }
  }
  UNROLL
  for (int i = 0; i < OWN_WORDS; i++)
    OWN_WORD (i, 0) = sums[i];
}

/* Adds to each histogram all those to its left. */
INLINE void
accumulate_histograms (local uint *histograms)
{
  uint sums[OWN_WORDS] = { 0 };

  for (uint step = 0; step < 2 * COLUMNS - 1; step++) {
    const uint column = step - get_local_id (0);
    if (column < COLUMNS) {
      UNROLL
      for (int i = 0; i < OWN_WORDS; i++)
        OWN_WORD (i, column) = sums[i] += OWN_WORD (i, column);
    }
  }
}
#endif

/* Counts the windows of the work-group's first `n_columns`; `line` is the left
 * centre of the first. They share that one, and each of the others starts from
 * what it gains and loses against its neighbour. */
INLINE void
fill_histograms (local uint *histograms, const global uchar *restrict line,
    int n_columns, const local uchar *reaches, const local uchar *half_widths,
    const ClfOrderArgs *a)
{
  const int item = get_local_id (0);
  local uint *histogram = histograms + item;

  for (int i = 0; i < HISTOGRAM_WORDS; i++)
    histogram[i * COLUMNS] = 0;
  for (int x = item; n_columns > 0 && x <= 2 * a->window.rx; x += COLUMNS) {
    const int reach = reaches[x];
#pragma unroll 8
    for (int dy = -reach; dy <= reach; dy++) {
      const uint bucket = line[dy * a->pitch + x];
      ADD (bucket);
    }
  }

#if COLUMNS > 1
  barrier (CLK_LOCAL_MEM_FENCE);
  gather_histograms (histograms);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (item > 0 && item < n_columns) {
#pragma unroll 8
    for (int dy = -a->window.ry; dy <= a->window.ry; dy++) {
      const int centre = dy * a->pitch + a->window.rx + item;
      const uint entering = line[centre + half_widths[abs (dy)]];
      const uint leaving = line[centre - half_widths[abs (dy)] - 1];
      ADD (entering);
      REMOVE (leaving);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  accumulate_histograms (histograms);
  barrier (CLK_LOCAL_MEM_FENCE);
#endif
}

KERNEL (COLUMNS, 1)
void
slide (global uchar *scratch, global uchar *dst, const global uchar *original,
    ClfOrderArgs a)
{
  local uint histograms[HISTOGRAM_WORDS * COLUMNS];
  local uchar reaches[256];
  local uchar half_widths[128];
  local uint *histogram = histograms + get_local_id (0);
  const Slab slab = slab_at (scratch, get_group_id (2), &a);
  const Order order = make_order (&a, false);
  const int width = 2 * a.window.rx + 1;
  const int x = get_global_id (0);
  const int top = get_group_id (1) * a.run;
  const int bottom =
      min (min (top + a.run, a.tile_height), a.height - slab.origin.y);

  for (int i = get_local_id (0); i < 256; i += COLUMNS)
    reaches[i] = i < width
        ? window_reach (a.window.shape, abs (i - a.window.rx), a.window.ry,
              a.window.rx)
        : 0;
  for (int i = get_local_id (0); i <= a.window.ry; i += COLUMNS)
    half_widths[i] = window_reach (a.window.shape, i, a.window.rx, a.window.ry);
  if (COLUMNS > 1)
    barrier (CLK_LOCAL_MEM_FENCE);

  const int left = get_group_id (0) * COLUMNS;
  const int n_columns =
      top < bottom ? min (a.tile_width, a.width - slab.origin.x) - left : 0;
  const global uchar *restrict line = slab.buckets +
      (top + a.window.ry) * a.pitch + left;
  fill_histograms (histograms, line, n_columns, reaches, half_widths, &a);
  if (x - left >= n_columns)
    return;
  line += x - left;

  const uint hole_bucket = DEEP ? HOLE_BUCKET : order.span + 1;
  const uint bucket_size = DEEP ? slab.counts[0] : 0;
  const uint n_sorted = DEEP ? slab.counts[1] : 0;
  uint pivot = 0;
  uint below = 0;

  for (int y = top;;) {
    const uint valid = a.window_size -
        (hole_bucket < 256 ? COUNT (hole_bucket) : 0);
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
        const uint position = find_in_bucket (slab.sorted + first,
            min (bucket_size, n_sorted - first), rank - below, count,
            x | y << 16, reaches, &a);
        key = load_key (original,
            slab.origin.x - a.window.rx + (position & 0xffff),
            slab.origin.y - a.window.ry + (position >> 16), &a, order);
      }
    }
    store_key (dst, original, original, slab.origin.x + x, slab.origin.y + y,
        key, &a, order);
    if (++y == bottom)
      break;

    if (a.window.shape == CLF_SHAPE_BOX)
      below += move_down (histogram, line, pivot, true, reaches, &a);
    else
      below += move_down (histogram, line, pivot, false, reaches, &a);
    line += a.pitch;
  }
}

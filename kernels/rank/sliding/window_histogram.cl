/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Fills the histograms of slide.cl, and updates them as the windows move down.
 *
 * Each work-item has a pair of windows, the right one a column further on than
 * the left. Their histograms are stored together: a bucket has one 32-bit word,
 * with the left window's count in its low half and the right one's in its high
 * half. One addition thus counts a sample in either window, or in both.
 *
 * Throughout, `line` points into the tile's buckets, at the first column and
 * the middle row of the left window. */

#pragma once

#include "lib/prelude.cl"
#include "rank/args.h"

/* Adding one of these to a word counts a sample in those windows. */
#define LEFT 0x00000001u
#define RIGHT 0x00010000u
#define BOTH (LEFT + RIGHT)
#define COUNT_OF(word, side) ((word) >> 16 * (side) &0xffff)

/* This points at a work-item's word for bucket 0. The words of the work-items
 * are interleaved, so that each has a bank of local memory to itself. */
typedef local uint *Histograms;

INLINE Histograms
own_histograms (local uint *all_histograms)
{
  return all_histograms + get_local_id (0);
}

INLINE local uint *
counts_at (Histograms histograms, uint bucket)
{
  return (local uint *) ((local uchar *) histograms +
      bucket * (opaque_one () * PAIRS * 4));
}

/* Takes a sample of one bucket out of `windows`, and puts one of another in. No
 * other work-item uses these words. The additions are atomic only because the
 * work-item then need not wait for a load. */
INLINE void
replace_sample (Histograms histograms, uint leaving, uint entering,
    uint windows)
{
  atomic_add (counts_at (histograms, leaving), -windows);
  atomic_add (counts_at (histograms, entering), windows);
}

/* In a Change, x has the buckets that leave a window and y those that enter it.
 * This is no struct, as Mesa 25.0 loses the loads that feed an array of those.
 */
typedef uint2 Change;

/* This many loads are started before any is used, so that they overlap. */
#define BATCH 8

/* Two boxes share all their columns but the first and the last, so most samples
 * update both windows at once. They are also compared with both pivots at once.
 * Each half of `bias` is 256 - pivot, so bit 8 of a half of bucket * BOTH +
 * bias is set if the bucket is not below that window's pivot. */
typedef struct {
  Histograms histograms;
  uint bias;
  uint departed, entered; /* the sums of those bits */
} BoxUpdate;

INLINE void
update_boxes (BoxUpdate *update, uint leaving, uint entering,
    const uint windows)
{
  replace_sample (update->histograms, leaving, entering, windows);
  update->departed += (leaving * BOTH + update->bias) & windows << 8;
  update->entered += (entering * BOTH + update->bias) & windows << 8;
}

/* Loads the change of columns `x` and `x + 1`, with one byte for each. */
INLINE Change
load_two_columns (const global uchar *line, int x, const ClfRankArgs *a)
{
  const int up = a->window.ry * a->pitch;

  return (Change) (*(const global ushort *) (line - up + x),
      *(const global ushort *) (line + up + a->pitch + x));
}

/* `first` and `second` say which windows each of the two columns is in. */
INLINE void
update_two_columns (BoxUpdate *update, Change change, const uint first,
    const uint second)
{
  update_boxes (update, change.x & 0xff, change.y & 0xff, first);
  update_boxes (update, change.x >> 8, change.y >> 8, second);
}

/* Updates 2 * `count` columns that are in both boxes, from column `x` on. */
INLINE void
update_shared_columns (BoxUpdate *update, const global uchar *line, int x,
    const int count, const ClfRankArgs *a)
{
  Change changes[BATCH] = { 0 };

  UNROLL
  for (int i = 0; i < BATCH; i++) {
    if (i < count)
      changes[i] = load_two_columns (line + x, 2 * i, a);
  }
  UNROLL
  for (int i = 0; i < BATCH; i++) {
    if (i < count)
      update_two_columns (update, changes[i], BOTH, BOTH);
  }
}

/* Moves a pair of boxes down a row. Returns how many more samples each then has
 * in the buckets below its pivot. `ends` has the changes of their first two
 * columns and their last two. */
INLINE int2
move_boxes_down (Histograms histograms, uint2 pivots, const global uchar *line,
    const Change *ends, const ClfRankArgs *a)
{
  BoxUpdate update = { histograms,
    256 * BOTH - pivots.x * LEFT - pivots.y * RIGHT };
  int x = 2;

  update_two_columns (&update, ends[0], LEFT, BOTH);
  update_two_columns (&update, ends[1], BOTH, RIGHT);
  /* The columns between them go in whole batches, and then in smaller ones. */
#pragma unroll 1
  for (; x + 2 * BATCH <= 2 * a->window.rx; x += 2 * BATCH)
    update_shared_columns (&update, line, x, BATCH, a);
  UNROLL
  for (int count = BATCH / 2; count > 0; count /= 2) {
    if (x + 2 * count <= 2 * a->window.rx) {
      update_shared_columns (&update, line, x, count, a);
      x += 2 * count;
    }
  }

  /* As many samples entered as departed. So what a window has lost at or above
   * its pivot, it has gained below. */
  const uint lost = update.departed >> 8;
  const uint won = update.entered >> 8;
  return (int2) (COUNT_OF (lost, 0) - COUNT_OF (won, 0),
      COUNT_OF (lost, 1) - COUNT_OF (won, 1));
}

/* The columns of a cross or a disk differ in height, so the two windows share
 * no updates. For each column, a table has the offsets from `line` of the
 * sample that leaves and the one that enters. It is padded with entries in
 * which these are the same sample, so that a batch may run past the last
 * column. */
#define SHAPE_COLUMNS (256 + 2 * BATCH)

INLINE void
list_columns (local int2 *columns, const ClfRankArgs *a)
{
  for (int x = get_local_id (0); x < 2 * (a->window.rx + BATCH) + 1;
       x += PAIRS) {
    const int up = a->pitch *
        window_reach (a->window.shape, abs (x - a->window.rx), a->window.ry,
            a->window.rx);
    columns[x] = x <= 2 * a->window.rx ? (int2) (x - up, x + up + a->pitch) : 0;
  }
}

typedef struct {
  Change changes[BATCH][2]; /* by column, and then by window */
} ShapeBatch;

INLINE void
load_shape_batch (ShapeBatch *batch, const global uchar *line,
    const local int2 *columns)
{
  UNROLL
  for (int i = 0; i < BATCH; i++) {
    const global uchar *leaving = line + columns[i].x;
    const global uchar *entering = line + columns[i].y;
    UNROLL
    for (int side = 0; side < 2; side++)
      batch->changes[i][side] = (Change) (leaving[side], entering[side]);
  }
}

/* Returns how many more samples each window then has below its pivot. */
INLINE int2
apply_shape_batch (Histograms histograms, uint2 pivots, const ShapeBatch *batch)
{
  int below[2] = { 0 };

  UNROLL
  for (int i = 0; i < 2 * BATCH; i++) {
    const int side = i % 2;
    const Change change = batch->changes[i / 2][side];
    const uint pivot = side ? pivots.y : pivots.x;

    replace_sample (histograms, change.x, change.y, side ? RIGHT : LEFT);
    /* For a bucket below the pivot, the signed shift gives -1 and the unsigned
     * one gives 1. */
    below[side] += (int) (change.x - pivot) >> 31;
    below[side] += (change.y - pivot) >> 31;
  }
  return (int2) (below[0], below[1]);
}

/* Does for any shape what move_boxes_down() does. The caller loads the `first`
 * batch, and each further one loads while the one before it is counted. */
INLINE int2
move_shapes_down (Histograms histograms, uint2 pivots, const global uchar *line,
    ShapeBatch *first, const local int2 *columns, const ClfRankArgs *a)
{
  const local int2 *last = columns + 2 * a->window.rx;
  ShapeBatch second;
  int2 below = 0;

#pragma unroll 1
  for (; columns + BATCH <= last; columns += 2 * BATCH) {
    load_shape_batch (&second, line, columns + BATCH);
    below += apply_shape_batch (histograms, pivots, first);
    load_shape_batch (first, line, columns + 2 * BATCH);
    below += apply_shape_batch (histograms, pivots, &second);
  }
  if (columns <= last)
    below += apply_shape_batch (histograms, pivots, first);
  return below;
}

/* The next two functions add up the histograms of different pairs, for
 * OWN_BUCKETS * PAIRS buckets from `words` on. Each work-item takes OWN_BUCKETS
 * of those buckets and goes through all the pairs. No two work-items are at the
 * same pair at once, so they do not meet in a bank. */
#define OWN_BUCKETS 8
#define OWN_WORD(words, i, pair) \
  (words)[((i) *PAIRS + get_local_id (0)) * PAIRS + (pair)]

/* Leaves the sum of all the histograms in the first, and zeros in the others.
 */
INLINE void
sum_into_first (local uint *words)
{
  uint sums[OWN_BUCKETS] = { 0 };

#pragma unroll 4
  for (uint turn = 0; turn < PAIRS; turn++) {
    const uint pair = (turn + get_local_id (0)) % PAIRS;
    UNROLL
    for (int i = 0; i < OWN_BUCKETS; i++) {
      sums[i] += OWN_WORD (words, i, pair);
      OWN_WORD (words, i, pair) = 0;
    }
  }
  UNROLL
  for (int i = 0; i < OWN_BUCKETS; i++)
    OWN_WORD (words, i, 0) = sums[i];
}

/* Adds to each histogram all those to its left. */
INLINE void
sum_from_left (local uint *words)
{
  uint sums[OWN_BUCKETS] = { 0 };

#pragma unroll 1
  for (uint turn = 0; turn < 2 * PAIRS - 1; turn++) {
    const uint pair = turn - get_local_id (0);
    if (pair < PAIRS) {
      UNROLL
      for (int i = 0; i < OWN_BUCKETS; i++)
        sums[i] += OWN_WORD (words, i, pair);
      UNROLL
      for (int i = 0; i < OWN_BUCKETS; i++)
        OWN_WORD (words, i, pair) = sums[i];
    }
  }
}

/* Counts a work-item's share of the columns of the work-group's first window,
 * in both halves of its own words. */
INLINE void
count_first_window (Histograms histograms, const global uchar *line,
    const ClfRankArgs *a)
{
  for (int x = get_local_id (0); x <= 2 * a->window.rx; x += PAIRS) {
    const int reach = window_reach (a->window.shape, abs (x - a->window.rx),
        a->window.ry, a->window.rx);
#pragma unroll 1
    for (int dy = -reach; dy <= reach; dy += BATCH) {
      uint buckets[BATCH];
      UNROLL
      for (int i = 0; i < BATCH; i++)
        buckets[i] = line[min (dy + i, reach) * a->pitch + x];
      UNROLL
      for (int i = 0; i < BATCH; i++)
        atomic_add (counts_at (histograms, buckets[i]),
            dy + i <= reach ? BOTH : 0);
    }
  }
}

/* Counts how a work-item's windows differ from those of its left neighbour,
 * which lie two columns back.
 *
 * A window that moves one column to the right exchanges one sample in each row.
 * Number the moves backwards, so that move 0 ends at this work-item's right
 * window. That window is then moves 1 and 0 away from the neighbour's right
 * one, and the left window is moves 2 and 1 away from the neighbour's left one.
 * The first work-item has its left window already, and only makes move 0. */
INLINE void
count_differences (Histograms histograms, const global uchar *line,
    const local uchar *row_reaches, const ClfRankArgs *a)
{
  const int item = get_local_id (0);

#pragma unroll 1
  for (int dy = -a->window.ry; dy <= a->window.ry; dy += 4) {
    Change changes[4][3];
    UNROLL
    for (int i = 0; i < 4; i++) {
      const int y = min (dy + i, a->window.ry);
      const int reach = row_reaches[abs (y)];
      const int centre = y * a->pitch + a->window.rx + 2 * item;
      UNROLL
      for (int move = 0; move < 3; move++)
        changes[i][move] = (Change) ((line + (centre - reach))[-move],
            (line + (centre + reach))[1 - move]);
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
      UNROLL
      for (int move = 0; move < 3; move++) {
        const uint windows = dy + i > a->window.ry || (move > 0 && item == 0)
            ? 0
            : (move < 2) * RIGHT + (move > 0) * LEFT;
        replace_sample (histograms, changes[i][move].x, changes[i][move].y,
            windows);
      }
    }
  }
}

/* Fills the histograms of the work-group's first `n_pairs` pairs. Here `line`
 * is that of the first pair.
 *
 * Counting every window in full would cost its area. Instead, the work-items
 * count the first window together. Each then counts only how its pair differs
 * from the one before, and a running sum over the pairs gives all the rest. */
INLINE void
fill_histograms (local uint *all_histograms, const global uchar *line,
    int n_pairs, const local uchar *row_reaches, const ClfRankArgs *a)
{
  const int item = get_local_id (0);
  const Histograms histograms = own_histograms (all_histograms);

#pragma unroll 8
  for (int i = item; i < CLF_BUCKETS * PAIRS / 4; i += PAIRS)
    ((local uint4 *) all_histograms)[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  if (n_pairs > 0)
    count_first_window (histograms, line, a);
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int bucket = 0; bucket < CLF_BUCKETS; bucket += OWN_BUCKETS * PAIRS)
    sum_into_first (all_histograms + bucket * PAIRS);
  barrier (CLK_LOCAL_MEM_FENCE);

  if (item < n_pairs)
    count_differences (histograms, line, row_reaches, a);
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int bucket = 0; bucket < CLF_BUCKETS; bucket += OWN_BUCKETS * PAIRS)
    sum_from_left (all_histograms + bucket * PAIRS);
  barrier (CLK_LOCAL_MEM_FENCE);
}

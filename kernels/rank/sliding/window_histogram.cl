/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps the histograms of a work-group's windows. Each of its PAIRS work-items
 * has two windows side by side, so one update serves the samples they share. */

#pragma once

#include "lib/prelude.cl"
#include "rank/args.h"

/* A cell holds a 16-bit count for each of the two windows, and each work-item
 * has its own memory bank. The updates are atomic only because the work-item
 * then need not wait for them. */
#define LEFT 0x00000001u
#define RIGHT 0x00010000u
#define BOTH (LEFT + RIGHT)
#define CELL(bucket) \
  (*(local uint *) (histogram.cells + (bucket) *histogram.stride))
#define ADD(bucket, windows) atomic_add (&CELL (bucket), windows)
#define REMOVE(bucket, windows) atomic_add (&CELL (bucket), -(windows))
#define HALF(counts, side) ((counts) >> 16 * (side) &0xffff)

typedef struct {
  local uchar *cells;
  /* A compiler that knew this would split each multiply-add into three. */
  uint stride;
} Histogram;

INLINE Histogram
own_histogram (local uint *histograms, const ClfRankArgs *a)
{
  return (Histogram){ (local uchar *) (histograms + get_local_id (0)),
    a->one * PAIRS * sizeof (uint) };
}

/* A step moves two boxes down a row. */
typedef struct {
  Histogram histogram;
  /* Each half is 256 less a pivot. Added to a bucket, it sets bit 8 unless that
   * bucket is below the pivot. */
  uint bias;
  uint departed, entered; /* the sums of those bits */
} Step;

INLINE void
exchange (Step *step, uint leaving, uint entering, const uint windows)
{
  const Histogram histogram = step->histogram;

  REMOVE (leaving, windows);
  ADD (entering, windows);
  step->departed += (leaving * BOTH + step->bias) & windows << 8;
  step->entered += (entering * BOTH + step->bias) & windows << 8;
}

/* In a change, x is from the row that leaves and y from the one that enters.
 * This is no struct, as Mesa 25.0 loses the loads that feed an array of those.
 */
typedef uint2 Change;

/* Loads what changes in columns `x` and `x + 1` of a box. `line` points at the
 * middle of the left window's left edge. */
INLINE Change
load_box_change (const global uchar *line, int x, const ClfRankArgs *a)
{
  const int up = a->window.ry * a->pitch;

  return (Change) (*(const global ushort *) (line - up + x),
      *(const global ushort *) (line + up + a->pitch + x));
}

INLINE void
apply_change (Step *step, Change change, const uint first, const uint second)
{
  exchange (step, change.x & 0xff, change.y & 0xff, first);
  exchange (step, change.x >> 8, change.y >> 8, second);
}

#define BATCH 8

/* Moves `count` pairs of a box's inner columns, from column `x` on. The loads
 * come first, so that their latencies overlap. */
INLINE void
move_inner_columns (Step *step, const global uchar *line, int x,
    const int count, const ClfRankArgs *a)
{
  Change changes[BATCH] = { 0 };

  UNROLL
  for (int i = 0; i < BATCH; i++) {
    if (i < count)
      changes[i] = load_box_change (line + x, 2 * i, a);
  }
  UNROLL
  for (int i = 0; i < BATCH; i++) {
    if (i < count)
      apply_change (step, changes[i], BOTH, BOTH);
  }
}

/* Moves two boxes down a row, and returns how many more samples each then has
 * below its pivot. `ends` has the changes at their first two columns and at
 * their last two. */
INLINE int2
move_box (Histogram histogram, uint2 pivots, const global uchar *line,
    const Change *ends, const ClfRankArgs *a)
{
  Step step = { histogram, 256 * BOTH - pivots.x * LEFT - pivots.y * RIGHT };
  int x = 2;

  apply_change (&step, ends[0], LEFT, BOTH);
  apply_change (&step, ends[1], BOTH, RIGHT);
#pragma unroll 1
  for (; x + 2 * BATCH <= 2 * a->window.rx; x += 2 * BATCH)
    move_inner_columns (&step, line, x, BATCH, a);
  UNROLL
  for (int count = BATCH / 2; count > 0; count /= 2) {
    if (x + 2 * count <= 2 * a->window.rx) {
      move_inner_columns (&step, line, x, count, a);
      x += 2 * count;
    }
  }
  return (int2) (HALF (step.departed >> 8, 0) - HALF (step.entered >> 8, 0),
      HALF (step.departed >> 8, 1) - HALF (step.entered >> 8, 1));
}

/* For the other shapes, a table has the places in each column of the samples
 * that leave and enter. Beyond the last column, these are the same place. */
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
  Change changes[BATCH][2];
} ShapeBatch;

INLINE void
load_shape_batch (ShapeBatch *batch, const global uchar *line,
    const local int2 *columns, const ClfRankArgs *a)
{
  UNROLL
  for (int i = 0; i < BATCH; i++) {
    /* The product makes each address a single multiply-add. */
    const global uchar *leaving = line +
        (ptrdiff_t) columns[i].x * (int) a->one;
    const global uchar *entering = line +
        (ptrdiff_t) columns[i].y * (int) a->one;
    UNROLL
    for (int side = 0; side < 2; side++)
      batch->changes[i][side] = (Change) (leaving[side], entering[side]);
  }
}

INLINE int2
apply_shape_batch (Histogram histogram, uint2 pivots, const ShapeBatch *batch)
{
  int below[2] = { 0 };

  UNROLL
  for (int i = 0; i < 2 * BATCH; i++) {
    const Change change = batch->changes[i / 2][i % 2];
    const uint pivot = i % 2 ? pivots.y : pivots.x;
    REMOVE (change.x, i % 2 ? RIGHT : LEFT);
    ADD (change.y, i % 2 ? RIGHT : LEFT);
    below[i % 2] += (int) (change.x - pivot) >> 31;
    below[i % 2] += (change.y - pivot) >> 31;
  }
  return (int2) (below[0], below[1]);
}

/* Does for any shape what move_box() does. The caller loads the `first` batch,
 * and each further one loads while the one before it is counted. */
INLINE int2
move_any_shape (Histogram histogram, uint2 pivots, const global uchar *line,
    ShapeBatch *first, const local int2 *columns, const ClfRankArgs *a)
{
  const local int2 *last = columns + 2 * a->window.rx;
  ShapeBatch second;
  int2 below = 0;

#pragma unroll 1
  for (; columns + BATCH <= last; columns += 2 * BATCH) {
    load_shape_batch (&second, line, columns + BATCH, a);
    below += apply_shape_batch (histogram, pivots, first);
    load_shape_batch (first, line, columns + 2 * BATCH, a);
    below += apply_shape_batch (histogram, pivots, &second);
  }
  if (columns <= last)
    below += apply_shape_batch (histogram, pivots, first);
  return below;
}

/* To add histograms together, each work-item takes this many cells of them all
 * at a time. No two are at the same pair at once, and so none share a bank. */
#define OWN_CELLS 8
#define OWN_CELL(i, pair) \
  histograms[((i) *PAIRS + get_local_id (0)) * PAIRS + (pair)]

/* Moves the sum of all the histograms into the first. */
INLINE void
gather_histograms (local uint *histograms)
{
  uint sums[OWN_CELLS] = { 0 };

#pragma unroll 4
  for (uint step = 0; step < PAIRS; step++) {
    const uint pair = (step + get_local_id (0)) % PAIRS;
    UNROLL
    for (int i = 0; i < OWN_CELLS; i++) {
      sums[i] += OWN_CELL (i, pair);
      OWN_CELL (i, pair) = 0;
    }
  }
  UNROLL
  for (int i = 0; i < OWN_CELLS; i++)
    OWN_CELL (i, 0) = sums[i];
}

/* Adds to each histogram all those to its left. */
INLINE void
accumulate_histograms (local uint *histograms)
{
  uint sums[OWN_CELLS] = { 0 };

#pragma unroll 1
  for (uint step = 0; step < 2 * PAIRS - 1; step++) {
    const uint pair = step - get_local_id (0);
    if (pair < PAIRS) {
      UNROLL
      for (int i = 0; i < OWN_CELLS; i++)
        sums[i] += OWN_CELL (i, pair);
      UNROLL
      for (int i = 0; i < OWN_CELLS; i++)
        OWN_CELL (i, pair) = sums[i];
    }
  }
}

/* Fills the histograms of the work-group's first `n_pairs`; `line` points at
 * the middle of the first window's left edge. The work-items count that window
 * together, and then each counts how its own differ from its neighbour's. */
INLINE void
fill_histograms (local uint *histograms, const global uchar *line, int n_pairs,
    const local uchar *half_widths, const ClfRankArgs *a)
{
  const int item = get_local_id (0);
  const Histogram histogram = own_histogram (histograms, a);

#pragma unroll 8
  for (int i = item; i < CLF_BUCKETS * PAIRS / 4; i += PAIRS)
    ((local uint4 *) histograms)[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int x = item; n_pairs > 0 && x <= 2 * a->window.rx; x += PAIRS) {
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
        ADD (buckets[i], dy + i <= reach ? BOTH : 0);
    }
  }

  barrier (CLK_LOCAL_MEM_FENCE);
  for (int bucket = 0; bucket < CLF_BUCKETS; bucket += OWN_CELLS * PAIRS)
    gather_histograms (histograms + bucket * PAIRS);
  barrier (CLK_LOCAL_MEM_FENCE);
  /* The right window is one column on from the left, and each is two on from
   * its neighbour. The first work-item has no neighbour. */
#pragma unroll 1
  for (int dy = -a->window.ry; item < n_pairs && dy <= a->window.ry; dy += 4) {
    Change changes[4][3];
    UNROLL
    for (int i = 0; i < 4; i++) {
      const int y = min (dy + i, a->window.ry);
      const int half_width = half_widths[abs (y)];
      const int centre = y * a->pitch + a->window.rx + 2 * item;
      UNROLL
      for (int back = 0; back < 3; back++)
        changes[i][back] = (Change) ((line + (centre - half_width))[-back],
            (line + (centre + half_width))[1 - back]);
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
      UNROLL
      for (int back = 0; back < 3; back++) {
        const uint windows = dy + i > a->window.ry || (back > 0 && item == 0)
            ? 0
            : (back < 2) * RIGHT + (back > 0) * LEFT;
        REMOVE (changes[i][back].x, windows);
        ADD (changes[i][back].y, windows);
      }
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int bucket = 0; bucket < CLF_BUCKETS; bucket += OWN_CELLS * PAIRS)
    accumulate_histograms (histograms + bucket * PAIRS);
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a histogram of buckets for each of a work-group's COLUMNS windows. */

#pragma once

#include "lib/prelude.cl"
#include "rank/args.h"

/* A cell holds two 16-bit counts, and each work-item has its own memory bank.
 * The updates are atomic only because the work-item then need not wait for
 * them. */
#define BATCH 16
#define HISTOGRAM_CELLS (CLF_BUCKETS / 2)
#define CELL_OF(bucket) histogram[((bucket) >> 1) * COLUMNS]
#define COUNT(bucket) (CELL_OF (bucket) >> ((bucket) &1) * 16 & 0xffff)
#define ADD(bucket) atomic_add (&CELL_OF (bucket), 1u << ((bucket) &1) * 16)
#define REMOVE(bucket) atomic_add (&CELL_OF (bucket), ~0u << ((bucket) &1) * 16)

/* Moves the window down a row; `line` points at the middle of its left edge.
 * Returns how the count below `pivot` changes. A batch's loads come first, so
 * that their latencies overlap. */
INLINE int
move_down (local uint *histogram, const global uchar *restrict line, uint pivot,
    const bool box, const local uchar *reaches, const ClfRankArgs *a)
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
  if (x + 8 < width)
    EXCHANGE (8);
  if (x + 4 < width)
    EXCHANGE (4);
  if (x + 2 < width)
    EXCHANGE (3);
  else
    EXCHANGE (1);
  return change;
}

/* To add histograms together, each work-item takes some cells of them all. No
 * two work-items are at the same column at once, and so none share a bank. */
#define OWN_CELLS (HISTOGRAM_CELLS / COLUMNS)
#define OWN_CELL(i, column) \
  histograms[((i) *COLUMNS + get_local_id (0)) * COLUMNS + (column)]

/* Moves the sum of all the histograms into the first. */
INLINE void
gather_histograms (local uint *histograms)
{
  uint sums[OWN_CELLS] = { 0 };

  for (uint step = 0; step < COLUMNS; step++) {
    const uint column = (step + get_local_id (0)) % COLUMNS;
    UNROLL
    for (int i = 0; i < OWN_CELLS; i++) {
      sums[i] += OWN_CELL (i, column);
      OWN_CELL (i, column) = 0;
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

  for (uint step = 0; step < 2 * COLUMNS - 1; step++) {
    const uint column = step - get_local_id (0);
    if (column < COLUMNS) {
      UNROLL
      for (int i = 0; i < OWN_CELLS; i++)
        OWN_CELL (i, column) = sums[i] += OWN_CELL (i, column);
    }
  }
}

/* Fills the histograms of the work-group's first `n_columns`; `line` points at
 * the middle of the first window's left edge. The work-items count that window
 * together, and then each counts how its own differs from its neighbour's. */
INLINE void
fill_histograms (local uint *histograms, const global uchar *restrict line,
    int n_columns, const local uchar *reaches, const local uchar *half_widths,
    const ClfRankArgs *a)
{
  const int item = get_local_id (0);
  local uint *histogram = histograms + item;

  for (int i = 0; i < HISTOGRAM_CELLS; i++)
    histogram[i * COLUMNS] = 0;
  for (int x = item; n_columns > 0 && x <= 2 * a->window.rx; x += COLUMNS) {
    const int reach = reaches[x];
#pragma unroll 8
    for (int dy = -reach; dy <= reach; dy++) {
      const uint bucket = line[dy * a->pitch + x];
      ADD (bucket);
    }
  }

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
}

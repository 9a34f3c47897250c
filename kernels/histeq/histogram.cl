/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a work-group's counts, and adds up those of a tile's slices. */

#pragma once

#include "lib/scan.cl"
#include "histeq/clahe/bins.cl"
#include "histeq/slices.cl"

/* Local memory has several copies of a small histogram, so that a flat frame
 * does not contend for one counter. NVIDIA's GPUs combine such counts. */
#define BIN_COPIES (NVIDIA ? 1 : 4)
#define COUNTERS(n_bins) \
  ((n_bins) > CLF_TILE_BINS * BIN_COPIES ? (n_bins) \
                                         : CLF_TILE_BINS * BIN_COPIES)
#define COPIES(n_bins) (COUNTERS (n_bins) / (n_bins))

INLINE local uint *
counter_of (local uint *counters, int n_bins, uint bin, uint copy)
{
  copy %= COPIES (n_bins);
  return counters +
      (GROUP > 1 ? bin * COPIES (n_bins) + copy : copy * n_bins + bin);
}

INLINE void
count_in_bin (local uint *counters, int n_bins, uint bin, int place_in_span)
{
  count_one (counter_of (counters, n_bins, bin,
      GROUP > 1 ? get_local_id (0) : place_in_span));
}

INLINE uint
sum_copies (local uint *counters, int n_bins, uint bin)
{
  uint sum = 0;

  /* Work-items start at different copies, and so in different banks. */
  for (int copy = 0; copy < COPIES (n_bins); copy++)
    sum += *counter_of (counters, n_bins, bin, copy + get_local_id (0) / 8);
  return sum;
}

INLINE void
clear_counters (local uint *counters, int count)
{
  for (int i = get_local_id (0); i < count; i += get_local_size (0))
    counters[i] = 0;
  GROUP_SYNC ();
}

/* Returns where the work-groups of a tile add up one of its bins. Atomics on
 * neighbouring addresses wait for each other, so the runs of bins lie apart. */
INLINE global uint *
shared_count (global uint *counts, uint bin)
{
  const uint tile = OWN_TILE.y * get_num_groups (1) + OWN_TILE.x;
  const uint n_tiles = get_num_groups (1) * get_num_groups (2);

  return counts +
      CLF_COUNT_RUN * (bin / CLF_COUNT_RUN * CLF_COUNT_PITCH (n_tiles) + tile) +
      bin % CLF_COUNT_RUN;
}

/* Adds this work-group's counters to those of the tile's other slices, and
 * overwrites them. A barrier must come before and after.
 *
 * Work-groups share only atomics, as OpenCL 1.2 makes nothing else visible
 * between them. Its fences need not order even those, but an atomic that has
 * returned its result has taken effect. */
INLINE void
share_counts (local uint *counters, int n_bins, global uint *counts)
{
  volatile local uint *results = counters;
  const int item = get_local_id (0);
  uint result = 0;

  for (int i = 0; i < n_bins / GROUP; i++) {
    const uint sum = sum_copies (counters, n_bins, i * GROUP + item);
    if (sum > 0)
      result |= atomic_add (shared_count (counts, i * GROUP + item), sum);
  }
  results[item * COPIES (n_bins)] = result;
}

/* Shares the counters without waiting for another work-group. Returns true in
 * the last one to do so, whose work-items then have the tile's counts of their
 * runs of bins in `own`. That one zeroes `counts` again. */
ALWAYS_INLINE bool
gather_counts (local uint *counters, int n_bins, global uint *counts, uint *own)
{
  volatile local uint *results = counters;
  const int n_own = n_bins / GROUP;
  const int item = get_local_id (0);
  const uint n_slices = get_num_groups (0);
  const bool is_alone = n_slices == 1;

  GROUP_SYNC ();
  if (!is_alone)
    share_counts (counters, n_bins, counts);
  GROUP_SYNC ();
  if (!is_alone && item == 0)
    results[0] = atomic_inc (shared_count (counts, n_bins));
  GROUP_SYNC ();
  if (!is_alone && results[0] != n_slices - 1)
    return false;

  for (int i = 0; i < n_own; i++) {
    const int bin = item * n_own + i;
    own[i] = is_alone ? sum_copies (counters, n_bins, bin)
                      : atomic_xchg (shared_count (counts, bin), 0);
  }
  if (!is_alone && item == 0)
    atomic_xchg (shared_count (counts, n_bins), 0);
  return true;
}

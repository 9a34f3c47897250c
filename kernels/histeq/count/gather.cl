/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Adds up the histograms of a tile's slices, if they fit in local memory. Each
 * work-group adds its own to the tile's shared counts in global memory. */

#pragma once

#include "histeq/count/histogram.cl"

INLINE uint
sum_copies (local uint *counters, int n_bins, uint bin)
{
  uint sum = 0;

  for (int copy = 0; copy < COPIES (n_bins); copy++)
    sum += *counter_of (counters, n_bins, bin, copy);
  return sum;
}

/* Returns where the work-groups of this tile add up one of its bins. */
INLINE global uint *
shared_count (global uint *counts, uint bin)
{
  const uint tile = OWN_TILE.y * get_num_groups (1) + OWN_TILE.x;
  const uint n_tiles = get_num_groups (1) * get_num_groups (2);
  const uint chunk = bin / CLF_COUNT_CHUNK * CLF_COUNT_PITCH (n_tiles) + tile;

  return counts + chunk * CLF_COUNT_CHUNK + bin % CLF_COUNT_CHUNK;
}

/* Adds this work-group's counters to the shared counts, and overwrites them. A
 * barrier must come before and after.
 *
 * Work-groups share only atomics, as OpenCL 1.2 makes nothing else visible
 * between them. Its fences need not order even those. But an atomic that has
 * returned its result has taken effect, so each work-item stores the results
 * where the compiler cannot drop them, before it reaches the barrier. */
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
 * the tile's last work-group to do so. Each of its work-items then has the
 * tile's counts of n_bins / GROUP neighbouring bins in `own`, and the shared
 * counts are zero again. */
ALWAYS_INLINE bool
gather_counts (local uint *counters, int n_bins, global uint *counts, uint *own)
{
  volatile local uint *n_finished = counters;
  const int n_own = n_bins / GROUP;
  const int item = get_local_id (0);
  const uint n_slices = get_num_groups (0);
  const bool is_alone = n_slices == 1;

  GROUP_SYNC ();
  if (!is_alone)
    share_counts (counters, n_bins, counts);
  GROUP_SYNC ();
  if (!is_alone && item == 0)
    *n_finished = atomic_inc (shared_count (counts, n_bins)) + 1;
  GROUP_SYNC ();
  if (!is_alone && *n_finished < n_slices)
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

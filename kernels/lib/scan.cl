/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Provides a prefix sum and a shared counter for the GROUP work-items of a
 * work-group. */

#pragma once

#include "lib/prelude.cl"

/* Returns the sum of `value` over the work-items before this one, and gives the
 * sum over all of them in `*total`. All the work-items must call it together.
 * `sums` is working space for GROUP numbers. */
INLINE uint
group_scan (local uint *sums, uint value, uint *total)
{
  const int item = get_local_id (0);
  uint sum = value;

#if NVIDIA
  /* The 32 work-items of a warp sum their values by shuffles, which need no
   * barriers and so take a third of the time. Each work-item then adds the
   * totals of the warps before its own. */
  UNROLL
  for (int gap = 1; gap < 32; gap *= 2) {
    uint below;
    asm volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;"
                 : "=r"(below)
                 : "r"(sum), "r"(gap));
    sum += item % 32 >= gap ? below : 0;
  }
  sums[item] = sum;
  GROUP_SYNC ();
  *total = 0;
  UNROLL
  for (int last = 31; last < GROUP; last += 32) {
    *total += sums[last];
    sum += last < item ? sums[last] : 0;
  }
#else
  /* After each step, a work-item has the sum of twice as many values, which end
   * with its own. */
  for (int gap = 1; gap < GROUP; gap *= 2) {
    sums[item] = sum;
    GROUP_SYNC ();
    sum += item >= gap ? sums[item - gap] : 0;
    GROUP_SYNC ();
  }
  sums[item] = sum;
  GROUP_SYNC ();
  *total = sums[GROUP - 1];
#endif
  GROUP_SYNC ();
  return sum - value;
}

/* Adds one to a counter that the work-group shares, and returns what it was. */
INLINE uint
count_one (local uint *counter)
{
  return GROUP > 1 ? atomic_inc (counter) : (*counter)++;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps running sums over all levels, as a scan in two steps. One kernel sums
 * within each block. The kernels that follow add the totals of the earlier
 * blocks, so no work-group has to walk through 65,536 levels. */

#pragma once

#include "lib/scan.cl"
#include "levels/levels.cl"

/* Stores the running sums of this work-group's block. Each work-item has the
 * `values` of its own levels. */
ALWAYS_INLINE void
store_sums (global ClfLevelSums *sums, const uint *values, local uint *scratch)
{
  uint sum = 0;
  uint total;

  for (int i = 0; i < OWN_LEVELS; i++)
    sum += values[i];
  sum = group_scan (scratch, sum, &total);
  for (int i = 0; i < OWN_LEVELS; i++)
    sums->running[FIRST_OWN_LEVEL + i] = sum += values[i];
  if (get_local_id (0) == 0)
    sums->totals[OWN_BLOCK] = total;
}

/* This is the sum of the levels before each block, and last the sum of all. */
typedef uint BlockStarts[N_BLOCKS + 1];

ALWAYS_INLINE void
find_block_starts (local uint *starts, const global ClfLevelSums *sums,
    local uint *scratch)
{
  const int first = get_local_id (0) * DIV_UP (N_BLOCKS, GROUP);
  const int end = min (first + DIV_UP (N_BLOCKS, GROUP), N_BLOCKS);
  uint sum = 0;
  uint total;

  for (int block = first; block < end; block++)
    sum += sums->totals[block];
  sum = group_scan (scratch, sum, &total);
  for (int block = first; block < end; block++)
    starts[block + 1] = sum += sums->totals[block];
  if (first == 0)
    starts[0] = 0;
  GROUP_SYNC ();
}

/* Returns the sum of all levels up to and including `level`. */
INLINE uint
sum_through (const global ClfLevelSums *sums, const local uint *starts,
    int level)
{
  return level < 0 ? 0 : starts[level / BLOCK] + sums->running[level];
}

/* Returns the number that `level` itself has added to the sums. */
INLINE uint
value_at (const global ClfLevelSums *sums, int level)
{
  return sums->running[level] - (level % BLOCK ? sums->running[level - 1] : 0);
}

/* Returns the level of the pixel that has `rank` others before it, in order of
 * their levels. There must be such a pixel. */
INLINE int
level_of_rank (const global ClfLevelSums *counts, const local uint *starts,
    uint rank)
{
  int block = 0;

  for (int step = N_BLOCKS / 2; step > 0; step /= 2)
    block += starts[block + step] <= rank ? step : 0;

  const uint rank_in_block = rank - starts[block];
  int level = block * BLOCK;
  for (int step = BLOCK / 2; step > 0; step /= 2)
    level += counts->running[level + step - 1] <= rank_in_block ? step : 0;
  return level;
}

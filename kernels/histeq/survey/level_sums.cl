/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps running sums over all levels. One kernel sums within each block, and
 * those that follow add the blocks before, so no work-group has to walk through
 * 65,536 levels. */

#pragma once

#include "lib/scan.cl"
#include "histeq/counts.cl"

/* Stores the running sums of each work-item's `values`, which add up to `sum`.
 * Returns the sum of the block's earlier work-items. */
ALWAYS_INLINE uint
store_sums (global ClfLevelSums *sums, local uint *scratch, const uint *values,
    uint sum)
{
  uint total;
  const uint before = group_scan (scratch, sum, &total);

  if (get_local_id (0) == 0)
    sums->totals[OWN_BLOCK] = total;
  sum = before;
  for (int i = 0; total > 0 && i < OWN_LEVELS; i++)
    sums->running[FIRST_OWN_LEVEL + i] = sum += values[i];
  return before;
}

/* A work-group keeps the sum before each block in local memory, and then the
 * sum of all. */
typedef uint BlockStarts[N_BLOCKS + 1];

ALWAYS_INLINE void
sum_blocks (local uint *starts, const global ClfLevelSums *sums,
    local uint *scratch)
{
  const int item = get_local_id (0);

  if (GROUP >= N_BLOCKS && N_BLOCKS > 1) {
    const uint own = item < N_BLOCKS ? sums->totals[item] : 0;
    uint total;
    const uint before = group_scan (scratch, own, &total);
    if (item < N_BLOCKS)
      starts[item + 1] = before + own;
  } else if (item == 0) {
    for (uint i = 0, sum = 0; i < N_BLOCKS; i++)
      starts[i + 1] = sum += sums->totals[i];
  }
  if (item == 0)
    starts[0] = 0;
  GROUP_SYNC ();
}

typedef struct {
  uint before, total; /* of the blocks before this one, and of all */
  bool is_empty;
} BlockSums;

INLINE BlockSums
block_sums (const local uint *starts, int block)
{
  return (BlockSums){ starts[block], starts[N_BLOCKS],
    starts[block] == starts[block + 1] };
}

/* Returns the sum up to and including a level of `block`. */
INLINE uint
sum_through (const global ClfLevelSums *sums, BlockSums block, int level)
{
  return block.before + (block.is_empty ? 0 : sums->running[level]);
}

/* Returns the sum of the levels below `level` in its block, if that is not
 * empty. */
INLINE uint
sum_below (const global ClfLevelSums *sums, int level)
{
  return level % BLOCK ? sums->running[level - 1] : 0;
}

INLINE int
block_of_rank (const local uint *starts, uint rank)
{
  int block = 0;

  for (int step = N_BLOCKS / 2; step > 0; step /= 2)
    block += starts[block + step] <= rank ? step : 0;
  return block;
}

/* Returns the level of the pixel that has `*rank` darker ones before it, and
 * changes that to its rank within the level. There must be such a pixel. */
INLINE int
level_of_rank (const global ClfLevelSums *counts, const local uint *starts,
    uint *rank)
{
  /* On a GPU each step waits for memory, so it tries several levels at once. */
  const int ways = CPU_SHAPE ? 2 : 4;
  /* This is a power of four, which a block of 512 levels is not. */
  const int range = BLOCK > CLF_SMALL_BLOCK_LEVELS ? CLF_BLOCK_LEVELS
                                                   : CLF_SMALL_BLOCK_LEVELS;
  const int block = block_of_rank (starts, *rank);
  int level = block * BLOCK;

  *rank -= starts[block];
  for (int step = range / ways; step > 0; step /= ways) {
    const int from = level - 1;
    for (int i = 1; i < ways; i++)
      level += counts->running[min (from + i * step, N_LEVELS - 1)] <= *rank
          ? step
          : 0;
  }
  *rank -= sum_below (counts, level);
  return level;
}

/* Returns the darkest level in use. There must be one. */
INLINE int
first_level (const global ClfSurvey *survey, const local uint *starts)
{
  return survey->first_levels[block_of_rank (starts, 0)];
}

/* Puts the counts of this work-item's levels into the survey. */
ALWAYS_INLINE void
store_counts (global ClfSurvey *survey, local uint *scratch, const uint *counts)
{
  uint sum = 0;

  for (int i = 0; i < OWN_LEVELS; i++)
    sum += counts[i];
  if (store_sums (&survey->counts, scratch, counts, sum) == 0 && sum > 0) {
    int first = 0;
    for (int i = OWN_LEVELS - 1; i >= 0; i--)
      first = counts[i] ? i : first;
    survey->first_levels[OWN_BLOCK] = FIRST_OWN_LEVEL + first;
  }
}

/* Adds up the copies of this work-item's counts in `own`, and zeroes them for
 * their next use. */
INLINE void
take_counts (global uint *counts, uint *own, const ClfHisteqArgs *a)
{
  for (int i = 0; i < OWN_LEVELS; i++)
    own[i] = 0;
  for (int copy = 0; copy < (CPU_SHAPE ? a->n_copies : 1); copy++) {
    global uint *run = counts + copy * N_LEVELS + FIRST_OWN_LEVEL;
    uint any = 0;

    for (int i = 0; i < OWN_LEVELS; i++) {
      own[i] += run[i];
      any |= run[i];
    }
    for (int i = 0; any && i < OWN_LEVELS; i++)
      run[i] = 0;
  }
}

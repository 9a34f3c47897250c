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

typedef struct {
  uint before, total; /* of the blocks before this work-group's, and of all */
  bool is_empty;
} BlockSums;

INLINE BlockSums
sum_blocks (const global ClfLevelSums *sums)
{
  BlockSums block = { 0, 0, sums->totals[OWN_BLOCK] == 0 };

  for (int i = 0; i < N_BLOCKS; i++) {
    block.before += i < OWN_BLOCK ? sums->totals[i] : 0;
    block.total += sums->totals[i];
  }
  return block;
}

/* Returns the sum up to and including a level of this work-group's block. */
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

/* Returns the level of the pixel that has `*rank` darker ones before it, and
 * changes that to its rank within the level. There must be such a pixel. */
INLINE int
level_of_rank (const global ClfLevelSums *counts, uint *rank)
{
  int level = 0;
  uint sum = 0;
  uint before = 0;

  for (int i = 0; i < N_BLOCKS - 1; i++) {
    sum += counts->totals[i];
    level += sum <= *rank ? BLOCK : 0;
    before = sum <= *rank ? sum : before;
  }
  for (int step = BLOCK / 2; step > 0; step /= 2)
    level += before + counts->running[level + step - 1] <= *rank ? step : 0;
  *rank -= before + sum_below (counts, level);
  return level;
}

/* Returns the darkest level in use. There must be one. */
INLINE int
first_level (const global ClfSurvey *survey)
{
  int block = 0;

  for (int i = N_BLOCKS - 1; i >= 0; i--)
    block = survey->counts.totals[i] ? i : block;
  return survey->first_levels[block];
}

/* Moves the counts into the survey, and zeroes them for their next use. */
KERNEL (GROUP, 1)
void
sum_counts (global uint *restrict counts, global ClfSurvey *restrict survey,
    global ClfHisteqMapping *unused, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  uint values[OWN_LEVELS];
  uint sum = 0;

  for (int i = 0; i < OWN_LEVELS; i++)
    sum += values[i] = valid_count (counts, FIRST_OWN_LEVEL + i, &a);
  /* The global method makes an 8-bit table from the counts themselves. */
  if (DEEP ? sum > 0 : a.is_clahe) {
    FOR_OWN_LEVELS (level)
      counts[level] = 0;
  }

  const uint before = store_sums (&survey->counts, scratch, values, sum);
  if (before == 0 && sum > 0) {
    int first = 0;
    for (int i = OWN_LEVELS - 1; i >= 0; i--)
      first = values[i] ? i : first;
    survey->first_levels[OWN_BLOCK] = FIRST_OWN_LEVEL + first;
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the global method's table for deep samples, a block at a time.
 *
 * A deep frame may use few of its levels. So the gain control's share curve
 * hands out the clip limit, and also what that limit cuts off. */

#pragma once

#include "levels/sums.cl"
#include "histeq/clip_limit.cl"
#include "histeq/global/table.cl"

#if DEEP
/* This is the local memory that making a table takes. */
typedef struct {
  uint scan[GROUP];
  BlockStarts starts, clipped_starts;
  Probe probes[CLF_QUANTILES];
} TableScratch;

/* A level's limit is often a few pixels, so clipped counts have this many bits
 * of fraction. That keeps their sum below 2^29. */
INLINE int
fraction_bits (uint n_pixels)
{
  return n_pixels ? (int) clz (n_pixels) - 3 : 0;
}

/* Stores the running sums of the counts after clipping. It has a work-group for
 * each block of levels. */
KERNEL (GROUP, 1)
void
clip_counts (global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  local BlockStarts starts;
  const global ClfGain *gain = &mapping->gain;
  uint kept[OWN_LEVELS];

  find_block_starts (starts, &gain->counts, scratch);

  const int bits = fraction_bits (starts[N_BLOCKS]);
  const float all_limits = clip_limit (&a) * (starts[N_BLOCKS] << bits);
  for (int i = 0; i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    const float share = gain->share[level] -
        (level ? gain->share[level - 1] : 0);
    kept[i] = min (value_at (&gain->counts, level) << bits,
        (uint) min (all_limits * share + 0.5f, 0x1p30f));
  }
  store_sums (&mapping->clipped_counts, kept, scratch);
}

/* Returns how much of the `excess` goes to the levels up to `level`. */
INLINE uint
excess_through (uint excess, const global ClfGain *gain, int level)
{
  if (excess == 0)
    return 0;

  const float share = gain->share[level];
  return share < 1.0f ? min ((uint) (excess * share), excess) : excess;
}

/* Makes this work-group's block of the table from the running sums. */
ALWAYS_INLINE void
make_table_block (global ClfHisteqMapping *mapping, local TableScratch *scratch,
    const ClfHisteqArgs *a)
{
  const global ClfGain *gain = &mapping->gain;
  const global ClfLevelSums *kept = &gain->counts;
  const local uint *kept_starts = scratch->starts;

  find_block_starts (scratch->starts, &gain->counts, scratch->scan);

  const uint n_pixels = scratch->starts[N_BLOCKS];
  Totals totals = { 0, n_pixels, false };
  if (a->clip_limit) {
    find_block_starts (scratch->clipped_starts, &mapping->clipped_counts,
        scratch->scan);
    kept = &mapping->clipped_counts;
    kept_starts = scratch->clipped_starts;
    totals.all <<= fraction_bits (n_pixels);
  }

  const uint excess = totals.all - kept_starts[N_BLOCKS];
  if (n_pixels > 0) {
    const int darkest = level_of_rank (&gain->counts, scratch->starts, 0);
    totals.first = kept->running[darkest] +
        excess_through (excess, gain, darkest);
    totals.is_flat = gain->counts.running[darkest] == n_pixels;
  }

  const uint start = kept_starts[OWN_BLOCK];
  float targets[OWN_LEVELS];
  for (int i = 0; i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    targets[i] = equalised (level,
        start + kept->running[level] + excess_through (excess, gain, level),
        totals, a);
  }

  /* Every work-group probes the whole mapping, which saves a launch. */
  if (a->history_weight > 0) {
    FOR_OWN_QUANTILES (i) {
      const int level = quantile_level (gain, a->turn, i);
      const uint cumulative = sum_through (kept, kept_starts, level) +
          excess_through (excess, gain, level);
      scratch->probes[i] = probe_level (mapping, level,
          equalised (level, cumulative, totals, a), a);
    }
  }
  store_table (mapping, targets, weigh_past (scratch->probes, n_pixels, a), a);
}
#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the global method's table for 8-bit samples, in one work-group.
 *
 * With a clip limit, the levels from black to white share evenly what is cut
 * off, whether or not they are in use. */

#pragma once

#include "levels/sums.cl"
#include "histeq/clip_limit.cl"
#include "histeq/global/table.cl"

#if !DEEP
/* This is the local memory that making a table takes. */
typedef struct {
  uint scan[GROUP];
  uint first_count, is_flat;
  Probe probes[CLF_QUANTILES];
} TableScratch;

/* Returns how much of the `excess` goes to the levels up to `level`. */
INLINE uint
excess_through (uint excess, int level, const ClfHisteqArgs *a)
{
  const int n_levels = a->white - a->black + 1;

  return part_of (excess, clamp (level + 1 - a->black, 0, n_levels), n_levels);
}

/* Gives the `targets` of this work-item's levels, from their `counts`. */
ALWAYS_INLINE void
equalise_levels (uint *counts, float *targets, local TableScratch *scratch,
    const ClfHisteqArgs *a)
{
  uint sum = 0;
  uint total;

  if (get_local_id (0) == 0)
    scratch->first_count = scratch->is_flat = 0;
  for (int i = 0; i < OWN_LEVELS; i++)
    sum += counts[i];
  sum = group_scan (scratch->scan, sum, &total);

  const uint limit = bin_limit (total, a->white - a->black + 1, a);
  uint kept = total;
  if (a->clip_limit) {
    sum = 0;
    for (int i = 0; i < OWN_LEVELS; i++)
      sum += min (counts[i], limit);
    sum = group_scan (scratch->scan, sum, &kept);
  }

  /* The counts become cumulative. */
  uint before = sum + excess_through (total - kept, FIRST_OWN_LEVEL - 1, a);
  for (int i = 0; i < OWN_LEVELS; i++) {
    if (counts[i] > 0 && counts[i] == total)
      scratch->is_flat = true;
    sum += min (counts[i], limit);
    counts[i] = sum + excess_through (total - kept, FIRST_OWN_LEVEL + i, a);
    if (before == 0 && counts[i] > 0)
      scratch->first_count = counts[i];
    before = counts[i];
  }
  GROUP_SYNC ();

  const Totals totals = { scratch->first_count, total, scratch->is_flat };
  for (int i = 0; i < OWN_LEVELS; i++)
    targets[i] = equalised (FIRST_OWN_LEVEL + i, counts[i], totals, a);
}

/* Makes the table from the running sums of the counts. */
ALWAYS_INLINE void
make_table_block (global ClfHisteqMapping *mapping, local TableScratch *scratch,
    const ClfHisteqArgs *a)
{
  uint counts[OWN_LEVELS];
  float targets[OWN_LEVELS];

  for (int i = 0; i < OWN_LEVELS; i++)
    counts[i] = value_at (&mapping->gain.counts, FIRST_OWN_LEVEL + i);
  equalise_levels (counts, targets, scratch, a);
  for (int i = 0; a->history_weight > 0 && i < CLF_QUANTILES; i++) {
    const int level = quantile_level (&mapping->gain, a->turn, i);
    const uint own = level - FIRST_OWN_LEVEL;
    if (own < OWN_LEVELS)
      scratch->probes[i] = probe_level (mapping, level, targets[own], a);
  }
  store_table (mapping, targets,
      weigh_past (scratch->probes, mapping->gain.counts.totals[0], a), a);
}
#endif

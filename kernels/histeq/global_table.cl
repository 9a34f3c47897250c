/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the global method's table from the counts of all levels. */

#pragma once

#include "lib/scan.cl"
#include "histeq/pixel_io.cl"
#include "histeq/counts.cl"

#define GLOBAL_TABLE(mapping, a) \
  ((global ushort *) ((global uchar *) (mapping) + \
      CLF_GLOBAL_TABLE_OFFSET ((a)->n_levels)))

/* Returns whether a level gets a share of the counts that are clipped. A deep
 * frame uses few of its levels, so only those get one. */
INLINE bool
takes_share (int level, uint count, const ClfHisteqArgs *a)
{
  return DEEP ? count > 0 : level >= a->black && level <= a->white;
}

/* Returns excess * sharers / n_sharers, for at most 2^16 sharers. */
INLINE uint
shared_excess (uint excess, uint sharers, uint n_sharers)
{
  return excess
      ? excess / n_sharers * sharers + excess % n_sharers * sharers / n_sharers
      : 0;
}

INLINE float
equalised (uint cumulative, uint first_count, uint total,
    const ClfHisteqArgs *a)
{
  const uint span = a->white - a->black;
  const uint above = cumulative - min (first_count, cumulative);
  const uint rest = total - first_count;

  if (a->use_cdf)
    return a->black + small_quotient (cumulative, span, 0, total);
  /* This rounds exactly as OpenCV does. */
  if (!DEEP && span == 255)
    return rint (above * rounded_quotient (span, rest));
  return a->black + small_quotient (above, span, rest / 2, rest);
}

/* One work-group turns the counts into the smoothed mapping and the table, and
 * zeroes them for the next frame. */
KERNEL (GROUP, 1)
void
make_table (global uint *counts, global float *mapping, ClfHisteqArgs a)
{
  local uint sums[GROUP];
  local uint first_count, flat;
  global ushort *table = GLOBAL_TABLE (mapping, &a);
  const int2 own = own_levels (&a);
  uint kept = 0;
  uint sharers = 0;
  uint total;
  uint n_sharers = 1;
  uint limit = UINT_MAX;

  if (get_local_id (0) == 0)
    flat = false;
  for (int level = own.x; level < own.y; level++) {
    const uint count = valid_count (counts, level, &a);
    kept += count;
    sharers += takes_share (level, count, &a);
  }
  uint kept_before = group_scan (sums, kept, &total);
  uint all_kept = total;

  if (a.clip_limit) {
    sharers = group_scan (sums, sharers, &n_sharers);
    limit = bin_limit (total, n_sharers, &a);
    kept = 0;
    for (int level = own.x; level < own.y; level++)
      kept += min (valid_count (counts, level, &a), limit);
    kept_before = group_scan (sums, kept, &all_kept);
  }

  /* The cumulative counts replace the plain ones. */
  const uint excess = total - all_kept;
  uint cumulative = kept_before + shared_excess (excess, sharers, n_sharers);
  for (int level = own.x; level < own.y; level++) {
    const uint count = valid_count (counts, level, &a);
    const uint before = cumulative;
    kept_before += min (count, limit);
    sharers += takes_share (level, count, &a);
    cumulative = kept_before + shared_excess (excess, sharers, n_sharers);
    if (before == 0 && cumulative > 0)
      first_count = cumulative;
    if (count > 0 && count == total)
      flat = true;
    counts[level] = cumulative;
  }
  GROUP_SYNC ();

  const bool unchanged = total == 0 ||
      (!a.use_cdf && (flat || first_count == total));
  for (int level = get_local_id (0); level < a.n_levels; level += GROUP) {
    float target =
        unchanged ? level : equalised (counts[level], first_count, total, &a);
    if (a.history_weight > 0)
      target = mix (target, mapping[level], a.history_weight);
    mapping[level] = target;
    counts[level] = 0;
    table[level] = level >= a.first_valid && level <= a.last_valid
        ? (int) (mix (target, (float) level, a.input_weight) + 0.5f)
        : level;
  }
}

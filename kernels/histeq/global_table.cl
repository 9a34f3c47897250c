/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Global equalisation: one table from the counts of all levels. */

/* A work-item's share of the levels. */
INLINE int2
own_levels (const ClfHisteqArgs *a)
{
  const int share = DIV_UP (a->n_levels, GROUP);
  const int first = get_local_id (0) * share;

  return (int2) (min (first, a->n_levels), min (first + share, a->n_levels));
}

INLINE uint
valid_count (const global uint *counts, int level, const ClfHisteqArgs *a)
{
  return level >= a->first_valid && level <= a->last_valid ? counts[level] : 0;
}

/* Whether a level gets a share of what is clipped. Deep frames use few of
 * their levels, and those are the ones that count. */
INLINE bool
takes_share (int level, uint count, const ClfHisteqArgs *a)
{
  return DEEP ? count > 0 : level >= a->black && level <= a->white;
}

INLINE float
equalised (uint cumulative, uint first_count, uint total,
    const ClfHisteqArgs *a)
{
  const uint span = a->white - a->black;
  const uint above = cumulative - min (first_count, cumulative);
  const uint rest = total - first_count;

  if (a->use_cdf)
    return a->black + (uint) ((ulong) cumulative * span / total);
  /* OpenCV's arithmetic, to the bit. */
  if (!DEEP && span == 255)
    return rint (above * exact_quotient (span, rest));
  return a->black + (uint) (((ulong) above * span + rest / 2) / rest);
}

/* Turns the counts into `table` by way of the smoothed `mapping`, and zeroes
 * them for the next frame. */
KERNEL (GROUP, 1)
void
make_table (global uint *counts, global float *mapping, ClfHisteqArgs a)
{
  local uint sums[GROUP];
  local uint first_count, flat;
  global ushort *table = (global ushort *) (mapping + a.n_levels);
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
  uint cumulative = kept_before +
      (excess ? (uint) ((ulong) excess * sharers / n_sharers) : 0);
  for (int level = own.x; level < own.y; level++) {
    const uint count = valid_count (counts, level, &a);
    const uint before = cumulative;
    kept_before += min (count, limit);
    sharers += takes_share (level, count, &a);
    cumulative = kept_before +
        (excess ? (uint) ((ulong) excess * sharers / n_sharers) : 0);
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

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the global method's table from the counts of all levels. */

#pragma once

#include "histeq/survey/curves.cl"

/* The counts are those after clipping. */
typedef struct {
  uint first, total; /* of the first level that has any, and of all */
  bool is_flat;
} Totals;

INLINE bool
is_unchanged (Totals totals, const ClfHisteqArgs *a)
{
  return totals.total == 0 ||
      (!a->use_cdf && (totals.is_flat || totals.first == totals.total));
}

INLINE float
equalised (int level, uint cumulative, Totals totals, const ClfHisteqArgs *a)
{
  const uint span = a->white - a->black;
  const uint above = cumulative - min (totals.first, cumulative);
  const uint rest = totals.total - totals.first;

  if (is_unchanged (totals, a))
    return level;
  if (a->use_cdf)
    return a->black + small_quotient (cumulative, span, 0, totals.total);
  /* This rounds exactly as OpenCV does. */
  if (!DEEP && span == 255)
    return rint (above * rounded_quotient (span, rest));
  return a->black + small_quotient (above, span, rest / 2, rest);
}

INLINE void
set_level (global ClfHisteqMapping *mapping, const global ClfSurvey *survey,
    int level, float target, const ClfHisteqArgs *a)
{
  if (a->linearity > 0)
    target = blend (target, stretched (survey, level, a), a->linearity);
  target = follow_curve (mapping, level, target, scene_shift (survey, a), a);

  const bool is_valid = level >= a->first_valid && level <= a->last_valid;
  TABLE (mapping)
  [level] = is_valid ? (int) (blend (target, level, a->input_weight) + 0.5f)
                     : level;
}

#if DEEP
/* A deep frame uses few of its levels, so each has a limit by its share. */
KERNEL (GROUP, 1)
void
clip_counts (global uint *unused, global ClfSurvey *survey,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  const global ClfLevelSums *counts = &survey->counts;
  const BlockSums block = sum_blocks (counts);
  const float all_limits = clip_limit (&a) * block.total;
  uint kept[OWN_LEVELS];
  uint sum = 0;

  for (int i = 0; !block.is_empty && i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    const float share = survey->share[level] -
        (level ? survey->share[level - 1] : 0);
    sum += kept[i] = min (counts->running[level] - sum_below (counts, level),
        (uint) clamp (all_limits * share, 1.0f, 0x1p30f));
  }
  store_sums (&survey->clipped_counts, scratch, kept, sum);
}

/* Returns how much of the `excess` goes to the levels through `level`. */
INLINE uint
shared_excess (uint excess, const global ClfSurvey *survey, int level)
{
  if (excess == 0)
    return 0;

  const float share = survey->share[level];
  return share < 1.0f ? min ((uint) (excess * share), excess) : excess;
}

KERNEL (GROUP, 1)
void
make_table (global uint *unused, const global ClfSurvey *restrict survey,
    global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  const global ClfLevelSums *kept = a.clip_limit ? &survey->clipped_counts
                                                 : &survey->counts;
  const BlockSums block = sum_blocks (kept);
  Totals totals = { 0, sum_blocks (&survey->counts).total, false };
  const uint excess = totals.total - block.total;

  if (totals.total > 0) {
    const int level = first_level (survey);
    totals.first = kept->running[level] + shared_excess (excess, survey, level);
  }

  /* Most levels are not in use, and have the target of the one before. */
  uint before = UINT_MAX;
  float target = 0;
  FOR_OWN_LEVELS (level) {
    const uint cumulative = sum_through (kept, block, level) +
        shared_excess (excess, survey, level);
    if (cumulative != before || is_unchanged (totals, &a))
      target = equalised (level, cumulative, totals, &a);
    before = cumulative;
    set_level (mapping, survey, level, target, &a);
  }
}
#else
/* One work-group makes the table, and zeroes the counts for the next frame. The
 * levels from black to white share what is clipped. */
KERNEL (GROUP, 1)
void
make_table (global uint *restrict counts,
    const global ClfSurvey *restrict survey,
    global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  local uint first_count, flat;
  const uint n_sharers = a.white - a.black + 1;
  uint own[OWN_LEVELS];
  uint kept = 0;
  uint total;
  uint limit = UINT_MAX;

  if (get_local_id (0) == 0)
    first_count = flat = 0;
  for (int i = 0; i < OWN_LEVELS; i++) {
    kept += own[i] = valid_count (counts, FIRST_OWN_LEVEL + i, &a);
    counts[FIRST_OWN_LEVEL + i] = 0;
  }
  uint kept_before = group_scan (scratch, kept, &total);
  uint all_kept = total;

  if (a.clip_limit) {
    limit = bin_limit (total, n_sharers, &a);
    kept = 0;
    for (int i = 0; i < OWN_LEVELS; i++)
      kept += min (own[i], limit);
    kept_before = group_scan (scratch, kept, &all_kept);
  }

  /* The cumulative counts replace the plain ones. */
  const uint excess = total - all_kept;
  uint cumulative = kept_before +
      part_of (excess, clamp (FIRST_OWN_LEVEL - a.black, 0, (int) n_sharers),
          n_sharers);
  for (int i = 0; i < OWN_LEVELS; i++) {
    const uint before = cumulative;
    kept_before += min (own[i], limit);
    cumulative = kept_before +
        part_of (excess,
            clamp (FIRST_OWN_LEVEL + i + 1 - a.black, 0, (int) n_sharers),
            n_sharers);
    if (before == 0 && cumulative > 0)
      first_count = cumulative;
    if (own[i] > 0 && own[i] == total)
      flat = true;
    own[i] = cumulative;
  }
  GROUP_SYNC ();

  const Totals totals = { first_count, total, flat };
  for (int i = 0; i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    set_level (mapping, survey, level, equalised (level, own[i], totals, &a),
        &a);
  }
}
#endif

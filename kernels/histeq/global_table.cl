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

INLINE Entry
table_entry (int level, float target, const ClfHisteqArgs *a)
{
  return is_valid_level (level, a)
      ? (int) (blend (target, level, a->input_weight) + 0.5f)
      : level;
}

INLINE void
set_level (global ClfHisteqMapping *mapping, int level, float target, int shift,
    const ClfHisteqArgs *a)
{
  if (a->linearity > 0)
    target =
        blend (target, stretched (&mapping->survey, level, a), a->linearity);
  target = smoothed (mapping, level, target, shift, a);
  mapping->curves[a->turn][level] = target;
  global Entry *table = TABLE (mapping);
  table[level] = table_entry (level, target, a);
}

/* A deep frame uses few of its levels, so each has a limit by its share. */
ALWAYS_INLINE void
clip_counts (global ClfSurvey *survey, const Curves *curves,
    local uint *scratch, const ClfHisteqArgs *a)
{
  const global ClfLevelSums *counts = &survey->counts;
  const float all_limits = clip_limit (a) * survey->n_pixels;
  const bool is_empty = counts->totals[OWN_BLOCK] == 0;
  const int before = FIRST_OWN_LEVEL - 1;
  float share_below =
      before < 0 ? 0 : share_at (survey, curves, before / BLOCK, before);
  uint kept[OWN_LEVELS];
  uint sum = 0;

  for (int i = 0; !is_empty && i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    const float share = curves->own_share[i] - share_below;
    sum += kept[i] = min (counts->running[level] - sum_below (counts, level),
        (uint) clamp (all_limits * share, 1.0f, 0x1p30f));
    share_below = curves->own_share[i];
  }
  store_sums (&survey->clipped_counts, scratch, kept, sum);
}

/* A table takes this much local memory: that of a scan, and then its own. */
#define TABLE_SCRATCH (GROUP + N_BLOCKS + 1)

#if DEEP
/* Returns how much of the `excess` goes to the levels through `level`. */
INLINE uint
shared_excess (uint excess, const global ClfSurvey *survey, int level)
{
  if (excess == 0)
    return 0;

  const float share = survey->share[level];
  return share < 1.0f ? min ((uint) (excess * share), excess) : excess;
}

/* Makes this work-group's block of the table. */
ALWAYS_INLINE void
table_from_survey (global ClfHisteqMapping *mapping, local uint *scratch,
    const ClfHisteqArgs *a)
{
  local uint *starts = &scratch[GROUP];
  const global ClfSurvey *survey = &mapping->survey;
  const global ClfLevelSums *kept = a->clip_limit ? &survey->clipped_counts
                                                  : &survey->counts;
  const int shift = scene_shift (survey, a);

  sum_blocks (starts, kept, scratch);
  const BlockSums block = block_sums (starts, OWN_BLOCK);
  Totals totals = { 0, a->clip_limit ? survey->n_pixels : block.total, false };
  const uint excess = totals.total - block.total;

  if (totals.total > 0) {
    const int level = first_level (survey, starts);
    totals.first = kept->running[level] + shared_excess (excess, survey, level);
  }

  /* Most levels are not in use, and have the target of the one before. */
  uint before = UINT_MAX;
  float target = 0;
  FOR_OWN_LEVELS (level) {
    const uint cumulative = sum_through (kept, block, level) +
        shared_excess (excess, survey, level);
    if (cumulative != before || is_unchanged (totals, a))
      target = equalised (level, cumulative, totals, a);
    before = cumulative;
    set_level (mapping, level, target, shift, a);
  }
}

ALWAYS_INLINE void
table_from_counts (global ClfHisteqMapping *mapping, uint *own,
    local uint *scratch, const ClfHisteqArgs *a)
{
  store_counts (&mapping->survey, scratch, own);
  GROUP_SYNC ();
  table_from_survey (mapping, scratch, a);
}
#else
/* Turns each work-item's `own` counts into cumulative ones. The levels from
 * black to white share what is clipped. */
ALWAYS_INLINE Totals
accumulate_counts (uint *own, local uint *scratch, const ClfHisteqArgs *a)
{
  const uint n_sharers = a->white - a->black + 1;
  local uint *first_count = &scratch[GROUP];
  local uint *flat = &scratch[GROUP + 1];
  uint kept = 0;
  uint total;
  uint limit = UINT_MAX;

  if (get_local_id (0) == 0)
    *first_count = *flat = 0;
  for (int i = 0; i < OWN_LEVELS; i++)
    kept += own[i];
  uint kept_before = group_scan (scratch, kept, &total);
  uint all_kept = total;

  if (a->clip_limit) {
    limit = bin_limit (total, n_sharers, a);
    kept = 0;
    for (int i = 0; i < OWN_LEVELS; i++)
      kept += min (own[i], limit);
    kept_before = group_scan (scratch, kept, &all_kept);
  }

  const uint excess = total - all_kept;
  uint cumulative = kept_before +
      part_of (excess, clamp (FIRST_OWN_LEVEL - a->black, 0, (int) n_sharers),
          n_sharers);
  for (int i = 0; i < OWN_LEVELS; i++) {
    const uint before = cumulative;
    kept_before += min (own[i], limit);
    cumulative = kept_before +
        part_of (excess,
            clamp (FIRST_OWN_LEVEL + i + 1 - a->black, 0, (int) n_sharers),
            n_sharers);
    if (before == 0 && cumulative > 0)
      *first_count = cumulative;
    if (own[i] > 0 && own[i] == total)
      *flat = true;
    own[i] = cumulative;
  }
  GROUP_SYNC ();
  return (Totals){ *first_count, total, *flat };
}

/* Makes the whole table from each work-item's `own` counts. */
ALWAYS_INLINE void
table_from_counts (global ClfHisteqMapping *mapping, uint *own,
    local uint *scratch, const ClfHisteqArgs *a)
{
  const int shift = scene_shift (&mapping->survey, a);
  const Totals totals = accumulate_counts (own, scratch, a);

  for (int i = 0; i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    set_level (mapping, level, equalised (level, own[i], totals, a), shift, a);
  }
}

ALWAYS_INLINE void
table_from_survey (global ClfHisteqMapping *mapping, local uint *scratch,
    const ClfHisteqArgs *a)
{
  const global ClfLevelSums *counts = &mapping->survey.counts;
  uint own[OWN_LEVELS];

  for (int i = 0; i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;
    own[i] = counts->totals[0]
        ? counts->running[level] - sum_below (counts, level)
        : 0;
  }
  table_from_counts (mapping, own, scratch, a);
}
#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns cumulative counts into the global method's table, by the formulas of
 * `mapping` in docs/elements.md. At 8 bits, `stretch` gives the same bytes as
 * OpenCV's equalizeHist(). */

#pragma once

#include "levels/quotients.cl"
#include "histeq/pixel_levels.cl"

#if DEEP
typedef ushort Entry;
#else
typedef uchar Entry;
#endif

#define TABLE(mapping) ((global Entry *) (mapping)->table)

/* The counts here are those after clipping. */
typedef struct {
  uint first; /* the count of the first level that has any */
  uint all;
  bool is_flat; /* All pixels have one level. */
} Totals;

INLINE bool
is_left_alone (Totals totals, const ClfHisteqArgs *a)
{
  return totals.all == 0 ||
      (!a->use_cdf && (totals.is_flat || totals.first == totals.all));
}

/* Returns the target of a level that has `cumulative` pixels at or below it. */
INLINE float
equalised (int level, uint cumulative, Totals totals, const ClfHisteqArgs *a)
{
  const uint range = a->white - a->black;
  const uint above = cumulative - min (totals.first, cumulative);
  const uint rest = totals.all - totals.first;

  if (is_left_alone (totals, a))
    return level;
  if (a->use_cdf)
    return a->black + small_quotient (cumulative, range, 0, totals.all);
  /* This rounds exactly as OpenCV does. */
  if (!DEEP && range == 255)
    return rint (above * rounded_quotient (range, rest));
  return a->black + small_quotient (above, range, rest / 2, rest);
}

/* Applies `strength` and rounds. A hole maps to itself. */
INLINE Entry
table_entry (int level, float target, const ClfHisteqArgs *a)
{
  return is_valid_level (level, a)
      ? (int) (blend (target, level, a->input_weight) + 0.5f)
      : level;
}

/* Blends the plain stretch and the previous frame into the `targets` of this
 * work-item's levels, and stores them. */
INLINE void
store_table (global ClfHisteqMapping *mapping, float *targets,
    const ClfHisteqArgs *a)
{
  const global ClfGain *gain = &mapping->gain;
  const int first = FIRST_OWN_LEVEL;

  for (int i = 0; a->linearity > 0 && i < OWN_LEVELS; i++)
    targets[i] = blend (targets[i],
        a->black + gain->stretch[first + i] * (a->white - a->black),
        a->linearity);
  for (int i = 0; a->history_weight > 0 && i < OWN_LEVELS; i++)
    targets[i] = blend (targets[i],
        mapping->targets[!a->turn][level_before_shift (first + i, gain->shift)],
        a->history_weight);
  for (int i = 0; i < OWN_LEVELS; i++) {
    mapping->targets[a->turn][first + i] = targets[i];
    TABLE (mapping)[first + i] = table_entry (first + i, targets[i], a);
  }
}

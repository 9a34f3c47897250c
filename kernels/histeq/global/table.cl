/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns cumulative counts into the global method's table, by the formulas of
 * `mapping` in docs/elements.md. At 8 bits, `stretch` gives the same bytes as
 * OpenCV's equalizeHist(). */

#pragma once

#include "levels/quotients.cl"
#include "histeq/pixel_levels.cl"
#include "histeq/targets.cl"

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

INLINE float
past_target (const global ClfHisteqMapping *mapping, int level,
    const ClfHisteqArgs *a)
{
  return mapping
      ->targets[!a->turn][level_before_shift (level, mapping->gain.shift)];
}

/* `target` is the equalised one of this level. */
INLINE Probe
probe_level (const global ClfHisteqMapping *mapping, int level, float target,
    const ClfHisteqArgs *a)
{
  return (Probe){ blend_curves (target, level, &mapping->gain, a),
    past_target (mapping, level, a) };
}

/* Finishes the equalised `targets` of this work-item's levels, and stores them.
 */
INLINE void
store_table (global ClfHisteqMapping *mapping, float *targets,
    float past_weight, const ClfHisteqArgs *a)
{
  const int first = FIRST_OWN_LEVEL;

  for (int i = 0; blends_curves (a) && i < OWN_LEVELS; i++)
    targets[i] = blend_curves (targets[i], first + i, &mapping->gain, a);
  for (int i = 0; past_weight > 0 && i < OWN_LEVELS; i++)
    targets[i] =
        blend (targets[i], past_target (mapping, first + i, a), past_weight);
  for (int i = 0; i < OWN_LEVELS; i++) {
    mapping->targets[a->turn][first + i] = targets[i];
    TABLE (mapping)[first + i] = table_entry (first + i, targets[i], a);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns `clip-limit`, which counts in mean bins, into a limit for one bin. */

#pragma once

#include "lib/prelude.cl"
#include "histeq/args.h"

INLINE float
clip_limit (const ClfHisteqArgs *a)
{
  return a->clip_limit * (1.0f / (1 << CLF_CLIP_LIMIT_BITS));
}

/* Returns the most that an 8-bit bin may hold, if `n_bins` hold `count` in all.
 * As in OpenCV, that is clip_limit * count / n_bins rounded down, and at
 * least 1. */
INLINE uint
bin_limit (uint count, uint n_bins, const ClfHisteqArgs *a)
{
  if (a->clip_limit == 0)
    return UINT_MAX;

  /* The product has 64 bits. Dropping its fraction leaves 48, which are divided
   * by long division: first the high 32, then the remainder and the rest. */
  const uint high = mul_hi (a->clip_limit, count);
  const uint low = high % n_bins << CLF_CLIP_LIMIT_BITS |
      a->clip_limit * count >> CLF_CLIP_LIMIT_BITS;
  return high / n_bins >> CLF_CLIP_LIMIT_BITS
      ? UINT_MAX
      : max (high / n_bins << CLF_CLIP_LIMIT_BITS | low / n_bins, 1u);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The gain control and the equaliser's smoothing take the same quantiles. */

#pragma once

#include "gain_control/args.h"
#include "levels/quotients.cl"

#define FOR_OWN_QUANTILES(i) \
  for (int i = get_local_id (0); i < CLF_QUANTILES; i += GROUP)

/* Quantile i has (2i + 1) / 64 of the pixels below it. */
INLINE uint
quantile_rank (uint n_pixels, int i)
{
  return part_of (n_pixels, 2 * i + 1, 2 * CLF_QUANTILES);
}

/* Returns the level of one of this frame's quantiles, or 0 if it has none. */
INLINE int
quantile_level (const global ClfGain *gain, uint turn, int i)
{
  return gain->quantiles[turn][i] / CLF_QUANTILE_PARTS;
}

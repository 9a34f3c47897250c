/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says how many levels there are, and which of them a work-item takes.
 *
 * A kernel that runs over the levels has a work-group for each block of BLOCK
 * levels. Each of its GROUP work-items has a run of them as its own. */

#pragma once

#include "lib/prelude.cl"
#include "levels/args.h"

/* Samples are deep if they have more than 8 bits. */
#define DEEP (SAMPLE_BYTES > 1)
#define LEVEL_BITS (IS_FLOAT ? 16 : DEPTH)
#define N_LEVELS (1 << LEVEL_BITS)
#define BLOCK (N_LEVELS < CLF_BLOCK_LEVELS ? N_LEVELS : CLF_BLOCK_LEVELS)
#define N_BLOCKS (N_LEVELS / BLOCK)

#define OWN_BLOCK (N_BLOCKS > 1 ? (int) get_group_id (0) : 0)
#define OWN_LEVELS (BLOCK / GROUP)
#define FIRST_OWN_LEVEL \
  (OWN_BLOCK * BLOCK + (int) get_local_id (0) * OWN_LEVELS)

#define NO_UNROLL _Pragma ("unroll 1")
#define UNROLL_BY_4 _Pragma ("unroll 4")

/* Unlike mix(), this rounds alike on every device, and the blend of two rising
 * curves never falls. */
INLINE float
blend (float from, float to, float weight)
{
  return from * (1.0f - weight) + to * weight;
}

/* Goes from 0 to 1 as `value` goes `from` one end `to` the other. */
INLINE float
ramp (float value, float from, float to)
{
  return clamp ((value - from) * (1.0f / (to - from)), 0.0f, 1.0f);
}

/* Returns 0 for black and 1 for white. */
INLINE float
brightness (int level, int black, int white)
{
  return ramp (level, black, max (white, black + 1));
}

/* Returns what `level` was in the previous frame, if the whole histogram has
 * since moved up by `shift`. */
INLINE int
level_before_shift (int level, int shift)
{
  return clamp (level - shift, 0, N_LEVELS - 1);
}

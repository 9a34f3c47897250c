/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says how many levels there are, and which a work-item takes. */

#pragma once

#include "lib/prelude.cl"
#include "histeq/args.h"

#define DEEP (SAMPLE_BYTES > 1)
#define LEVEL_BITS (IS_FLOAT ? 16 : DEPTH)
#define N_LEVELS (1 << LEVEL_BITS)
#define N_BLOCKS (N_LEVELS / BLOCK)

/* A kernel that runs over the levels has a work-group for each block. Each
 * work-item has a run of the block's levels to itself. */
#define OWN_BLOCK (N_BLOCKS > 1 ? (int) get_group_id (0) : 0)
#define OWN_LEVELS (BLOCK / GROUP)
#define FIRST_OWN_LEVEL \
  (OWN_BLOCK * BLOCK + (int) get_local_id (0) * OWN_LEVELS)
#define FOR_OWN_LEVELS(level) \
  for (int level = FIRST_OWN_LEVEL; level < FIRST_OWN_LEVEL + OWN_LEVELS; \
       level++)

#if DEEP
typedef ushort Entry;
#else
typedef uchar Entry;
#endif

#define TABLE(mapping) ((global Entry *) (mapping)->table)

#define NO_UNROLL _Pragma ("unroll 1")

INLINE bool
is_valid_level (int level, const ClfHisteqArgs *a)
{
  return (uint) (level - a->first_valid) <=
      (uint) (a->last_valid - a->first_valid);
}

/* Unlike mix(), this rounds alike everywhere, and keeps curves monotonic. */
INLINE float
blend (float from, float to, float weight)
{
  return from * (1.0f - weight) + to * weight;
}

/* Returns how many levels the whole scene has risen since the last frame. */
INLINE int
scene_shift (const global ClfSurvey *survey, const ClfHisteqArgs *a)
{
  return a->follows_shift ? survey->shift : 0;
}

/* Returns `target`, moved towards the previous frame's curve at `level`. */
INLINE float
smoothed (const global ClfHisteqMapping *mapping, int level, float target,
    int shift, const ClfHisteqArgs *a)
{
  if (a->history_weight > 0)
    return blend (target,
        mapping->curves[!a->turn][clamp (level - shift, 0, N_LEVELS - 1)],
        a->history_weight);
  return target;
}

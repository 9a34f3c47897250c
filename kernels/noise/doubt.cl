/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Holds the estimate back in the first frames of a scene, where there is too
 * little evidence to tell noise from detail. */

#pragma once

#include "lib/prelude.cl"
#include "noise/args.h"

/* At least this many octaves of a single picture's noise count as texture. */
#define SINGLE_DOUBT 0.21f
/* Fine noise may rise by this many octaves of power from the frame before. */
#define SECOND_FRAME_RISE 0.5f
#define THIRD_FRAME_RISE 3.0f

/* Noise is a floor on which the fine detail of many probes lies. Where more of
 * them lie somewhat below `fine`, log2 of its estimate, that is the grain of a
 * texture. Returns the octaves to take off. Bars lie too far below to count. */
INLINE float
excess_noise (const global ClfProbes *probes, int count, float fine)
{
  /* A quieter part of the frame pulls the estimate below the floor. */
  const float4 heights = (float4) (0, 0.75f, 1.5f, 2.25f);
  float4 on_floor = 1;
  float2 below = 0; /* their number, and the sum of their depths */

#pragma unroll 1
  for (int i = 0; i < count; i++) {
    const float depth = fine - SINGLE_DOUBT - probes->detail[i][3];
    if (probes->usable[i]) {
      on_floor += fabs (depth + heights) <= 0.75f ? 1.0f : 0.0f;
      below += depth > 0.75f && depth < 3.75f ? (float2) (1, depth) : 0;
    }
  }
  on_floor.lo = fmax (on_floor.lo, on_floor.hi);

  const float excess = 4 * (below.x / fmax (on_floor.x, on_floor.y) - 1);
  return fmax (fmin (excess, below.y / (below.x + 1)), SINGLE_DOUBT);
}

/* Returns the octaves of each band's noise that may be the scene's. The first
 * changes cannot tell moving water from noise. But fine noise shows in a single
 * picture too, so its estimate may only rise slowly from there. */
INLINE float4
find_doubt (const global ClfNoise *noise, const global ClfProbes *probes,
    int count, float fine, uint updates)
{
  if (updates == 0)
    return excess_noise (probes, count, fine);
  if (updates > 2)
    return 0;

  const float most = noise->fine +
      (updates == 1 ? SECOND_FRAME_RISE : THIRD_FRAME_RISE);
  return fmax (fine - most, 0.0f) * (float4) (0, 0, 1, 1);
}

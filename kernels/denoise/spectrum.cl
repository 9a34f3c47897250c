/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A spectrum holds a value for each DCT coefficient of a block. It is an array
 * of strips, which are two rows on a CPU and one slice on a GPU. */

#pragma once

#include "denoise/block.cl"
#include "denoise/constants.h"

#if CPU_SHAPE
typedef float16 strip;
#define STRIPS 4
#define FREQUENCY(i) ((float16) (COLUMN, COLUMN + 1) + 2 * (i))
#define STRIP_AS(v, type) as_##type##16(v)
#define CONVERT_STRIP(v, type) __builtin_convertvector(v, type##16)
#define LOAD_STRIP(from, i) vload16 (i, from)
#define STORE_STRIP(to, i, v) vstore16 (v, i, to)
#else
typedef float strip;
#define STRIPS 8
#define FREQUENCY(i) (COLUMN + (i))
#define STRIP_AS BITS_AS
#define CONVERT_STRIP CONVERT
#define LOAD_STRIP(from, i) LOAD_FLOATS ((from) + 8 * (i))
#define STORE_STRIP(to, i, v) STORE_LOCAL ((to) + 8 * (i), v)
#endif

#define FOR_STRIPS(i) \
  UNROLL \
  for (int i = 0; i < STRIPS; i++)

INLINE void
split_twins (strip *first, strip *second, const twin *rows)
{
  FOR_STRIPS (i) {
#if CPU_SHAPE
    first[i] = (strip) (rows[2 * i].lo, rows[2 * i + 1].lo);
    second[i] = (strip) (rows[2 * i].hi, rows[2 * i + 1].hi);
#else
    first[i] = rows[i].x;
    second[i] = rows[i].y;
#endif
  }
}

INLINE void
join_twins (twin *rows, const strip *first, const strip *second)
{
  FOR_STRIPS (i) {
#if CPU_SHAPE
    rows[2 * i] = (twin) (first[i].lo, second[i].lo);
    rows[2 * i + 1] = (twin) (first[i].hi, second[i].hi);
#else
    rows[i] = (twin) (first[i], second[i]);
#endif
  }
}

/* Gives each coefficient the value of its band. This may read two values after
 * the last band's. */
INLINE void
spread_bands (strip *values, const global float *bands)
{
#if CPU_SHAPE
  const float8 all = vload8 (0, bands);

  values[0] = all.s0122333412233344;
  values[1] = all.s2233344423334445;
  values[2] = all.s3334445533444555;
  values[3] = all.s3444555544455555;
#else
  const uint own = (uint) (CLF_BAND_DIGITS >> 4 * FIRST_COLUMN);

  FOR_STRIPS (i)
    values[i] = bands[own >> 4 * i & 15];
#endif
}

/* Gives the mean of each value's four neighbours, which are reflected at the
 * block's edges. */
ALWAYS_INLINE void
blur (strip *means, const strip *s, Exchange exchange)
{
#if CPU_SHAPE
  FOR_STRIPS (i)
    means[i] = 0.25f *
        (s[i].s10123456989abcde + s[i].s123456769abcdefe +
            (strip) (s[max (i - 1, 0)].hi, s[i].lo) +
            (strip) (s[i].hi, s[min (i + 1, STRIPS - 1)].lo));
#else
  const Exchange own = exchange + get_local_id (0);
  const Exchange left = own + (FIRST_COLUMN > 0 ? -1 : 1);
  const Exchange right = own + (FIRST_COLUMN < 7 ? 1 : -1);

  barrier (CLK_LOCAL_MEM_FENCE);
  own[0] = (float4) (s[0], s[1], s[2], s[3]);
  own[GROUP] = (float4) (s[4], s[5], s[6], s[7]);
  barrier (CLK_LOCAL_MEM_FENCE);

  const float4 upper = left[0] + right[0];
  const float4 lower = left[GROUP] + right[GROUP];
  const float sideways[] = { upper.x, upper.y, upper.z, upper.w, lower.x,
    lower.y, lower.z, lower.w };
  FOR_STRIPS (i)
    means[i] = 0.25f * (sideways[i] + s[i ? i - 1 : 1] + s[i < 7 ? i + 1 : 6]);
#endif
}

/* Returns the mean of the values, none of which counts for more than `most`. */
ALWAYS_INLINE float
mean_of (const strip *s, float most, Exchange exchange)
{
  strip sum = AT_MOST (s[0], most);

  FOR_STRIPS (i) {
    if (i > 0)
      sum += AT_MOST (s[i], most);
  }
#if CPU_SHAPE
  return sum_of (sum.lo + sum.hi) / 64;
#else
  return add_up (sum, exchange).x / 64;
#endif
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets the same code work on an 8x8 block on a CPU and on a GPU.
 *
 * A slice is a work-item's part of one row. On a CPU that is the whole row, as
 * a vector. On a GPU it is one sample, and eight work-items share the block, so
 * that it fits their registers. They exchange values through local memory, so
 * every work-item of a group has to make the same calls.
 *
 * A twin is the same slice of two blocks. Twins fill the widest vectors of a
 * CPU, and halve the barriers of a GPU. */

#pragma once

#include "lib/prelude.cl"

/* This program has no variants that must round alike. */
#pragma OPENCL FP_CONTRACT ON

typedef local float4 *Exchange;

#if CPU_SHAPE
typedef float8 slice;
typedef float16 twin;
#define COLUMN ((float8) (0, 1, 2, 3, 4, 5, 6, 7))
#define FIRST_COLUMN 0
#define CONVERT(v, type) __builtin_convertvector(v, type##8)
#define BITS_AS(v, type) as_##type##8(v)
#define TWIN_BITS(v) __builtin_convertvector(as_int16 (v), twin)
#define ITEMS_A_ROW 1
#define STORE_LOCAL(to, row) vstore8 (row, 0, to)
#define LOAD_FLOATS(from) vload8 (0, from)
#define DECLARE_EXCHANGE const Exchange exchange = 0

/* One work-item takes a whole row of blocks. */
#define FOR_EACH_BLOCK(x, group, count) for (int x = 0; x < (count); x++)
#define IS_WANTED(group, count) true

/* These compare, because fmin() and fmax() are slow on CPUs. */
#define AT_LEAST(v, low) ((v) > (low) ? (v) : (low))
#define AT_MOST(v, high) ((v) < (high) ? (v) : (high))
#else
typedef float slice;
typedef float2 twin;
#define COLUMN ((float) FIRST_COLUMN)
#define FIRST_COLUMN ((int) (get_local_id (0) % 8))
#define CONVERT(v, type) convert_##type (v)
#define BITS_AS(v, type) as_##type (v)
#define TWIN_BITS(v) convert_float2 (as_int2 (v))
#define ITEMS_A_ROW 8
#define STORE_LOCAL(to, row) ((to)[FIRST_COLUMN] = (row))
#define LOAD_FLOATS(from) ((from)[FIRST_COLUMN])
#define PITCH 9 /* Rows and columns then both avoid bank conflicts. */
#define DECLARE_EXCHANGE local float4 exchange[GROUP * PITCH / 2]

/* `group` counts the work-groups along the row. Work-items beyond the last
 * block repeat it, and must not store anything. */
#define OWN_BLOCK(group) \
  ((int) ((group) * (GROUP / 8) + (uint) get_local_id (0) / 8))
#define FOR_EACH_BLOCK(x, group, count) \
  for (int x = min (OWN_BLOCK (group), (count) -1), once = 1; once; once = 0)
#define IS_WANTED(group, count) (OWN_BLOCK (group) < (count))

#define AT_LEAST(v, low) fmax (v, low)
#define AT_MOST(v, high) fmin (v, high)
#endif

#define FOR_ROWS(i) \
  UNROLL \
  for (int i = 0; i < 8; i++)

#if CPU_SHAPE
/* Picks these of the 16 values that each block has in twins `a` and `b`. */
#define SHUFFLE(a, b, ...) SHUFFLE_EIGHT (a, b, __VA_ARGS__)
#define SHUFFLE_EIGHT(a, b, s0, s1, s2, s3, s4, s5, s6, s7) \
  __builtin_shufflevector (a, b, s0, s1, s2, s3, s4, s5, s6, s7, s0 + 8, \
      s1 + 8, s2 + 8, s3 + 8, s4 + 8, s5 + 8, s6 + 8, s7 + 8)

/* This takes three rounds of the shuffles that CPUs have. */
ALWAYS_INLINE void
transpose (twin *r, Exchange exchange)
{
  twin pairs[8];
  twin fours[8];

  UNROLL
  for (int i = 0; i < 8; i += 2) {
    pairs[i] = SHUFFLE (r[i], r[i + 1], 0, 16, 1, 17, 4, 20, 5, 21);
    pairs[i + 1] = SHUFFLE (r[i], r[i + 1], 2, 18, 3, 19, 6, 22, 7, 23);
  }
  UNROLL
  for (int i = 0; i < 8; i += 2) {
    const twin a = pairs[(i & 4) + (i & 2) / 2];
    const twin b = pairs[(i & 4) + (i & 2) / 2 + 2];
    fours[i] = SHUFFLE (a, b, 0, 1, 16, 17, 4, 5, 20, 21);
    fours[i + 1] = SHUFFLE (a, b, 2, 3, 18, 19, 6, 7, 22, 23);
  }
  UNROLL
  for (int i = 0; i < 4; i++) {
    r[i] = SHUFFLE (fours[i], fours[i + 4], 0, 1, 2, 3, 16, 17, 18, 19);
    r[i + 4] = SHUFFLE (fours[i], fours[i + 4], 4, 5, 6, 7, 20, 21, 22, 23);
  }
}

/* Returns all eight values of a row of each block. */
ALWAYS_INLINE float16
gather (twin row, Exchange exchange)
{
  return row;
}
#else
ALWAYS_INLINE void
transpose (twin *rows, Exchange exchange)
{
  local twin *block = (local twin *) exchange +
      get_local_id (0) / 8 * 8 * PITCH;

  barrier (CLK_LOCAL_MEM_FENCE);
  FOR_ROWS (i)
    block[i * PITCH + FIRST_COLUMN] = rows[i];
  barrier (CLK_LOCAL_MEM_FENCE);
  FOR_ROWS (i)
    rows[i] = block[FIRST_COLUMN * PITCH + i];
}

ALWAYS_INLINE float16
gather (twin row, Exchange exchange)
{
  const Exchange block = exchange + get_local_id (0) / 8 * 2;

  barrier (CLK_LOCAL_MEM_FENCE);
  ((local float *) exchange)[get_local_id (0)] = row.x;
  ((local float *) exchange)[get_local_id (0) + GROUP] = row.y;
  barrier (CLK_LOCAL_MEM_FENCE);
  return (float16) (block[0], block[1], block[GROUP / 4], block[GROUP / 4 + 1]);
}
#endif

INLINE float
sum_of (float8 v)
{
  const float4 four = v.lo + v.hi;
  const float2 two = four.lo + four.hi;

  return two.x + two.y;
}

/* Returns the sum over a row of each block. */
ALWAYS_INLINE float2
add_up (twin row, Exchange exchange)
{
  const float16 all = gather (row, exchange);

  return (float2) (sum_of (all.lo), sum_of (all.hi));
}

INLINE float
highest_of (float8 all)
{
  const float4 four = AT_LEAST (all.lo, all.hi);
  const float2 two = AT_LEAST (four.lo, four.hi);

  return AT_LEAST (two.x, two.y);
}

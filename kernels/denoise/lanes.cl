/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets the same code work on an 8x8 block on a CPU and on a GPU.
 *
 * A block is an array of eight rows of the type `lanes`. On a CPU that is a
 * vector of eight floats. On a GPU it is one float, and eight work-items share
 * the block, so that it fits their registers. They swap values on a board in
 * local memory, so every work-item of a group has to make the same calls. */

#pragma once

#include "noise/mix.cl"

#if CPU_SHAPE
typedef float8 lanes;
#define LANE ((float8) (0, 1, 2, 3, 4, 5, 6, 7))
#define FIRST_LANE 0
#define CONVERT(v, type) __builtin_convertvector(v, type##8)
#define BITS_AS(v, type) as_##type##8(v)
#define ITEMS_A_ROW 1
#define STORE_LOCAL(to, row) vstore8 (row, 0, to)
#define LOAD_FLOATS(from) vload8 (0, from)
#define DECLARE_BOARD local float *const board = 0

/* One work-item takes a whole row of blocks. */
#define FOR_EACH_BLOCK(x, count) for (int x = 0; x < (count); x++)
#define IS_WANTED(count) true
#else
typedef float lanes;
#define LANE ((float) FIRST_LANE)
#define FIRST_LANE ((int) get_local_id (0) % 8)
#define CONVERT(v, type) convert_##type (v)
#define BITS_AS(v, type) as_##type (v)
#define ITEMS_A_ROW 8
#define STORE_LOCAL(to, row) ((to)[FIRST_LANE] = (row))
#define LOAD_FLOATS(from) ((from)[FIRST_LANE])
#define PITCH 9 /* Rows and columns then both avoid bank conflicts. */
#define DECLARE_BOARD \
  local float boards[GROUP * PITCH]; \
  local float *const board = boards + get_local_id (0) / 8 * 8 * PITCH

/* Work-items beyond the last block repeat it, and must not store anything. */
#define FOR_EACH_BLOCK(x, count) \
  for (int x = min ((int) get_global_id (0) / 8, (count) -1), once = 1; once; \
       once = 0)
#define IS_WANTED(count) ((int) get_global_id (0) / 8 < (count))
#endif

/* Mesa's llvmpipe crashes on a barrier in a function that is not inlined, so
 * this marks every function that uses the board. */
#define USES_BOARD static inline __attribute__ ((always_inline))

#define FOR_ROWS(i) \
  UNROLL \
  for (int i = 0; i < 8; i++)

/* These compare, because fmin() and fmax() are slow on CPUs. */
INLINE lanes
at_least (lanes v, lanes low)
{
  return CPU_SHAPE ? (v > low ? v : low) : fmax (v, low);
}

INLINE lanes
at_most (lanes v, lanes high)
{
  return CPU_SHAPE ? (v < high ? v : high) : fmin (v, high);
}

#if CPU_SHAPE
/* This takes three rounds of the shuffles that CPUs have. */
USES_BOARD void
transpose (lanes *r, local float *board)
{
  float8 pairs[8];
  float8 fours[8];

  UNROLL
  for (int i = 0; i < 8; i += 2) {
    const float8 a = r[i], b = r[i + 1];
    pairs[i] = (float8) (a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5);
    pairs[i + 1] = (float8) (a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7);
  }
  UNROLL
  for (int i = 0; i < 8; i += 2) {
    const float8 a = pairs[(i & 4) + (i & 2) / 2],
                 b = pairs[(i & 4) + (i & 2) / 2 + 2];
    fours[i] = (float8) (a.s01, b.s01, a.s45, b.s45);
    fours[i + 1] = (float8) (a.s23, b.s23, a.s67, b.s67);
  }
  UNROLL
  for (int i = 0; i < 4; i++) {
    r[i] = (float8) (fours[i].lo, fours[i + 4].lo);
    r[i + 4] = (float8) (fours[i].hi, fours[i + 4].hi);
  }
}

/* Gives the sum of each value's left and right neighbours, which are reflected
 * at the block's edges. */
USES_BOARD void
add_sideways (lanes *sums, const lanes *rows, local float *board)
{
  FOR_ROWS (i)
    sums[i] = rows[i].s10123456 + rows[i].s12345676;
}

/* Returns all eight values of a row. */
USES_BOARD float8
gather (lanes row, local float *board)
{
  return row;
}
#else
USES_BOARD void
post (const lanes *rows, local float *board)
{
  barrier (CLK_LOCAL_MEM_FENCE);
  FOR_ROWS (i)
    board[i * PITCH + FIRST_LANE] = rows[i];
  barrier (CLK_LOCAL_MEM_FENCE);
}

USES_BOARD void
transpose (lanes *rows, local float *board)
{
  post (rows, board);
  FOR_ROWS (i)
    rows[i] = board[FIRST_LANE * PITCH + i];
}

USES_BOARD void
add_sideways (lanes *sums, const lanes *rows, local float *board)
{
  const int left = abs (FIRST_LANE - 1);
  const int right = 7 - abs (6 - FIRST_LANE);

  post (rows, board);
  FOR_ROWS (i)
    sums[i] = board[i * PITCH + left] + board[i * PITCH + right];
}

USES_BOARD float8
gather (lanes row, local float *board)
{
  barrier (CLK_LOCAL_MEM_FENCE);
  board[FIRST_LANE] = row;
  barrier (CLK_LOCAL_MEM_FENCE);
  return vload8 (0, board);
}
#endif

INLINE lanes
add_rows (const lanes *r)
{
  return ((r[0] + r[1]) + (r[2] + r[3])) + ((r[4] + r[5]) + (r[6] + r[7]));
}

USES_BOARD float
total (lanes row, local float *board)
{
  return sum_of (gather (row, board));
}

/* Returns the total of each of eight rows, and spoils them. */
USES_BOARD float8
totals (lanes *rows, local float *board)
{
  transpose (rows, board);
  return gather (add_rows (rows), board);
}

/* Returns the highest of the lanes that this work-item has. */
INLINE float
own_highest (float8 all)
{
  const float4 four = all.lo > all.hi ? all.lo : all.hi;
  const float2 two = four.lo > four.hi ? four.lo : four.hi;

  return two.x > two.y ? two.x : two.y;
}

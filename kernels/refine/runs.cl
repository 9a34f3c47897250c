/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads, tests and stores a run of samples of a row as one vector. */

#pragma once

#include "lib/prelude.cl"
#include "refine/args.h"

#define RUN CLF_REFINE_RUN (CPU_SHAPE)

#if CPU_SHAPE
#define OF_RUN(name) name##16
#define LANES ((masks) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define CONVERT(v, type) __builtin_convertvector(v, OF_RUN (type))
#else
#define OF_RUN(name) name##8
#define LANES ((masks) (0, 1, 2, 3, 4, 5, 6, 7))
#define CONVERT(v, type) OF_RUN (convert_##type) (v)
#endif

typedef OF_RUN (uint) samples; /* as they are stored, but widened */
typedef OF_RUN (float) values;
typedef OF_RUN (int) masks; /* -1 for true */

#if SAMPLE_BYTES == 1
typedef OF_RUN (uchar) packed;
#define PACK(v) CONVERT (v, uchar)
#elif SAMPLE_BYTES == 2
typedef OF_RUN (ushort) packed;
#define PACK(v) CONVERT (v, ushort)
#else
typedef samples packed;
#define PACK(v) (v)
#endif

#define RUN_ALIGNMENT (CPU_SHAPE ? 1 : CLF_GPU_RUN_ALIGNMENT (SAMPLE_BYTES))
typedef packed packed_in_row __attribute__ ((aligned (RUN_ALIGNMENT)));

/* Shares out the multiples of `unit` below `count` along the first axis of the
 * launch. On a GPU a work-item gets one, and on a CPU all. */
#define FOR_ITEMS(i, count, unit) \
  for (int i = get_global_id (0) * (unit); i < (count); \
       i = CPU_SHAPE ? i + (unit) : INT_MAX)

/* A row has `width` samples that lie `step` apart. */
typedef struct {
  global uchar *start;
  int width, step;
} Row;

INLINE Row
row_at (const global uchar *memory, ClfRows rows, int y, int width, int step)
{
  const Row row = { (global uchar *) ROW (memory, rows, y), width, step };
  return row;
}

/* Returns whether the run from sample `x` on can be moved as one vector. The
 * next functions take that as `whole`. Where it is a constant, they have no
 * branch, which lets a GPU overlap their loads. */
INLINE bool
is_whole (Row row, int x)
{
  return row.step == 1 && x >= 0 && x + RUN <= row.width &&
      (size_t) (row.start + x * SAMPLE_BYTES) % RUN_ALIGNMENT == 0;
}

/* A place outside the row gives the nearest sample. */
INLINE uint
load_nearest (Row row, int x)
{
  return load_sample (row.start, max (min (x, row.width - 1), 0) * row.step);
}

OUTLINE samples
gather_run (Row row, int x)
{
  uint run[RUN];

  UNROLL_ON_GPU
  for (int n = 0; n < RUN; n++)
    run[n] = load_nearest (row, x + n);
  return OF_RUN (vload) (0, run);
}

OUTLINE void
scatter_run (Row row, int x, samples stored)
{
  uint run[RUN];

  OF_RUN (vstore) (stored, 0, run);
  UNROLL_ON_GPU
  for (int n = 0; n < RUN; n++) {
    if (x + n < row.width)
      store_sample (row.start, (x + n) * row.step, run[n]);
  }
}

INLINE samples
load_run (Row row, int x, bool whole)
{
  if (!whole && !is_whole (row, x))
    return gather_run (row, x);
  return CONVERT (*(global packed_in_row *) (row.start + x * SAMPLE_BYTES),
      uint);
}

INLINE void
store_run (Row row, int x, bool whole, samples stored)
{
  if (!whole && !is_whole (row, x))
    scatter_run (row, x, stored);
  else
    *(global packed_in_row *) (row.start + x * SAMPLE_BYTES) = PACK (stored);
}

/* Tests whether indices are from 0 to `count` - 1. */
INLINE masks
are_within (masks indices, int count)
{
  return OF_RUN (as_uint) (indices) < (uint) count;
}

/* Clears the bits that hold no value. */
INLINE samples
cleaned (samples stored)
{
  return stored & (uint) (sample) SWAP (SAMPLE_MASK);
}

/* The valid range is in the ordinals of rank/keys.cl. */
INLINE masks
are_valid (samples stored, const ClfRankArgs *a)
{
  samples ordinals = SWAP (stored) & (uint) SAMPLE_MASK;

#if IS_FLOAT
  ordinals ^= -(ordinals >> 31) | 0x80000000u;
#endif
  return ordinals - a->valid_min <= a->valid_max - a->valid_min;
}

/* Returns floats whose differences are those of the samples, in sample units.
 * Integers are offset by 2^23, which saves a GPU its slow conversion. */
INLINE values
to_values (samples stored)
{
  const samples bits = (SWAP (stored) & (uint) SAMPLE_MASK) >> SHIFT;

  return OF_RUN (as_float) (IS_FLOAT ? bits : bits | as_uint (0x1p23f));
}

INLINE values
magnitudes (values v)
{
  return OF_RUN (as_float) (OF_RUN (as_uint) (v) & 0x7fffffffu);
}

/* Returns bit n for lane n. */
INLINE uint
to_bits (masks set)
{
  const masks bits = set & (masks) 1 << LANES;
#if CPU_SHAPE
  const int8 eight = bits.lo | bits.hi;
#else
  const int8 eight = bits;
#endif
  const int4 four = eight.lo | eight.hi;
  const int2 two = four.lo | four.hi;

  return two.x | two.y;
}

/* A CPU's compiler makes slow code of any(). */
INLINE bool
any_lane (masks set)
{
  return CPU_SHAPE ? to_bits (set) != 0 : any (set);
}

INLINE masks
from_bits (uint bits)
{
  return ((masks) as_int (bits) & (masks) 1 << LANES) != 0;
}

#if !CPU_SHAPE
/* A GPU can only load aligned vectors. So it makes the runs that start one
 * sample earlier and later out of a run and its ends. The ends are the samples
 * just before and after the run, in lanes 0 and 1. */
INLINE samples
load_ends (Row row, int x)
{
  return (samples) (load_nearest (row, x - 1), load_nearest (row, x + RUN),
      (uint2) 0, (uint4) 0);
}

INLINE masks
ends_in_row (Row row, int x)
{
  return (masks) (-(x > 0), -(x + RUN < row.width), (int2) 0, (int4) 0);
}

#define EARLIER(run, ends) ((values) ((ends).s0, (run).s012, (run).s3456))
#define LATER(run, ends) ((values) ((run).s1234, (run).s567, (ends).s1))
#endif

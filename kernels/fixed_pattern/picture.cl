/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads and writes a picture's samples as codes. A work-item takes LANES
 * columns at once, so that one source serves both the CPU form and the GPU
 * form. */

#pragma once

#include "lib/float_samples.cl"
#include "fixed_pattern/args.h"

#if CPU_SHAPE
#define LANES 16
typedef ushort16 codes;
typedef int16 ints;
#define LANE(vector, i) ((vector)[i])
#define CONVERT(vector, type) __builtin_convertvector(vector, type)
#else
#define LANES 1
typedef int codes;
typedef int ints;
#define LANE(vector, i) (vector)
#define CONVERT(vector, type) ((type) (vector))
#endif

/* PoCL calls a function for min() and max() of some vectors. */
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) > (b) ? (a) : (b))

typedef struct {
  const global uchar *memory;
  ClfRows even, odd;
  int width, height;
  /* Where this is a constant false, the compiler drops the tests for borders.
   */
  bool has_borders;
} Picture;

INLINE Picture
source_picture (const global uchar *src, const ClfPatternArgs *a)
{
  return (Picture){ src, a->src[0], a->src[1], a->width, a->height, true };
}

/* Only lanes and rows whose results are dropped would need a second reflection.
 */
INLINE int
mirror (int i, int size)
{
  return i < 0 ? -i : i < size ? i : max (2 * (size - 1) - i, 0);
}

INLINE const global uchar *
row_at (const Picture *picture, int y)
{
  y = picture->has_borders ? mirror (y, picture->height) : y;
  return y & 1 ? ROW (picture->memory, picture->odd, y >> 1)
               : ROW (picture->memory, picture->even, y >> 1);
}

INLINE int
code_in_row (const Picture *picture, const global uchar *row, int x)
{
  const int column = picture->has_borders ? mirror (x, picture->width) : x;
  const sample stored = load_sample (row, column * STEP);

  return ((sample) SWAP (stored) & SAMPLE_MASK) >> SHIFT;
}

INLINE int
code_at (const Picture *picture, int x, int y)
{
  return code_in_row (picture, row_at (picture, y), x);
}

INLINE void
store_code (global uchar *row, int x, int code)
{
  const sample bits = code << SHIFT;

  store_sample (row, x * STEP, SWAP (bits));
}

#if CPU_SHAPE
OUTLINE codes
load_codes_at_border (const Picture *picture, const global uchar *row, int x)
{
  codes result;

  UNROLL
  for (int i = 0; i < LANES; i++)
    result[i] = code_in_row (picture, row, x + i);
  return result;
}

INLINE codes
load_codes (const Picture *picture, const global uchar *row, int x)
{
  if (picture->has_borders && (x < 0 || x + LANES > picture->width))
    return load_codes_at_border (picture, row, x);
  return CONVERT (load_codes16 (row, x, STEP), codes);
}

INLINE void
store_codes (const Picture *picture, global uchar *row, int x, codes values)
{
  store_codes16 (row, x, STEP,
      picture->has_borders ? picture->width - x : LANES,
      CONVERT (values, sample16));
}
#else
#define load_codes code_in_row
#define store_codes(picture, row, x, values) store_code (row, x, values)
#endif

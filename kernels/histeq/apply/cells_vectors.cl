/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes pixels through CLAHE's cells on a CPU, 16 at a time. The arithmetic is
 * that of target_in_cell(), on vectors.
 *
 * Each pixel needs a load of its own from a table. The indices of those loads
 * pass through volatile memory. Otherwise the compiler takes them out of their
 * vector one by one, or makes a gather, and both are slow on many CPUs. */

#pragma once

#include "histeq/apply/cells.cl"

#if CPU_SHAPE
#define CONVERT(v, type) __builtin_convertvector(v, type)

/* This says where sixteen pixels lie in a row of cells. */
typedef struct {
  const global Corners *cells; /* the first of the row */
  int16 cell;
  float16 across;
  float down;
} Positions;

#define SIXTEEN_COLUMNS \
  ((float16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

INLINE Positions
find_positions (float16 columns, Position row,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  const float16 across = MUL_ADD (columns, 1.0f / a->tile_width, 0.5f);
  const int16 cell = CONVERT (across, int16);

  return (Positions){ CELL (mapping, 0, row.cell, a), cell,
    across - CONVERT (cell, float16), row.within };
}

#if DEEP
/* These are the corners of a bin's lower edge, and then of its upper edge. */
typedef float Edges __attribute__ ((ext_vector_type (8), aligned (16)));

/* These take the even or the odd elements of each float4 of two vectors. */
#define EVENS(a, b) \
  __builtin_shufflevector (a, b, 0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, \
      12, 14, 28, 30)
#define ODDS(a, b) \
  __builtin_shufflevector (a, b, 1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, \
      13, 15, 29, 31)

/* Returns the targets of sixteen pixels, from their places among the bins.
 *
 * First each pixel's two edges are blended, which gives its four corners as a
 * float4. Those are then transposed into a vector for each corner. Shuffles are
 * cheapest within a float4, so corners[i] has pixels i, i + 4, i + 8 and i +
 * 12: in that order, the transposition needs no other kind. */
INLINE float16
blend_cells (const Positions *at, int16 places)
{
  const int16 edges = at->cell * CLF_TILE_EDGES + (places >> 8);
  const volatile uint16 offsets = as_uint16 (edges) * (uint) sizeof (Corners);
  const float16 within = CONVERT ((places & 255) + 1, float16) * 0x1p-8f;
  const float16 weights[4] = { within.s000044448888cccc,
    within.s111155559999dddd, within.s22226666aaaaeeee,
    within.s33337777bbbbffff };
  float16 corners[4];

#define EDGES(i) \
  (*(const global Edges *) ((const global uchar *) at->cells + \
      ((const volatile uint *) &offsets)[i]))
  UNROLL
  for (int i = 0; i < 4; i++) {
    const float16 first = (float16) (EDGES (i), EDGES (i + 4));
    const float16 second = (float16) (EDGES (i + 8), EDGES (i + 12));
    corners[i] = LERP ((float16) (first.s012389ab, second.s012389ab),
        (float16) (first.s4567cdef, second.s4567cdef), weights[i]);
  }

  const float16 lefts[2] = { EVENS (corners[0], corners[1]),
    EVENS (corners[2], corners[3]) };
  const float16 rights[2] = { ODDS (corners[0], corners[1]),
    ODDS (corners[2], corners[3]) };
  const float16 left =
      LERP (EVENS (lefts[0], lefts[1]), ODDS (lefts[0], lefts[1]), at->down);
  const float16 right = LERP (EVENS (rights[0], rights[1]),
      ODDS (rights[0], rights[1]), at->down);
  return LERP (left, right, at->across);
}

INLINE int16
find_places (int16 levels, const global ClfGain *gain)
{
  if (!has_uneven_bins (gain))
    return EVEN_PLACE (levels);

  const volatile global ushort *table = UNEVEN_PLACES (gain);
  const volatile ushort16 indices = CONVERT (levels, ushort16);
  ushort16 places;
  UNROLL
  for (int i = 0; i < 16; i++)
    places[i] = table[((const volatile ushort *) &indices)[i]];
  return CONVERT (places, int16);
}

/* Returns the targets of sixteen levels, after `strength`. */
INLINE int16
sixteen_targets (int16 levels, const Positions *at,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  const float16 targets =
      blend_cells (at, find_places (levels, &mapping->gain));
  const float16 mixed =
      LERP (targets, CONVERT (levels, float16), a->input_weight);

  return levels < a->first_valid || levels > a->last_valid
      ? levels
      : CONVERT (mixed + 0.5f, int16);
}
#else
DEFINE_BLEND_BYTES (blend_sixteen_bytes, float16, uint16)

INLINE int16
sixteen_targets (int16 levels, const Positions *at,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  const volatile uint16 bins = as_uint16 (at->cell * CLF_TILE_EDGES + levels);
  const volatile global Corners *upper_edges = at->cells + 1;
  uint16 corners;

  UNROLL
  for (int i = 0; i < 16; i++)
    corners[i] = upper_edges[((const volatile uint *) &bins)[i]];
  return as_int16 (blend_sixteen_bytes (corners, as_uint16 (levels), at->across,
      at->down, a->input_weight));
}
#endif

/* Replaces the `levels` of the `n` pixels from (x, y) on by their targets. The
 * array has room for a multiple of sixteen. */
INLINE void
levels_through_cells (int *restrict levels, int x, int y, int n,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  typedef int Levels __attribute__ ((ext_vector_type (16), aligned (4)));
  const Position row = position_of (y, a->tile_height);
  const float16 last = a->planes.width - 1;

  for (int i = n; i % 16; i++)
    levels[i] = 0;
  for (int i = 0; i < n; i += 16) {
    const float16 columns = SIXTEEN_COLUMNS + (float) (x + i);
    const Positions at =
        find_positions (LESSER (columns, last), row, mapping, a);
    Levels *sixteen = (Levels *) (levels + i);

    *sixteen = sixteen_targets (*sixteen, &at, mapping, a);
  }
}

#if CHANNELS == 1 && !IS_FLOAT
typedef sample Samples __attribute__ ((ext_vector_type (16), aligned (1)));

/* Not every compiler joins the loads of adjacent samples by itself. */
INLINE Samples
load_sixteen (const global uchar *from)
{
  Samples samples;

  if (STEP == 1)
    return *(const global Samples *) from;
  UNROLL
  for (int i = 0; i < 16; i++)
    samples[i] = load_sample (from, i * STEP);
  return samples;
}

INLINE void
store_sixteen (global uchar *to, Samples samples)
{
  if (STEP == 1) {
    *(global Samples *) to = samples;
    return;
  }
  UNROLL
  for (int i = 0; i < 16; i++)
    store_sample (to, i * STEP, samples[i]);
}

/* Maps one channel of integers, whose samples are their levels. Returns how
 * many of the row's pixels it has mapped. */
INLINE int
row_through_cells (const global uchar *restrict src, global uchar *restrict dst,
    int y, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  const Position row = position_of (y, a->tile_height);
  const global uchar *from = ROW (src, a->planes.src[0], y);
  global uchar *to = ROW (dst, a->planes.dst[0], y);
  const int width = a->planes.width & ~15;
  float16 columns = SIXTEEN_COLUMNS;

  for (ptrdiff_t x = 0; x < width; x += 16, columns += 16.0f) {
    const Positions at = find_positions (columns, row, mapping, a);
    const ptrdiff_t offset = x * STEP * SAMPLE_BYTES;
    const Samples stored = load_sixteen (from + offset) &
        (sample) SWAP (SAMPLE_MASK);
    const int16 levels = CONVERT (SWAP (stored) >> SHIFT, int16);
    const Samples moved =
        CONVERT (sixteen_targets (levels, &at, mapping, a) << SHIFT, Samples);

    store_sixteen (to + offset, SWAP (moved));
  }
  return width;
}
#endif
#endif

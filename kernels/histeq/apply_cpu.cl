/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps pixels with a CPU's vectors. The two apply functions return how many
 * pixels of each row they have done, and leave the rest to apply.cl. */

#pragma once

#include "histeq/pixel_io.cl"
#include "histeq/clahe/bins.cl"
#include "histeq/clahe/cells.cl"

#define USE_VECTORS (CPU_SHAPE && !IS_FLOAT && CHANNELS == 1)
#define CONVERT(v, type) __builtin_convertvector(v, type)

#if USE_VECTORS && !DEEP && STEP == 1 && defined(__AVX2__)
#define TABLE_BY_VECTORS true

typedef char bytes __attribute__ ((ext_vector_type (32), aligned (1)));
typedef char plain_bytes __attribute__ ((vector_size (32)));
#define SHUFFLE(part, index) \
  __builtin_astype (__builtin_ia32_pshufb256 (__builtin_astype (part, \
                                                  plain_bytes), \
                        __builtin_astype (index, plain_bytes)), \
      bytes)

/* A shuffle looks up sixteen entries, and gives 0 for a negative index. Each
 * part of the table is stored as its difference from the one before, so that
 * those up to a byte's own add up to its entry. */
INLINE bytes
look_up (const bytes *parts, bytes levels)
{
  bytes halves[2] = { 0, 0 };

  UNROLL
  for (int i = 0; i < 8; i++) {
    const bytes index = (levels & (char) 127) - (char) (16 * i);
    halves[0] ^= SHUFFLE (parts[i], index);
    halves[1] ^= SHUFFLE (parts[8 + i], index);
  }
  return levels < (char) 0 ? halves[1] : halves[0];
}

INLINE int
apply_table_by_vectors (const global uchar *restrict src,
    global uchar *restrict dst, const global uchar *restrict table,
    const ClfHisteqArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const int width = planes->width & ~31;
  bytes parts[16];

  for (int i = 0; i < 16; i++) {
    const char16 part = as_char16 (vload16 (i, table) ^
        (i % 8 ? vload16 (i - 1, table) : (uchar16) 0));
    parts[i] = (bytes) (part, part);
  }
  FOR_REGION_ROWS (y, a) {
    const global bytes *from =
        (const global bytes *) ROW (src, planes->src[0], y);
    global bytes *to = (global bytes *) ROW (dst, planes->dst[0], y);
    for (int i = 0; i < width / 32; i++)
      to[i] = look_up (parts, from[i]);
  }
  return width;
}
#else
#define TABLE_BY_VECTORS false
#define apply_table_by_vectors(src, dst, table, a) 0
#endif

#if USE_VECTORS
/* This says where sixteen pixels lie in a row of cells. */
typedef struct {
  const global Corners *cells;
  int16 index;
  float16 across;
  float down;
} Places;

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

#if DEEP
/* These are the corners of a bin's lower edge, and then of its upper edge. */
typedef float Edges __attribute__ ((ext_vector_type (8), aligned (16)));

/* Returns what sixteen pixels map to. Shuffles are cheapest within a float4, so
 * the pixels come in an order that needs no others for the transposition. */
INLINE float16
blend_cells (const Places *at, int16 places)
{
  const int16 edges = at->index * CLF_TILE_EDGES + (places >> 8);
  const float16 within = CONVERT ((places & 255) + 1, float16) * 0x1p-8f;
  const float16 shares[4] = { within.s000044448888cccc,
    within.s111155559999dddd, within.s22226666aaaaeeee,
    within.s33337777bbbbffff };
  /* Without volatile, the compiler takes these out of the vector one by one. */
  const volatile uint16 offsets = as_uint16 (edges) * (uint) sizeof (Corners);
  float16 corners[4];

#define EDGES(i) \
  (*(const global Edges *) ((const global uchar *) at->cells + \
      ((const volatile uint *) &offsets)[i]))
  UNROLL
  for (int i = 0; i < 4; i++) {
    const float16 first = (float16) (EDGES (i), EDGES (i + 4));
    const float16 second = (float16) (EDGES (i + 8), EDGES (i + 12));
    corners[i] = LERP ((float16) (first.s012389ab, second.s012389ab),
        (float16) (first.s4567cdef, second.s4567cdef), shares[i]);
  }

#define EVENS(a, b) \
  __builtin_shufflevector (a, b, 0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, \
      12, 14, 28, 30)
#define ODDS(a, b) \
  __builtin_shufflevector (a, b, 1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, \
      13, 15, 29, 31)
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

INLINE void
map_sixteen (const global uchar *restrict from, global uchar *restrict to,
    const Places *at, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  const ushort16 stored = load_sixteen (from) & (sample) SWAP (SAMPLE_MASK);
  const int16 levels = CONVERT (SWAP (stored) >> SHIFT, int16);
  int16 places = FIXED_PLACE (levels);
  if (has_uneven_bins (mapping)) {
    /* Without volatile these loads become a gather, which is slow on many CPUs.
     */
    const volatile global ushort *table = TABLE (mapping);
    const volatile ushort16 codes = CONVERT (levels, ushort16);
    ushort16 found;
    UNROLL
    for (int i = 0; i < 16; i++)
      found[i] = table[((const volatile ushort *) &codes)[i]];
    places = CONVERT (found, int16);
  }

  const float16 target = blend_cells (at, places);
  const float16 mixed =
      LERP (target, CONVERT (levels, float16), a->input_weight);
  const ushort16 moved =
      CONVERT (CONVERT (mixed + 0.5f, int16) << SHIFT, ushort16);
  const short16 hole =
      CONVERT (levels < a->first_valid || levels > a->last_valid, short16);
  store_sixteen (to, hole ? stored : SWAP (moved));
}
#else
INLINE void
map_sixteen (const global uchar *restrict from, global uchar *restrict to,
    const Places *at, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  const uint16 levels = CONVERT (load_sixteen (from), uint16);
  /* Without volatile, the compiler takes these out of the vector one by one, or
   * makes a gather of the loads, which is slow on many CPUs. */
  const volatile uint16 edges = as_uint16 (at->index) * CLF_TILE_EDGES + levels;
  const volatile global Corners *cells = at->cells + 1;
  uint16 corners;

  UNROLL
  for (int i = 0; i < 16; i++)
    corners[i] = cells[((const volatile uint *) &edges)[i]];

  const uint16 blended = blend_sixteen (corners, levels, at->across, at->down,
      true, a->input_weight);
  store_sixteen (to, CONVERT (blended, uchar16));
}
#endif

INLINE int
apply_cells_by_vectors (const global uchar *restrict src,
    global uchar *restrict dst, const global ClfHisteqMapping *restrict mapping,
    ClfHisteqArgs a)
{
  const float2 per_pixel = 1.0f / (float2) (a.tile_width, a.tile_height);
  const int width = a.planes.width & ~15;

  FOR_REGION_ROWS (y, &a) {
    const float place_y = MUL_ADD ((float) y, per_pixel.y, 0.5f);
    const global Corners *cells = CELL (mapping, 0, (int) place_y, &a);
    const global uchar *from = ROW (src, a.planes.src[0], y);
    global uchar *to = ROW (dst, a.planes.dst[0], y);
    float16 columns =
        (float16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

    for (ptrdiff_t x = 0; x < width; x += 16, columns += 16.0f) {
      const float16 place = MUL_ADD (columns, per_pixel.x, 0.5f);
      const int16 index = CONVERT (place, int16);
      const Places at = { cells, index, place - CONVERT (index, float16),
        place_y - (int) place_y };
      map_sixteen (from + x * STEP * SAMPLE_BYTES, to + x * STEP * SAMPLE_BYTES,
          &at, mapping, &a);
    }
  }
  return width;
}
#else
#define apply_cells_by_vectors(src, dst, mapping, a) 0
#endif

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
    global uchar *restrict dst, const global ushort *restrict table,
    const ClfChannels *planes)
{
  const int width = planes->width & ~31;
  bytes parts[16];

  for (int i = 0; i < 16; i++) {
    const char16 part = convert_char16 (vload16 (i, table) ^
        (i % 8 ? vload16 (i - 1, table) : (ushort16) 0));
    parts[i] = (bytes) (part, part);
  }
  FOR_REGION_ROWS (y, planes) {
    const global bytes *from =
        (const global bytes *) ROW (src, planes->src[0], y);
    global bytes *to = (global bytes *) ROW (dst, planes->dst[0], y);
    for (int i = 0; i < width / 32; i++)
      to[i] = look_up (parts, from[i]);
  }
  return width;
}
#else
#define apply_table_by_vectors(src, dst, table, planes) 0
#endif

#if USE_VECTORS
/* This says where eight pixels lie in a row of cells. */
typedef struct {
  const global Corners *cells;
  int8 index;
  float8 across;
  float down;
} Places;

#if DEEP
/* Returns what eight pixels map to at the left sides of their cells, and then
 * at the right sides. */
INLINE float16
blend_down (const global float4 *cells, int8 edges, float8 within, float down)
{
  int at[8];
  float share[8];
  float4 four[8];

  vstore8 (edges, 0, at);
  vstore8 (within, 0, share);
  UNROLL
  for (int i = 0; i < 8; i++)
    four[i] = LERP (cells[at[i]], cells[at[i] + 1], share[i]);

  const float16 first = (float16) (four[0], four[1], four[2], four[3]);
  const float16 second = (float16) (four[4], four[5], four[6], four[7]);
  const float16 top =
      (float16) (first.s048c, second.s048c, first.s159d, second.s159d);
  const float16 bottom =
      (float16) (first.s26ae, second.s26ae, first.s37bf, second.s37bf);
  return LERP (top, bottom, down);
}

INLINE void
map_eight (const global uchar *restrict from, global uchar *restrict to,
    const Places *at, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  ushort8 stored;

  UNROLL
  for (int i = 0; i < 8; i++)
    stored[i] = load_sample (from, i * STEP);

  stored &= (sample) SWAP (SAMPLE_MASK);
  const int8 levels = CONVERT (SWAP (stored) >> SHIFT, int8);
  int8 places = FIXED_PLACE (levels);
#if MOVING_BINS
  /* Without volatile these loads become a gather, which is slow on many CPUs.
   */
  const volatile global ushort *table = TABLE (mapping);
  UNROLL
  for (int i = 0; i < 8; i++)
    places[i] = table[code_of (load_sample (from, i * STEP))];
#endif
  const float16 sides = blend_down (at->cells,
      at->index * CLF_TILE_EDGES + (places >> 8),
      CONVERT ((places & 255) + 1, float8) * 0x1p-8f, at->down);
  const float8 target = LERP (sides.lo, sides.hi, at->across);
  const float8 mixed = LERP (target, CONVERT (levels, float8), a->input_weight);
  const ushort8 moved =
      CONVERT (CONVERT (mixed + 0.5f, int8) << SHIFT, ushort8);
  const short8 hole =
      CONVERT (levels < a->first_valid || levels > a->last_valid, short8);
  const ushort8 results = hole ? stored : SWAP (moved);
  UNROLL
  for (int i = 0; i < 8; i++)
    store_sample (to, i * STEP, results[i]);
}
#else
INLINE void
map_eight (const global uchar *restrict from, global uchar *restrict to,
    const Places *at, const global ClfHisteqMapping *restrict mapping,
    const ClfHisteqArgs *a)
{
  uint8 levels;
  uint8 corners;

  UNROLL
  for (int i = 0; i < 8; i++)
    levels[i] = from[i * STEP];
  if (at->index.s0 == at->index.s7) {
    /* Without volatile these loads become a gather, which is slow on many
     * CPUs. */
    const volatile global Corners *cell = at->cells + 1 +
        at->index.s0 * CLF_TILE_EDGES;
    UNROLL
    for (int i = 0; i < 8; i++)
      corners[i] = cell[((const volatile global uchar *) from)[i * STEP]];
  } else {
    for (int i = 0; i < 8; i++)
      corners[i] = at->cells[at->index[i] * CLF_TILE_EDGES + levels[i] + 1];
  }

  const uint8 blended =
      blend_eight (corners, levels, at->across, at->down, a->input_weight);
  const int8 hole = levels - (uint) a->first_valid >
      (uint) (a->last_valid - a->first_valid);
  const uchar8 results = CONVERT (hole ? levels : blended, uchar8);
  UNROLL
  for (int i = 0; i < 8; i++)
    to[i * STEP] = results[i];
}
#endif

INLINE int
apply_cells_by_vectors (const global uchar *restrict src,
    global uchar *restrict dst, const global ClfHisteqMapping *restrict mapping,
    float2 per_pixel, ClfHisteqArgs a)
{
  const int width = a.planes.width & ~7;

  FOR_REGION_ROWS (y, &a.planes) {
    const float place_y = MUL_ADD ((float) y, per_pixel.y, 0.5f);
    const global Corners *cells = CELL (mapping, 0, (int) place_y, &a);
    const global uchar *from = ROW (src, a.planes.src[0], y);
    global uchar *to = ROW (dst, a.planes.dst[0], y);
    float8 columns = (float8) (0, 1, 2, 3, 4, 5, 6, 7);

    for (ptrdiff_t x = 0; x < width; x += 8, columns += 8.0f) {
      const float8 place = MUL_ADD (columns, per_pixel.x, 0.5f);
      const int8 index = CONVERT (place, int8);
      const Places at = { cells, index, place - CONVERT (index, float8),
        place_y - (int) place_y };
      map_eight (from + x * STEP * SAMPLE_BYTES, to + x * STEP * SAMPLE_BYTES,
          &at, mapping, &a);
    }
  }
  return width;
}
#else
#define apply_cells_by_vectors(src, dst, mapping, per_pixel, a) 0
#endif

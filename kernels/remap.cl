/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes each pixel through the global table, or through CLAHE's cells. */

#define VECTOR_BYTES (CPU_SHAPE && !DEEP && CHANNELS == 1)

#define BLOCK_TOP ((int) get_group_id (1) * BLOCK_HEIGHT)
#define FOR_BLOCK_ROWS(y, planes) \
  for (int y = BLOCK_TOP + (int) get_local_id (0) / ITEMS_X; \
       y < min (BLOCK_TOP + BLOCK_HEIGHT, (planes)->height); y += ITEMS_Y)

/* Stores `MAP (pixel, x, y)` for each pixel of this work-group's block, but
 * for the first `done` of each row. */
#define MAP_BLOCK(src, dst, done, planes, MAP) \
  do { \
    const int left = get_group_id (0) * BLOCK_WIDTH + \
        (int) get_local_id (0) % ITEMS_X * SPAN; \
    const int right = \
        min ((int) (get_group_id (0) + 1) * BLOCK_WIDTH, (planes)->width); \
    FOR_BLOCK_ROWS (y, planes) { \
      int x = left + (done); \
      for (; x + SPAN <= right; x += ITEMS_X * SPAN) { \
        Span span = load_span (src, x, y, planes); \
        UNROLL \
        for (int i = 0; i < SPAN; i++) \
          span.pixel[i] = MAP (span.pixel[i], x + i, y); \
        store_span (dst, x, y, &span, planes); \
      } \
      for (; x < right; x++) \
        store_pixel (dst, x, y, MAP (load_pixel (src, x, y, planes), x, y), \
            planes); \
    } \
  } while (0)

/* Bits 8 to 15 of a float from 2^15 up are its whole part, so bytes become
 * floats and come back with no conversion. */
#define RAISED(real, bits) as_##real (0x47000000u | (0xff00u & (bits)))
#define LERP(a, b, t) fma ((b) - (a), t, a)

/* For one pixel or a vector of them; `corners` are four packed bytes. */
#define DEFINE_BLEND(name, real, bits) \
  INLINE bits name (bits corners, bits level, real across, float down, \
      float input_weight) \
  { \
    const real top_left = RAISED (real, corners << 8); \
    const real top_right = RAISED (real, corners); \
    const real left = LERP (top_left, RAISED (real, corners >> 8), down); \
    const real right = LERP (top_right, RAISED (real, corners >> 16), down); \
    const real target = LERP (left, right, across); \
    const real blend = LERP (target, RAISED (real, level << 8), input_weight); \
    return as_##bits (blend + 0.5f) >> 8 & 0xff; \
  }

DEFINE_BLEND (blend_one, float, uint)
DEFINE_BLEND (blend_eight, float8, uint8)

#if VECTOR_BYTES && STEP == 1 && defined(__AVX2__)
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

/* Returns how many pixels of each of the block's rows it has done. */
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
  FOR_BLOCK_ROWS (y, planes) {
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

KERNEL (GROUP, 1)
void
apply_table (const global uchar *restrict src, global uchar *restrict dst,
    const global float *restrict mapping, ClfHisteqArgs a)
{
  const global ushort *restrict table =
      (const global ushort *) (mapping + a.n_levels);
  const int done = apply_table_by_vectors (src, dst, table, &a.planes);

#define THROUGH_TABLE(pixel, x, y) \
  move_pixel (pixel, level_of (pixel, &a), \
      table[max (level_of (pixel, &a), 0)], &a)
  MAP_BLOCK (src, dst, done, &a.planes, THROUGH_TABLE);
}

INLINE Pixel
through_cells (Pixel pixel, int x, int y, const global float4 *restrict mapping,
    float2 per_pixel, const ClfHisteqArgs *a)
{
  const float2 place = fma ((float2) (x, y), per_pixel, 0.5f);
  const int2 index = convert_int2 (place);
  const float2 within = place - convert_float2 (index);
  const global Corners *cell = CELL (mapping, index.x, index.y, a);
  const int level = level_of (pixel, a);

#if DEEP
  const float position = bin_position (level, mapping->xy);
  const int bin = (int) position;
  const float4 corners = mix (cell[bin], cell[bin + 1], position - bin);
  const float2 sides = LERP (corners.lo, corners.hi, within.y);
  const int target = (int) (LERP (LERP (sides.x, sides.y, within.x),
                                (float) level, a->input_weight) +
      0.5f);
#else
  const bool hole = (uint) (level - a->first_valid) >
      (uint) (a->last_valid - a->first_valid);
  const uint corners = cell[level + 1];
  const uint blended =
      blend_one (corners, level, within.x, within.y, a->input_weight);
  const int target = hole ? level : blended;
#endif
  return move_pixel (pixel, level, target, a);
}

#if VECTOR_BYTES
/* Likewise. */
INLINE int
apply_cells_by_vectors (const global uchar *restrict src,
    global uchar *restrict dst, const global float4 *restrict mapping,
    float2 per_pixel, ClfHisteqArgs args)
{
  const ClfHisteqArgs *a = &args;
  const int width = a->planes.width & ~7;

  FOR_BLOCK_ROWS (y, &a->planes) {
    const float place_y = fma ((float) y, per_pixel.y, 0.5f);
    const float down = place_y - (int) place_y;
    const global Corners *cells = CELL (mapping, 0, (int) place_y, a) + 1;
    const global uchar *from = ROW (src, a->planes.src[0], y);
    global uchar *to = ROW (dst, a->planes.dst[0], y);
    float8 columns = (float8) (0, 1, 2, 3, 4, 5, 6, 7);

    for (int x = 0; x < width; x += 8, columns += 8.0f) {
      const float8 place = fma (columns, per_pixel.x, 0.5f);
      const int8 index = __builtin_convertvector(place, int8);
      const float8 across = place - __builtin_convertvector(index, float8);
      uint8 levels;
      uint8 corners;

      UNROLL
      for (int i = 0; i < 8; i++)
        levels[i] = from[(x + i) * STEP];
      if (index.s0 == index.s7) {
        /* Volatile, or these become a gather, which many CPUs are slow at. */
        const volatile global Corners *cell = cells + index.s0 * EDGES;
        UNROLL
        for (int i = 0; i < 8; i++)
          corners[i] = cell[((const volatile global uchar *)
                  from)[x * STEP + (size_t) i * STEP]];
      } else {
        for (int i = 0; i < 8; i++)
          corners[i] = cells[index[i] * EDGES + levels[i]];
      }

      const uint8 blended =
          blend_eight (corners, levels, across, down, a->input_weight);
      const uchar8 results =
          __builtin_convertvector(levels - (uint) a->first_valid >
                      (uint) (a->last_valid - a->first_valid)
                  ? levels
                  : blended,
              uchar8);
      UNROLL
      for (int i = 0; i < 8; i++)
        to[(x + i) * STEP] = results[i];
    }
  }
  return width;
}
#elif CPU_SHAPE && SAMPLE_BYTES == 2 && CHANNELS == 1
#define CONVERT(v, type) __builtin_convertvector(v, type)

/* What eight pixels' cells give at their left, then at their right. */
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

INLINE int
apply_cells_by_vectors (const global uchar *restrict src,
    global uchar *restrict dst, const global float4 *restrict mapping,
    float2 per_pixel, ClfHisteqArgs args)
{
  const ClfHisteqArgs *a = &args;
  const int width = a->planes.width & ~7;
  const float2 range = mapping->xy;
  const float last = CLF_TILE_BINS - 0x1p-10f;

  FOR_BLOCK_ROWS (y, &a->planes) {
    const float place_y = fma ((float) y, per_pixel.y, 0.5f);
    const global Corners *cells = CELL (mapping, 0, (int) place_y, a);
    const global uchar *from = ROW (src, a->planes.src[0], y);
    global uchar *to = ROW (dst, a->planes.dst[0], y);
    float8 columns = (float8) (0, 1, 2, 3, 4, 5, 6, 7);

    for (int x = 0; x < width; x += 8, columns += 8.0f) {
      ushort8 stored;
      UNROLL
      for (int i = 0; i < 8; i++)
        stored[i] = load_sample (from + x * STEP * 2, i * STEP);

      const int8 levels =
          min (CONVERT (SWAP (stored) >> SHIFT, int8), a->n_levels - 1);
      float8 position = (CONVERT (levels, float8) - range.x) * range.y;
      position = position > 0.0f ? position : 0.0f;
      position = position < last ? position : last;
      const int8 bins = CONVERT (position, int8);
      const float8 place = fma (columns, per_pixel.x, 0.5f);
      const int8 index = CONVERT (place, int8);
      const float16 sides = blend_down (cells, index * EDGES + bins,
          position - CONVERT (bins, float8), place_y - (int) place_y);
      const float8 target =
          LERP (sides.lo, sides.hi, place - CONVERT (index, float8));
      const float8 blend =
          LERP (target, CONVERT (levels, float8), a->input_weight);
      const ushort8 moved =
          CONVERT (CONVERT (blend + 0.5f, int8) << SHIFT, ushort8);
      const short8 hole =
          CONVERT (levels < a->first_valid || levels > a->last_valid, short8);
      const ushort8 results = hole ? stored : SWAP (moved);
      UNROLL
      for (int i = 0; i < 8; i++)
        store_sample (to + x * STEP * 2, i * STEP, results[i]);
    }
  }
  return width;
}
#else
#define apply_cells_by_vectors(src, dst, mapping, per_pixel, a) 0
#endif

KERNEL (GROUP, 1)
void
apply_cells (const global uchar *restrict src, global uchar *restrict dst,
    const global float4 *restrict mapping, ClfHisteqArgs a)
{
  const float2 per_pixel = 1.0f / (float2) (a.tile_width, a.tile_height);
  const int done = apply_cells_by_vectors (src, dst, mapping, per_pixel, a);

#define THROUGH_CELLS(pixel, x, y) \
  through_cells (pixel, x, y, mapping, per_pixel, &a)
  MAP_BLOCK (src, dst, done, &a.planes, THROUGH_CELLS);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The levels that are equalised: a pixel's code, its luma if it is RGB, or its
 * place in the range if it is a float.
 * A work-item takes SPAN pixels at a time. */

#define DEEP (SAMPLE_BYTES > 1)
#define ITEMS_X (GROUP < 32 ? GROUP : 32)
#define ITEMS_Y (GROUP / ITEMS_X)

typedef struct {
  sample channel[CHANNELS];
} Pixel;

/* The host sets WIDE where a span's bytes are aligned to their number. With a
 * STEP they hold all the channels, at LANES, and whatever lies between. */
#if SPAN * STEP * SAMPLE_BYTES == 16
typedef uint4 span_bits;
#else
typedef uint span_bits;
#endif

typedef union {
  span_bits bits;
  uint part[4];
} Packed;

#define PER_UINT (4 / SAMPLE_BYTES)
#define LANE(c) (LANES >> 2 * (c) &3)
#define BLOCKS (STEP > 1 ? 1 : CHANNELS)
#define PART(span, i, c) \
  (span).blocks[(c) % BLOCKS].part[((i) *STEP + LANE (c)) / PER_UINT]
#define PART_SHIFT(i, c) (((i) *STEP + LANE (c)) % PER_UINT * 8 * SAMPLE_BYTES)

typedef struct {
  Pixel pixel[SPAN];
  Packed blocks[BLOCKS];
} Span;

INLINE Pixel
load_pixel (const global uchar *src, int x, int y, const ClfChannels *planes)
{
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = load_sample (ROW (src, planes->src[c], y), x * STEP);
  return pixel;
}

INLINE void
store_pixel (global uchar *dst, int x, int y, Pixel pixel,
    const ClfChannels *planes)
{
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    store_sample (ROW (dst, planes->dst[c], y), x * STEP, pixel.channel[c]);
}

INLINE Span
load_span (const global uchar *src, int x, int y, const ClfChannels *planes)
{
  Span span;
#if WIDE
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    if (c < BLOCKS)
      span.blocks[c].bits =
          *(const global span_bits *) (ROW (src, planes->src[c], y) +
              (x * STEP - LANE (c)) * SAMPLE_BYTES);
    UNROLL
    for (int i = 0; i < SPAN; i++)
      span.pixel[i].channel[c] = PART (span, i, c) >> PART_SHIFT (i, c);
  }
#elif CPU_SHAPE
  /* From one address, which leaves the others constants. */
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const global uchar *first = ROW (src, planes->src[c], y) +
        (size_t) x * STEP * SAMPLE_BYTES;
    UNROLL
    for (int i = 0; i < SPAN; i++)
      span.pixel[i].channel[c] = load_sample (first, i * STEP);
  }
#else
  UNROLL
  for (int i = 0; i < SPAN; i++)
    span.pixel[i] = load_pixel (src, x + i, y, planes);
#endif
  return span;
}

INLINE void
store_span (global uchar *dst, int x, int y, Span *span,
    const ClfChannels *planes)
{
#if WIDE
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    UNROLL
    for (int i = 0; i < SPAN; i++)
      PART (*span, i, c) = bitselect (PART (*span, i, c),
          (uint) span->pixel[i].channel[c] << PART_SHIFT (i, c),
          (uint) (sample) ~0u << PART_SHIFT (i, c));
  }
  UNROLL
  for (int c = 0; c < BLOCKS; c++)
    *(global span_bits *) (ROW (dst, planes->dst[c], y) +
        (x * STEP - LANE (c)) * SAMPLE_BYTES) = span->blocks[c].bits;
#else
  UNROLL
  for (int i = 0; i < SPAN; i++)
    store_pixel (dst, x + i, y, span->pixel[i], planes);
#endif
}

INLINE uint
code_of (sample stored)
{
  return (sample) SWAP (stored) >> SHIFT;
}

/* -1 for a deep sample that is a hole. The tables see to 8-bit holes. */
INLINE int
level_of (Pixel pixel, const ClfHisteqArgs *a)
{
#if IS_FLOAT
  const float value = to_value (pixel.channel[0]);
  return is_valid (value, &a->planes)
      ? (int) clamp ((value - a->origin) / a->unit + 0.5f, 0.0f,
            a->n_levels - 1.0f)
      : -1;
#else
  int level = code_of (pixel.channel[0]);
#if CHANNELS == 3
  level = (299 * level + 587 * code_of (pixel.channel[1]) +
              114 * code_of (pixel.channel[2])) /
      1000;
#endif
  if (!DEEP)
    return level;
  level = min (level, a->n_levels - 1);
  return level >= a->first_valid && level <= a->last_valid ? level : -1;
#endif
}

/* The pixel, moved from `level` to `target`. */
INLINE Pixel
move_pixel (Pixel pixel, int level, int target, const ClfHisteqArgs *a)
{
  if (DEEP && level < 0)
    return pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
#if IS_FLOAT
    pixel.channel[c] =
        from_value (clamp (a->origin + target * a->unit, a->planes.valid_min,
                        a->planes.valid_max),
            0);
#else
    const int code = CHANNELS == 1
        ? target
        : clamp ((int) code_of (pixel.channel[c]) + target - level, 0,
              a->n_levels - 1);
    const sample bits = code << SHIFT;
    pixel.channel[c] = SWAP (bits);
#endif
  }
  return pixel;
}

/* The rows of a work-group's block that fall to this work-item. */
#define BLOCK_TOP ((int) get_group_id (1) * BLOCK_HEIGHT)
#define FOR_BLOCK_ROWS(y, planes) \
  for (int y = BLOCK_TOP + (int) get_local_id (0) / ITEMS_X; \
       y < min (BLOCK_TOP + BLOCK_HEIGHT, (planes)->height); y += ITEMS_Y)

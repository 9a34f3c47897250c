/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads and stores pixels, and converts them to and from levels. */

#pragma once

#include "lib/float_samples.cl"
#include "histeq/colour.cl"
#include "histeq/levels.cl"

#define ITEMS_Y (GROUP / ITEMS_X)

typedef struct {
  sample channel[CHANNELS];
} Pixel;

/* An aligned span takes one load for each plane. If the channels are
 * interleaved, one load holds them all, and whatever lies between them. */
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
#define PLACE(c) (CHANNEL_PLACES >> 2 * (c) &3)
#define SPAN_LOADS (STEP > 1 ? 1 : CHANNELS)
#define SPAN_PART(span, i, c) \
  (span).loads[(c) % SPAN_LOADS].part[((i) *STEP + PLACE (c)) / PER_UINT]
#define SPAN_PART_SHIFT(i, c) \
  (((i) *STEP + PLACE (c)) % PER_UINT * 8 * SAMPLE_BYTES)

typedef struct {
  Pixel pixel[SPAN];
  Packed loads[SPAN_LOADS];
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

/* Starts to load a span. A GPU goes on until unpack_span() needs the data. */
INLINE void
fetch_span (Span *span, const global uchar *src, int x, int y,
    const ClfChannels *planes)
{
#if ALIGNED_SPANS
  UNROLL
  for (int c = 0; c < SPAN_LOADS; c++)
    span->loads[c].bits =
        *(const global span_bits *) (ROW (src, planes->src[c], y) +
            (x * STEP - PLACE (c)) * SAMPLE_BYTES);
#elif CPU_SHAPE
  /* With one base address, the others are constant offsets from it. */
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const global uchar *first = ROW (src, planes->src[c], y) +
        (size_t) x * STEP * SAMPLE_BYTES;
    UNROLL
    for (int i = 0; i < SPAN; i++)
      span->pixel[i].channel[c] = load_sample (first, i * STEP);
  }
#else
  UNROLL
  for (int i = 0; i < SPAN; i++)
    span->pixel[i] = load_pixel (src, x + i, y, planes);
#endif
}

INLINE void
unpack_span (Span *span)
{
#if ALIGNED_SPANS
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    UNROLL
    for (int i = 0; i < SPAN; i++)
      span->pixel[i].channel[c] = SPAN_PART (*span, i, c) >>
          SPAN_PART_SHIFT (i, c);
  }
#endif
}

INLINE Span
load_span (const global uchar *src, int x, int y, const ClfChannels *planes)
{
  Span span;

  fetch_span (&span, src, x, y, planes);
  unpack_span (&span);
  return span;
}

INLINE void
store_span (global uchar *dst, int x, int y, Span *span,
    const ClfChannels *planes)
{
#if ALIGNED_SPANS
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    /* Nothing lies between planar samples, and zeroes are quicker to fill in.
     */
    if (STEP == 1)
      span->loads[c].bits = 0;
    UNROLL
    for (int i = 0; i < SPAN; i++)
      SPAN_PART (*span, i, c) = bitselect (SPAN_PART (*span, i, c),
          (uint) span->pixel[i].channel[c] << SPAN_PART_SHIFT (i, c),
          (uint) (sample) ~0u << SPAN_PART_SHIFT (i, c));
  }
  UNROLL
  for (int c = 0; c < SPAN_LOADS; c++)
    *(global span_bits *) (ROW (dst, planes->dst[c], y) +
        (x * STEP - PLACE (c)) * SAMPLE_BYTES) = span->loads[c].bits;
#else
  UNROLL
  for (int i = 0; i < SPAN; i++)
    store_pixel (dst, x + i, y, span->pixel[i], planes);
#endif
}

INLINE uint
code_of (sample stored)
{
  return (SWAP (stored) & SAMPLE_MASK) >> SHIFT;
}

/* An integer hole has a level too. A float that is a hole has -1. */
INLINE int
any_level_of (Pixel pixel, const ClfHisteqArgs *a)
{
#if IS_FLOAT
  const float value = to_value (pixel.channel[0]);
  return is_valid (value, &a->planes)
      ? (int) clamp ((value * a->scale - a->origin) / a->unit + 0.5f, 0.0f,
            N_LEVELS - 1.0f)
      : -1;
#else
  int level = code_of (pixel.channel[0]);
#if CHANNELS == 3
  level = (299 * level + 587 * code_of (pixel.channel[1]) +
              114 * code_of (pixel.channel[2])) /
      1000;
#endif
  return level;
#endif
}

/* An 8-bit hole counts as a level, which the later steps leave alone. */
INLINE bool
is_hole (int level, const ClfHisteqArgs *a)
{
  return IS_FLOAT ? level < 0
                  : DEEP && CHANNELS == 1 && !is_valid_level (level, a);
}

INLINE bool
may_have_holes (const ClfHisteqArgs *a)
{
  return IS_FLOAT || is_hole (0, a) || is_hole (N_LEVELS - 1, a);
}

/* Returns -1 for a hole. */
INLINE int
level_of (Pixel pixel, const ClfHisteqArgs *a)
{
  const int level = any_level_of (pixel, a);

  return is_hole (level, a) ? -1 : level;
}

/* Returns the pixel with its `level` changed to `target`. */
INLINE Pixel
move_pixel (Pixel pixel, int level, int target, const ClfHisteqArgs *a)
{
  /* Only a gray pixel can be a hole. */
  if (DEEP && level < 0) {
    pixel.channel[0] &= SWAP (SAMPLE_MASK);
    return pixel;
  }

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
#if IS_FLOAT
    pixel.channel[c] =
        from_value (clamp ((a->origin + target * a->unit) * a->inverse_scale,
                        a->planes.valid_min, a->planes.valid_max),
            0);
#else
    const int code = CHANNELS == 1
        ? target
        : clamp ((int) code_of (pixel.channel[c]) + target - level, 0,
              N_LEVELS - 1);
    const sample bits = code << SHIFT;
    pixel.channel[c] = SWAP (bits);
#endif
  }
  return pixel;
}

#if CHANNELS == 3
DEFINE_SCALE_COLOUR (scale_colour, float)

/* Does the same by scaling, which keeps hue and saturation. */
INLINE Pixel
scale_pixel (Pixel pixel, int level, int target, const ClfHisteqArgs *a)
{
  const int brightest =
      max (max (code_of (pixel.channel[0]), code_of (pixel.channel[1])),
          code_of (pixel.channel[2]));
  float gain;
  const float dimming = scale_colour (level - a->black, target - a->black,
      brightest - level, a->white - a->black, &gain);
  const float luma = a->black + (target - a->black) * dimming + 0.5f;

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const int code = luma + ((int) code_of (pixel.channel[c]) - level) * gain;
    const sample bits = clamp (code, 0, N_LEVELS - 1) << SHIFT;
    pixel.channel[c] = SWAP (bits);
  }
  return pixel;
}
#else
#define scale_pixel move_pixel
#endif

/* Loops over this work-item's rows of the work-group's region. */
#define REGION_TOP(a) ((int) get_group_id (1) * (a)->region_height)
#define FOR_REGION_ROWS(y, a) \
  for (int y = REGION_TOP (a) + (int) get_local_id (0) / ITEMS_X; \
       y < min (REGION_TOP (a) + (a)->region_height, (a)->planes.height); \
       y += ITEMS_Y)

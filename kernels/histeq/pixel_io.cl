/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads and stores pixels, alone or in spans. A span is the SPAN neighbouring
 * pixels of a row that a work-item takes at a time. */

#pragma once

#include "lib/prelude.cl"

typedef struct {
  sample channel[CHANNELS];
} Pixel;

/* An aligned span is 16 bytes, and takes one load for each plane. If the
 * channels are interleaved, one load holds them all, and whatever lies between
 * them. */
typedef union {
  uint4 bits;
  uint part[4];
} Packed;

/* SPAN_PART is the 32 bits of an aligned span that hold channel `c` of pixel
 * `i`, and SPAN_PART_SHIFT says where in them. */
#define PER_UINT (4 / SAMPLE_BYTES)
#define LANE(c) (CHANNEL_LANES >> 2 * (c) &3)
#define SPAN_LOADS (STEP > 1 ? 1 : CHANNELS)
#define SPAN_PART(span, i, c) \
  (span).loads[(c) % SPAN_LOADS].part[((i) *STEP + LANE (c)) / PER_UINT]
#define SPAN_PART_SHIFT(i, c) \
  (((i) *STEP + LANE (c)) % PER_UINT * 8 * SAMPLE_BYTES)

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
        *(const global uint4 *) (ROW (src, planes->src[c], y) +
            (x * STEP - LANE (c)) * SAMPLE_BYTES);
#else
  /* With one base address, the others are constant offsets from it. */
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const global uchar *first = ROW (src, planes->src[c], y) +
        (size_t) x * STEP * SAMPLE_BYTES;
    UNROLL
    for (int i = 0; i < SPAN; i++)
      span->pixel[i].channel[c] = load_sample (first, i * STEP);
  }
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
    /* Between interleaved channels, the loaded bytes stay. A planar span has no
     * such bytes, and its samples are quicker to merge into zeros. */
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
    *(global uint4 *) (ROW (dst, planes->dst[c], y) +
        (x * STEP - LANE (c)) * SAMPLE_BYTES) = span->loads[c].bits;
#else
  UNROLL
  for (int i = 0; i < SPAN; i++)
    store_pixel (dst, x + i, y, span->pixel[i], planes);
#endif
}

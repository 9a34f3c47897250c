/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads and stores pixels, alone or in spans. A span is the SPAN neighbouring
 * pixels of a row that a work-item takes at a time. */

#pragma once

#include "lib/prelude.cl"

typedef struct {
  sample channel[CHANNELS];
} Pixel;

/* An aligned span takes one load of 16 bytes for each plane. If the channels
 * are interleaved, one load holds them all, and whatever lies between them.
 * Pixels of three samples need three such loads to come out even. */
typedef union {
  uint4 bits;
  uint part[4];
} Packed;

/* SPAN_PART is the 32 bits of an aligned span that hold channel `c` of pixel
 * `i`, and SPAN_PART_SHIFT says where in them. */
#define PER_UINT (4 / SAMPLE_BYTES)
#define LANE(c) (CHANNEL_LANES >> 2 * (c) &3)
#define SPAN_LOADS (STEP == 3 ? 3 : STEP > 1 ? 1 : CHANNELS)
#define SPAN_SAMPLE(i, c) (STEP > 1 ? (i) *STEP + LANE (c) : (c) *SPAN + (i))
#define SPAN_PART(span, i, c) \
  (span) \
      .loads[SPAN_SAMPLE (i, c) / PER_UINT / 4] \
      .part[SPAN_SAMPLE (i, c) / PER_UINT % 4]
#define SPAN_PART_SHIFT(i, c) (SPAN_SAMPLE (i, c) % PER_UINT * 8 * SAMPLE_BYTES)

/* Gives the address of one of the loads of the aligned span at (x, y). */
#define SPAN_ADDRESS(memory, rows, load, x, y) \
  (ROW (memory, (rows)[STEP > 1 ? 0 : load], y) + \
      ((x) *STEP - LANE (0)) * SAMPLE_BYTES + (STEP > 1 ? 16 * (load) : 0))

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
  for (int i = 0; i < SPAN_LOADS; i++)
    span->loads[i].bits =
        *(const global uint4 *) SPAN_ADDRESS (src, planes->src, i, x, y);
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
  /* Between interleaved channels, the loaded bytes stay. A span that has no
   * such bytes is quicker to merge into zeros. */
  UNROLL
  for (int i = 0; i < SPAN_LOADS; i++) {
    if (STEP == 1 || STEP == CHANNELS)
      span->loads[i].bits = 0;
  }
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    UNROLL
    for (int i = 0; i < SPAN; i++)
      SPAN_PART (*span, i, c) = bitselect (SPAN_PART (*span, i, c),
          (uint) span->pixel[i].channel[c] << SPAN_PART_SHIFT (i, c),
          (uint) (sample) ~0u << SPAN_PART_SHIFT (i, c));
  }
  UNROLL
  for (int i = 0; i < SPAN_LOADS; i++)
    *(global uint4 *) SPAN_ADDRESS (dst, planes->dst, i, x, y) =
        span->loads[i].bits;
#else
  UNROLL
  for (int i = 0; i < SPAN; i++)
    store_pixel (dst, x + i, y, span->pixel[i], planes);
#endif
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads and writes strips on a CPU. A strip is up to STRIP neighbouring pixels
 * of a row.
 *
 * Counting and looking up take pixels one by one, but the arithmetic before and
 * after need not. Here it has loops of its own, which compilers vectorise. */

#pragma once

#include "histeq/pixel_levels.cl"

#if CPU_SHAPE
#define STRIP 512

/* Left to itself, the compiler takes only eight pixels at a time. */
#define WIDE_VECTORS \
  _Pragma ("clang loop vectorize_width(32) interleave_count(1)")
#define FOR_STRIP(i, n) WIDE_VECTORS for (ptrdiff_t i = 0; i < (n); i++)

/* With WHOLE_PIXELS, the channels lie at constant offsets from one address. The
 * compiler can then load and store them together. */
#define STRIP_START(memory, rows, c, x, y) \
  (WHOLE_PIXELS ? ROW (memory, (rows)[0], y) + \
              (ptrdiff_t) ((x) *STEP - LANE (0)) * SAMPLE_BYTES \
                : ROW (memory, (rows)[c], y) + \
              (ptrdiff_t) ((x) *STEP) * SAMPLE_BYTES)
#define STRIP_LANE(c) (WHOLE_PIXELS ? LANE (c) : 0)
#define PIXEL_OFFSET(i) ((i) * (STEP * SAMPLE_BYTES))

/* Whole pixels of four bytes are moved as words. Shifts take those apart in
 * fewer instructions than the shuffles that bytes would need. */
#define AS_WORDS (WHOLE_PIXELS && STEP == 4 && SAMPLE_BYTES == 1)
#define WORD(memory, rows, x, y, i) \
  (*(global unaligned_word *) (STRIP_START (memory, rows, 0, x, y) + \
      PIXEL_OFFSET (i)))

typedef uint unaligned_word __attribute__ ((aligned (1)));

INLINE Pixel
load_from_strip (const global uchar *src, int x, int y, ptrdiff_t i,
    const ClfChannels *planes)
{
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = AS_WORDS
        ? WORD (src, planes->src, x, y, i) >> 8 * LANE (c)
        : load_sample (STRIP_START (src, planes->src, c, x, y) +
                  PIXEL_OFFSET (i),
              STRIP_LANE (c));
  return pixel;
}

/* A whole pixel of four samples takes its fourth from `src`. */
INLINE void
store_in_strip (const global uchar *restrict src, global uchar *restrict dst,
    int x, int y, ptrdiff_t i, Pixel pixel, const ClfChannels *planes)
{
  const int fourth = 6 - LANE (0) - LANE (1) - LANE (2);

  if (AS_WORDS) {
    uint word = WORD (src, planes->src, x, y, i) & 0xffu << 8 * fourth;

    UNROLL
    for (int c = 0; c < CHANNELS; c++)
      word |= (uint) pixel.channel[c] << 8 * LANE (c);
    WORD (dst, planes->dst, x, y, i) = word;
    return;
  }
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    store_sample (STRIP_START (dst, planes->dst, c, x, y) + PIXEL_OFFSET (i),
        STRIP_LANE (c), pixel.channel[c]);
  if (WHOLE_PIXELS && STEP == 4) {
    store_sample (STRIP_START (dst, planes->dst, 0, x, y) + PIXEL_OFFSET (i),
        fourth,
        load_sample (STRIP_START (src, planes->src, 0, x, y) + PIXEL_OFFSET (i),
            fourth));
  }
}

/* Finds the `levels` of the `n` pixels from (x, y) on. */
INLINE void
find_strip_levels (const global uchar *restrict src, int x, int y, int n,
    int *restrict levels, const ClfHisteqArgs *a)
{
  FOR_STRIP (i, n)
    levels[i] = level_of (load_from_strip (src, x, y, i, &a->planes), a);
}

/* Takes those pixels to their `targets`, in the way that `chroma` says. */
INLINE void
map_strip (const global uchar *restrict src, global uchar *restrict dst, int x,
    int y, int n, const int *restrict levels, const int *restrict targets,
    const ClfHisteqArgs *a)
{
  if (CHANNELS == 3 && a->scales_chroma) {
    FOR_STRIP (i, n)
      store_in_strip (src, dst, x, y, i,
          scale_pixel (load_from_strip (src, x, y, i, &a->planes), levels[i],
              targets[i], a),
          &a->planes);
  } else {
    FOR_STRIP (i, n)
      store_in_strip (src, dst, x, y, i,
          move_pixel (load_from_strip (src, x, y, i, &a->planes), levels[i],
              targets[i], a),
          &a->planes);
  }
}
#endif

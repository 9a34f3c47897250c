/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies a stretch of one channel's row between the frame and a line, in which
 * the samples lie side by side as they are stored.
 *
 * An interleaved channel is shuffled out of `step` vectors that start with its
 * sample. Those reach into the pixel after the sixteenth, which therefore has
 * to belong to the stretch too. */

#pragma once

#include "lib/float_samples.cl"
#include "bilateral/args.h"

typedef sample Interleaved __attribute__ ((ext_vector_type (64)));

#define SIXTEEN(memory, i) \
  (*(global unaligned_sample16 *) ((global uchar *) (memory) + \
      (i) *SAMPLE_BYTES))

/* Calls `function` with the step as a constant, for the sake of its shuffles.
 */
#define WITH_STEP(step, function, ...) \
  ((step) == 1          ? function (__VA_ARGS__, 1) \
          : (step) == 2 ? function (__VA_ARGS__, 2) \
          : (step) == 3 ? function (__VA_ARGS__, 3) \
                        : function (__VA_ARGS__, 4))

/* Copies as many of `count` pixels as vectors can, and returns that number. The
 * last vector overlaps the one before it. */
INLINE int
gather_vectors (global sample *line, const global uchar *row, int count,
    const int step)
{
  const int last = count - 16 - (step > 1);

  for (int x = 0; last >= 0 && x < last + 16; x += 16) {
    const int at = x < last ? x : last;
#define PART(i) (i < step ? SIXTEEN (row, at * step + 16 * i) : (sample16) 0)
    const Interleaved all =
        (Interleaved) (PART (0), PART (1), PART (2), PART (3));
    sample16 own;

    UNROLL
    for (int i = 0; i < 16; i++)
      own[i] = all[i * step];
    SIXTEEN (line, at) = own;
  }
  return last < 0 ? 0 : last + 16;
}

/* Does the same the other way. The other channels are written back as they
 * were. */
INLINE int
scatter_vectors (const global sample *line, global uchar *row, int count,
    const int step)
{
  const int last = count - 16 - (step > 1);

  for (int x = 0; last >= 0 && x < last + 16; x += 16) {
    const int at = x < last ? x : last;
    const sample16 own = SIXTEEN (line, at);

    UNROLL
    for (int part = 0; part < 16 * step; part += 16) {
      sample16 mixed = SIXTEEN (row, at * step + part);

      UNROLL
      for (int i = 0; i < 16; i++)
        mixed[i] = (part + i) % step ? mixed[i] : own[(part + i) / step];
      SIXTEEN (row, at * step + part) = mixed;
    }
  }
  return last < 0 ? 0 : last + 16;
}

/* Reads `count` pixels of channel `c` from (x, y) on. They may lie outside the
 * frame. */
OUTLINE void
read_line (global sample *restrict line, const global uchar *restrict src,
    int c, int x, int y, int count, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const int row = border_index (y, planes->height, a->window.border);
  const int left = max (-x, 0);
  const int inside = row < 0 ? 0 : min (count, planes->width - x) - left;
  const int done = WITH_STEP (planes->step, gather_vectors, line + left,
      ROW (src, planes->src[c], row) + (x + left) * planes->step * SAMPLE_BYTES,
      inside);

#pragma unroll 1
  for (int i = 0; i < count - done; i++) {
    const int at = i < left ? i : i + done;
    line[at] = load_bordered (src, planes->src[c], planes->step,
        (int2) (planes->width, planes->height), x + at, y, a->window);
  }
}

/* Writes `count` pixels of channel `c` from (x, y) on. */
OUTLINE void
write_line (const global sample *restrict line, global uchar *restrict dst,
    int c, int x, int y, int count, const ClfChannels *planes)
{
  const int step = planes->step;
  global uchar *row = ROW (dst, planes->dst[c], y) + x * step * SAMPLE_BYTES;

#pragma unroll 1
  for (int i = WITH_STEP (step, scatter_vectors, line, row, count); i < count;
       i++)
    store_sample (row, i * step, line[i]);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Brings frames into the working planes and back. */

#pragma once

#include "denoise/work_planes.cl"
#include "lib/float_samples.cl"

/* Indexing the arguments by a variable would copy them out of the registers. */
#define PICK(array, i) \
  ((i) == 0          ? (array)[0] \
          : (i) == 1 ? (array)[1] \
          : (i) == 2 ? (array)[2] \
                     : (array)[3])

INLINE int
mirror (int i, int size)
{
  return clamp (min (max (i, -1 - i), 2 * size - 1 - i), 0, size - 1);
}

#if CPU_SHAPE
/* This may read up to the sample after the last. */
INLINE slice
load_inside (const global uchar *row, int x, int step)
{
  float values[8];

#if !UNALIGNED
  typedef sample run __attribute__ ((ext_vector_type (8), aligned (1)));
  const global run *from =
      (const global run *) ((const global sample *) row + x * step);
  if (step <= 2) {
    const run stored = step == 1 ? from[0] : (run) (from[0].even, from[1].even);
    return __builtin_convertvector((SWAP (stored) & SAMPLE_MASK) >> SHIFT,
        float8);
  }
#endif
  UNROLL
  for (int i = 0; i < 8; i++)
    values[i] = to_value (load_sample (row, (x + i) * step));
  return vload8 (0, values);
}

OUTLINE slice
load_mirrored (const global uchar *row, int x, int width, int step)
{
  slice values = 0;

#pragma unroll 1
  for (int i = 0; i < 8; i++)
    values = (slice) (values.s1234, values.s567,
        to_value (load_sample (row, mirror (x + i, width) * step)));
  return values;
}
#endif

/* Gives the block of a channel at (x, y). The frame is mirrored at its edges.
 */
INLINE void
load_block (slice *block, const global uchar *src, const ClfMix *mix,
    int channel, int x, int y)
{
  FOR_ROWS (i)
    block[i] = 0;
#pragma unroll 1
  for (int plane = 0; plane < mix->count; plane++) {
    const float weight = clf_mixings[mix->mixing][channel][plane];
    if (weight == 0)
      continue;

    const ClfRows rows = PICK (mix->src, plane);
    const int width = PICK (mix->widths, plane);
    const int height = PICK (mix->heights, plane);
#if CPU_SHAPE
    if (x >= 0 && y >= 0 && x + 10 <= width && y + 8 <= height) {
      FOR_ROWS (i)
        block[i] += weight * load_inside (ROW (src, rows, y + i), x, mix->step);
      continue;
    }
#endif
    FOR_ROWS (i) {
      const global uchar *row = ROW (src, rows, mirror (y + i, height));
#if CPU_SHAPE
      block[i] += weight * load_mirrored (row, x, width, mix->step);
#else
      block[i] += weight *
          to_value (load_sample (row,
              mirror (x + FIRST_COLUMN, width) * mix->step));
#endif
    }
  }
}

/* Replaces the current plane with the frame, and describes its cells. */
KERNEL (GROUP, 1)
void
import_frame (const global uchar *restrict src, global uchar *restrict memory,
    ClfDenoisePair pair)
{
  DECLARE_EXCHANGE;
  const ClfDenoiseArgs a = own_args (&pair);
  const int channel = a.channel;
  const int y = a.row;
  const Plane current = own_plane (memory, a.current, &a);

  bool has_changed = a.past_frames == 0;

  FOR_EACH_BLOCK (x, a.row_group, a.across) {
    global precise *to = current.samples + 8 * (y * current.width + x);
    const bool compares = a.past_frames && IS_WANTED (a.row_group, a.across);
    slice block[8];
    twin sums = 0;

    load_block (block, src, &a.mix, channel, 8 * x - CLF_MARGIN,
        8 * y - CLF_MARGIN);
    FOR_ROWS (i) {
      const slice stored = AS_STORED (block[i] * UNIT + ZERO);
      const slice difference =
          compares ? stored - load_slice (to + i * current.width) : 0;

      sums += (twin) (block[i], difference * difference);
      block[i] = stored;
    }
    if (IS_WANTED (a.row_group, a.across)) {
      FOR_ROWS (i)
        store_slice (to + i * current.width, block[i]);
    }

    const float2 means = add_up (sums, exchange) / 64;
    global ClfCell *cell = cells_of (memory, channel, &a) + y * a.across + x;
    if (FIRST_COLUMN == 0 && IS_WANTED (a.row_group, a.across)) {
      cell->brightness = means.x;
      cell->change = means.y / (UNIT * UNIT);
      cell->past_variance = 1;
    }
    has_changed |= means.y > 0;
  }
  /* All who store here store the same number. */
  if (has_changed && FIRST_COLUMN == 0)
    *(global uint *) AT (memory, a.change_marks + y % CLF_CHANGE_MARKS) =
        a.frame_number;
}

/* Stores the values that fall within a row of `width` samples. */
INLINE void
store_samples (global uchar *row, int x, int width, slice values,
    const ClfMix *mix)
{
#if CPU_SHAPE
  typedef sample run __attribute__ ((ext_vector_type (8), aligned (1)));
  const run bits =
      __builtin_convertvector(as_uint8 (ROUND_TO_CODES (values, mix->max_code))
              << SHIFT,
          run);
  const run stored = SWAP (bits);

  if (x + 8 <= width && mix->step == 1) {
    *(global run *) (row + x * SAMPLE_BYTES) = stored;
  } else {
    UNROLL
    for (int i = 0; i < 8; i++) {
      if (x + i < width)
        store_sample (row, (x + i) * mix->step, stored[i]);
    }
  }
#else
  if (x + FIRST_COLUMN < width)
    store_sample (row, (x + FIRST_COLUMN) * mix->step,
        from_value (values, mix->max_code));
#endif
}

/* Noise that is clipped at the end of the range shifts the mean away from it.
 * Returns that shift, for a mean that is `distance` sigmas from the end. */
INLINE slice
clipping_bias (slice distance)
{
  const slice nearness =
      AT_LEAST (1 - distance * (1 / CLF_CLIPPING_REACH), 0.0f);

  return (nearness * nearness) * (nearness * nearness);
}

/* Unmixes the output planes into the frame. Here a channel is one of its
 * planes. */
KERNEL (GROUP, 1)
void
export_frame (global uchar *restrict memory, global uchar *restrict dst,
    ClfDenoisePair pair)
{
  const ClfDenoiseArgs a = own_args (&pair);
  const int plane = a.channel;
  const ClfRows rows = PICK (a.mix.dst, plane);
  const int width = PICK (a.mix.widths, plane);
  const int y = a.row;
  const int height = min (8, PICK (a.mix.heights, plane) - 8 * y);

  FOR_EACH_BLOCK (x, a.row_group, DIV_UP (width, 8)) {
    const int tile = (y + 1) / 2 * (a.across / 2) + (x + 1) / 2;
    float removed = 1e-12f;
    slice block[8] = { 0 };

#pragma unroll 1
    for (int channel = 0; channel < a.mix.count; channel++) {
      const Plane output =
          plane_of (memory, a.output, a.across, a.down, channel);
      const float weight = clf_unmixings[a.mix.mixing][plane][channel];
      if (weight == 0)
        continue;
      removed += weight * weight * tiles_of (memory, channel, &a)[tile].removed;
      prefetch_next_row (output, x, y + 1);
      FOR_ROWS (i)
        block[i] += weight / UNIT *
            (load_slice (output.samples +
                 (8 * y + min (i, height) + CLF_MARGIN) * output.width + 8 * x +
                 CLF_MARGIN) -
                ZERO);
    }

    /* The shifts from the two ends must not meet in the middle. */
    const float sigma = AT_MOST (native_sqrt (removed),
        a.mix.max_code / (2 * CLF_CLIPPING_REACH));
    const float per_sigma = native_recip (sigma);
    UNROLL_ON_GPU
    for (int i = 0; i < 8; i++) {
      const slice room = a.mix.max_code - block[i];
      const slice bias = sigma *
          clipping_bias (AT_MOST (block[i], room) * per_sigma);
      if (i < height && IS_WANTED (a.row_group, DIV_UP (width, 8)))
        store_samples (ROW (dst, rows, 8 * y + i), 8 * x, width,
            block[i] + (block[i] < room ? -bias : bias), &a.mix);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Brings frames into the working planes and back. */

#pragma once

#include "denoise/work_planes.cl"

/* Indexing the arguments by a variable would copy them out of the registers. */
#define PICK(array, i) \
  ((i) == 0          ? (array)[0] \
          : (i) == 1 ? (array)[1] \
          : (i) == 2 ? (array)[2] \
                     : (array)[3])

#if CPU_SHAPE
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
    const float weight = mixings[mix->mixing][channel][plane];
    if (weight == 0)
      continue;

    const ClfRows rows = PICK (mix->src, plane);
    const int width = PICK (mix->widths, plane);
    const int height = PICK (mix->heights, plane);
#if CPU_SHAPE
    if (x >= 0 && y >= 0 && x + 10 <= width && y + 8 <= height) {
      FOR_ROWS (i)
        block[i] += weight *
            load_eight_values (ROW (src, rows, y + i), x, mix->step);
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

  FOR_EACH_BLOCK (x, a.row_group, a.across) {
    global precise *to = current.samples + 8 * (y * current.width + x);
    slice block[8];
    twin sums = 0;
    slice change = 0;

    load_block (block, src, &a.mix, channel, 8 * x - CLF_MARGIN,
        8 * y - CLF_MARGIN);
    FOR_ROWS (i) {
      sums += (twin) (block[i], block[i] * block[i]);
      block[i] = AS_STORED (block[i] * UNIT + ZERO);

      const slice difference = IS_WANTED (a.row_group, a.across)
          ? block[i] - load_slice (to + i * current.width)
          : 0;
      change += difference * difference;
    }
    if (IS_WANTED (a.row_group, a.across)) {
      FOR_ROWS (i)
        store_slice (to + i * current.width, block[i]);
    }

    const float2 means = add_up (sums, exchange) / 64;
    const float mean_change = add_up ((twin) (change, change), exchange).x / 64;
    global ClfCell *cell = cells_of (memory, channel, &a) + y * a.across + x;
    if (FIRST_COLUMN == 0 && IS_WANTED (a.row_group, a.across)) {
      cell->brightness = means.x;
      cell->variance = fabs (means.y - means.x * means.x);
      cell->change = mean_change;
    }
  }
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
  const slice nearness = AT_LEAST (1 - distance * (1 / 2.2f), 0.0f);

  return (nearness * nearness) * (nearness * nearness);
}

/* Returns the sigma that clipping can have acted on in a cell of the frame. A
 * flat bar has none, whatever the noise around it. */
INLINE float
clipped_sigma (global uchar *memory, const global ClfNoise *models, int x,
    int y, const ClfDenoiseArgs *a)
{
  int channel = 0;

  /* The first channel that a plane is made of holds its brightness. */
  while (unmixings[a->mix.mixing][a->channel][channel] == 0)
    channel++;

  const global ClfNoise *noise = models + a->mix.first_model + channel;
  const global ClfCell *cell = cells_of (memory, channel, a) +
      (y + 1) * a->across + x + 1;
  const float sigma = (a->strength < 1 ? a->strength : 1) *
      sigma_at (noise, cell->brightness, 8 * x + 4, 8 * y + 4);
  const float most = 1.5f * native_sqrt (cell->variance);

  return (sigma < most ? sigma : most) * noise->gain + 1e-6f;
}

/* Unmixes the output planes into the frame. Here a channel is one of its
 * planes. */
KERNEL (GROUP, 1)
void
export_frame (global uchar *restrict memory, global uchar *restrict dst,
    const global ClfNoise *restrict models, ClfDenoisePair pair)
{
  const ClfDenoiseArgs a = own_args (&pair);
  const int plane = a.channel;
  const ClfRows rows = PICK (a.mix.dst, plane);
  const int width = PICK (a.mix.widths, plane);
  const int y = a.row;
  const int height = min (8, PICK (a.mix.heights, plane) - 8 * y);

  FOR_EACH_BLOCK (x, a.row_group, DIV_UP (width, 8)) {
    const float sigma = clipped_sigma (memory, models, x, y, &a);
    const float per_sigma = native_recip (sigma);
    slice block[8] = { 0 };

#pragma unroll 1
    for (int channel = 0; channel < a.mix.count; channel++) {
      const Plane output =
          plane_of (memory, a.output, a.across, a.down, channel);
      const float weight = unmixings[a.mix.mixing][plane][channel] / UNIT;
      if (weight == 0)
        continue;
      prefetch_next_row (output, x, y + 1);
      FOR_ROWS (i)
        block[i] += weight *
            (load_slice (output.samples +
                 (8 * y + min (i, height) + CLF_MARGIN) * output.width + 8 * x +
                 CLF_MARGIN) -
                ZERO);
    }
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

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Brings frames into the denoiser's working planes and back. Those hold samples
 * with a fraction, in whole 8x8 cells. The third axis of a launch is the
 * channel. */

#pragma once

#include "denoise/args.h"
#include "denoise/lanes.cl"
#include "noise/model.cl"

#if SAMPLE_BYTES == 1
/* This fixed point has room for differences of colours, and for ringing. */
typedef ushort precise;
#define UNIT 128.0f
#define ZERO 24576.0f
#define AS_STORED(v) CONVERT (CONVERT ((v) + 0.5f, int), float)
#else
typedef float precise;
#define UNIT 1.0f
#define ZERO 0.0f
#define AS_STORED(v) (v)
#endif

#if CPU_SHAPE
typedef precise stored_lanes
    __attribute__ ((ext_vector_type (8), aligned (sizeof (precise))));
#else
typedef precise stored_lanes;
#endif

typedef struct {
  global precise *samples;
  int width, height;
} Plane;

INLINE Plane
plane_of (global uchar *memory, uint offset, int across, int down, int channel)
{
  const Plane plane = { (global precise *) (memory + offset) +
        channel * across * down * 64,
    8 * across, 8 * down };
  return plane;
}

INLINE Plane
own_plane (global uchar *memory, uint offset, const ClfDenoiseArgs *a)
{
  return plane_of (memory, offset, a->across, a->down, get_group_id (2));
}

/* The filters work in the units that are stored, which saves conversions. */
INLINE lanes
load_lanes (const global precise *from)
{
  return CONVERT (*(const global stored_lanes *) (from + FIRST_LANE), float);
}

/* Adding 2^23 rounds to the nearest, and leaves that in the low bits. */
#define ROUND_TO_CODES(v, most) \
  BITS_AS (at_most (at_least (v, 0.0f), most) + 0x1p23f, uint)

INLINE void
store_lanes (global precise *to, lanes values)
{
#if SAMPLE_BYTES == 1
  *(global stored_lanes *) (to + FIRST_LANE) =
      CONVERT (ROUND_TO_CODES (values, 65535.0f), ushort);
#else
  *(global stored_lanes *) (to + FIRST_LANE) = values;
#endif
}

/* Returns a place from which `count` samples can be read. Beyond the plane's
 * left and right they are those of another row, which is as good as any guess
 * at what lies outside. */
INLINE const global precise *
row_near (Plane plane, int x, int y, int count)
{
  return plane.samples +
      clamp (clamp (y, 0, plane.height - 1) * plane.width + x, 0,
          plane.height * plane.width - count);
}

INLINE global ClfCell *
cells_of (global uchar *memory, int channel, const ClfDenoiseArgs *a)
{
  return (global ClfCell *) (memory + a->cells) + channel * a->across * a->down;
}

/* Returns the variance to remove at (x, y) of a working plane, in the squares
 * of its units. */
INLINE float
variance_at (const global ClfNoise *noise, float brightness, int x, int y,
    const ClfDenoiseArgs *a)
{
  const float sigma = a->strength *
      sigma_at (noise, brightness, x - CLF_MARGIN, y - CLF_MARGIN);

  return (sigma * sigma + 1e-4f) * (UNIT * UNIT);
}

/* Replaces the current plane with the frame, and describes its cells. */
KERNEL (GROUP, 1)
void
import_frame (const global uchar *restrict src, global uchar *restrict memory,
    ClfDenoiseArgs a)
{
  DECLARE_BOARD;
  const int channel = get_group_id (2);
  const int y = get_group_id (1);
  const Plane current = own_plane (memory, a.current, &a);

  FOR_EACH_BLOCK (x, a.across) {
    lanes sum = 0;
    lanes squares = 0;
    lanes change = 0;

    UNROLL_ON_GPU
    for (int i = 0; i < 8; i++) {
      const int row = 8 * y + i;
      global precise *to = current.samples + row * current.width + 8 * x;
      const int2 from = (int2) (8 * x + FIRST_LANE, row) - CLF_MARGIN;
#if CPU_SHAPE
      const lanes values = load_eight (src, &a.mix, channel, from.x, from.y);
#else
      const lanes values = load_one (src, &a.mix, channel, from.x, from.y);
#endif
      const lanes stored = AS_STORED (values * UNIT + ZERO);
      lanes difference = 0;
      if (IS_WANTED (a.across)) {
        difference = stored - load_lanes (to);
        store_lanes (to, stored);
      }
      sum += values;
      squares += values * values;
      change += difference * difference;
    }

    const float mean = total (sum, board) / 64;
    const float mean_square = total (squares, board) / 64;
    const float mean_change = total (change, board) / 64;
    global ClfCell *cell = cells_of (memory, channel, &a) + y * a.across + x;
    if (FIRST_LANE == 0 && IS_WANTED (a.across)) {
      cell->brightness = mean;
      cell->variance = fabs (mean_square - mean * mean);
      cell->change = mean_change;
    }
  }
}

/* Stores the lanes that fall within a row of `width` samples. */
INLINE void
store_samples (global uchar *row, int x, int width, lanes values,
    const ClfMix *mix)
{
#if CPU_SHAPE
  typedef sample run __attribute__ ((ext_vector_type (8), aligned (1)));
  const run bits =
      __builtin_convertvector(ROUND_TO_CODES (values, mix->max_code) << SHIFT,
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
  if (x + FIRST_LANE < width)
    store_sample (row, (x + FIRST_LANE) * mix->step,
        from_value (values, mix->max_code));
#endif
}

/* Indexing the arguments by a variable would copy them out of the registers. */
#define PICK(array, i) \
  ((i) == 0          ? (array)[0] \
          : (i) == 1 ? (array)[1] \
          : (i) == 2 ? (array)[2] \
                     : (array)[3])

/* Noise that is clipped at the end of the range shifts the mean away from it.
 * Returns that shift, for a mean that is `distance` sigmas from the end. */
INLINE lanes
clipping_bias (lanes distance)
{
  const lanes nearness = at_least (1 - distance * (1 / 2.2f), 0.0f);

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
  while (unmixings[a->mix.mixing][get_group_id (2)][channel] == 0)
    channel++;

  const global ClfNoise *noise = models + a->mix.first_model + channel;
  const global ClfCell *cell = cells_of (memory, channel, a) +
      (y + 1) * a->across + x + 1;
  const float sigma = (a->strength < 1 ? a->strength : 1) *
      sigma_at (noise, cell->brightness, 8 * x + 4, 8 * y + 4);
  const float most = 1.5f * native_sqrt (cell->variance);

  return (sigma < most ? sigma : most) * noise->gain + 1e-6f;
}

/* Unmixes the output planes into the frame. Here the third axis is its plane.
 */
KERNEL (GROUP, 1)
void
export_frame (global uchar *restrict memory, global uchar *restrict dst,
    const global ClfNoise *restrict models, ClfDenoiseArgs a)
{
  const int plane = get_group_id (2);
  const ClfRows rows = PICK (a.mix.dst, plane);
  const int width = PICK (a.mix.widths, plane);
  const int y = get_group_id (1);
  const int height = min (8, PICK (a.mix.heights, plane) - 8 * y);

  FOR_EACH_BLOCK (x, DIV_UP (width, 8)) {
    const float sigma = clipped_sigma (memory, models, x, y, &a);
    const float per_sigma = native_recip (sigma);
    lanes block[8] = { 0 };

#pragma unroll 1
    for (int channel = 0; channel < a.mix.count; channel++) {
      const Plane output =
          plane_of (memory, a.output, a.across, a.down, channel);
      const float weight = unmixings[a.mix.mixing][plane][channel] / UNIT;
      if (weight == 0)
        continue;
      FOR_ROWS (i)
        block[i] += weight *
            (load_lanes (output.samples +
                 (8 * y + min (i, height) + CLF_MARGIN) * output.width + 8 * x +
                 CLF_MARGIN) -
                ZERO);
    }
    UNROLL_ON_GPU
    for (int i = 0; i < 8; i++) {
      const lanes room = a.mix.max_code - block[i];
      const lanes bias = sigma *
          clipping_bias (at_most (block[i], room) * per_sigma);
      if (i < height && IS_WANTED (DIV_UP (width, 8)))
        store_samples (ROW (dst, rows, 8 * y + i), 8 * x, width,
            block[i] + (block[i] < room ? -bias : bias), &a.mix);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Filters the DCT of overlapping 8x8 blocks, over time and then spatially.
 *
 * Each coefficient of the running average moves towards the frame's by a Kalman
 * gain, which rises to 1 where the two differ by more than noise explains. The
 * gain is also the share of the noise that the average then holds, and that is
 * what a Wiener filter takes out of the output. The average itself is never
 * filtered spatially, so a still scene converges on its true detail.
 *
 * Blocks lie 4 apart, from 4 before the plane. Each of the four phases of that
 * grid tiles a plane of its own, once for the average and once for the output.
 */

#pragma once

#include "lib/dct.cl"
#include "denoise/work_planes.cl"
#include "denoise/motion_compensate.cl"

/* These constants are fitted for PSNR on fixed and hand-held footage, and are
 * in variances of the noise.
 *
 * An innovation is the squared difference between the frame and the average.
 * Above a threshold it adds to the average's error variance, both for the whole
 * block and for each coefficient. At the lowest frequencies, where a trail
 * would show, its square adds too. */
#define MAX_INNOVATION 30.0f
#define BLOCK_THRESHOLD 1.35f
#define BLOCK_SLOPE 2.6f
#define COEFFICIENT_THRESHOLD 6.5f
#define COEFFICIENT_SLOPE 0.03f
#define LOW_FREQUENCY_CURVE 0.08f
#define NEIGHBOUR_INNOVATION 1.6f

/* Every frame adds to the error variance, and motion adds up to a limit. */
#define STILL_DRIFT 0.003f
#define MOVING_DRIFT 0.05f
#define DRIFT_PER_PIXEL 0.1f

/* The Wiener filter halves a coefficient whose power, with its neighbours', is
 * HALF_POWER. */
#define NEIGHBOUR_POWER 3.3f
#define HALF_POWER 14.5f

#define BLOCKS_X(a) CLF_DCT_BLOCKS ((a)->width)
#define BLOCKS_Y(a) CLF_DCT_BLOCKS ((a)->height)

/* Plane `phase` is shifted by 4 along the axes whose bit is clear. */
INLINE Plane
phase_plane (global uchar *work, int phase, bool output,
    const ClfDenoiseArgs *a)
{
  const int size = CLF_PHASE_SIZE (a->width) * CLF_PHASE_SIZE (a->height);
  const Plane plane = { (global work_sample *) (work + a->phases) +
        (get_group_id (2) * CLF_PHASE_PLANES + phase * 2 + output) *
            (size_t) size,
    CLF_PHASE_SIZE (a->width), CLF_PHASE_SIZE (a->height) };
  return plane;
}

/* Blocks hang over the plane by half of their width, and are mirrored there. */
INLINE void
load_block (float8 *block, Plane plane, int left, int top)
{
  const int x = clamp (left, 0, plane.width - 8);

  UNROLL
  for (int i = 0; i < 8; i++) {
    const int y = top + i < 0 ? -1 - (top + i)
                              : min (top + i, 2 * plane.height - 1 - (top + i));
    block[i] = widen (LOAD8_BY_FOURS (plane.samples + y * plane.width + x));
  }
  if (left != x) {
    UNROLL
    for (int i = 0; i < 8; i++)
      block[i] = left < x ? block[i].s32100123 : block[i].s45677654;
  }
}

INLINE void
store_block (Plane plane, int x, int y, float8 *block)
{
  inverse_dct (block);
  UNROLL
  for (int i = 0; i < 8; i++)
    store_row (plane, x / 2 * 8, y / 2 * 8 + i, block[i]);
}

/* Returns each block's share of the noise that is left in the average. */
INLINE global ushort *
uncertainties (global uchar *past, uint offset, const ClfDenoiseArgs *a)
{
  return (global ushort *) (past + offset) +
      get_group_id (2) * BLOCKS_X (a) * BLOCKS_Y (a);
}

INLINE float
past_uncertainty (global uchar *past, int x, int y, const ClfDenoiseArgs *a)
{
  const float2 moved = vector_at (past, 4 * x, 4 * y, a) * 0.25f +
      (float2) (x + 0.5f, y + 0.5f);
  const int column = clamp ((int) moved.x, 0, BLOCKS_X (a) - 1);
  const int row = clamp ((int) moved.y, 0, BLOCKS_Y (a) - 1);

  return uncertainties (past, a->uncertainty[0],
             a)[row * BLOCKS_X (a) + column] /
      65535.0f;
}

/* Returns the mean of each value's four neighbours. The block is mirrored at
 * its edges. */
INLINE float8
neighbourhood (const float8 *values, int row)
{
  return 0.25f *
      (values[row ? row - 1 : 1] + values[row < 7 ? row + 1 : 6] +
          values[row].s10123456 + values[row].s12345676);
}

/* Moves `average` towards `block`, which it leaves holding the gains. */
INLINE void
average_over_time (float8 *average, float8 *block, const float8 *per_variance,
    float uncertainty, float drift)
{
  /* Squared differences are in units of what noise alone would give. */
  const float per_expected = native_recip (1 + uncertainty);
  float8 innovation[8];
  float8 total = 0;

  UNROLL
  for (int i = 0; i < 8; i++) {
    block[i] -= average[i];
    innovation[i] =
        at_most (block[i] * block[i] * per_variance[i] * per_expected, 1e6f);
    total += at_most (innovation[i], MAX_INNOVATION);
  }

  const float overall = fmax (sum_of (total) / 64 - BLOCK_THRESHOLD, 0.0f);
  const float prior = uncertainty + drift + BLOCK_SLOPE * overall;
  UNROLL
  for (int i = 0; i < 8; i++) {
    const float8 change = at_least (MUL_ADD (neighbourhood (innovation, i),
                                        NEIGHBOUR_INNOVATION, innovation[i]) -
            COEFFICIENT_THRESHOLD * native_recip (1 + overall),
        0.0f);
    const float8 curve =
        (int8) (0, 1, 2, 3, 4, 5, 6, 7) + i <= 1 ? LOW_FREQUENCY_CURVE : 0.0f;
    const float8 variance =
        MUL_ADD (change, MUL_ADD (change, curve, COEFFICIENT_SLOPE), prior);
    const float8 gain = 1 - native_recip (1 + variance);
    average[i] = MUL_ADD (gain, block[i], average[i]);
    block[i] = gain;
  }
}

/* Turns `gains` into the output's coefficients. */
INLINE void
filter_spatially (float8 *gains, const float8 *average,
    const float8 *per_variance)
{
  float8 power[8];

  UNROLL
  for (int i = 0; i < 8; i++)
    power[i] = at_most (average[i] * average[i] * per_variance[i], 1e12f);
  power[0].x = 0.5f * (power[0].y + power[1].x);

  UNROLL
  for (int i = 0; i < 8; i++) {
    const float8 estimate =
        MUL_ADD (neighbourhood (power, i), NEIGHBOUR_POWER, power[i]);
    const float8 signal = estimate * estimate;
    const float8 noise = gains[i] * HALF_POWER;
    gains[i] = average[i] * signal *
        native_recip (MUL_ADD (noise, noise, signal) + 1e-12f);
  }
  gains[0].x = average[0].x;
}

KERNEL (GROUP, 1)
void
filter_blocks (global uchar *restrict work, global uchar *restrict past,
    const global ClfNoise *restrict all_noise, ClfDenoiseArgs a)
{
  const global ClfNoise *noise = all_noise + a.noise_set;
  const int y = get_group_id (1);
  /* If most blocks match nothing, the scene has been cut. */
  const bool has_past = a.past_frames &&
      2 * ((global int *) (past + a.mismatches))[a.parity] <
          a.motion_width * a.motion_height;
  float per_spectrum[16];

  UNROLL
  for (int i = 0; i < CLF_NOISE_FREQUENCIES; i++)
    per_spectrum[i] = native_recip (noise->spectrum[i]);

  FOR_EACH_ACROSS (x, BLOCKS_X (&a)) {
    float8 block[8];
    float8 average[8];
    float8 per_variance[8];

    load_block (block, plane_at (work, a.current, &a), 4 * x - 4, 4 * y - 4);
    forward_dct (block);
    const float scale =
        native_recip (noise_variance (noise, block[0].x / 8, &a));
    UNROLL
    for (int i = 0; i < 8; i++)
      per_variance[i] = vload8 (0, per_spectrum + i) * scale;

    if (has_past) {
      const float2 motion = fabs (vector_at (past, 4 * x, 4 * y, &a));
      const float drift = STILL_DRIFT +
          fmin (DRIFT_PER_PIXEL * (motion.x + motion.y), MOVING_DRIFT);
      load_block (average, plane_at (work, a.warped, &a), 4 * x - 4, 4 * y - 4);
      forward_dct (average);
      average_over_time (average, block, per_variance,
          past_uncertainty (past, x, y, &a), drift);
    } else {
      UNROLL
      for (int i = 0; i < 8; i++) {
        average[i] = block[i];
        block[i] = 1;
      }
    }

    const float8 gains = ((block[0] + block[1]) + (block[2] + block[3])) +
        ((block[4] + block[5]) + (block[6] + block[7]));
    uncertainties (past, a.uncertainty[1], &a)[y * BLOCKS_X (&a) + x] =
        (int) (sum_of (gains) * (65535.0f / 64));
    filter_spatially (block, average, per_variance);
    store_block (phase_plane (work, y % 2 * 2 + x % 2, false, &a), x, y,
        average);
    store_block (phase_plane (work, y % 2 * 2 + x % 2, true, &a), x, y, block);
  }
}

/* These weigh a block along one axis. Two that overlap add up to 1. */
#define OVERLAP_WEIGHTS \
  ((float8) (0.2f, 0.4f, 0.6f, 0.8f, 0.8f, 0.6f, 0.4f, 0.2f))

INLINE float8
blend_phases (global uchar *work, bool output, int x, int y,
    const ClfDenoiseArgs *a)
{
  const float down = 0.2f * (1 + min (y % 8, 7 - y % 8));
  float8 sum = 0;

  UNROLL
  for (int phase = 0; phase < 4; phase++) {
    const Plane plane = phase_plane (work, phase, output, a);
    const global work_sample *from = plane.samples +
        (y + (phase & 2 ? 0 : 4)) * plane.width + x + (phase & 1 ? 0 : 4);
    sum = MUL_ADD (widen (LOAD8_BY_FOURS (from)),
        (phase & 1 ? OVERLAP_WEIGHTS : 1 - OVERLAP_WEIGHTS) *
            (phase & 2 ? down : 1 - down),
        sum);
  }
  return sum;
}

/* Overlaps the blocks into the running average and the output frame. */
KERNEL (GROUP, 1)
void
export_frame (global uchar *restrict work, global uchar *restrict past,
    global uchar *restrict dst, ClfDenoiseArgs a)
{
  const int y = get_group_id (1);
  global uchar *row = ROW (dst, channel_rows (a.planes.dst), y);

  if (get_global_id (0) + y + get_group_id (2) == 0)
    ((global uint *) (past + a.mismatches))[!a.parity] = 0;

  FOR_EACH_ACROSS (block, a.width / 8) {
    const int x = 8 * block;
    const int count = y < a.planes.height ? a.planes.width - x : 0;
    uint codes[8];

    store_row (plane_at (past, a.average, &a), x, y,
        blend_phases (work, false, x, y, &a));
    vstore8 (as_uint8 (CLAMP_UP_TO (blend_phases (work, true, x, y, &a),
                           a.planes.max_code) +
                 0x1p23f)
            << SHIFT,
        0, codes);
    UNROLL
    for (int i = 0; i < 8; i++) {
      const sample bits = codes[i];
      if (i < count)
        store_sample (row, (x + i) * a.planes.step, SWAP (bits));
    }
  }
}

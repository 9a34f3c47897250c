/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Resamples the running average along the motion. */

#pragma once

#include "denoise/work_planes.cl"

/* Returns the motion at (x, y), in samples of this plane. */
INLINE float2
vector_at (const global uchar *past, int x, int y, const ClfDenoiseArgs *a)
{
  const int column =
      min ((x << a->log2_sub_x) / CLF_MOTION_BLOCK, a->motion_width - 1);
  const int row =
      min ((y << a->log2_sub_y) / CLF_MOTION_BLOCK, a->motion_height - 1);

  return ((const global float2 *) (past +
             a->vectors[1]))[row * a->motion_width + column] /
      (float2) (1 << a->log2_sub_x, 1 << a->log2_sub_y);
}

#define CUBIC_TAPS 6

/* Gives the weights of Keys's six-point cubic, for the samples from 2 before to
 * 3 after. The average is resampled with every frame, so a softer filter would
 * blur it away. */
INLINE void
interpolation_taps (float *taps, float t)
{
  UNROLL
  for (int side = 0; side < 2; side++) {
    const float s = side ? 1 - t : t;
    taps[side ? 3 : 2] =
        MUL_ADD (MUL_ADD (4 / 3.0f, s, -7 / 3.0f), s * s, 1.0f);
    taps[side ? 4 : 1] =
        MUL_ADD (MUL_ADD (-7 / 12.0f, s, 5 / 4.0f), s, -2 / 3.0f) * s;
    taps[side ? 5 : 0] =
        MUL_ADD (MUL_ADD (1 / 12.0f, s, -1 / 6.0f), s, 1 / 12.0f) * s;
  }
}

/* Moves the running average to where the frame is, 8x8 samples at a time. */
KERNEL (GROUP, 1)
void
warp (global uchar *restrict work, global uchar *restrict past,
    ClfDenoiseArgs a)
{
  const Plane average = plane_at (past, a.average, &a);
  const Plane warped = plane_at (work, a.warped, &a);
  const int top = get_group_id (1) * 8;

  FOR_EACH_ACROSS (block, a.width / 8) {
    const float2 vector = vector_at (past, 8 * block, top, &a);
    const float2 whole = floor (vector);
    const int2 from = (int2) (8 * block, top) + convert_int2 (whole) -
        (CUBIC_TAPS / 2 - 1);
    float across[CUBIC_TAPS];
    float down[CUBIC_TAPS];
    float8 rows[8 + CUBIC_TAPS - 1];

    interpolation_taps (across, vector.x - whole.x);
    interpolation_taps (down, vector.y - whole.y);
#define FILTER_ROWS(LOAD) \
  for (int y = 0; y < 8 + CUBIC_TAPS - 1; y++) { \
    rows[y] = 0; \
    UNROLL \
    for (int x = 0; x < CUBIC_TAPS; x++) \
      rows[y] = MUL_ADD (LOAD, across[x], rows[y]); \
  }
    if (holds (average, from.x, from.y, 8 + CUBIC_TAPS - 1,
            8 + CUBIC_TAPS - 1)) {
      const global work_sample *corner = average.samples +
          from.y * average.width + from.x;
      UNROLL_ON_GPU
      FILTER_ROWS (widen (LOAD8 (corner + y * average.width + x)))
    } else {
#pragma unroll 1
      FILTER_ROWS (load_row (average, from.x + x, from.y + y))
    }

    UNROLL
    for (int y = 0; y < 8; y++) {
      float8 sum = 0;
      UNROLL
      for (int i = 0; i < CUBIC_TAPS; i++)
        sum = MUL_ADD (rows[y + i], down[i], sum);
      store_row (warped, 8 * block, top + y, sum);
    }
  }
}

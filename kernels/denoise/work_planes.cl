/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser works on planes of its own. Their samples have a fraction, their
 * rows have no padding, and their sizes are multiples of 8. The third axis of a
 * launch is the channel. */

#pragma once

#include "lib/float_samples.cl"
#include "denoise/args.h"
#include "noise/args.h"

#if SAMPLE_BYTES == 1
/* These are fixed-point numbers, with room for ringing at either end. */
typedef ushort work_sample;
typedef ushort4 work_sample4;
typedef ushort8 work_sample8;
#define FROM_WORK(v) MUL_ADD (v, 1 / 128.0f, -128.0f)
#define TO_WORK(v) \
  CAST (as_uint8 (CLAMP_UP_TO (MUL_ADD (v, 128.0f, 16384.0f), 65535.0f) + \
            0x1p23f), \
      ushort8)
#else
typedef float work_sample;
typedef float4 work_sample4;
typedef float8 work_sample8;
#define FROM_WORK(v) (v)
#define TO_WORK(v) (v)
#endif

#if CPU_SHAPE
typedef work_sample8 unaligned_work_sample8 __attribute__ ((aligned (2)));
#define CAST(v, type) __builtin_convertvector(v, type)
#define LOAD8(from) (*(const global unaligned_work_sample8 *) (from))
#define LOAD8_BY_FOURS LOAD8
#define STORE8(to, v) (*(global unaligned_work_sample8 *) (to) = (v))
#else
#define CAST(v, type) convert_##type (v)
#define LOAD8(from) vload8 (0, from)
#define AS_FOURS(from) ((const global work_sample4 *) (from))
#define LOAD8_BY_FOURS(from) \
  ((work_sample8) (AS_FOURS (from)[0], AS_FOURS (from)[1]))
#define STORE8(to, v) (*(global work_sample8 *) (to) = (v))
#endif

/* These two compare, because fmin() and fmax() are slow on CPUs. */
INLINE float8
at_least (float8 v, float8 low)
{
  return v > low ? v : low;
}

INLINE float8
at_most (float8 v, float8 high)
{
  return v < high ? v : high;
}

#define CLAMP_UP_TO(v, high) at_most (at_least (v, 0.0f), high)

/* A GPU has a work-item for each `x`, and a CPU has one for the whole row. */
#define FOR_EACH_ACROSS(x, count) \
  for (int x = get_global_id (0); x < (count); x += get_global_size (0))

typedef struct {
  global work_sample *samples;
  int width, height;
} Plane;

INLINE Plane
plane_at (global uchar *memory, uint offset, const ClfDenoiseArgs *a)
{
  const Plane plane = { (global work_sample *) (memory + offset) +
        get_group_id (2) * a->width * a->height,
    a->width, a->height };
  return plane;
}

INLINE bool
holds (Plane plane, int x, int y, int width, int height)
{
  return x >= 0 && y >= 0 && x + width <= plane.width &&
      y + height <= plane.height;
}

INLINE float8
widen (work_sample8 stored)
{
  return FROM_WORK (CAST (stored, float8));
}

OUTLINE work_sample8
load_across_edge (const global work_sample *row, int x, int width)
{
  work_sample edge[8];

  UNROLL
  for (int i = 0; i < 8; i++)
    edge[i] = row[clamp (x + i, 0, width - 1)];
  return vload8 (0, edge);
}

/* Returns eight samples. Beyond the plane, its edges are repeated. */
INLINE float8
load_row (Plane plane, int x, int y)
{
  const global work_sample *row = plane.samples +
      clamp (y, 0, plane.height - 1) * plane.width;

  return widen (x >= 0 && x + 8 <= plane.width
          ? LOAD8 (row + x)
          : load_across_edge (row, x, plane.width));
}

INLINE void
store_row (Plane plane, int x, int y, float8 values)
{
  STORE8 (plane.samples + y * plane.width + x, TO_WORK (values));
}

/* Returns the noise's variance at a brightness, scaled by the strength. */
INLINE float
noise_variance (const global ClfNoise *noise, float brightness,
    const ClfDenoiseArgs *a)
{
  const float place =
      clamp (brightness * (CLF_NOISE_BANDS / a->planes.max_code) - 0.5f, 0.0f,
          CLF_NOISE_BANDS - 1.001f);
  const int band = (int) place;
  const float variance =
      MUL_ADD (noise->variance[band + 1] - noise->variance[band], place - band,
          noise->variance[band]);

  return MUL_ADD (variance, a->strength * a->strength, 1e-4f);
}

/* Copies the frame to the current work plane, mirrored to fill it. */
KERNEL (GROUP, 1)
void
import_frame (const global uchar *restrict src, global uchar *restrict work,
    ClfDenoiseArgs a)
{
  const Plane current = plane_at (work, a.current, &a);
  const int y = get_group_id (1);
  const global uchar *row = ROW (src, channel_rows (a.planes.src),
      border_index (y, a.planes.height, CLF_BORDER_MIRROR));

  FOR_EACH_ACROSS (block, a.width / 8) {
    const int x = 8 * block;
    float values[8];

    if (x + 8 <= a.planes.width) {
      UNROLL
      for (int i = 0; i < 8; i++)
        values[i] = to_value (load_sample (row, (x + i) * a.planes.step));
    } else {
      UNROLL
      for (int i = 0; i < 8; i++)
        values[i] = to_value (load_sample (row,
            border_index (x + i, a.planes.width, CLF_BORDER_MIRROR) *
                a.planes.step));
    }
    store_row (current, x, y, vload8 (0, values));
  }
}

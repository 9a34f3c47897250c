/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's working planes: unpadded rows of samples with a fraction, in
 * sizes that are multiples of 8. The third axis of a launch is the channel. */

#if SAMPLE_BYTES == 1
/* Fixed point, with room for ringing at either end. */
typedef ushort fine;
typedef ushort4 fine4;
typedef ushort8 fine8;
#define FROM_FINE(v) MUL_ADD (v, 1 / 128.0f, -128.0f)
#define TO_FINE(v) \
  CONVERT (as_uint8 (BOUND (MUL_ADD (v, 128.0f, 16384.0f), 65535.0f) + \
               0x1p23f), \
      ushort8)
#else
typedef float fine;
typedef float4 fine4;
typedef float8 fine8;
#define FROM_FINE(v) (v)
#define TO_FINE(v) (v)
#endif

#if CPU_SHAPE
typedef fine8 loose_fine8 __attribute__ ((aligned (2)));
#define CONVERT(v, type) __builtin_convertvector(v, type)
#define LOAD8(from) (*(const global loose_fine8 *) (from))
#define LOAD8_BY_FOURS LOAD8
#define STORE8(to, v) (*(global loose_fine8 *) (to) = (v))
#else
#define CONVERT(v, type) convert_##type (v)
#define LOAD8(from) vload8 (0, from)
#define FOURS(from) ((const global fine4 *) (from))
#define LOAD8_BY_FOURS(from) ((fine8) (FOURS (from)[0], FOURS (from)[1]))
#define STORE8(to, v) (*(global fine8 *) (to) = (v))
#endif

/* Comparisons, as fmin() and fmax() are slow on CPUs. */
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

#define BOUND(v, high) at_most (at_least (v, 0.0f), high)

/* A GPU has a work-item for each of `count`; a CPU has one for all. */
#define FOR_EACH_ACROSS(x, count) \
  for (int x = get_global_id (0); x < (count); x += get_global_size (0))

typedef struct {
  global fine *samples;
  int width, height;
} Plane;

INLINE Plane
plane_at (global uchar *memory, uint offset, const ClfDenoiseArgs *a)
{
  const Plane plane = { (global fine *) (memory + offset) +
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
widen (fine8 stored)
{
  return FROM_FINE (CONVERT (stored, float8));
}

OUTLINE fine8
load_across_edge (const global fine *row, int x, int width)
{
  fine edge[8];

  UNROLL
  for (int i = 0; i < 8; i++)
    edge[i] = row[clamp (x + i, 0, width - 1)];
  return vload8 (0, edge);
}

/* Eight samples from anywhere; the plane's edges are repeated. */
INLINE float8
load_row (Plane plane, int x, int y)
{
  const global fine *row = plane.samples +
      clamp (y, 0, plane.height - 1) * plane.width;

  return widen (x >= 0 && x + 8 <= plane.width
          ? LOAD8 (row + x)
          : load_across_edge (row, x, plane.width));
}

INLINE void
store_row (Plane plane, int x, int y, float8 values)
{
  STORE8 (plane.samples + y * plane.width + x, TO_FINE (values));
}

/* The noise's variance at a brightness, as the strength scales it. */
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

/* Copies the frame to the current working plane, mirrored to fill it. */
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

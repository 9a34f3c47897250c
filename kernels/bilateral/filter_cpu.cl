/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sixteen pixels at a time, out of a tile of scaled floats in a worker's slab.
 * The slab's rows go through the channels, then down the tile. */

#include "lib/prelude.cl"
#include "bilateral/args.h"
#include "noise/args.h"
#include "lib/float_samples.cl"
#include "bilateral/weights.cl"

/* As many as fit the registers. */
#ifdef __AVX512F__
#define VECTORS 2
#else
#define VECTORS 1
#endif

struct Source {
  const global float *centre;
};

INLINE Pixel
fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a)
{
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = *(const global unaligned_float16 *) (source->centre +
        (dy * CHANNELS + c) * a->pitch + dx);
  return pixel;
}

OUTLINE float16
load_values_bordered (const global uchar *src, int c, int x, int y,
    const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  float16 values;

#pragma unroll 1
  for (int i = 0; i < 16; i++)
    values[i] = to_value (load_bordered (src, planes->src[c], planes->step,
        (int2) (planes->width, planes->height), x + i, y, a->window));
  return values;
}

INLINE float16
load_anywhere (const global uchar *src, int c, int x, int y,
    const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const int row = border_index (y, planes->height, a->window.border);

  if (x >= 0 && x + 16 <= planes->width && row >= 0)
    return load_values (ROW (src, planes->src[c], row), x, planes->step);
  return load_values_bordered (src, c, x, y, a);
}

typedef struct {
  int offset; /* from the centre, in the slab */
  float spatial;
} Tap;

INLINE int
list_taps (Tap *taps, const ClfBilateralArgs *a)
{
  int count = 0;

  for (int dx = -RX; dx <= RX; dx++) {
    const int reach = window_reach (SHAPE, abs (dx), RY, RX);
    for (int dy = -reach; dy <= reach; dy++)
      taps[count++] = (Tap){ dy * CHANNELS * a->pitch + dx,
        MUL_ADD ((float) (dy * dy), a->space_y, a->space_x * (dx * dx)) };
  }
  return count;
}

/* Stores up to `count` pixels from `at` on. */
INLINE void
filter_pixels (const global float *centre, const Tap *taps, int n_taps,
    const global uchar *src, global uchar *dst, int2 at, int count,
    float unscale, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  Sum sums[VECTORS];

  UNROLL
  for (int i = 0; i < VECTORS; i++) {
    const Source own = { centre + 16 * i };
    sums[i] = start_sum (&own, 0, a);
  }
  for (const Tap *tap = taps; tap < taps + n_taps; tap++) {
    const Source moved = { centre + tap->offset };
    UNROLL
    for (int i = 0; i < VECTORS; i++)
      add_tap (&sums[i], fetch (&moved, 16 * i, 0, a), tap->spatial, false,
          true);
  }
  UNROLL
  for (int i = 0; i < VECTORS * CHANNELS; i++) {
    const int c = i % CHANNELS;
    const int x = 16 * (i / CHANNELS);
    if (x < count) {
      const float16 value = output_value (HOLES
              ? load_anywhere (src, c, at.x + x, at.y, a)
              : 0.0f,
          &sums[i / CHANNELS], c, unscale, a);
      store_values (ROW (dst, planes->dst[c], at.y), at.x + x, planes->step,
          count - x, value, planes->max_code);
    }
  }
}

KERNEL (1, 1)
void
filter (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfNoise *noise, global uchar *slabs, global int *tickets,
    ClfBilateralArgs args)
{
  const ClfBilateralArgs *a = &args;
  const ClfChannels *planes = &a->planes;
  global float *slab =
      (global float *) (slabs + get_group_id (0) * a->slab_bytes);
  const float scale = range_scale (noise, a);
  const float unscale = 1.0f / scale;
  Tap taps[63 * 63];
  const int n_taps = list_taps (taps, a);

  FOR_EACH_TILE (ticket, tickets, a->n_tiles) {
    const int left = ticket % a->tiles_x * a->tile_width;
    const int top = ticket / a->tiles_x * a->tile_height;
    const int width = min (a->tile_width, planes->width - left);
    const int height = min (a->tile_height, planes->height - top);

    for (int y = 0; y < height + 2 * RY; y++) {
      for (int c = 0; c < CHANNELS; c++) {
        global float *row = slab + (y * CHANNELS + c) * a->pitch;
        for (int x = 0; x < width + 2 * RX; x += 16)
          *(global float16 *) (row + x) =
              to_scaled (load_anywhere (src, c, left + x - RX, top + y - RY, a),
                  scale, a);
      }
      if (y < 2 * RY)
        continue;

      for (int x = 0; x < width; x += 16 * VECTORS)
        filter_pixels (slab + (y - RY) * CHANNELS * a->pitch + x + RX, taps,
            n_taps, src, dst, (int2) (left + x, top + y - 2 * RY), width - x,
            unscale, a);
    }
  }
}

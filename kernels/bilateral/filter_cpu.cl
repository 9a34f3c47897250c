/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the bilateral filter (Tomasi and Manduchi, 1998) for CPUs. It
 * computes every tap of the window, with the weights of scaling.cl.
 *
 * A work-group takes one tile at a time. It copies the tile's rows to its
 * scratch memory as scaled floats, with the channels of a row one after
 * another. As soon as the windows of a row are complete, it filters that row,
 * sixteen pixels at a time.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   CHANNELS     the number of planes that are filtered as one pixel
 *   MAX_RADIUS   the largest radius
 *   PACKS_BYTES  0, as a CPU has no instructions for that
 *   SPECIALISED  0, as this program takes any window */

#include "lib/float_samples.cl"
#include "bilateral/fetch.cl"
#include "bilateral/weights.cl"

/* Loads sixteen values one by one, so that any of them may lie outside the
 * frame. */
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

/* Returns sixteen values of channel `c`, from (x, y) on. */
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
  int offset; /* from the centre, in the scratch memory */
  float spatial; /* log2 of the weight for its distance from the centre */
} Tap;

/* Lists the window's taps, and returns their number. */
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

/* Filters sixteen pixels from `at` on, and stores them, or only the first
 * `count` if that is fewer. */
INLINE void
filter_pixels (const global float *centre, const Tap *taps, int n_taps,
    const global uchar *src, global uchar *dst, int2 at, int count,
    Scaling scaling, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const Source source = { centre };
  Sum sum = start_sum (&source, 0, a);

  for (const Tap *tap = taps; tap < taps + n_taps; tap++) {
    const Source moved = { centre + tap->offset };
    add_tap (&sum, fetch (&moved, 0, 0, a), tap->spatial);
  }
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    const float16 original = HOLES ? load_anywhere (src, c, at.x, at.y, a)
                                   : 0.0f;
    store_values (ROW (dst, planes->dst[c], at.y), at.x, planes->step, count,
        output_value (original, &sum, c, scaling, a), planes->max_code);
  }
}

KERNEL (1, 1)
void
filter (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfNoiseLevel *noise, global uchar *all_scratch,
    global int *next_tile, ClfBilateralArgs args)
{
  const ClfBilateralArgs *a = &args;
  const ClfChannels *planes = &a->planes;
  global float *scratch =
      (global float *) (all_scratch + get_group_id (0) * a->worker_bytes);
  const Scaling scaling = find_scaling (noise, a);
  Tap taps[(2 * MAX_RADIUS + 1) * (2 * MAX_RADIUS + 1)];
  const int n_taps = list_taps (taps, a);

  FOR_EACH_TILE (tile, next_tile, a->n_tiles) {
    const int left = tile % a->tiles_x * a->tile_width;
    const int top = tile / a->tiles_x * a->tile_height;
    const int width = min (a->tile_width, planes->width - left);
    const int height = min (a->tile_height, planes->height - top);

    for (int y = 0; y < height + 2 * RY; y++) {
      for (int c = 0; c < CHANNELS; c++) {
        global float *row = scratch + (y * CHANNELS + c) * a->pitch;
        for (int x = 0; x < width + 2 * RX; x += 16)
          *(global float16 *) (row + x) =
              to_scaled (load_anywhere (src, c, left + x - RX, top + y - RY, a),
                  scaling, a);
      }
      if (y < 2 * RY)
        continue;

      for (int x = 0; x < width; x += 16)
        filter_pixels (scratch + (y - RY) * CHANNELS * a->pitch + x + RX, taps,
            n_taps, src, dst, (int2) (left + x, top + y - 2 * RY), width - x,
            scaling, a);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the bilateral filter (Tomasi and Manduchi, 1998) for CPUs. It
 * computes every tap of the window, with the weights of scaling.cl.
 *
 * A work-group takes one tile at a time. It copies the tile's rows to its
 * scratch memory as scaled floats, with the channels of a row one after
 * another. As soon as the windows of a row are complete, it filters that row,
 * sixteen pixels at a time. Rows come and go through the lines of lines_cpu.cl,
 * so only that file knows of borders and of interleaved channels.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   CHANNELS     the number of planes that are filtered as one pixel
 *   MAX_RADIUS   the largest radius
 *   PACKS_BYTES  0, as a CPU has no instructions for that
 *   SPECIALISED  0, as this program takes any window */

#include "lib/float_samples.cl"
#include "bilateral/fetch.cl"
#include "bilateral/lines_cpu.cl"
#include "bilateral/weights.cl"

typedef struct {
  int offset; /* from the centre, in the scratch memory */
  float spatial; /* log2 of the weight for its distance from the centre */
} Tap;

/* Lists the window's taps but for the centre, and returns their number. */
INLINE int
list_taps (Tap *taps, const ClfBilateralArgs *a)
{
  int count = 0;

  for (int dx = -RX; dx <= RX; dx++) {
    const int reach = window_reach (SHAPE, abs (dx), RY, RX);
    for (int dy = -reach; dy <= reach; dy++) {
      taps[count] = (Tap){ dy * CHANNELS * a->pitch + dx,
        MUL_ADD ((float) (dy * dy), a->space_y, a->space_x * (dx * dx)) };
      count += dx || dy;
    }
  }
  return count;
}

/* Each channel has a line of samples, in a row of the scratch memory. */
#define LINE(lines, c, a) ((global sample *) ((lines) + (c) * (a)->pitch))

/* Converts `count` samples of a line to scaled floats. This and the next
 * function copy the arguments, which lets the compiler keep them in registers.
 */
OUTLINE void
scale_line (global float *restrict to, const global sample *restrict line,
    int count, Scaling scaling, const ClfBilateralArgs *args)
{
  const ClfBilateralArgs copy = *args, *a = &copy;

  for (int x = 0; x < count; x += 16)
    *(global float16 *) (to + x) =
        to_scaled (load_values ((const global uchar *) line, x, 1), scaling, a);
}

/* Filters `count` pixels from `centre` on, into the lines. If there can be
 * holes, the lines must hold the input's samples. */
OUTLINE void
filter_row (global float *restrict lines, const global float *restrict centre,
    int count, const Tap *taps, int n_taps, Scaling scaling,
    const ClfBilateralArgs *args)
{
  const ClfBilateralArgs copy = *args, *a = &copy;

  for (int x = 0; x < count; x += 16) {
    const Source source = { centre + x };
    const real own = fetch (&source, 0, 0, a).channel[0];
    Sum sum = start_sum (&source, 0, args);

    /* The centre weighs 1, unless it is a hole that is being filled. */
    sum.weight = own == sum.centre.channel[0] ? 1.0f : 0.0f;
    for (const Tap *tap = taps; tap < taps + n_taps; tap++) {
      const Source moved = { centre + x + tap->offset };
      add_tap (&sum, fetch (&moved, 0, 0, a), tap->spatial);
    }
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      global uchar *line = (global uchar *) LINE (lines, c, a);
      const real original = HOLES ? load_values (line, x, 1) : 0.0f;

      store_values (line, x, 1, 16,
          output_value (original, &sum, c, scaling, a), a->planes.max_code);
    }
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
  global float *lines =
      (global float *) (all_scratch + get_group_id (0) * a->worker_bytes);
  global float *rows = lines + CHANNELS * a->pitch;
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
        read_line (LINE (lines, c, a), src, c, left - RX, top + y - RY,
            width + 2 * RX, a);
        scale_line (rows + (y * CHANNELS + c) * a->pitch, LINE (lines, c, a),
            width + 2 * RX, scaling, a);
      }
      if (y < 2 * RY)
        continue;

      const int output_y = top + y - 2 * RY;
      for (int c = 0; HOLES && c < CHANNELS; c++)
        read_line (LINE (lines, c, a), src, c, left, output_y, width, a);
      filter_row (lines, rows + (y - RY) * CHANNELS * a->pitch + RX, width,
          taps, n_taps, scaling, a);
      for (int c = 0; c < CHANNELS; c++)
        write_line (LINE (lines, c, a), dst, c, left, output_y, width, planes);
    }
  }
}

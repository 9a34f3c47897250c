/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sixteen pixels at a time, out of a tile of scaled floats in a worker's slab.
 * The slab's rows go through the channels, then down the tile. */

struct Source {
  const global float *centre;
};

INLINE Pixel
fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a)
{
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = *(const global loose_floats *) (source->centre + (dy * CHANNELS + c) * a->pitch + dx);
  return pixel;
}

static __attribute__ ((noinline)) float16
load_values_bordered (const global uchar *src, int c, int x, int y, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  float16 values;

#pragma unroll 1
  for (int i = 0; i < 16; i++)
    values[i] = to_value (load_bordered (src, planes->src[c], planes->step, (int2) (planes->width, planes->height), x + i, y, a->window));
  return values;
}

INLINE float16
load_anywhere (const global uchar *src, int c, int x, int y, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;

  if (x >= 0 && x + 16 <= planes->width && (uint) y < (uint) planes->height)
    return load_values (ROW (src, planes->src[c], y), x, planes->step);
  return load_values_bordered (src, c, x, y, a);
}

KERNEL (1, 1) void
filter (const global uchar *restrict src, global uchar *restrict dst, const global ClfNoise *noise, global uchar *slabs, global int *tickets, ClfBilateralArgs args)
{
  const ClfBilateralArgs *a = &args;
  const ClfChannels *planes = &a->planes;
  global float *slab = (global float *) (slabs + get_group_id (0) * a->slab_bytes);
  const float scale = range_scale (noise, a);
  const float unscale = 1.0f / scale;

  FOR_EACH_TICKET (ticket, tickets, a->n_tiles) {
    const int left = ticket % a->tiles_x * a->tile_width;
    const int top = ticket / a->tiles_x * a->tile_height;
    const int width = min (a->tile_width, planes->width - left);
    const int height = min (a->tile_height, planes->height - top);

    for (int y = 0; y < height + 2 * RY; y++) {
      for (int c = 0; c < CHANNELS; c++) {
        global float *row = slab + (y * CHANNELS + c) * a->pitch;
        for (int x = 0; x < width + 2 * RX; x += 16)
          *(global float16 *) (row + x) = to_scaled (load_anywhere (src, c, left + x - RX, top + y - RY, a), scale, planes);
      }
      if (y < 2 * RY)
        continue;

      const int row = top + y - 2 * RY;
      for (int x = 0; x < width; x += 16) {
        const Source source = { slab + (y - RY) * CHANNELS * a->pitch + x + RX };
        Pixel centre;
        Pixel shift;
        filter_outputs (&source, &centre, &shift, a);
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
          const float16 value = output_value (load_anywhere (src, c, left + x, row, a), centre.channel[c], shift.channel[c], unscale, planes);
          store_values (ROW (dst, planes->dst[c], row), left + x, planes->step, width - x, value, planes->max_code);
        }
      }
    }
  }
}

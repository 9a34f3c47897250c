/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Fetches the bilateral filter's taps, so that the code which weighs them need
 * not know where they are.
 *
 * A Source says where they are. On a CPU that is a tile in scratch memory. A
 * GPU's specialised program has a tile in local memory, and its general one
 * reads the frame itself. In all three, fetch() returns the scaled pixel that
 * is `dx` columns and `dy` rows from the work-item's first output. */

#pragma once

#include "lib/float_samples.cl"
#include "bilateral/scaling.cl"

#if CPU_SHAPE
typedef struct {
  const global float *centre;
} Source;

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
#else
#include "bilateral/packed.cl"

#define TILE_WIDTH CLF_BILATERAL_TILE_WIDTH
#define TILE_HEIGHT CLF_BILATERAL_TILE_HEIGHT (GROUP, OUTPUTS)

/* Makes a pixel of its channels' stored samples. */
INLINE Pixel
to_pixel (const sample *stored, Scaling scaling, const ClfBilateralArgs *a)
{
  Pixel pixel = { 0 };

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    pixel.channel[c] = to_scaled (to_value (stored[c]), scaling, a);
    pixel.bytes |= stored[c] << 8 * c;
  }
  if (PACKED)
    return unpack_pixel (pixel.bytes);
  return pixel;
}

/* Returns pixel (x, y), which may lie outside the frame. */
INLINE Pixel
load_pixel (const global uchar *src, int x, int y, Scaling scaling,
    const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  sample stored[CHANNELS];

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    stored[c] = load_bordered (src, planes->src[c], planes->step,
        (int2) (planes->width, planes->height), x, y, a->window);
  return to_pixel (stored, scaling, a);
}

#if SPECIALISED
/* The tile has its halo around it, and a plane of floats for each channel.
 * Packed pixels need only one plane. */
#define PITCH (TILE_WIDTH + 2 * RX)
#define TILE_SIZE (PITCH * (TILE_HEIGHT + 2 * RY))
#define TILE_PLANES (PACKED ? 1 : CHANNELS)

typedef struct {
  const local float *centre;
  Scaling scaling;
} Source;

INLINE void
put_pixel (local float *place, Pixel pixel)
{
  UNROLL
  for (int c = 0; c < TILE_PLANES; c++)
    place[c * TILE_SIZE] = PACKED ? as_float (pixel.bytes) : pixel.channel[c];
}

INLINE Pixel
fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a)
{
  const local float *place = source->centre + dx + dy * PITCH;
  Pixel pixel = { 0 };

  if (PACKED)
    return unpack_pixel (as_uint (*place));
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = place[c * TILE_SIZE];
  return pixel;
}
#else
typedef struct {
  const global uchar *src;
  int2 at;
  Scaling scaling;
} Source;

INLINE Pixel
fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a)
{
  return load_pixel (source->src, source->at.x + dx, source->at.y + dy,
      source->scaling, a);
}
#endif
#endif

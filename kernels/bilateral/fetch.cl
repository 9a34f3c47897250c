/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A Source is where a work-item finds its taps: a tile in a CPU's scratch
 * memory, a tile in a GPU's local memory, or the frame itself. fetch() returns
 * the scaled pixel that is `dx` and `dy` from the work-item's first output. */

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
#define TILE_WIDTH CLF_BILATERAL_TILE_WIDTH
#define TILE_HEIGHT CLF_BILATERAL_TILE_HEIGHT (GROUP, OUTPUTS)

INLINE float
load_scaled (const global uchar *src, int c, int x, int y, Scaling scaling,
    const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const sample stored = load_bordered (src, planes->src[c], planes->step,
      (int2) (planes->width, planes->height), x, y, a->window);

  return to_scaled (to_value (stored), scaling, a);
}

#if SPECIALISED
#define PITCH (TILE_WIDTH + 2 * RX)
#define TILE_SIZE (PITCH * (TILE_HEIGHT + 2 * RY))

typedef struct {
  const local float *centre;
} Source;

INLINE Pixel
fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a)
{
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = (source->centre + dx + dy * PITCH)[c * TILE_SIZE];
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
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = load_scaled (source->src, c, source->at.x + dx,
        source->at.y + dy, source->scaling, a);
  return pixel;
}
#endif
#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each work-item makes OUTPUTS pixels of a column. A kernel that is made for
 * its window stages a tile in local memory; the general one reads the frame. */

#define TILE_WIDTH 32
#define ITEM_ROWS (GROUP / TILE_WIDTH)
#define TILE_HEIGHT (ITEM_ROWS * OUTPUTS)

INLINE float
load_scaled (const global uchar *src, int c, int x, int y, float scale, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const sample stored = load_bordered (src, planes->src[c], planes->step, (int2) (planes->width, planes->height), x, y, a->window);

  return to_scaled (to_value (stored), scale, planes);
}

#ifdef AREA
#define PITCH (TILE_WIDTH + 2 * RX)
#define TILE_SIZE (PITCH * (TILE_HEIGHT + 2 * RY))

struct Source {
  const local float *centre;
};

INLINE Pixel
fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a)
{
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = source->centre[c * TILE_SIZE + dy * PITCH + dx];
  return pixel;
}

INLINE void
stage_tile (local float *tile, const global uchar *src, int2 start, float scale, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const bool inside = start.x >= 0 && start.y >= 0 && start.x + PITCH <= planes->width && start.y + TILE_HEIGHT + 2 * RY <= planes->height;

  if (inside || a->window.border == CLF_BORDER_REPLICATE) {
    UNROLL
    for (int round = 0; round < DIV_UP (TILE_SIZE, GROUP); round++) {
      const uint i = min (round * GROUP + (uint) get_local_id (0), TILE_SIZE - 1u);
      const int x = clamp (start.x + (int) (i % PITCH), 0, planes->width - 1);
      const int y = clamp (start.y + (int) (i / PITCH), 0, planes->height - 1);
      UNROLL
      for (int c = 0; c < CHANNELS; c++) {
        const float scaled = to_scaled (to_value (load_sample (ROW (src, planes->src[c], y), x * planes->step)), scale, planes);
        if ((round + 1) * GROUP <= TILE_SIZE || round * GROUP + get_local_id (0) < TILE_SIZE)
          tile[c * TILE_SIZE + i] = scaled;
      }
    }
  } else {
    for (uint i = get_local_id (0); i < TILE_SIZE; i += GROUP) {
      UNROLL
      for (int c = 0; c < CHANNELS; c++)
        tile[c * TILE_SIZE + i] = load_scaled (src, c, start.x + i % PITCH, start.y + i / PITCH, scale, a);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}
#else
struct Source {
  const global uchar *src;
  int2 at;
  float scale;
};

INLINE Pixel
fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a)
{
  Pixel pixel;

  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    pixel.channel[c] = load_scaled (source->src, c, source->at.x + dx, source->at.y + dy, source->scale, a);
  return pixel;
}
#endif

KERNEL (GROUP, 1) void
filter (const global uchar *restrict src, global uchar *restrict dst, const global ClfNoise *noise, ClfBilateralArgs a)
{
  const ClfChannels *planes = &a.planes;
  const float scale = range_scale (noise, &a);
  const int2 origin = (int2) (get_group_id (0) * TILE_WIDTH, get_group_id (1) * TILE_HEIGHT);
  const int2 place = (int2) ((uint) get_local_id (0) % TILE_WIDTH, (uint) get_local_id (0) / TILE_WIDTH * OUTPUTS);
  const int2 at = origin + place;

#ifdef AREA
  local float tile[CHANNELS * TILE_SIZE];
  stage_tile (tile, src, origin - (int2) (RX, RY), scale, &a);
  const Source source = { tile + (place.y + RY) * PITCH + place.x + RX };
#else
  const Source source = { src, at, scale };
#endif
  if (at.x >= planes->width || at.y >= planes->height)
    return;

  Pixel centres[OUTPUTS];
  Pixel shifts[OUTPUTS];
  Pixel originals[OUTPUTS];
  const float unscale = 1.0f / scale;
  filter_outputs (&source, centres, shifts, &a);

  UNROLL
  for (int i = 0; i < OUTPUTS * CHANNELS; i++) {
    const int y = min (at.y + i / CHANNELS, planes->height - 1);
    originals[i / CHANNELS].channel[i % CHANNELS] = to_value (load_sample (ROW (src, planes->src[i % CHANNELS], y), at.x * planes->step));
  }
  UNROLL
  for (int i = 0; i < OUTPUTS; i++) {
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      const float value = output_value (originals[i].channel[c], centres[i].channel[c], shifts[i].channel[c], unscale, planes);
      if (at.y + i < planes->height)
        store_sample (ROW (dst, planes->dst[c], at.y + i), at.x * planes->step, from_value (value, planes->max_code));
    }
  }
}

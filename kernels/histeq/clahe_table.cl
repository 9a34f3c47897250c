/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the tables of contrast-limited adaptive histogram equalisation. */

#pragma once

#include "lib/scan.cl"
#include "histeq/clahe_cells.cl"
#include "histeq/counts.cl"

#define TILE_TABLE(mapping, tile, a) \
  ((global float *) ((mapping) + CLF_CLAHE_TILES) + \
      ((tile).y * (a)->tiles_x + (tile).x) * CLF_TILE_EDGES)

#if DEEP
#define FEWEST_SHARING_LEVELS 64

/* Returns all levels at a `narrowness` of 0. At 1 it returns the levels `ends`,
 * moved apart until they span at least `least`. */
INLINE float2
narrowed_range (const local int *ends, int least, float narrowness,
    const ClfHisteqArgs *a)
{
  const float margin = max (least - (ends[1] - ends[0]), 0) / 2.0f;

  return mix ((float2) (0, a->n_levels),
      (float2) (ends[0] - margin, ends[1] + margin), narrowness);
}

/* Chooses the levels that the bins span. They span all levels for an ordinary
 * picture, and narrow down to the few hundred that a thermal camera uses. The
 * darkest and the brightest thousandth of the pixels do not count. The levels
 * that share the clipped counts leave out a hundredth at each end, as a small
 * hot object would otherwise draw most of them. */
KERNEL (GROUP, 1)
void
find_range (global uint *counts, global float4 *mapping, ClfHisteqArgs a)
{
  local uint sums[GROUP];
  local int ends[2][2];
  const int2 own = a.finds_range ? own_levels (&a) : 0;
  uint count = 0;
  uint total;

  for (int level = own.x; level < own.y; level++)
    count += counts[level];
  uint before = group_scan (sums, count, &total);
  const uint outliers[2] = { min (DIV_UP (total, 1000), total / 4),
    min (DIV_UP (total, 100), total / 4) };
  for (int level = own.x; count > 0 && level < own.y; level++) {
    const uint after = before + counts[level];
    UNROLL
    for (int i = 0; i < 2; i++) {
      if (before <= outliers[i] && after > outliers[i])
        ends[i][0] = level;
      if (before < total - outliers[i] && after >= total - outliers[i])
        ends[i][1] = level + 1;
    }
    before = after;
    counts[level] = 0;
  }
  GROUP_SYNC ();
  if (get_local_id (0) > 0)
    return;

  float2 range = (float2) (0, a.n_levels);
  float2 sharing = range;
  if (total > 0) {
    const float narrowness =
        clamp (1.5f - 4.0f * (ends[0][1] - ends[0][0]) / a.n_levels, 0.0f,
            1.0f);
    range = narrowed_range (ends[0], CLF_TILE_BINS, narrowness, &a);
    sharing = narrowed_range (ends[1], FEWEST_SHARING_LEVELS, narrowness, &a);
  }
  if (a.history_weight > 0)
    range = mix (range, mapping[CLF_CLAHE_BINS].zw, a.history_weight);
  mapping[CLF_CLAHE_PREVIOUS_BINS] = mapping[CLF_CLAHE_BINS];
  mapping[CLF_CLAHE_BINS] =
      (float4) (range.x - 0.5f, CLF_TILE_BINS / (range.y - range.x), range);
  mapping[CLF_CLAHE_SHARING_LEVELS].xy =
      clamp (sharing, (float) a.black, (float) a.white);
}
#endif

/* Returns what the previous frame mapped the level at `edge` to. Its bins may
 * have spanned other levels. */
INLINE float
past_value (const local float *past, const global float4 *mapping, int edge)
{
  const float4 now = mapping[CLF_CLAHE_BINS];
  const float4 then = mapping[CLF_CLAHE_PREVIOUS_BINS];

  if (!DEEP || all (now == then))
    return past[edge];

  const float position = clamp ((now.x + edge / now.y - then.x) * then.y, 0.0f,
      (float) CLF_TILE_BINS);
  const int bin = min ((int) position, CLF_TILE_BINS - 1);
  return mix (past[bin], past[bin + 1], position - bin);
}

/* Moves a tile's value for `edge` towards `target`, in all its cells. */
INLINE void
set_edge (global float4 *mapping, const local float *past, int2 tile, int edge,
    float target, const ClfHisteqArgs *a)
{
  float value = clamp (target, (float) a->black, (float) a->white);

  if (a->history_weight > 0)
    value = mix (value, past_value (past, mapping, edge), a->history_weight);
  TILE_TABLE (mapping, tile, a)[edge] = value;
  for (int i = 0; i < 4; i++) {
    const int2 cell = tile + (int2) (i & 1, i >> 1);
    global Corner *corners =
        (global Corner *) (CELL (mapping, cell.x, cell.y, a) + edge);
    for (int corner = 0; corner < 4; corner++) {
      /* A cell at the frame's border has the same tile on both sides. */
      if (clamp (cell.x - 1 + (corner & 1), 0, a->tiles_x - 1) == tile.x &&
          clamp (cell.y - 1 + (corner >> 1), 0, a->tiles_y - 1) == tile.y)
        corners[corner] = DEEP ? value : value + 0.5f;
    }
  }
}

/* Each work-group clips one tile's counts as OpenCV does, accumulates them into
 * the cells around it, and zeroes them for the next frame. */
KERNEL (GROUP, 1)
void
make_cells (global uint *all_counts, global float4 *mapping, ClfHisteqArgs a)
{
  local uint sums[GROUP];
  local float past[CLF_TILE_EDGES];
  const int2 tile = (int2) (get_group_id (0), get_group_id (1));
  global uint *counts = all_counts +
      (tile.y * a.tiles_x + tile.x) * CLF_TILE_BINS;
  const float2 range = DEEP ? mapping[CLF_CLAHE_BINS].xy : (float2) (-0.5f, 1);
  const int2 sharing = DEEP
      ? convert_int2 (mapping[CLF_CLAHE_SHARING_LEVELS].xy)
      : (int2) (a.black, a.white);
  const int first_bin = (int) bin_position (sharing.x, range);
  const int n_bins = (int) bin_position (sharing.y, range) - first_bin + 1;
  const int own = get_local_id (0) * (CLF_TILE_BINS / GROUP);
  uint bins[CLF_TILE_BINS / GROUP];
  uint sum = 0;
  uint total;

  for (int edge = get_local_id (0);
       a.history_weight > 0 && edge < CLF_TILE_EDGES; edge += GROUP)
    past[edge] = TILE_TABLE (mapping, tile, &a)[edge];
  for (int i = 0; i < CLF_TILE_BINS / GROUP; i++) {
    sum += bins[i] = DEEP ? counts[own + i] : valid_count (counts, own + i, &a);
    counts[own + i] = 0;
  }
  group_scan (sums, sum, &total);

  const uint limit = bin_limit (total, n_bins, &a);
  uint kept;
  sum = 0;
  for (int i = 0; i < CLF_TILE_BINS / GROUP; i++)
    sum += bins[i] = min (bins[i], limit);
  sum = group_scan (sums, sum, &kept);

  const uint share = (total - kept) / n_bins;
  const uint remainder = (total - kept) % n_bins;
  const uint gap = max (n_bins / max (remainder, 1u), 1u);
  const float span = a.white - a.black;
  const float scale = DEEP ? span / total
                           : rounded_quotient (span, max (total, 1u));
  if (own == 0)
    set_edge (mapping, past, tile, 0, total ? a.black : range.x, &a);
  for (int i = 0; i < CLF_TILE_BINS / GROUP; i++) {
    const int edge = own + i + 1;
    const uint sharers = clamp (edge - first_bin, 0, n_bins);
    sum += bins[i];

    const float rise =
        (sum + share * sharers + min (DIV_UP (sharers, gap), remainder)) *
        scale;
    set_edge (mapping, past, tile, edge,
        total ? a.black + (DEEP ? rise : rint (rise))
              : range.x + edge / range.y,
        &a);
  }
}

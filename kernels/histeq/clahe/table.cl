/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns a tile's counts into its table, and puts that into the cells around it.
 *
 * This is contrast-limited adaptive histogram equalisation (Pizer and others,
 * 1987; Zuiderveld, 1994). Each bin is clipped to a limit, what is cut off is
 * shared out again, and the cumulative counts give the target of each edge. */

#pragma once

#include "lib/scan.cl"
#include "levels/quotients.cl"
#include "histeq/clahe/bins.cl"
#include "histeq/clahe/cells.cl"
#include "histeq/clip_limit.cl"
#include "histeq/pixel_levels.cl"
#include "histeq/targets.cl"

#define TILE_TABLE(mapping, tile, a) \
  ((global float *) ((global float4 *) (mapping) + CLF_CLAHE_TABLES) + \
      ((tile).y * (a)->tiles_x + (tile).x) * CLF_TILE_EDGES)

#define OWN_BINS (CLF_TILE_BINS / GROUP)
#define FIRST_OWN_BIN ((int) get_local_id (0) * OWN_BINS)

/* The next two functions take the `counts` of this work-item's bins, and the
 * tile's `total`. They give the `targets` of the edge before each of those
 * bins, and of the edge after the last. */

/* This clips and rounds as OpenCV does. Each bin from black to white gets the
 * same whole part of what is cut off, and the remainder goes to evenly spaced
 * bins. A tile of nothing but holes leaves the levels as they are. */
ALWAYS_INLINE void
equalise_8_bit_bins (uint *counts, uint total, float *targets,
    local uint *scratch, const ClfHisteqArgs *a)
{
  const int n_bins = a->white - a->black + 1;
  const uint limit = bin_limit (total, n_bins, a);
  uint sum = 0;
  uint kept;

  for (int i = 0; i < OWN_BINS; i++)
    sum += counts[i] = min (counts[i], limit);
  sum = group_scan (scratch, sum, &kept);

  const uint per_bin = (total - kept) / n_bins;
  const uint remainder = (total - kept) % n_bins;
  const uint gap = max (n_bins / max (remainder, 1u), 1u);
  const float scale = rounded_quotient (max (n_bins - 1, 1), max (total, 1u));
  targets[0] = a->black;
  for (int i = 0; i < OWN_BINS; i++) {
    const int level = FIRST_OWN_BIN + i;
    const uint n_below = clamp (level + 1 - a->black, 0, n_bins);
    const uint excess = per_bin * n_below +
        min (DIV_UP (n_below, gap), remainder);

    sum += counts[i];
    targets[i + 1] = total ? a->black + rint ((sum + excess) * scale) : level;
  }
}

/* This clips fractions of the tile, which it sums in units of 2^-30. With whole
 * counts, the limit of a small tile would jump from one to the next. */
ALWAYS_INLINE void
equalise_deep_bins (uint *counts, uint total, float *targets,
    local uint *scratch, const global ClfGain *gain, const ClfHisteqArgs *a)
{
  const float whole = 0x1p30f;
  const float per_pixel = 1.0f / max (total, 1u);
  float shares[OWN_BINS + 1];
  uint sum = 0;
  uint kept;

  for (int i = 0; i <= OWN_BINS; i++)
    shares[i] = share_below (FIRST_OWN_BIN + i, gain, a);
  for (int i = 0; i < OWN_BINS; i++) {
    const float limit =
        a->clip_limit ? clip_limit (a) * (shares[i + 1] - shares[i]) : 1.0f;
    sum += counts[i] = max (min (counts[i] * per_pixel, limit), 0.0f) * whole;
  }
  sum = group_scan (scratch, sum, &kept);

  for (int i = 0; i <= OWN_BINS; i++) {
    const float excess = (whole - kept) * clamp (shares[i], 0.0f, 1.0f);
    targets[i] = a->black + (sum + excess) * ((a->white - a->black) / whole);
    sum += i < OWN_BINS ? counts[i] : 0;
  }
}

/* This is the local memory that making a tile's table takes. */
typedef struct {
  uint scan[GROUP];
  Probe edges[CLF_TILE_EDGES];
  int quantile_bins[CLF_QUANTILES];
  Probe probes[CLF_QUANTILES];
} TileScratch;

/* Finishes an edge's equalised target, and finds its past one. */
INLINE Probe
probe_edge (const global ClfHisteqMapping *mapping, int2 tile, int edge,
    float target, const ClfHisteqArgs *a)
{
  const global ClfGain *gain = &mapping->gain;
  Probe probe = { clamp (target, (float) a->black, (float) a->white), 0 };

  if (blends_curves (a))
    probe.now = blend_curves (probe.now,
        max (edge_level (edge, gain, a) - 1, 0), gain, a);
  if (a->history_weight > 0) {
    const global float *past = TILE_TABLE (mapping, tile, a);
    const float position = past_edge (edge, gain);
    const int bin = min ((int) position, CLF_TILE_BINS - 1);
    probe.past = blend (past[bin], past[bin + 1], position - bin);
  }
  return probe;
}

/* Stores an edge's target in the table and in the cells. */
INLINE void
store_edge (global ClfHisteqMapping *mapping, int2 tile, int edge, float target,
    const ClfHisteqArgs *a)
{
  TILE_TABLE (mapping, tile, a)[edge] = target;

  /* An 8-bit level reads the edge after it, which is rounded to a byte. A hole
   * maps to itself. */
  if (!DEEP)
    target = is_valid_level (edge - 1, a) ? target + 0.5f : max (edge - 1, 0);

  /* Along each axis, number the sides of the cells so that cell i has sides 2i
   * and 2i + 1. Tile t is then at sides 2t + 1 and 2t + 2. The first and the
   * last tile are also at the outer side of the cells on the frame's border. */
  const int2 first = 2 * tile + (int2) (tile.x > 0, tile.y > 0);
  const int2 last = 2 * tile + 2 +
      (int2) (tile.x == a->tiles_x - 1, tile.y == a->tiles_y - 1);
  for (int y = first.y; y <= last.y; y++) {
    for (int x = first.x; x <= last.x; x++) {
      global Corner *corners =
          (global Corner *) (CELL (mapping, x >> 1, y >> 1, a) + edge);
      corners[(y & 1) * 2 + (x & 1)] = target;
    }
  }
}

/* Notes which of the tile's quantiles lie in this work-item's bins, which have
 * `darker` pixels below them. */
INLINE void
find_quantile_bins (local int *bins, const uint *counts, uint darker,
    uint total)
{
  int quantile = 0;

  for (int step = CLF_QUANTILES / 2; step > 0; step /= 2)
    quantile += quantile_rank (total, quantile + step - 1) < darker ? step : 0;
  quantile += quantile_rank (total, quantile) < darker;
  for (int i = 0; i < OWN_BINS; i++) {
    darker += counts[i];
    while (quantile < CLF_QUANTILES && quantile_rank (total, quantile) < darker)
      bins[quantile++] = FIRST_OWN_BIN + i;
  }
}

/* Each work-item has the `counts` of its own bins. */
ALWAYS_INLINE void
make_tile_table (global ClfHisteqMapping *mapping, int2 tile, uint *counts,
    local TileScratch *scratch, const ClfHisteqArgs *a)
{
  /* A work-item has the edge after each of its bins. The first has one more. */
  const int first = FIRST_OWN_BIN > 0;
  float targets[OWN_BINS + 1];
  uint sum = 0;
  uint total;

  for (int i = 0; i < OWN_BINS; i++)
    sum += counts[i];
  sum = group_scan (scratch->scan, sum, &total);
  if (a->history_weight > 0)
    find_quantile_bins (scratch->quantile_bins, counts, sum, total);

  if (DEEP)
    equalise_deep_bins (counts, total, targets, scratch->scan, &mapping->gain,
        a);
  else
    equalise_8_bit_bins (counts, total, targets, scratch->scan, a);
  for (int i = 0; i <= OWN_BINS; i++) {
    if (i >= first)
      scratch->edges[FIRST_OWN_BIN + i] =
          probe_edge (mapping, tile, FIRST_OWN_BIN + i, targets[i], a);
  }
  GROUP_SYNC ();
  if (a->history_weight > 0 && total > 0) {
    FOR_OWN_QUANTILES (i)
      scratch->probes[i] = scratch->edges[scratch->quantile_bins[i] + 1];
  }

  const float past_weight = weigh_past (scratch->probes, total, a);
  for (int edge = FIRST_OWN_BIN + first; edge <= FIRST_OWN_BIN + OWN_BINS;
       edge++) {
    const Probe probe = scratch->edges[edge];
    store_edge (mapping, tile, edge, blend (probe.now, probe.past, past_weight),
        a);
  }
}

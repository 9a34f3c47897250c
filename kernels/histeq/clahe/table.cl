/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the tables of contrast-limited adaptive histogram equalisation. */

#pragma once

#include "histeq/clahe/bins.cl"
#include "histeq/clahe/cells.cl"
#include "histeq/survey/curves.cl"

#define TILE_TABLE(mapping, tile, a) \
  ((global float *) ((mapping) + 1) + \
      ((tile).y * (a)->tiles_x + (tile).x) * CLF_TILE_EDGES)

#define OWN_BINS (CLF_TILE_BINS / GROUP)
#define FIRST_OWN_BIN ((int) get_local_id (0) * OWN_BINS)

/* Returns the share of the levels below an edge. In an ordinary picture all
 * levels share evenly, and this goes on beyond black and white. */
INLINE float
share_below (int edge, const global ClfHisteqMapping *mapping,
    const ClfHisteqArgs *a)
{
  const global ClfSurvey *survey = &mapping->survey;
  const int level = edge_level (edge, mapping, a);
  const float even = (level - a->black) * (1.0f / (a->white + 1 - a->black));

  if (!MOVING_BINS)
    return even;
  return blend (even, level ? survey->share[level - 1] : 0, survey->narrowness);
}

/* The two forms of equalise_bins() take this work-item's `counts`, and give
 * what the edge before each of its bins maps to, and the edge after the last.
 * Only the deep one needs the `shares` below those edges. */
#if DEEP
/* Counts become fractions of the tile. Whole numbers would make the limit of a
 * small tile jump. */
ALWAYS_INLINE void
equalise_bins (uint *counts, uint total, float *targets, local uint *scratch,
    const float *shares, const ClfHisteqArgs *a)
{
  const float whole = 0x1p30f;
  const float per_pixel = 1.0f / max (total, 1u);
  uint sum = 0;
  uint kept;

  for (int i = 0; i < OWN_BINS; i++) {
    const float limit =
        a->clip_limit ? clip_limit (a) * (shares[i + 1] - shares[i]) : 1.0f;
    sum += counts[i] = max (min (counts[i] * per_pixel, limit), 0.0f) * whole;
  }
  sum = group_scan (scratch, sum, &kept);

  for (int i = 0; i <= OWN_BINS; i++) {
    const float shared = (whole - kept) * clamp (shares[i], 0.0f, 1.0f);
    targets[i] = a->black + (sum + shared) * ((a->white - a->black) / whole);
    sum += i < OWN_BINS ? counts[i] : 0;
  }
}
#else
/* This clips and rounds as OpenCV does. */
ALWAYS_INLINE void
equalise_bins (uint *counts, uint total, float *targets, local uint *scratch,
    const float *shares, const ClfHisteqArgs *a)
{
  const int n_bins = a->white - a->black + 1;
  const uint limit = bin_limit (total, n_bins, a);
  uint sum = 0;
  uint kept;

  for (int i = 0; i < OWN_BINS; i++)
    sum += counts[i] = min (counts[i], limit);
  sum = group_scan (scratch, sum, &kept);

  const uint share = (total - kept) / n_bins;
  const uint remainder = (total - kept) % n_bins;
  const uint gap = max (n_bins / max (remainder, 1u), 1u);
  const float scale = rounded_quotient (max (n_bins - 1, 1), max (total, 1u));
  targets[0] = a->black;
  for (int i = 0; i < OWN_BINS; i++) {
    const int level = FIRST_OWN_BIN + i;
    const uint sharers = clamp (level + 1 - a->black, 0, n_bins);
    sum += counts[i];

    const float rise =
        (sum + share * sharers + min (DIV_UP (sharers, gap), remainder)) *
        scale;
    targets[i + 1] = total ? a->black + rint (rise) : level + 0.5f;
  }
}
#endif

/* Moves a tile's value for `edge` towards `target`, in all its cells. */
INLINE void
set_edge (global ClfHisteqMapping *mapping, const global ClfSurvey *survey,
    const local float *past, int2 tile, int edge, float target,
    const ClfHisteqArgs *a)
{
  float value = clamp (target, (float) a->black, (float) a->white);

  if (a->linearity > 0)
    value = blend (value,
        stretched (survey, max (edge_level (edge, mapping, a) - 1, 0), a),
        a->linearity);
  if (a->history_weight > 0) {
    const float position = past_edge (edge, survey, a);
    const int bin = min ((int) position, CLF_TILE_BINS - 1);
    value = blend (value, blend (past[bin], past[bin + 1], position - bin),
        a->history_weight);
  }
  TILE_TABLE (mapping, tile, a)[edge] = value;
  /* An 8-bit hole maps to itself, so that no pixel has to be checked. */
  if (!DEEP)
    value = is_valid_level (edge - 1, a) ? value + 0.5f : max (edge - 1, 0);

  /* Along each axis, cell i has the sides 2i and 2i + 1. A cell at the frame's
   * border has the same tile on both. */
  const int2 first = 2 * tile + (int2) (tile.x > 0, tile.y > 0);
  const int2 last = 2 * tile + 2 +
      (int2) (tile.x == a->tiles_x - 1, tile.y == a->tiles_y - 1);
  for (int y = first.y; y <= last.y; y++) {
    for (int x = first.x; x <= last.x; x++) {
      global Corner *corners =
          (global Corner *) (CELL (mapping, x >> 1, y >> 1, a) + edge);
      corners[(y & 1) * 2 + (x & 1)] = value;
    }
  }
}

/* Turns a tile's counts into the cells around it. Each work-item has the
 * `counts` of its own bins. `past` has room for a value at each edge. */
ALWAYS_INLINE void
make_cells (global ClfHisteqMapping *mapping, int2 tile, uint *counts,
    const float *shares, local float *past, local uint *scratch,
    const ClfHisteqArgs *a)
{
  const global ClfSurvey *survey = &mapping->survey;
  float targets[OWN_BINS + 1];
  uint sum = 0;
  uint total;

  for (int edge = get_local_id (0);
       a->history_weight > 0 && edge < CLF_TILE_EDGES; edge += GROUP)
    past[edge] = TILE_TABLE (mapping, tile, a)[edge];
  drop_holes (counts, FIRST_OWN_BIN, OWN_BINS, a);
  for (int i = 0; i < OWN_BINS; i++)
    sum += counts[i];
  group_scan (scratch, sum, &total);

  equalise_bins (counts, total, targets, scratch, shares, a);
  if (FIRST_OWN_BIN == 0)
    set_edge (mapping, survey, past, tile, 0, targets[0], a);
  for (int i = 1; i <= OWN_BINS; i++)
    set_edge (mapping, survey, past, tile, FIRST_OWN_BIN + i, targets[i], a);
}

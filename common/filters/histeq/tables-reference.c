/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/histeq/tables-reference.h"

#include <math.h>
#include <string.h>

#include "histeq/args.h"

static gdouble
blend_curves (const ClfHisteqPicture *picture, gint level, gdouble target)
{
  const ClfGainResult *gain = picture->gain;
  const gdouble range = picture->white - picture->black;

  target = clf_blend (target, picture->black + gain->stretch[level] * range,
      picture->params->linearity);
  return clf_blend (target, picture->black + gain->shadow_curve[level] * range,
      picture->params->keep_lit * gain->lit);
}

/* Blends the `past` into the `n` targets of a table, whose entries have these
 * `counts` of pixels. */
static void
smooth_table (const ClfHisteqPicture *picture, gdouble *table,
    const gdouble *past, const gdouble *counts, gint n)
{
  gint quantiles[CLF_QUANTILES] = { 0 };
  gdouble total = 0;
  gdouble darker = 0;
  gdouble error = 0;
  gdouble lost = 0;

  for (gint i = 0; i < n; i++)
    total += counts[i];
  for (gint i = 0, at = 0; total > 0 && i < CLF_QUANTILES; i++) {
    while (darker + counts[at] <= floor (total * (i + 0.5) / CLF_QUANTILES))
      darker += counts[at++];
    quantiles[i] = at;
    error += fabs (table[at] - past[at]) / CLF_QUANTILES;
  }

  const gdouble range = picture->white + 1 - picture->black;
  const gdouble span =
      fmax (table[quantiles[CLF_QUANTILES - 1]] - table[quantiles[0]],
          range / 4);
  for (gint i = 1; i < CLF_QUANTILES; i++) {
    const gdouble now = table[quantiles[i]] - table[quantiles[i - 1]];
    const gdouble before = past[quantiles[i]] - past[quantiles[i - 1]];
    lost += CLAMP ((now - 2 * before) / span, 0, 1.5 / CLF_QUANTILES);
  }

  const gdouble change = fmax (CLF_ERROR_WEIGHT * error / range,
      lost - 1 / sqrt (fmax (total, 1)));
  const gdouble weight = picture->params->history_weight *
      clf_ramp (change, CLF_LARGE_CHANGE, CLF_SMALL_CHANGE);
  for (gint i = 0; i < n; i++)
    table[i] = clf_blend (table[i], past[i], weight);
}

/* Returns the most that an 8-bit bin may hold, of `total` pixels. */
static gdouble
whole_limit (const ClfHisteqPicture *picture, gdouble total)
{
  const gint n_bins = picture->white - picture->black + 1;
  const gdouble clip_limit = picture->params->clip_limit;

  return clip_limit > 0 ? fmax (floor (clip_limit * total / n_bins), 1) : total;
}

/* Clips the global method's counts, shares out what is cut off, and makes them
 * cumulative. */
static void
accumulate_levels (const ClfHisteqPicture *picture, gdouble *counts)
{
  const gdouble total = (gdouble) picture->gain->n_pixels;
  const gdouble *share = picture->gain->share;
  const gdouble clip_limit = picture->params->clip_limit;
  const gint n_bins = picture->white - picture->black + 1;
  gdouble kept = 0;

  for (gint level = 0; level < picture->n_levels; level++) {
    const gdouble limit = picture->deep && clip_limit > 0
        ? clip_limit * total * (share[level] - (level ? share[level - 1] : 0))
        : whole_limit (picture, total);
    counts[level] = kept += fmin (counts[level], limit);
  }
  for (gint level = 0; level < picture->n_levels; level++)
    counts[level] += picture->deep
        ? (total - kept) * share[level]
        : floor ((total - kept) *
              CLAMP (level + 1 - picture->black, 0, n_bins) / n_bins);
}

ClfGrid
clf_histeq_global_table (const ClfHisteqPicture *picture, const gdouble *pixels)
{
  g_autofree gdouble *counts =
      g_memdup2 (pixels, picture->n_levels * sizeof (gdouble));
  const ClfGrid table = clf_grid_new (picture->n_levels, 1);
  const gdouble total = (gdouble) picture->gain->n_pixels;
  const gdouble range = picture->white - picture->black;
  const gboolean use_cdf = picture->params->mapping == CLF_MAPPING_CDF;
  gboolean is_flat = FALSE;
  gdouble first = 0;

  for (gint level = 0; level < picture->n_levels; level++)
    is_flat |= counts[level] == total;
  accumulate_levels (picture, counts);
  for (gint level = 0; level < picture->n_levels && first == 0; level++)
    first = counts[level];

  for (gint level = 0; level < picture->n_levels; level++) {
    const gdouble above = fmax (counts[level] - first, 0);
    gdouble target;

    if (total == 0 || (!use_cdf && (is_flat || first == total)))
      target = level;
    else if (use_cdf)
      target = picture->black + floor (counts[level] * range / total);
    else if (!picture->deep && range == 255) /* as OpenCV rounds */
      target = rintf ((gfloat) above * (255.0F / (gfloat) (total - first)));
    else
      target = picture->black + round (above * range / (total - first));

    table.values[level] = blend_curves (picture, level, target);
  }
  if (!picture->past)
    return table;

  g_autofree gdouble *past = g_new0 (gdouble, picture->n_levels);
  for (gint level = 0; level < picture->n_levels; level++)
    past[level] =
        picture->past->tables.values[CLAMP (level - picture->gain->shift, 0,
            picture->n_levels - 1)];
  smooth_table (picture, table.values, past, pixels, picture->n_levels);
  return table;
}

static gint
bin_of (const gint *edges, gint level)
{
  gint bin = 0;

  for (gint step = CLF_TILE_BINS / 2; step > 0; step /= 2)
    bin += edges[bin + step] <= level ? step : 0;
  return bin;
}

/* The next two give the target of each edge, from a tile's counts by bin. */

static void
equalise_as_opencv (const ClfHisteqPicture *picture, gdouble *counts,
    gdouble total, gdouble *table)
{
  const gint n_bins = picture->white - picture->black + 1;
  const gdouble limit = whole_limit (picture, total);
  gint excess = 0;

  for (gint bin = 0; bin < CLF_TILE_BINS; bin++) {
    excess += (gint) fmax (counts[bin] - limit, 0);
    counts[bin] = fmin (counts[bin], limit);
  }

  const gint per_bin = excess / n_bins;
  const gint remainder = excess % n_bins;
  for (gint i = 0; i < n_bins; i++)
    counts[picture->black + i] += per_bin;
  for (gint i = 0; i < remainder; i++)
    counts[picture->black + i * (n_bins / remainder)]++;

  gdouble sum = 0;
  table[0] = picture->black;
  for (gint bin = 0; bin < CLF_TILE_BINS; bin++) {
    sum += counts[bin];
    table[bin + 1] = total > 0 ? (gdouble) picture->black +
            rintf ((gfloat) sum * ((gfloat) (n_bins - 1) / (gfloat) total))
                               : CLAMP (bin, picture->black, picture->white);
  }
}

static void
equalise_by_shares (const ClfHisteqPicture *picture, const gdouble *counts,
    gdouble total, gdouble *table)
{
  const ClfGainResult *gain = picture->gain;
  const gdouble clip_limit = picture->params->clip_limit;
  const gdouble range = picture->white - picture->black;
  gdouble shares[CLF_TILE_EDGES];
  gdouble kept[CLF_TILE_EDGES] = { 0 };

  for (gint edge = 0; edge < CLF_TILE_EDGES; edge++) {
    const gint level = gain->edges[edge];
    shares[edge] = clf_blend ((level - picture->black) / (range + 1),
        level ? gain->share[level - 1] : 0, gain->narrowness);
  }
  for (gint bin = 0; bin < CLF_TILE_BINS; bin++)
    kept[bin + 1] = kept[bin] +
        fmin (counts[bin] / fmax (total, 1),
            clip_limit > 0 ? clip_limit * (shares[bin + 1] - shares[bin]) : 1);
  for (gint edge = 0; edge < CLF_TILE_EDGES; edge++)
    table[edge] = picture->black +
        range *
            (kept[edge] +
                (1 - kept[CLF_TILE_BINS]) * CLAMP (shares[edge], 0, 1));
}

/* Returns the previous frame's target in a tile, for an edge at `level`. */
static gdouble
past_target (const ClfHisteqPicture *picture, gint tile, gint level)
{
  const gint *edges = picture->past->gain->edges;
  const gint before =
      CLAMP (level - picture->gain->shift, 0, picture->n_levels);
  const gint bin = bin_of (edges, before);
  const gdouble *table = &CLF_GRID_AT (&picture->past->tables, bin, tile);

  return clf_blend (table[0], table[1],
      (before - edges[bin]) / fmax (edges[bin + 1] - edges[bin], 1));
}

/* The frame is mirrored where the tile reaches beyond it. */
static void
make_tile_table (const ClfHisteqPicture *picture, gint tile, ClfRegion area,
    gdouble *table)
{
  const ClfGrid *levels = &picture->levels;
  const gint *edges = picture->gain->edges;
  gdouble counts[CLF_TILE_BINS] = { 0 };
  gdouble total = 0;

  for (guint y = area.y; y < area.y + area.height; y++) {
    for (guint x = area.x; x < area.x + area.width; x++) {
      const gdouble level = CLF_GRID_AT (levels,
          clf_mirror_index ((gint) x, levels->width),
          clf_mirror_index ((gint) y, levels->height));
      counts[bin_of (edges, (gint) level)] += level != CLF_HISTEQ_HOLE;
      total += level != CLF_HISTEQ_HOLE;
    }
  }

  /* A bin's pixels count for the edge after it. */
  gdouble edge_counts[CLF_TILE_EDGES] = { 0 };
  memcpy (edge_counts + 1, counts, sizeof (counts));
  if (picture->deep)
    equalise_by_shares (picture, counts, total, table);
  else
    equalise_as_opencv (picture, counts, total, table);

  for (gint edge = 0; edge < CLF_TILE_EDGES; edge++)
    table[edge] = blend_curves (picture, MAX (edges[edge] - 1, 0), table[edge]);
  if (!picture->past)
    return;

  gdouble past[CLF_TILE_EDGES];
  for (gint edge = 0; edge < CLF_TILE_EDGES; edge++)
    past[edge] = past_target (picture, tile, edges[edge]);
  smooth_table (picture, table, past, edge_counts, CLF_TILE_EDGES);
}

typedef struct {
  gint across, down; /* in tiles */
  gint width, height; /* of one */
} Tiles;

static Tiles
find_tiles (const ClfHisteqPicture *picture)
{
  const ClfGrid *levels = &picture->levels;
  const gint across = MIN ((gint) picture->params->tiles_x, levels->width);
  const gint down = MIN ((gint) picture->params->tiles_y, levels->height);
  const gboolean grows = levels->width % across || levels->height % down;

  return (Tiles){ across, down, levels->width / across + grows,
    levels->height / down + grows };
}

ClfGrid
clf_histeq_tile_tables (const ClfHisteqPicture *picture)
{
  const Tiles tiles = find_tiles (picture);
  const ClfGrid tables =
      clf_grid_new (CLF_TILE_EDGES, tiles.across * tiles.down);

  for (gint i = 0; i < tables.height; i++)
    make_tile_table (picture, i,
        (ClfRegion){ i % tiles.across * tiles.width,
            i / tiles.across * tiles.height, tiles.width, tiles.height },
        &CLF_GRID_AT (&tables, 0, i));
  return tables;
}

gdouble
clf_histeq_target_among_tiles (const ClfHisteqPicture *picture,
    const ClfGrid *tables, gint level, gint x, gint y)
{
  const Tiles tiles = find_tiles (picture);
  const gdouble tile_x = (gdouble) x / tiles.width - 0.5;
  const gdouble tile_y = (gdouble) y / tiles.height - 0.5;
  const gint *edges = picture->gain->edges;
  const gint bin = bin_of (edges, level);
  const gdouble within =
      ceil (256.0 * (level + 1 - edges[bin]) / (edges[bin + 1] - edges[bin])) /
      256;
  gdouble target = 0;

  for (gint corner = 0; corner < 4; corner++) {
    const gint column = (gint) floor (tile_x) + corner % 2;
    const gint row = (gint) floor (tile_y) + corner / 2;
    const gdouble *table = &CLF_GRID_AT (tables, bin,
        CLAMP (row, 0, tiles.down - 1) * tiles.across +
            CLAMP (column, 0, tiles.across - 1));
    target += (1 - fabs (tile_x - column)) * (1 - fabs (tile_y - row)) *
        clf_blend (table[0], table[1], within);
  }
  return target;
}

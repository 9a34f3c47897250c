/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>
#include <stdlib.h>

#include "reference.h"

#define BINS 256
#define QUANTILES 32

typedef struct {
  const ClfHisteqParams *params;
  ClfGrid levels; /* -1 for a hole */
  gint n_levels;
  gint black, white;
  gboolean deep, moves_bins;
} Scene;

static gint64
bin_limit (const Scene *scene, gint64 total, gint64 n_bins)
{
  return scene->params->clip_limit > 0
      ? MAX (1,
            (gint64) (scene->params->clip_limit * (gdouble) total /
                (gdouble) n_bins))
      : G_MAXINT64;
}

static gint64 *
count_levels (const Scene *scene, ClfRegion region, gint row_step,
    gint64 *total)
{
  const ClfGrid *levels = &scene->levels;
  const gint left = MIN ((gint) region.x, levels->width - 1);
  const gint top = MIN ((gint) region.y, levels->height - 1);
  gint64 *counts = g_new0 (gint64, scene->n_levels);

  *total = 0;
  for (gint y = top; y + row_step <= levels->height &&
       (!region.height || y < top + (gint) region.height);
       y += row_step) {
    for (gint x = left;
         x < levels->width && (!region.width || x < left + (gint) region.width);
         x++) {
      if (CLF_GRID_AT (levels, x, y) >= 0) {
        counts[(gint) CLF_GRID_AT (levels, x, y)]++;
        ++*total;
      }
    }
  }
  return counts;
}

typedef struct {
  gfloat width, narrowness;
  /* These are for each pair of neighbouring quantiles. */
  gint middles[QUANTILES - 1];
  gfloat widths[QUANTILES - 1];
} Extent;

static gfloat
find_narrowness (const Scene *scene, const gint64 *quantiles, gfloat width)
{
  const gdouble all = scene->n_levels;
  gdouble held = 0;

  for (gint i = 0; i < QUANTILES; i++) {
    const gint64 distance =
        ABS (quantiles[i] / 256 - quantiles[QUANTILES / 2] / 256);
    held += CLAMP (1.5 - 8 * (gdouble) distance / all, 0, 1) / QUANTILES;
  }
  return (gfloat) fmin (fmax (fmax (1.25 - 16 * width / all, 4 * held - 3), 0),
      1);
}

static Extent
measure_scene (const Scene *scene, const gint64 *counts, gint64 total)
{
  const gfloat least = scene->moves_bins ? 128 : (gfloat) scene->n_levels / 8;
  gint64 quantiles[QUANTILES] = { 0 }; /* in 256ths of a level */
  Extent extent = { least };
  gfloat *widths = extent.widths;
  gint n_widths = 0;

  for (gint64 i = 0, level = 0, below = 0; total && i < QUANTILES; i++) {
    const gint64 rank = total * (2 * i + 1) / 2 / QUANTILES;
    while (below + counts[level] <= rank)
      below += counts[level++];
    quantiles[i] = level * 256 + (rank - below) * 256 / counts[level];
  }
  for (gint i = 0; i < QUANTILES - 1; i++) {
    const gboolean flat = quantiles[i] / 256 == quantiles[i + 1] / 256;

    extent.middles[i] = (gint) ((quantiles[i] + quantiles[i + 1]) / 2 / 256);
    widths[i] = flat
        ? INFINITY
        : fmaxf ((gfloat) (quantiles[i + 1] - quantiles[i]) * QUANTILES / 256,
              least);
    n_widths += !flat;
  }
  for (gint i = 0; i < QUANTILES - 1; i++) {
    gint narrower = 0;
    for (gint other = 0; other < QUANTILES - 1; other++)
      narrower += widths[other] < widths[i];
    if (narrower <= n_widths * 3 / 8 && isfinite (widths[i]))
      extent.width = fmaxf (extent.width, widths[i]);
  }
  if (scene->moves_bins)
    extent.narrowness = find_narrowness (scene, quantiles, extent.width);
  return extent;
}

/* Both curves rise from 0 to 1 over the levels. They are worked out in floats,
 * step by step as the kernels do, so that the results are the same. */
typedef struct {
  gfloat *share, *stretch;
  gfloat narrowness;
} Curves;

static void
curves_clear (Curves *curves)
{
  g_free (curves->share);
  g_free (curves->stretch);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Curves, curves_clear)

static gfloat
place_in_range (const Scene *scene, gint level)
{
  return CLAMP ((gfloat) (level - scene->black) *
          (1 / (gfloat) MAX (scene->white - scene->black, 1)),
      0, 1);
}

/* Returns the running sums of `steps` as fractions of at least `least`. The
 * part `below` of what is missing goes first. No steps give the identity. */
static gfloat *
make_curve (const Scene *scene, const gint64 *steps, gint64 least, gfloat below)
{
  gfloat *curve = g_new0 (gfloat, scene->n_levels);
  gint64 total = 0;

  for (gint level = 0; level < scene->n_levels; level++)
    total += steps[level];

  const gint64 whole = MAX (total, least);
  gint64 sum = (gint64) ((gfloat) (whole - total) * below);
  for (gint level = 0; level < scene->n_levels; level++) {
    sum += steps[level];
    if (total == 0)
      curve[level] = place_in_range (scene, level);
    else
      curve[level] =
          sum == whole ? 1 : fminf ((gfloat) sum * (1 / (gfloat) whole), 1);
  }
  return curve;
}

static gfloat
blend (gfloat from, gfloat to, gfloat weight)
{
  return from * (1 - weight) + to * weight;
}

static Curves
make_curves (const Scene *scene, const gint64 *counts, gint64 total)
{
  g_autofree gint64 *shares = g_new0 (gint64, scene->n_levels);
  g_autofree gint64 *stretches = g_new0 (gint64, scene->n_levels);
  const Extent extent = measure_scene (scene, counts, total);
  const gfloat width = extent.width;
  const gfloat narrowness = extent.narrowness;
  const gboolean clahe = scene->params->method == CLF_HISTEQ_CLAHE;
  gint first = 0;

  for (gint level = 0, previous = -1; level < scene->n_levels; level++) {
    if (counts[level] == 0)
      continue;

    const gfloat most =
        fminf (previous < 0 ? 1 : (gfloat) (level - previous), width / 8);
    const gfloat earned = (gfloat) counts[level] *
        (2 * width * (1 / (gfloat) total));
    gint reached = 0;
    for (gint i = 0; i < QUANTILES - 1; i++)
      reached += MAX ((gint) fmaxf (4 * width - extent.widths[i], 0) -
              ABS (level - extent.middles[i]),
          0);

    const gfloat nearness = fminf ((gfloat) reached * (1 / width) / 16, 1);
    const gfloat squared = nearness * nearness;
    const gfloat share = fminf (earned * blend (0.25F, 1, nearness), most);
    const gfloat stretch =
        fminf (earned * fmaxf (256 * squared * squared, 1), most);
    shares[level] = (gint64) (blend (1, share, clahe ? 1 : narrowness) * 16384);
    stretches[level] =
        previous < 0 || level <= scene->black ? 0 : (gint64) (stretch * 16384);
    first = previous < 0 ? level : first;
    previous = level;
  }
  return (Curves){
    make_curve (scene, shares, clahe ? 64 * 16384 : 1, 0.5F),
    make_curve (scene, stretches,
        (gint64) (scene->moves_bins ? 16 : scene->n_levels / 16) * 16384,
        place_in_range (scene, first)),
    narrowness,
  };
}

static gfloat
blend_in_stretch (const Scene *scene, const Curves *curves, gint level,
    gdouble target)
{
  return blend ((gfloat) target,
      (gfloat) scene->black +
          curves->stretch[level] * (gfloat) (scene->white - scene->black),
      (gfloat) scene->params->linearity);
}

/* Clips `counts`, and makes them cumulative. */
static void
accumulate (const Scene *scene, const Curves *curves, gint64 *counts,
    gint64 total)
{
  const gint64 n_sharers = scene->white - scene->black + 1;
  const gfloat all_limits = (gfloat) scene->params->clip_limit * (gfloat) total;
  gint64 kept = 0;

  for (gint level = 0; level < scene->n_levels; level++) {
    const gfloat share = curves->share[level] -
        (level ? curves->share[level - 1] : 0);
    const gint64 limit = scene->deep && all_limits > 0
        ? MAX ((gint64) (all_limits * share), 1)
        : bin_limit (scene, total, n_sharers);
    counts[level] = kept += MIN (counts[level], limit);
  }
  for (gint level = 0; level < scene->n_levels; level++)
    counts[level] += scene->deep
        ? (gint64) ((gfloat) (total - kept) * curves->share[level])
        : (total - kept) * CLAMP (level + 1 - scene->black, 0, n_sharers) /
            n_sharers;
}

static void
map_globally (const Scene *scene, ClfRegion region, ClfGrid *targets)
{
  const gint span = scene->white - scene->black;
  gint64 total;
  g_autofree gint64 *counts = count_levels (scene, region, 1, &total);
  g_auto (Curves) curves = make_curves (scene, counts, total);
  gboolean flat = FALSE;
  gint64 first = 0;

  for (gint level = 0; level < scene->n_levels; level++)
    flat |= counts[level] == total;
  accumulate (scene, &curves, counts, total);
  for (gint level = 0; level < scene->n_levels && !first; level++)
    first = counts[level];
  for (gint i = 0; i < targets->width * targets->height; i++) {
    const gint level = MAX ((gint) scene->levels.values[i], 0);
    const gint64 above = MAX (counts[level] - first, 0);
    gdouble target;

    if (total == 0 ||
        (scene->params->mapping == CLF_MAPPING_STRETCH &&
            (flat || first == total)))
      target = level;
    else if (scene->params->mapping == CLF_MAPPING_CDF)
      target = scene->black +
          floor ((gdouble) (counts[level] * span) / (gdouble) total);
    else if (!scene->deep && span == 255)
      target = rintf ((gfloat) above * (255.0F / (gfloat) (total - first)));
    else
      target = scene->black +
          round ((gdouble) (above * span) / (gdouble) (total - first));
    targets->values[i] = blend_in_stretch (scene, &curves, level, target);
  }
}

typedef struct {
  Curves curves;
  gint edges[BINS + 1]; /* the first level of each bin */
  gdouble shares[BINS + 1]; /* of the levels below each edge */
} Bins;

static void
place_bins (const Scene *scene, Bins *bins)
{
  const Curves *curves = &bins->curves;
  const gfloat all = (gfloat) scene->n_levels;
  gint edge = 1;

  bins->edges[0] = 0;
  bins->edges[BINS] = scene->n_levels;
  for (gint level = 0; level < scene->n_levels; level++) {
    const gfloat height = blend ((gfloat) (level + 1) / all,
        (curves->share[level] + curves->stretch[level]) / 2,
        curves->narrowness);
    while (edge < BINS &&
        (height >= (gfloat) edge / BINS - 0.5F / all ||
            level == scene->n_levels - 1))
      bins->edges[edge++] = level + 1;
  }
  for (edge = 0; edge <= BINS; edge++) {
    const gint level = bins->edges[edge];
    bins->shares[edge] = (1.0 - curves->narrowness) * (level - scene->black) /
            (scene->white + 1 - scene->black) +
        (level ? curves->narrowness * curves->share[level - 1] : 0);
  }
}

static gint
bin_of (const Bins *bins, gdouble level)
{
  gint bin = 0;

  for (gint step = BINS / 2; step > 0; step /= 2)
    bin += bins->edges[bin + step] <= level ? step : 0;
  return bin;
}

/* Returns how much of its bin lies at or below a level, in whole 256ths. */
static gdouble
place_in_bin (const Bins *bins, gdouble level)
{
  const gint *edges = &bins->edges[bin_of (bins, level)];
  const gint slope = (1 << 24) / (edges[1] - edges[0]);

  return ceil ((level + 1 - edges[0]) * slope / 65536) / 256;
}

/* The next two give the level that a tile maps each edge of a bin to. */

static void
equalise_as_opencv (const Scene *scene, gint64 *counts, gint64 total,
    gdouble *table)
{
  const gint n_bins = scene->white - scene->black + 1;
  const gint64 limit = bin_limit (scene, total, n_bins);
  gint64 excess = 0;

  for (gint bin = 0; bin < BINS; bin++) {
    excess += MAX (counts[bin] - limit, 0);
    counts[bin] = MIN (counts[bin], limit);
  }
  for (gint i = 0; i < n_bins; i++)
    counts[scene->black + i] += excess / n_bins;
  for (gint64 i = 0, rest = excess % n_bins; i < rest; i++)
    counts[scene->black + i * (n_bins / rest)]++;

  const gfloat scale = (gfloat) (n_bins - 1) / (gfloat) MAX (total, 1);
  for (gint64 edge = 0, sum = 0; edge <= BINS; edge++) {
    sum += edge ? counts[edge - 1] : 0;
    table[edge] = total
        ? (gdouble) scene->black + rintf ((gfloat) sum * scale)
        : CLAMP ((gdouble) edge - 0.5, scene->black, scene->white);
  }
}

static void
equalise_by_shares (const Scene *scene, const gdouble *shares,
    const gint64 *counts, gint64 total, gdouble *table)
{
  const gdouble clip_limit = scene->params->clip_limit;
  gdouble kept[BINS + 1] = { 0 };

  for (gint bin = 0; bin < BINS; bin++)
    kept[bin + 1] = kept[bin] +
        fmin ((gdouble) counts[bin] / (gdouble) MAX (total, 1),
            clip_limit > 0 ? clip_limit * (shares[bin + 1] - shares[bin]) : 1);
  for (gint edge = 0; edge <= BINS; edge++)
    table[edge] = scene->black +
        (scene->white - scene->black) *
            (kept[edge] + (1 - kept[BINS]) * CLAMP (shares[edge], 0, 1));
}

static void
make_tile_table (const Scene *scene, const Bins *bins, ClfRegion tile,
    gdouble *table)
{
  const ClfGrid *levels = &scene->levels;
  gint64 counts[BINS] = { 0 };
  gint64 total = 0;

  for (guint y = tile.y; y < tile.y + tile.height; y++) {
    for (guint x = tile.x; x < tile.x + tile.width; x++) {
      const gdouble level = CLF_GRID_AT (levels,
          clf_mirror_index ((gint) x, levels->width),
          clf_mirror_index ((gint) y, levels->height));
      counts[bin_of (bins, level)] += level >= 0;
      total += level >= 0;
    }
  }
  if (scene->deep)
    equalise_by_shares (scene, bins->shares, counts, total, table);
  else
    equalise_as_opencv (scene, counts, total, table);
  for (gint edge = 0; edge <= BINS; edge++) {
    const gdouble value = blend_in_stretch (scene, &bins->curves,
        MAX (bins->edges[edge] - 1, 0), table[edge]);
    table[edge] = scene->deep ? value : round (value);
  }
}

static void
map_by_tiles (const Scene *scene, ClfGrid *targets)
{
  const gint across = MIN ((gint) scene->params->tiles_x, targets->width);
  const gint down = MIN ((gint) scene->params->tiles_y, targets->height);
  const gboolean extends = targets->width % across || targets->height % down;
  const gint width =
      (targets->width + (extends ? across - targets->width % across : 0)) /
      across;
  const gint height =
      (targets->height + (extends ? down - targets->height % down : 0)) / down;
  gint64 total;
  g_autofree gint64 *counts = count_levels (scene, (ClfRegion){ 0 },
      MAX (targets->height / 256, 1), &total);
  g_auto (Curves) curves = make_curves (scene, counts, total);
  g_auto (ClfGrid) tables = clf_grid_new (BINS + 1, across * down);
  Bins bins = { curves };

  place_bins (scene, &bins);
  for (gint i = 0; i < across * down; i++)
    make_tile_table (scene, &bins,
        (ClfRegion){ i % across * width, i / across * height, width, height },
        &CLF_GRID_AT (&tables, 0, i));

  for (gint i = 0; i < targets->width * targets->height; i++) {
    const div_t at = div (i, targets->width);
    const gdouble x = (gdouble) at.rem / width - 0.5;
    const gdouble y = (gdouble) at.quot / height - 0.5;
    const gdouble level = MAX (scene->levels.values[i], 0);
    const gint bin = bin_of (&bins, level);
    const gdouble within = place_in_bin (&bins, level);

    for (gint corner = 0; corner < 4; corner++) {
      const gint column = (gint) floor (x) + (corner & 1);
      const gint row = (gint) floor (y) + (corner >> 1);
      const gdouble *edges = &CLF_GRID_AT (&tables, bin,
          CLAMP (row, 0, down - 1) * across + CLAMP (column, 0, across - 1));
      targets->values[i] += (1 - fabs (x - column)) * (1 - fabs (y - row)) *
          (edges[0] + within * (edges[1] - edges[0]));
    }
  }
}

typedef struct {
  gdouble dimming, gain; /* of the new luma, and of the chroma */
} Scaling;

/* The colour's brightest primary is `excess` above its luma. */
static Scaling
scale_colour (const Scene *scene, gdouble level, gdouble target, gdouble excess)
{
  const gdouble range = scene->white - scene->black;
  const gdouble from = level - scene->black;
  const gdouble to = fmax (target - scene->black, 1 / 1024.0);
  const gdouble gain = to / fmax (from, fmin (to, range / 128));
  const gdouble dimming =
      fmin (fmax (range, from + excess) / (to + gain * excess), 1);

  return (Scaling){ dimming, gain * dimming };
}

static void
move_rgb (const Scene *scene, ClfGrid *grids, gint i, gdouble target)
{
  const gdouble level = scene->levels.values[i];
  const gdouble brightest =
      fmax (fmax (grids[0].values[i], grids[1].values[i]), grids[2].values[i]);
  const Scaling scaling = scene->params->chroma == CLF_CHROMA_SCALE
      ? scale_colour (scene, level, target, brightest - level)
      : (Scaling){ 1, 1 };

  for (guint c = 0; c < 3; c++)
    grids[c].values[i] = scene->black +
        (target - scene->black) * scaling.dimming +
        (grids[c].values[i] - level) * scaling.gain;
}

/* Scales one chroma sample, and dims the new luma that it covers. */
static void
scale_block (const Scene *scene, ClfGrid *grids, const ClfFrame *src, gint x,
    gint y)
{
  const gint across = 1 << src->planes[1].log2_sub_x;
  const gint down = 1 << src->planes[1].log2_sub_y;
  const gdouble neutral = scene->n_levels / 2.0;
  const gdouble legal = src->format.limited_range
      ? scene->n_levels * 224 / 256.0
      : scene->n_levels - 1;
  const gdouble u = CLF_GRID_AT (&grids[1], x, y) - neutral;
  const gdouble v = CLF_GRID_AT (&grids[2], x, y) - neutral;
  gdouble level = 0;
  gdouble target = 0;

  for (gint i = 0; i < across * down; i++) {
    const gint column = MIN (x * across + i % across, grids[0].width - 1);
    const gint row = MIN (y * down + i / across, grids[0].height - 1);
    level += CLF_GRID_AT (&scene->levels, column, row) / (across * down);
    target += CLF_GRID_AT (&grids[0], column, row) / (across * down);
  }

  const Scaling scaling = scale_colour (scene, level, target,
      fmax (fmax (1.575 * v, 1.856 * u), -0.344 * u - 0.714 * v) *
          (scene->white - scene->black) / legal);
  const gdouble gain =
      fmin (scaling.gain, fmax (legal / 2 / fmax (fabs (u), fabs (v)), 1));
  CLF_GRID_AT (&grids[1], x, y) = neutral + u * gain;
  CLF_GRID_AT (&grids[2], x, y) = neutral + v * gain;
  for (gint row = y * down; row < MIN ((y + 1) * down, grids[0].height);
       row++) {
    for (gint column = x * across;
         column < MIN ((x + 1) * across, grids[0].width); column++)
      CLF_GRID_AT (&grids[0], column, row) = scene->black +
          (CLF_GRID_AT (&grids[0], column, row) - scene->black) *
              scaling.dimming;
  }
}

static Scene
read_scene (const ClfHisteqParams *params, const ClfGrid *grids,
    const ClfFrame *src)
{
  const gboolean is_float = src->format.type == CLF_SAMPLE_F32;
  const gint depth = is_float ? 16 : (gint) src->format.depth;
  Scene scene = {
    params,
    clf_grid_new (grids[0].width, grids[0].height),
    1 << depth,
    src->format.limited_range ? 16 << (depth - 8) : 0,
    src->format.limited_range ? 235 << (depth - 8) : (1 << depth) - 1,
    src->format.type != CLF_SAMPLE_U8,
    depth > 12 && src->planes[0].role == CLF_ROLE_GRAY,
  };

  if (params->valid.enabled && !is_float) {
    scene.black =
        (gint) CLAMP (scene.black, ceil (params->valid.min), params->valid.max);
    scene.white =
        (gint) CLAMP (scene.white, ceil (params->valid.min), params->valid.max);
  }
  for (gint i = 0; i < grids[0].width * grids[0].height; i++) {
    gdouble level = grids[0].values[i];
    if (!isfinite (level) || !clf_is_valid (&params->valid, level))
      level = -1;
    else if (is_float)
      level = floorf (CLAMP ((gfloat) level / (1.0F / 65535) + 0.5F, 0, 65535));
    else if (src->planes[0].role == CLF_ROLE_RGB)
      level = floor ((299 * level + 587 * grids[1].values[i] +
                         114 * grids[2].values[i]) /
          1000);
    scene.levels.values[i] = level;
  }
  return scene;
}

void
reference_histeq (const ClfHisteqParams *params, ClfGrid *grids,
    const ClfFrame *src)
{
  const guint fields = src->interlaced ? 2 : 1;
  const ClfRegion region = { params->region.x, params->region.y / fields,
    params->region.width, (params->region.height + fields - 1) / fields };

  if (grids[0].height == 0)
    return;

  Scene scene = read_scene (params, grids, src);
  g_auto (ClfGrid) targets = clf_grid_new (grids[0].width, grids[0].height);
  if (params->method == CLF_HISTEQ_CLAHE)
    map_by_tiles (&scene, &targets);
  else
    map_globally (&scene, region, &targets);

  for (gint i = 0; i < targets.width * targets.height; i++) {
    const gdouble level = scene.levels.values[i];
    const gdouble target = round (targets.values[i] +
        params->input_weight * (level - targets.values[i]));
    if (src->planes[0].role == CLF_ROLE_RGB)
      move_rgb (&scene, grids, i, target);
    else if (level >= 0)
      grids[0].values[i] = src->format.type == CLF_SAMPLE_F32 ? target / 65535
                                                              : target;
  }
  if (params->chroma == CLF_CHROMA_SCALE &&
      src->planes[0].role == CLF_ROLE_LUMA) {
    for (gint i = 0; i < grids[1].width * grids[1].height; i++)
      scale_block (&scene, grids, src, i % grids[1].width, i / grids[1].width);
  }
  clf_grid_clear (&scene.levels);
}

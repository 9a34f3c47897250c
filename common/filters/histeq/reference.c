/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/histeq/reference.h"

#include <math.h>
#include <string.h>

#include "filters/histeq/histeq.h"
#include "filters/histeq/surroundings-reference.h"
#include "histeq/args.h"

#define HOLE (-1)

typedef struct {
  const ClfHisteqParams *params;
  const ClfFrame *frame;
  ClfGainSettings settings;
  gint n_levels, black, white;
  gboolean deep;
  ClfValidRange valid;
  gdouble low, high; /* the values of the first and the last level of floats */

  ClfGrid *channels[3], *chroma[2];
  guint n_channels, n_chroma;
  gboolean is_luma;
  gint sub_x, sub_y; /* the luma samples that a chroma sample covers */

  ClfGrid levels; /* by pixel */
  const ClfHisteqPast *past; /* NULL if nothing is smoothed in */
  ClfGainResult *gain;
} Picture;

static gdouble
level_of (const Picture *picture, gsize at)
{
  gdouble value = picture->channels[0]->values[at];

  if (picture->n_channels == 3)
    value = floor ((299 * value + 587 * picture->channels[1]->values[at] +
                       114 * picture->channels[2]->values[at]) /
        1000);
  if (!isfinite (value) || !clf_is_valid (&picture->valid, value))
    return HOLE;
  if (picture->frame->format.type != CLF_SAMPLE_F32)
    return value;

  /* A float's level is worked out in its own precision. */
  const gdouble part = (value - picture->low) /
      fmax (picture->high - picture->low, G_MINFLOAT);
  return floorf ((gfloat) CLAMP (part, 0, 1) * (gfloat) picture->white + 0.5F);
}

/* Counts the levels in every `row_step`th row of an area. */
static gdouble *
count_levels (const Picture *picture, ClfRegion area, guint row_step)
{
  const ClfGrid *levels = &picture->levels;
  gdouble *counts = g_new0 (gdouble, picture->n_levels);

  for (guint y = area.y; y + row_step <= area.y + area.height; y += row_step) {
    for (guint x = area.x; x < area.x + area.width; x++) {
      const gdouble level = CLF_GRID_AT (levels, x, y);
      if (level != HOLE)
        counts[(gint) level]++;
    }
  }
  return counts;
}

static gdouble
blend_curves (const Picture *picture, gint level, gdouble target)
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
smooth_table (const Picture *picture, gdouble *table, const gdouble *past,
    const gdouble *counts, gint n)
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
whole_limit (const Picture *picture, gdouble total)
{
  const gint n_bins = picture->white - picture->black + 1;
  const gdouble clip_limit = picture->params->clip_limit;

  return clip_limit > 0 ? fmax (floor (clip_limit * total / n_bins), 1) : total;
}

/* Clips the global method's counts, shares out what is cut off, and makes them
 * cumulative. */
static void
accumulate_levels (const Picture *picture, gdouble *counts)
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

static ClfGrid
make_global_table (const Picture *picture, const gdouble *pixels)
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

  g_autofree gdouble *past = g_new (gdouble, picture->n_levels);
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
equalise_as_opencv (const Picture *picture, gdouble *counts, gdouble total,
    gdouble *table)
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
equalise_by_shares (const Picture *picture, const gdouble *counts,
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
past_target (const Picture *picture, gint tile, gint level)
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
make_tile_table (const Picture *picture, gint tile, ClfRegion area,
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
      counts[bin_of (edges, (gint) level)] += level != HOLE;
      total += level != HOLE;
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
find_tiles (const Picture *picture)
{
  const ClfGrid *levels = &picture->levels;
  const gint across = MIN ((gint) picture->params->tiles_x, levels->width);
  const gint down = MIN ((gint) picture->params->tiles_y, levels->height);
  const gboolean grows = levels->width % across || levels->height % down;

  return (Tiles){ across, down, levels->width / across + grows,
    levels->height / down + grows };
}

static ClfGrid
make_tile_tables (const Picture *picture)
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

/* Interpolates within the pixel's bin, and between the four nearest tiles. */
static gdouble
target_among_tiles (const Picture *picture, const ClfGrid *tables, gint level,
    gint x, gint y)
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

typedef struct {
  gdouble dimming, gain; /* of the new luma, and of the chroma */
} Scaling;

/* The colour's brightest primary is `excess` above its luma. */
static Scaling
scale_colour (const Picture *picture, gdouble level, gdouble target,
    gdouble excess)
{
  const gdouble range = picture->white - picture->black;
  const gdouble from = level - picture->black;
  const gdouble to = fmax (target - picture->black, 1 / 1024.0);
  const gdouble ratio = to / fmax (from, fmin (to, range / 128));
  const gdouble gain = picture->params->hdr == CLF_HDR_PQ ? sqrt (ratio)
                                                          : ratio;
  const gdouble dimming =
      fmin (fmax (fmax (range, to), from + excess) / (to + gain * excess), 1);

  return (Scaling){ dimming, gain * dimming };
}

static void
move_pixel (const Picture *picture, gsize at, gdouble target)
{
  const gdouble level = picture->levels.values[at];
  gdouble brightest = level;
  Scaling scaling = { 1, 1 };

  if (picture->frame->format.type == CLF_SAMPLE_F32) {
    picture->channels[0]->values[at] =
        clf_blend (picture->low, picture->high, target / picture->white);
    return;
  }
  for (guint c = 0; c < picture->n_channels; c++)
    brightest = fmax (brightest, picture->channels[c]->values[at]);
  if (picture->n_channels == 3 && picture->params->chroma == CLF_CHROMA_SCALE)
    scaling = scale_colour (picture, level, target, brightest - level);
  for (guint c = 0; c < picture->n_channels; c++) {
    gdouble *value = &picture->channels[c]->values[at];
    *value = clf_blend (picture->black, target, scaling.dimming) +
        (*value - level) * scaling.gain;
  }
}

/* Scales one chroma sample, and dims the new luma that it covers. */
static void
scale_chroma (const Picture *picture, gint x, gint y)
{
  const ClfGrid *luma = picture->channels[0];
  const gint n_covered = picture->sub_x * picture->sub_y;
  const gdouble neutral = picture->n_levels / 2.0;
  const gdouble legal = picture->frame->format.limited_range
      ? picture->n_levels * 224 / 256.0
      : picture->n_levels - 1;
  const gdouble u = CLF_GRID_AT (picture->chroma[0], x, y) - neutral;
  const gdouble v = CLF_GRID_AT (picture->chroma[1], x, y) - neutral;
  gdouble level = 0;
  gdouble target = 0;

  for (gint i = 0; i < n_covered; i++) {
    const gint column = x * picture->sub_x + i % picture->sub_x;
    const gint row = y * picture->sub_y + i / picture->sub_x;
    const gsize at = (gsize) MIN (row, luma->height - 1) * luma->width +
        MIN (column, luma->width - 1);
    const gboolean stays = picture->levels.values[at] == HOLE;
    level += (stays ? luma : &picture->levels)->values[at] / n_covered;
    target += luma->values[at] / n_covered;
  }

  /* Each primary has the larger of its BT.601 and BT.709 weights. */
  const gdouble excess =
      fmax (fmax (1.575 * v, 1.856 * u), -0.344 * u - 0.714 * v);
  const gdouble luma_range = clf_white_code (&picture->frame->format) -
      picture->black;
  const Scaling scaling =
      scale_colour (picture, level, target, excess * luma_range / legal);
  const gdouble gain =
      fmin (scaling.gain, fmax (legal / 2 / fmax (fabs (u), fabs (v)), 1));
  CLF_GRID_AT (picture->chroma[0], x, y) = neutral + u * gain;
  CLF_GRID_AT (picture->chroma[1], x, y) = neutral + v * gain;

  for (gint i = 0; i < n_covered; i++) {
    const gint column = x * picture->sub_x + i % picture->sub_x;
    const gint row = y * picture->sub_y + i / picture->sub_x;
    if (column < luma->width && row < luma->height &&
        CLF_GRID_AT (&picture->levels, column, row) != HOLE)
      CLF_GRID_AT (luma, column, row) = clf_blend (picture->black,
          CLF_GRID_AT (luma, column, row), scaling.dimming);
  }
}

static void
find_planes (Picture *picture, ClfGrid *grids)
{
  for (guint i = 0; i < picture->frame->n_planes; i++) {
    const ClfPlane *plane = &picture->frame->planes[i];

    if (plane->role == CLF_ROLE_CHROMA && picture->n_chroma < 2) {
      picture->chroma[picture->n_chroma++] = &grids[i];
      picture->sub_x = 1 << plane->log2_sub_x;
      picture->sub_y = 1 << plane->log2_sub_y;
    } else if (plane->role != CLF_ROLE_COPY && picture->n_channels < 3) {
      picture->channels[picture->n_channels++] = &grids[i];
      picture->settings.levels =
          clf_levels (&picture->frame->format, plane->role);
      picture->is_luma = plane->role == CLF_ROLE_LUMA;
    }
  }
}

static void
find_levels (Picture *picture)
{
  const ClfFormat *format = &picture->frame->format;
  const ClfValidRange *valid = &picture->valid;

  picture->valid = clf_histeq_valid_range (picture->params, format);
  picture->n_levels = (gint) picture->settings.levels.count;
  picture->deep = format->type != CLF_SAMPLE_U8;
  if (format->type == CLF_SAMPLE_F32) {
    picture->white = picture->n_levels - 1;
    clf_histeq_float_range (valid, &picture->low, &picture->high);
  } else {
    const gdouble min = valid->enabled ? ceil (valid->min) : 0;
    const gdouble max = valid->enabled ? valid->max : picture->n_levels;
    picture->black = (gint) CLAMP (clf_black_code (format), min, max);
    picture->white = (gint) CLAMP (clf_white_code (format), min, max);
  }
  picture->settings.black = picture->black;
  picture->settings.white = picture->white;

  picture->levels =
      clf_grid_new (picture->channels[0]->width, picture->channels[0]->height);
  for (gsize at = 0;
       at < (gsize) picture->levels.width * picture->levels.height; at++)
    picture->levels.values[at] = level_of (picture, at);
}

/* Returns the counts that the gain control and the global method take. */
static gdouble *
count_frame (const Picture *picture)
{
  const guint width = picture->levels.width;
  const guint height = picture->levels.height;
  const ClfRegion *region = &picture->params->region;
  const guint fields = picture->frame->interlaced ? 2 : 1;
  const guint left = MIN (region->x, width - 1);
  const guint top = MIN (region->y / fields, height - 1);
  const guint rows = clf_div_up (region->height, fields);

  if (picture->settings.is_clahe)
    return count_levels (picture, (ClfRegion){ 0, 0, width, height },
        MAX (height / 256, 1));
  return count_levels (picture,
      (ClfRegion){ left, top,
          MIN (region->width ? region->width : width, width - left),
          MIN (rows ? rows : height, height - top) },
      1);
}

/* Returns a pixel's rounded target. One that is darker than its surroundings
 * takes their gain. */
static gdouble
find_target (const Picture *picture, const ClfGrid *tables,
    const ClfSurroundings *surroundings, gint x, gint y)
{
  const gdouble black = picture->black;
  const gdouble own = CLF_GRID_AT (&picture->levels, x, y);
  const gdouble level = own < black
      ? own
      : fmax (own, black + clf_surroundings_at (surroundings, x, y));
  const gdouble equalised = picture->settings.is_clahe
      ? target_among_tiles (picture, tables, (gint) level, x, y)
      : tables->values[(gint) level];
  const gdouble target =
      round (clf_blend (equalised, level, picture->params->input_weight));

  if (level == own)
    return target;
  return round (clf_blend (black, target, (own - black) / (level - black)));
}

static void
map_picture (const Picture *picture, const ClfGrid *tables)
{
  const ClfGrid *levels = &picture->levels;
  const ClfSurroundings surroundings = clf_surroundings_find (levels,
      picture->black, picture->white,
      picture->params->keep_lit * picture->gain->lit);

  for (gint y = 0; y < levels->height; y++) {
    for (gint x = 0; x < levels->width; x++) {
      if (CLF_GRID_AT (levels, x, y) != HOLE)
        move_pixel (picture, (gsize) y * levels->width + x,
            find_target (picture, tables, &surroundings, x, y));
    }
  }

  if (!picture->is_luma || picture->n_chroma < 2 ||
      picture->params->chroma != CLF_CHROMA_SCALE)
    return;
  /* The C API also takes chroma that reaches beyond the luma. */
  const ClfGrid *chroma = picture->chroma[0];
  for (gint y = 0; y < chroma->height && y * picture->sub_y < levels->height;
       y++) {
    for (gint x = 0; x < chroma->width && x * picture->sub_x < levels->width;
         x++)
      scale_chroma (picture, x, y);
  }
}

static void
past_clear (ClfHisteqPast *past)
{
  g_clear_pointer (&past->gain, g_free);
  clf_grid_clear (&past->tables);
}

/* Equalises one field's `grids` in place, and makes it the `past`. */
static void
equalise_field (Picture picture, ClfGrid *grids, ClfHisteqPast *past)
{
  find_planes (&picture, grids);
  if (picture.n_channels == 0 || picture.channels[0]->height == 0)
    return;
  find_levels (&picture);
  if (past->gain && picture.params->history_weight > 0)
    picture.past = past;

  g_autofree gdouble *counts = count_frame (&picture);
  picture.gain = clf_gain_reference (&picture.settings, counts,
      picture.past ? past->gain : NULL);

  const ClfGrid tables = picture.settings.is_clahe
      ? make_tile_tables (&picture)
      : make_global_table (&picture, counts);
  map_picture (&picture, &tables);

  clf_grid_clear (&picture.levels);
  past_clear (past);
  *past = (ClfHisteqPast){ picture.gain, tables };
}

void
clf_histeq_reference (ClfHisteqReference *reference, const ClfFrame *src,
    const ClfFrame *dst, const ClfHisteqParams *params)
{
  const Picture picture = { params, src,
    .settings = { .is_clahe = params->method == CLF_HISTEQ_CLAHE,
        .is_pq = params->hdr == CLF_HDR_PQ,
        .keeps_lit = params->keep_lit > 0,
        .history_weight = params->history_weight,
        .clip_limit = params->clip_limit,
        .bin_bias = reference->bin_bias } };

  for (guint field = 0; field < (src->interlaced ? 2 : 1); field++) {
    ClfGrid grids[CLF_MAX_PLANES];

    for (guint i = 0; i < src->n_planes; i++)
      grids[i] = clf_grid_read (src, i, field);
    equalise_field (picture, grids, &reference->fields[field]);
    for (guint i = 0; i < src->n_planes; i++) {
      clf_grid_write (&grids[i], dst, i, field);
      clf_grid_clear (&grids[i]);
    }
  }
}

void
clf_histeq_reference_clear (ClfHisteqReference *reference)
{
  past_clear (&reference->fields[0]);
  past_clear (&reference->fields[1]);
}

gdouble
clf_histeq_tolerance (const ClfHisteqParams *params, const ClfFormat *format)
{
  const gboolean is_float = format->type == CLF_SAMPLE_F32;
  const gboolean has_curves = params->method == CLF_HISTEQ_CLAHE ||
      params->linearity > 0 || params->keep_lit > 0 ||
      (format->type != CLF_SAMPLE_U8 && params->clip_limit > 0);
  gdouble levels = params->input_weight > 0 || params->history_weight > 0 ||
      params->chroma == CLF_CHROMA_SCALE;

  /* The kernels sum curves in single precision, to 1 / 8192 of the range. */
  if (has_curves)
    levels = is_float || format->depth > 12 ? 8 : 1;
  return is_float ? (levels + 0.5) / (CLF_MAX_LEVELS - 1) : levels;
}

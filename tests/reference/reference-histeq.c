/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>
#include <stdlib.h>

#include "reference.h"

#define BINS 256

typedef struct {
  const ClfHisteqParams *params;
  Grid levels; /* -1 for a hole */
  gint n_levels;
  gint black, white;
  gboolean deep;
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
count_levels (const Scene *scene, ClfRegion region, gint64 *total)
{
  const Grid *levels = &scene->levels;
  const gint left = MIN ((gint) region.x, levels->width - 1);
  const gint top = MIN ((gint) region.y, levels->height - 1);
  gint64 *counts = g_new0 (gint64, scene->n_levels);

  *total = 0;
  for (gint y = top;
       y < levels->height && (!region.height || y < top + (gint) region.height);
       y++) {
    for (gint x = left;
         x < levels->width && (!region.width || x < left + (gint) region.width);
         x++) {
      if (GRID_AT (levels, x, y) >= 0) {
        counts[(gint) GRID_AT (levels, x, y)]++;
        ++*total;
      }
    }
  }
  return counts;
}

static gboolean
takes_share (const Scene *scene, gint level, gint64 count)
{
  return scene->deep ? count > 0
                     : level >= scene->black && level <= scene->white;
}

/* Makes `counts` cumulative, and returns whether only one level is in use. */
static gboolean
accumulate (const Scene *scene, gint64 *counts, gint64 total)
{
  gint64 n_sharers = 0;
  gint64 excess = 0;
  gboolean flat = FALSE;

  for (gint level = 0; level < scene->n_levels; level++) {
    n_sharers += takes_share (scene, level, counts[level]);
    flat |= counts[level] == total;
  }
  const gint64 limit = bin_limit (scene, total, MAX (n_sharers, 1));
  for (gint level = 0; level < scene->n_levels; level++)
    excess += MAX (counts[level] - limit, 0);
  for (gint64 level = 0, kept = 0, sharers = 0; level < scene->n_levels;
       level++) {
    sharers += takes_share (scene, (gint) level, counts[level]);
    kept += MIN (counts[level], limit);
    counts[level] = kept + excess * sharers / MAX (n_sharers, 1);
  }
  return flat;
}

static void
map_globally (const Scene *scene, ClfRegion region, Grid *targets)
{
  const gint span = scene->white - scene->black;
  gint64 total;
  g_autofree gint64 *counts = count_levels (scene, region, &total);
  const gboolean flat = accumulate (scene, counts, total);
  gint64 first = 0;

  for (gint level = 0; level < scene->n_levels && !first; level++)
    first = counts[level];
  for (gint i = 0; i < targets->width * targets->height; i++) {
    const gint level = MAX ((gint) scene->levels.values[i], 0);
    const gint64 above = MAX (counts[level] - first, 0);

    if (total == 0 ||
        (scene->params->mapping == CLF_MAPPING_STRETCH &&
            (flat || first == total)))
      targets->values[i] = level;
    else if (scene->params->mapping == CLF_MAPPING_CDF)
      targets->values[i] = scene->black +
          floor ((gdouble) (counts[level] * span) / (gdouble) total);
    else if (!scene->deep && span == 255)
      targets->values[i] =
          rintf ((gfloat) above * (255.0F / (gfloat) (total - first)));
    else
      targets->values[i] = scene->black +
          round ((gdouble) (above * span) / (gdouble) (total - first));
  }
}

typedef struct {
  gfloat start; /* the level at the first bin's lower edge */
  gfloat density; /* bins to a level */
  gint sharing[2]; /* the levels that share what is clipped */
} Range;

/* Gives the range of levels, without one pixel in `odds` at each end. */
static void
trim (const Scene *scene, gint64 odds, gint *ends)
{
  gint64 total;
  g_autofree gint64 *counts = count_levels (scene, (ClfRegion){ 0 }, &total);
  const gint64 outliers = MIN ((total + odds - 1) / odds, total / 4);

  ends[0] = 0;
  ends[1] = scene->n_levels;
  if (scene->n_levels <= 4096 || total == 0)
    return;
  for (gint64 sum = counts[0]; sum <= outliers; sum += counts[ends[0]])
    ends[0]++;
  for (gint64 sum = counts[ends[1] - 1]; sum <= outliers;
       sum += counts[ends[1] - 1])
    ends[1]--;
}

static Range
find_range (const Scene *scene)
{
  const gfloat all = (gfloat) scene->n_levels;
  gint ends[2][2];
  gfloat low[2];
  gfloat high[2];

  trim (scene, 1000, ends[0]);
  trim (scene, 100, ends[1]);
  const gfloat narrowness =
      CLAMP (1.5F - 4 * (gfloat) (ends[0][1] - ends[0][0]) / all, 0, 1);
  for (guint i = 0; i < 2; i++) {
    const gfloat margin =
        (gfloat) MAX ((i ? 64 : BINS) - (ends[i][1] - ends[i][0]), 0) / 2;
    low[i] = ((gfloat) ends[i][0] - margin) * narrowness;
    high[i] = all + ((gfloat) ends[i][1] + margin - all) * narrowness;
  }
  return (Range){ low[0] - 0.5F, BINS / (high[0] - low[0]),
    { CLAMP ((gint) low[1], scene->black, scene->white),
        CLAMP ((gint) high[1], scene->black, scene->white) } };
}

static gdouble
bin_position (Range range, gdouble level)
{
  return CLAMP (((gfloat) level - range.start) * range.density, 0,
      BINS - 1 / 1024.0);
}

/* Gives the level that one tile maps each edge of a bin to. */
static void
make_tile_table (const Scene *scene, Range range, ClfRegion tile,
    gdouble *table)
{
  const Grid *levels = &scene->levels;
  const gint first_bin = (gint) bin_position (range, range.sharing[0]);
  const gint n_bins = (gint) bin_position (range, range.sharing[1]) -
      first_bin + 1;
  gint64 counts[BINS] = { 0 };
  gint64 total = 0;
  gint64 excess = 0;

  for (guint y = tile.y; y < tile.y + tile.height; y++) {
    for (guint x = tile.x; x < tile.x + tile.width; x++) {
      const gdouble level = GRID_AT (levels,
          reference_mirror ((gint) x, levels->width),
          reference_mirror ((gint) y, levels->height));
      counts[(gint) bin_position (range, level)] += level >= 0;
      total += level >= 0;
    }
  }

  const gint64 limit = bin_limit (scene, total, n_bins);
  for (gint bin = 0; bin < BINS; bin++) {
    excess += MAX (counts[bin] - limit, 0);
    counts[bin] = MIN (counts[bin], limit);
  }
  for (gint i = 0; i < n_bins; i++)
    counts[first_bin + i] += excess / n_bins;
  for (gint64 i = 0, rest = excess % n_bins; i < rest; i++)
    counts[first_bin + i * (n_bins / rest)]++;

  const gfloat scale = (gfloat) (scene->white - scene->black) /
      (gfloat) MAX (total, 1);
  for (gint64 edge = 0, sum = 0; edge <= BINS; edge++) {
    sum += edge ? counts[edge - 1] : 0;
    const gfloat mapped = (gfloat) sum * scale;
    table[edge] = total
        ? (gdouble) scene->black + (scene->deep ? mapped : rintf (mapped))
        : CLAMP (range.start + (gdouble) edge / range.density, scene->black,
              scene->white);
  }
}

static void
map_by_tiles (const Scene *scene, Grid *targets)
{
  const gint across = MIN ((gint) scene->params->tiles_x, targets->width);
  const gint down = MIN ((gint) scene->params->tiles_y, targets->height);
  const gboolean extends = targets->width % across || targets->height % down;
  const gint width =
      (targets->width + (extends ? across - targets->width % across : 0)) /
      across;
  const gint height =
      (targets->height + (extends ? down - targets->height % down : 0)) / down;
  const Range range = find_range (scene);
  g_auto (Grid) tables = grid_new (BINS + 1, across * down);

  for (gint i = 0; i < across * down; i++)
    make_tile_table (scene, range,
        (ClfRegion){ i % across * width, i / across * height, width, height },
        &GRID_AT (&tables, 0, i));

  for (gint i = 0; i < targets->width * targets->height; i++) {
    const div_t at = div (i, targets->width);
    const gdouble x = (gdouble) at.rem / width - 0.5;
    const gdouble y = (gdouble) at.quot / height - 0.5;
    const gdouble position = bin_position (range, scene->levels.values[i]);
    const gdouble within = scene->deep ? position - floor (position) : 1;

    for (gint corner = 0; corner < 4; corner++) {
      const gint column = (gint) floor (x) + (corner & 1);
      const gint row = (gint) floor (y) + (corner >> 1);
      const gdouble *edges = &GRID_AT (&tables, (gint) position,
          CLAMP (row, 0, down - 1) * across + CLAMP (column, 0, across - 1));
      targets->values[i] += (1 - fabs (x - column)) * (1 - fabs (y - row)) *
          (edges[0] + within * (edges[1] - edges[0]));
    }
  }
}

static Scene
read_scene (const ClfHisteqParams *params, const Grid *grids,
    const ClfFrame *src)
{
  const gboolean is_float = src->format.type == CLF_SAMPLE_F32;
  const gint depth = is_float ? 16 : (gint) src->format.depth;
  Scene scene = {
    params,
    grid_new (grids[0].width, grids[0].height),
    1 << depth,
    src->format.limited_range ? 16 << (depth - 8) : 0,
    src->format.limited_range ? 235 << (depth - 8) : (1 << depth) - 1,
    depth > 8,
  };

  if (params->valid.enabled && !is_float) {
    scene.black =
        (gint) CLAMP (scene.black, ceil (params->valid.min), params->valid.max);
    scene.white =
        (gint) CLAMP (scene.white, ceil (params->valid.min), params->valid.max);
  }
  for (gint i = 0; i < grids[0].width * grids[0].height; i++) {
    gdouble level = grids[0].values[i];
    if (!isfinite (level) || !reference_is_valid (&params->valid, level))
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
reference_histeq (const ClfHisteqParams *params, Grid *grids,
    const ClfFrame *src)
{
  const guint fields = src->interlaced ? 2 : 1;
  const ClfRegion region = { params->region.x, params->region.y / fields,
    params->region.width, (params->region.height + fields - 1) / fields };

  if (grids[0].height == 0)
    return;

  Scene scene = read_scene (params, grids, src);
  g_auto (Grid) targets = grid_new (grids[0].width, grids[0].height);
  if (params->method == CLF_HISTEQ_CLAHE)
    map_by_tiles (&scene, &targets);
  else
    map_globally (&scene, region, &targets);

  for (gint i = 0; i < targets.width * targets.height; i++) {
    const gdouble level = scene.levels.values[i];
    const gdouble target = round (targets.values[i] +
        params->input_weight * (level - targets.values[i]));
    for (guint c = 0;
         level >= 0 && c < (src->planes[0].role == CLF_ROLE_RGB ? 3 : 1); c++)
      grids[c].values[i] = src->format.type == CLF_SAMPLE_F32
          ? target / 65535
          : grids[c].values[i] + target - level;
  }
  grid_clear (&scene.levels);
}

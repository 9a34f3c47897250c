/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out both methods of equalising on the host, for a test frame. */

#include <math.h>

#include "filters/filters.h"
#include "filters/histeq/histeq.h"
#include "histeq/args.h"
#include "proof/proof.h"

#define TILES 2
#define CLIP_LIMIT 2

typedef struct {
  const ClfFrame *src;
  guint planes[CLF_MAX_PLANES], n_channels;
  gint width, height;
  gint n_levels, black, white;
  gdouble unit; /* the value of one level */
  ClfValidRange valid;
  gint *cumulative; /* by level */
  gint total;

  /* These are for CLAHE. */
  gint tile_width, tile_height;
  gdouble first_edge, bins_per_level;
  gdouble tables[TILES][TILES][CLF_TILE_EDGES];
} Model;

/* Returns -1 for a hole. Beyond the last row and column the frame is mirrored.
 */
static gint
level_at (const Model *model, gint x, gint y)
{
  static const gint rgb_weights[CLF_MAX_PLANES] = { 299, 587, 114 };
  gdouble sum = 0;

  for (guint c = 0; c < model->n_channels; c++)
    sum += (model->n_channels > 1 ? rgb_weights[c] : 1000) *
        round (clf_test_frame_get (model->src, model->planes[c],
                   MIN (x, 2 * model->width - 2 - x),
                   MIN (y, 2 * model->height - 2 - y)) /
            model->unit);

  const gdouble level = floor (sum / 1000);
  return level >= model->valid.min && level <= model->valid.max ? (gint) level
                                                                : -1;
}

static void
count_levels (Model *model)
{
  for (gint i = 0; i < model->width * model->height; i++) {
    const gint level = level_at (model, i % model->width, i / model->width);
    if (level >= 0)
      model->cumulative[level]++;
  }
  for (gint level = 0; level < model->n_levels; level++)
    model->cumulative[level] = model->total += model->cumulative[level];
}

/* Returns the level of the pixel that has `rank` darker ones before it. */
static gint
level_of_rank (const Model *model, gint rank)
{
  gint level = 0;

  while (model->cumulative[level] <= rank)
    level++;
  return level;
}

/* Gives the first level and the one after the last, without one pixel in `odds`
 * at each end. That holds for a narrow frame, which is what the proof draws. */
static void
find_range (const Model *model, gint odds, gint *ends)
{
  const gboolean fixed = model->src->format.depth <= CLF_MAX_FIXED_BINS_DEPTH;
  const gint outliers = (gint) clf_div_up (model->total, odds);

  ends[0] = fixed ? 0 : level_of_rank (model, outliers);
  ends[1] = fixed ? model->n_levels
                  : level_of_rank (model, model->total - outliers - 1) + 1;
}

static gdouble
bin_position (const Model *model, gint level)
{
  return CLAMP ((level - model->first_edge) * model->bins_per_level, 0,
      CLF_TILE_BINS - 0.001);
}

/* The `n_bins` from `first_bin` on share what is clipped. */
static void
make_tile_table (Model *model, gint column, gint row, gint first_bin,
    gint n_bins)
{
  gdouble *table = model->tables[row][column];
  gint counts[CLF_TILE_BINS] = { 0 };
  gint total = 0;
  gint excess = 0;

  for (gint i = 0; i < model->tile_width * model->tile_height; i++) {
    const gint level = level_at (model,
        column * model->tile_width + i % model->tile_width,
        row * model->tile_height + i / model->tile_width);
    counts[(gint) bin_position (model, level)] += level >= 0;
    total += level >= 0;
  }

  const gint limit = MAX (CLIP_LIMIT * total / n_bins, 1);
  for (gint bin = 0; bin < CLF_TILE_BINS; bin++) {
    excess += MAX (counts[bin] - limit, 0);
    counts[bin] = MIN (counts[bin], limit);
  }
  for (gint i = 0; i < n_bins; i++)
    counts[first_bin + i] += excess / n_bins;
  for (gint i = 0, rest = excess % n_bins; i < rest; i++)
    counts[first_bin + i * (n_bins / rest)]++;

  table[0] = model->black;
  for (gint bin = 0; bin < CLF_TILE_BINS; bin++)
    table[bin + 1] = table[bin] +
        (gdouble) counts[bin] / total * (model->white - model->black);
}

static void
make_tile_tables (Model *model)
{
  const gboolean grows = model->width % TILES || model->height % TILES;
  gint ends[2];

  model->tile_width = model->width / TILES + grows;
  model->tile_height = model->height / TILES + grows;
  find_range (model, 1000, ends);
  model->first_edge = ends[0] - 0.5;
  model->bins_per_level = (gdouble) CLF_TILE_BINS / (ends[1] - ends[0]);

  find_range (model, 100, ends);
  const gint first = (gint) bin_position (model, MAX (ends[0], model->black));
  const gint last = (gint) bin_position (model, MIN (ends[1], model->white));
  for (gint i = 0; i < TILES * TILES; i++)
    make_tile_table (model, i % TILES, i / TILES, first, last - first + 1);
}

static gdouble
clahe_target (const Model *model, gint level, gint x, gint y)
{
  const gdouble across = CLAMP ((gdouble) x / model->tile_width - 0.5, 0, 1);
  const gdouble down = CLAMP ((gdouble) y / model->tile_height - 0.5, 0, 1);
  const gdouble position = bin_position (model, level);
  const gdouble within =
      model->src->format.type == CLF_SAMPLE_U8 ? 1 : fmod (position, 1);
  gdouble target = 0;

  G_STATIC_ASSERT (TILES == 2);
  for (gint i = 0; i < 4; i++) {
    const gdouble *edges = &model->tables[i / 2][i % 2][(gint) position];
    target += (i % 2 ? across : 1 - across) * (i / 2 ? down : 1 - down) *
        (edges[0] + within * (edges[1] - edges[0]));
  }
  return target;
}

static void
check_output (ClfProof *proof, const Model *model, ClfHisteqMethod method)
{
  const gint span = model->white - model->black;
  const gint darkest = model->cumulative[level_of_rank (model, 0)];
  const gdouble tolerance = method == CLF_HISTEQ_CLAHE ? 1.1 + span / 16384.0
                                                       : 0.55;

  for (gint i = 0; i < model->width * model->height; i++) {
    const gint x = i % model->width;
    const gint y = i / model->width;
    const gint level = level_at (model, x, y);
    gdouble target = level;

    if (level >= 0 && method == CLF_HISTEQ_CLAHE)
      target = clahe_target (model, level, x, y);
    else if (level >= 0)
      target = model->black +
          (gdouble) span * (model->cumulative[level] - darkest) /
              (model->total - darkest);
    for (guint c = 0; c < model->n_channels; c++) {
      const gdouble moved =
          clf_test_frame_get (model->src, model->planes[c], x, y) +
          (target - level) * model->unit;
      clf_proof_expect_sample (proof, model->planes[c], x, y,
          CLAMP (moved, 0, clf_test_frame_peak (model->src)),
          tolerance * model->unit);
    }
  }
}

/* Draws the levels from `low` to `high`. A pixel that a device's rounding puts
 * in another bin can change a whole table. Floats therefore lie in the middle
 * of their levels, and the first row makes CLAHE's range a power of two, so
 * that no level is on the edge of a bin. */
static void
draw (ClfProof *proof, const Model *model, gint low, gint high, gboolean holes)
{
  clf_test_frame_draw (model->src,
      &(const ClfValidRange){ TRUE, low * model->unit, high * model->unit },
      proof->rand);
  for (guint c = 0; c < model->n_channels; c++) {
    for (gint i = 0; i < model->width * model->height; i++) {
      const gint x = i % model->width;
      const gint y = i / model->width;
      gdouble level =
          round (clf_test_frame_get (model->src, model->planes[c], x, y) /
              model->unit);

      if (y == 0)
        level = x % 2 ? high : low;
      clf_test_frame_set (model->src, model->planes[c], x, y,
          (holes ? level : CLAMP (level, low, high)) * model->unit);
    }
  }
}

/* `valid` gives its ends in levels, even if it is not enabled. */
static void
check_methods (ClfProof *proof, Model model, ClfValidRange valid)
{
  g_autofree gint *cumulative = g_new0 (gint, model.n_levels);
  ClfHisteqParams params = {
    .tiles_x = TILES, .tiles_y = TILES, .valid = valid, .history_weight = 0.5
  };

  model.valid = valid;
  model.black = MAX (model.black, (gint) valid.min);
  model.white = MIN (model.white, (gint) valid.max);
  model.cumulative = cumulative;
  count_levels (&model);
  make_tile_tables (&model);
  for (; params.method <= CLF_HISTEQ_CLAHE; params.method++) {
    params.clip_limit = params.method == CLF_HISTEQ_CLAHE ? CLIP_LIMIT : 0;
    /* Smoothing from the same frame must change nothing. */
    clf_proof_run (proof, &clf_histeq_filter, &params);
    clf_proof_run (proof, &clf_histeq_filter, &params);
    check_output (proof, &model, params.method);
  }
}

void
clf_histeq_prove (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;
  const gboolean is_float = src->format.type == CLF_SAMPLE_F32;
  const gint last = is_float ? CLF_FLOAT_LEVELS - 1
                             : (gint) clf_max_code (&src->format);
  Model model = { src, .n_levels = last + 1,
    .black = (gint) clf_black_code (&src->format),
    .white = is_float ? last : (gint) clf_white_code (&src->format),
    .unit = clf_test_frame_peak (src) / last };

  for (guint i = 0; i < src->n_planes; i++) {
    const ClfPlane *plane = &src->planes[i];
    if (plane->role != CLF_ROLE_CHROMA && plane->role != CLF_ROLE_COPY) {
      model.planes[model.n_channels++] = i;
      model.width = (gint) plane->width;
      model.height = (gint) plane->height;
    }
  }
  if (model.n_channels == 0)
    return;

  /* The deepest frames are narrow, so that CLAHE has to find their range. */
  const gboolean narrow = src->format.depth > CLF_MAX_FIXED_BINS_DEPTH;
  const gint low = model.n_levels / 8;
  const gint high = low + model.n_levels / 16 * (narrow ? 1 : 12) - 1;
  draw (proof, &model, low, high, FALSE);
  check_methods (proof, model, (ClfValidRange){ FALSE, 0, last });
  if (!is_float && model.n_channels == 1) {
    draw (proof, &model, low, high, TRUE);
    check_methods (proof, model, (ClfValidRange){ TRUE, low, high });
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out both methods of equalising on the host, for a test frame.
 *
 * The frame uses SHADES evenly spaced levels about equally often. Each lies in
 * one of CLAHE's bins alone, and the plain stretch is a straight line. */

#include <math.h>
#include <stdlib.h>

#include "filters/filters.h"
#include "filters/histeq/histeq.h"
#include "histeq/args.h"
#include "proof/proof.h"

#define SHADES 100
#define TILES 2
#define CLAHE_CLIP_LIMIT 2

/* The global method clips each shade of a deep frame to this many pixels, which
 * leaves a straight line. The half keeps rounding from changing the count. */
#define GLOBAL_CLIPPED_COUNT 40.5

typedef struct {
  const ClfFrame *src;
  guint planes[CLF_MAX_PLANES], n_channels;
  guint chroma[2], n_chroma;
  gint width, height;
  gint n_levels, black, white;
  gdouble unit; /* the value of one level */
  gboolean has_holes;
  gboolean is_narrow; /* CLAHE's bins close in on the shades. */
  gint first_bin, bin_levels; /* Shade 0 lies in the middle of this bin. */

  gint *shades; /* by pixel; -1 for a hole */
  gdouble *targets; /* by pixel */
} Model;

static gint
level_of (const Model *model, gint shade)
{
  return (model->first_bin + shade) * model->bin_levels + model->bin_levels / 2;
}

static void
choose_shades (const Model *model, GRand *rand)
{
  for (gint i = 0; i < model->width * model->height; i++) {
    const gint x = i % model->width;
    const gint y = i / model->width;
    const gint shade = x * SHADES / model->width +
        g_rand_int_range (rand, 0, 10 + y / 4);

    model->shades[i] =
        model->has_holes && g_rand_double (rand) < 0.1 ? -1 : shade % SHADES;
  }
}

/* The colours are pale, and leave an RGB pixel's luma at its level. */
static void
draw (const Model *model)
{
  for (gint i = 0; i < model->width * model->height; i++) {
    const gint level =
        model->shades[i] < 0 ? 0 : level_of (model, model->shades[i]);
    const gint tint = model->n_channels > 1 ? i % 7 * model->bin_levels : 0;
    const gint tints[CLF_MAX_PLANES] = { 2 * tint, -tint, -(11 * tint / 114) };

    for (guint c = 0; c < model->n_channels; c++)
      clf_frame_set (model->src, model->planes[c], i % model->width,
          i / model->width, (level + tints[c]) * model->unit);
  }
  for (guint c = 0; c < model->n_chroma; c++) {
    const ClfPlane *plane = &model->src->planes[model->chroma[c]];
    for (guint i = 0; i < plane->width * plane->height; i++)
      clf_frame_set (model->src, model->chroma[c], i % plane->width,
          i / plane->width, (116 + i % (23 + c)) * model->bin_levels);
  }
}

/* Counts the shades of a region, and returns their sum. Beyond the last row and
 * column the frame is mirrored. */
static gint
count_shades (const Model *model, ClfRegion region, gint *counts)
{
  gint total = 0;

  for (guint i = 0; i < region.width * region.height; i++) {
    const gint x = (gint) (region.x + i % region.width);
    const gint y = (gint) (region.y + i / region.width);
    const gint shade =
        model->shades[MIN (y, 2 * model->height - 2 - y) * model->width +
            MIN (x, 2 * model->width - 2 - x)];

    if (shade >= 0) {
      counts[shade]++;
      total++;
    }
  }
  return total;
}

/* A table has the fraction of the output's range that lies below each shade's
 * bin, and then below the bin after the last. */
typedef gdouble Table[SHADES + 1];

static void
make_global_table (const Model *model, gdouble clip_limit, Table table)
{
  gint counts[SHADES] = { 0 };
  const gint total = count_shades (model,
      (ClfRegion){ 0, 0, model->width, model->height }, counts);

  table[0] = table[1] = 0;
  for (gint shade = 1; shade < SHADES; shade++)
    table[shade + 1] = table[shade] +
        (clip_limit > 0 ? 1.0 / (SHADES - 1)
                        : (gdouble) counts[shade] / (total - counts[0]));
}

static void
make_tile_table (const Model *model, ClfRegion tile, Table table)
{
  gint counts[SHADES] = { 0 };
  const gint total = count_shades (model, tile, counts);
  const gboolean is_whole = model->src->format.type == CLF_SAMPLE_U8;
  const gint sharers = model->is_narrow ? SHADES
                                        : model->white + 1 - model->black;
  const gint sharers_below = model->is_narrow
      ? 0
      : model->first_bin * model->bin_levels - model->black;
  const gdouble limit = (gdouble) CLAHE_CLIP_LIMIT * total * model->bin_levels /
      sharers;

  table[0] = 0;
  for (gint shade = 0; shade < SHADES; shade++)
    table[shade + 1] = table[shade] +
        fmin (counts[shade], is_whole ? floor (limit) : limit);

  const gdouble excess = total - table[SHADES];
  const gint remainder = (gint) excess % sharers;
  for (gint edge = 0; edge <= SHADES; edge++) {
    const gint below = sharers_below + edge * model->bin_levels;
    /* At 8 bits the remainder goes to evenly spaced bins, as in OpenCV. */
    const gdouble shared = is_whole ? floor (excess / sharers) * below +
            MIN (remainder,
                (gint) clf_div_up (below, sharers / MAX (remainder, 1)))
                                    : excess * below / sharers;
    table[edge] = (table[edge] + shared) / total;
  }
}

static void
find_targets (const Model *model, const ClfHisteqParams *params,
    gdouble history)
{
  const gboolean clahe = params->method == CLF_HISTEQ_CLAHE;
  const gboolean grows = model->width % TILES || model->height % TILES;
  const gint width = model->width / TILES + grows;
  const gint height = model->height / TILES + grows;
  const gdouble within =
      clahe ? (floor (model->bin_levels / 2.0) + 1) / model->bin_levels : 1;
  Table tables[4];

  G_STATIC_ASSERT (TILES == 2);
  for (gint i = 0; i < 4; i++) {
    if (clahe)
      make_tile_table (model,
          (ClfRegion){ i % 2 * width, i / 2 * height, width, height },
          tables[i]);
    else
      make_global_table (model, params->clip_limit, tables[i]);
  }

  for (gint at = 0; at < model->width * model->height; at++) {
    const div_t place = div (at, model->width);
    const gdouble across = CLAMP ((gdouble) place.rem / width - 0.5, 0, 1);
    const gdouble down = CLAMP ((gdouble) place.quot / height - 0.5, 0, 1);
    const gint shade = MAX (model->shades[at], 0);
    gdouble fraction = 0;

    for (gint i = 0; i < 4; i++)
      fraction += (i % 2 ? across : 1 - across) * (i / 2 ? down : 1 - down) *
          (tables[i][shade] +
              within * (tables[i][shade + 1] - tables[i][shade]));
    fraction += params->linearity *
        (fmax (shade - 1 + within, 0) / (SHADES - 1) - fraction);
    model->targets[at] = history * model->targets[at] +
        (1 - history) *
            (model->black + fraction * (model->white - model->black));
  }
}

typedef struct {
  gdouble dimming, gain; /* of the new luma, and of the chroma */
} Scaling;

/* The brightest primary is `excess` above the luma. */
static Scaling
scale_colour (const Model *model, gdouble level, gdouble target, gdouble excess)
{
  const gdouble gain = (target - model->black) / (level - model->black);
  const gdouble dimming = fmin (1,
      (model->white - model->black) / (target - model->black + gain * excess));

  return (Scaling){ dimming, gain * dimming };
}

/* Returns the scaling of chroma sample (x, y), and of the luma that it covers.
 */
static Scaling
scale_block (const Model *model, guint x, guint y)
{
  const ClfFormat *format = &model->src->format;
  const ClfPlane *plane = &model->src->planes[model->chroma[0]];
  const guint across = 1U << plane->log2_sub_x;
  const guint count = across << plane->log2_sub_y;
  gdouble level = 0;
  gdouble target = 0;

  if (x >= plane->width || y >= plane->height ||
      x * across >= (guint) model->width)
    return (Scaling){ 1, 1 };
  for (guint i = 0; i < count; i++) {
    const gint at = MIN ((gint) ((y << plane->log2_sub_y) + i / across),
                        model->height - 1) *
            model->width +
        MIN ((gint) (x * across + i % across), model->width - 1);
    level += level_of (model, model->shades[at]);
    target += model->targets[at];
  }

  const gdouble u = clf_frame_get (model->src, model->chroma[0], x, y) -
      clf_neutral_code (format);
  const gdouble v = clf_frame_get (model->src, model->chroma[1], x, y) -
      clf_neutral_code (format);
  return scale_colour (model, level / count, target / count,
      fmax (fmax (1.575 * v, 1.856 * u), -0.344 * u - 0.714 * v) *
          (format->limited_range ? 219.0 / 224 : 1));
}

static void
check_pixel (ClfProof *proof, const Model *model, gint at, gboolean scales,
    gdouble tolerance)
{
  const guint x = at % model->width;
  const guint y = at / model->width;
  const ClfPlane *chroma = &model->src->planes[model->chroma[0]];
  const gboolean is_hole = model->shades[at] < 0;
  const gint level = is_hole ? 0 : level_of (model, model->shades[at]);
  const gdouble target = is_hole ? 0 : model->targets[at];
  Scaling scaling = { 1, 1 };

  /* Red is the brightest primary of every RGB pixel. */
  if (scales && model->n_channels > 1)
    scaling = scale_colour (model, level, target,
        clf_frame_get (model->src, model->planes[0], x, y) - level);
  else if (scales && model->n_chroma)
    scaling =
        scale_block (model, x >> chroma->log2_sub_x, y >> chroma->log2_sub_y);

  for (guint c = 0; c < model->n_channels; c++) {
    const gdouble tint = clf_frame_get (model->src, model->planes[c], x, y) -
        level * model->unit;
    const gdouble moved = tint * scaling.gain +
        (model->black + (target - model->black) * scaling.dimming) *
            model->unit;
    clf_proof_expect_sample (proof, model->planes[c], x, y,
        CLAMP (moved, 0, clf_frame_peak (model->src)), tolerance * model->unit);
  }
}

static void
check_frame (ClfProof *proof, const Model *model, const ClfHisteqParams *params,
    gdouble history)
{
  const gboolean scales = params->chroma == CLF_CHROMA_SCALE;
  /* A deep result may be off by what one pixel adds to it. */
  const gdouble tolerance =
      (scales && model->n_channels + model->n_chroma > 1 ? 2 : 1) *
      (1.6 + (model->white - model->black) / 8192.0);

  draw (model);
  find_targets (model, params, history);
  clf_proof_run (proof, &clf_histeq_filter, params);
  for (gint at = 0; at < model->width * model->height; at++)
    check_pixel (proof, model, at, scales, tolerance);

  for (guint c = 0; scales && c < model->n_chroma; c++) {
    const ClfPlane *plane = &model->src->planes[model->chroma[c]];
    const gdouble neutral = clf_neutral_code (&model->src->format);
    for (guint i = 0; i < plane->width * plane->height; i++) {
      const guint x = i % plane->width;
      const guint y = i / plane->width;
      clf_proof_expect_sample (proof, model->chroma[c], x, y,
          neutral +
              scale_block (model, x, y).gain *
                  (clf_frame_get (model->src, model->chroma[c], x, y) -
                      neutral),
          tolerance);
    }
  }
}

/* Each method takes a frame with its defaults, for which the global one has
 * kernels of its own. Smoothing then starts, and has to follow the frame when
 * it comes `shift` bins brighter, with every option on.
 */
static void
check_methods (ClfProof *proof, Model model, gint shift)
{
  const gboolean is_float = model.src->format.type == CLF_SAMPLE_F32;
  const ClfValidRange valid = { model.has_holes, 1, model.n_levels - 1 };

  model.black = MAX (model.black, model.has_holes);
  choose_shades (&model, proof->rand);

  const gint total = count_shades (&model,
      (ClfRegion){ 0, 0, model.width, model.height }, (gint[SHADES]){ 0 });
  for (guint method = 0; method <= CLF_HISTEQ_CLAHE; method++) {
    const gboolean clahe = method == CLF_HISTEQ_CLAHE;
    ClfHisteqParams params = { method,
      .clip_limit = clahe ? CLAHE_CLIP_LIMIT : 0, .tiles_x = TILES,
      .tiles_y = TILES, .valid = valid };

    if (!clahe)
      check_frame (proof, &model, &params, 0);
    /* Both methods count levels with one kernel. The global one tests its path
     * for large frames, and CLAHE its path for small ones. */
    proof->stream->capabilities.bands_at_once = clahe;
    params.history_weight = 0.5;
    clf_stream_reset (proof->stream);
    check_frame (proof, &model, &params, 0);
    model.first_bin += shift;
    if (!clahe && model.src->format.type != CLF_SAMPLE_U8)
      params.clip_limit = GLOBAL_CLIPPED_COUNT * SHADES / total;
    params.linearity = 0.25;
    params.chroma = is_float ? CLF_CHROMA_KEEP : CLF_CHROMA_SCALE;
    check_frame (proof, &model, &params, params.history_weight);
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
    .unit = clf_frame_peak (src) / last, .first_bin = 48,
    .bin_levels = (last + 1) / CLF_TILE_BINS };

  for (guint i = 0; i < src->n_planes; i++) {
    const ClfPlane *plane = &src->planes[i];
    if (plane->role == CLF_ROLE_CHROMA) {
      model.chroma[model.n_chroma++] = i;
    } else if (plane->role != CLF_ROLE_COPY) {
      model.planes[model.n_channels++] = i;
      model.width = (gint) plane->width;
      model.height = (gint) plane->height;
    }
  }
  if (model.n_channels == 0)
    return;

  const ClfRole role = src->planes[model.planes[0]].role;
  const gboolean moves_bins = clf_histeq_moves_bins (&src->format, role);
  const gsize pixels = (gsize) model.width * model.height;
  g_autofree gint *shades = g_new0 (gint, pixels);
  g_autofree gdouble *targets = g_new0 (gdouble, pixels);

  model.shades = shades;
  model.targets = targets;
  model.n_chroma = role == CLF_ROLE_LUMA ? model.n_chroma : 0;
  /* A shift would take moving bins off the shades of a wide frame. */
  check_methods (proof, model, moves_bins ? 0 : 9);

  if (moves_bins) {
    model.is_narrow = TRUE;
    model.first_bin = 2000;
    model.bin_levels = 1;
  }
  model.has_holes = role == CLF_ROLE_GRAY && !is_float;
  if (model.is_narrow || model.has_holes)
    check_methods (proof, model, 9);
}

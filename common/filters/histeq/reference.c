/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/histeq/reference.h"

#include <math.h>

#include "filters/histeq/histeq.h"
#include "filters/histeq/surroundings-reference.h"
#include "filters/histeq/tables-reference.h"

static gdouble
level_of (const ClfHisteqPicture *picture, gsize at)
{
  gdouble value = picture->channels[0]->values[at];

  if (picture->n_channels == 3)
    value = floor ((299 * value + 587 * picture->channels[1]->values[at] +
                       114 * picture->channels[2]->values[at]) /
        1000);
  if (!isfinite (value) || !clf_is_valid (&picture->valid, value))
    return CLF_HISTEQ_HOLE;
  if (picture->frame->format.type != CLF_SAMPLE_F32)
    return value;

  /* A float's level is worked out in its own precision. */
  const gdouble part = (value - picture->low) /
      fmax (picture->high - picture->low, G_MINFLOAT);
  return floorf ((gfloat) CLAMP (part, 0, 1) * (gfloat) picture->white + 0.5F);
}

/* Counts the levels in every `row_step`th row of an area. */
static gdouble *
count_levels (const ClfHisteqPicture *picture, ClfRegion area, guint row_step)
{
  const ClfGrid *levels = &picture->levels;
  gdouble *counts = g_new0 (gdouble, picture->n_levels);

  for (guint y = area.y; y + row_step <= area.y + area.height; y += row_step) {
    for (guint x = area.x; x < area.x + area.width; x++) {
      const gdouble level = CLF_GRID_AT (levels, x, y);
      if (level != CLF_HISTEQ_HOLE)
        counts[(gint) level]++;
    }
  }
  return counts;
}

typedef struct {
  gdouble dimming, gain; /* of the new luma, and of the chroma */
} Scaling;

/* The colour's brightest primary is `excess` above its luma. */
static Scaling
scale_colour (const ClfHisteqPicture *picture, gdouble level, gdouble target,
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
move_pixel (const ClfHisteqPicture *picture, gsize at, gdouble target)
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
scale_chroma (const ClfHisteqPicture *picture, gint x, gint y)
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
    const gboolean stays = picture->levels.values[at] == CLF_HISTEQ_HOLE;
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
        CLF_GRID_AT (&picture->levels, column, row) != CLF_HISTEQ_HOLE)
      CLF_GRID_AT (luma, column, row) = clf_blend (picture->black,
          CLF_GRID_AT (luma, column, row), scaling.dimming);
  }
}

static void
find_planes (ClfHisteqPicture *picture, ClfGrid *grids)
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
find_levels (ClfHisteqPicture *picture)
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
count_frame (const ClfHisteqPicture *picture)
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
find_target (const ClfHisteqPicture *picture, const ClfGrid *tables,
    const ClfSurroundings *surroundings, gint x, gint y)
{
  const gdouble black = picture->black;
  const gdouble own = CLF_GRID_AT (&picture->levels, x, y);
  const gdouble level = own < black
      ? own
      : fmax (own, black + clf_surroundings_at (surroundings, x, y));
  const gdouble equalised = picture->settings.is_clahe
      ? clf_histeq_target_among_tiles (picture, tables, (gint) level, x, y)
      : tables->values[(gint) level];
  const gdouble target =
      round (clf_blend (equalised, level, picture->params->input_weight));

  if (level == own)
    return target;
  return round (clf_blend (black, target, (own - black) / (level - black)));
}

static void
map_picture (const ClfHisteqPicture *picture, const ClfGrid *tables)
{
  const ClfGrid *levels = &picture->levels;
  const ClfSurroundings surroundings = clf_surroundings_find (levels,
      picture->black, picture->white,
      picture->params->keep_lit * picture->gain->lit);

  for (gint y = 0; y < levels->height; y++) {
    for (gint x = 0; x < levels->width; x++) {
      if (CLF_GRID_AT (levels, x, y) != CLF_HISTEQ_HOLE)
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
equalise_field (ClfHisteqPicture picture, ClfGrid *grids, ClfHisteqPast *past)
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
      ? clf_histeq_tile_tables (&picture)
      : clf_histeq_global_table (&picture, counts);
  map_picture (&picture, &tables);

  clf_grid_clear (&picture.levels);
  past_clear (past);
  *past = (ClfHisteqPast){ picture.gain, tables };
}

void
clf_histeq_reference (ClfHisteqReference *reference, const ClfFrame *src,
    const ClfFrame *dst, const ClfHisteqParams *params)
{
  const ClfHisteqPicture picture = { params, src,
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

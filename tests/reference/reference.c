/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>
#include <string.h>

/* A zero in a Filter is the number 0, where the library takes it for "default".
 */
Filter
filter_for_library (const Filter *literal)
{
  Filter filter = *literal;

  if (filter.kind <= FILTER_BILATERAL && filter.window.radius_x == 0)
    filter.window.radius_x = CLF_RADIUS_NONE;
  if (filter.kind == FILTER_MEDIAN && filter.median.percentile == 0)
    filter.median.percentile = CLF_PERCENTILE_LOWEST;
  if (filter.kind == FILTER_HISTEQ && filter.histeq.clip_limit == 0)
    filter.histeq.clip_limit = CLF_CLIP_LIMIT_NONE;
  return filter;
}

gboolean
filter_run (const Filter *literal, ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, GError **error)
{
  const Filter filter = filter_for_library (literal);

  switch (filter.kind) {
    case FILTER_MEDIAN:
      return clf_median (stream, src, dst, &filter.median, error);
    case FILTER_MINMAX:
      return clf_minmax (stream, src, dst, &filter.minmax, error);
    case FILTER_BILATERAL:
      return clf_bilateral (stream, src, dst, &filter.bilateral, error);
    case FILTER_HISTEQ:
      return clf_histeq (stream, src, dst, &filter.histeq, error);
    default:
      return clf_denoise (stream, src, dst, &filter.denoise, error);
  }
}

gdouble
filter_tolerance (const Filter *filter, const ClfFrame *picture)
{
  const gboolean is_float = picture->format.type == CLF_SAMPLE_F32;

  if (filter->kind == FILTER_BILATERAL)
    return is_float ? 2e-5 : 1;
  if (filter->kind != FILTER_HISTEQ)
    return 0;
  if (is_float)
    return 1e-3;
  if (filter->histeq.method == CLF_HISTEQ_CLAHE)
    return picture->format.depth > 12 ? 8 : 1;
  return filter->histeq.input_weight > 0 ||
      filter->histeq.chroma == CLF_CHROMA_SCALE;
}

/* This is a window as it applies to one plane. */
typedef struct {
  const ClfWindow *params;
  gint rx, ry;
  gdouble constant;
} Window;

static gdouble
neutral_chroma (const ClfFrame *src)
{
  return (clf_frame_peak (src) + 1) / 2;
}

static Window
window_for (const ClfWindow *params, const ClfFrame *src, guint index)
{
  const ClfPlane *plane = &src->planes[index];
  const gdouble value = src->format.type == CLF_SAMPLE_F32
      ? (gfloat) params->border_value
      : round (CLAMP (params->border_value, 0, clf_frame_peak (src)));

  return (Window){ params,
    (gint) ceil (ldexp (params->radius_x, -(gint) plane->log2_sub_x)),
    (gint) ceil (ldexp (params->radius_y, -(gint) plane->log2_sub_y)),
    plane->role == CLF_ROLE_CHROMA ? neutral_chroma (src) : value };
}

gboolean
reference_in_window (ClfShape shape, gint rx, gint ry, gint dx, gint dy)
{
  const gdouble across = dx / (rx + 0.5);
  const gdouble down = dy / (ry + 0.5);

  if (ABS (dx) > rx || ABS (dy) > ry)
    return FALSE;
  if (shape == CLF_SHAPE_CROSS)
    return dx == 0 || dy == 0;
  return shape == CLF_SHAPE_BOX || across * across + down * down <= 1;
}

static gboolean
in_shape (const Window *window, gint dx, gint dy)
{
  return reference_in_window (window->params->shape, window->rx, window->ry, dx,
      dy);
}

static gdouble
sample_at (const Window *window, const ClfGrid *grid, gint x, gint y)
{
  if (x >= 0 && y >= 0 && x < grid->width && y < grid->height)
    return CLF_GRID_AT (grid, x, y);
  if (window->params->border == CLF_BORDER_CONSTANT)
    return window->constant;
  if (window->params->border == CLF_BORDER_MIRROR)
    return CLF_GRID_AT (grid, clf_mirror_index (x, grid->width),
        clf_mirror_index (y, grid->height));
  return CLF_GRID_AT (grid, CLAMP (x, 0, grid->width - 1),
      CLAMP (y, 0, grid->height - 1));
}

/* This is Hoare's selection. */
static gdouble
select_rank (gdouble *values, gint count, gint rank)
{
  for (gint first = 0, last = count - 1; first < last;) {
    const gdouble pivot = values[rank];
    gint i = first;
    gint j = last;
    while (i <= j) {
      while (i < last && values[i] < pivot)
        i++;
      while (j > first && pivot < values[j])
        j--;
      if (i <= j) {
        const gdouble swapped = values[i];
        values[i++] = values[j];
        values[j--] = swapped;
      }
    }
    first = j < rank ? i : first;
    last = rank < i ? j : last;
  }
  return values[rank];
}

/* Returns NaN where the sample keeps its value. */
static gdouble
percentile_at (const Window *window, const ClfGrid *grid, gint x, gint y,
    gdouble percentile)
{
  const ClfValidRange *valid = &window->params->valid;
  g_autofree gdouble *values =
      g_new (gdouble, (gsize) (2 * window->rx + 1) * (2 * window->ry + 1));
  gint count = 0;

  if (!clf_is_valid (valid, CLF_GRID_AT (grid, x, y)) &&
      !window->params->fill_holes)
    return NAN;
  for (gint dy = -window->ry; dy <= window->ry; dy++) {
    const gint reach =
        dy && window->params->shape == CLF_SHAPE_CROSS ? 0 : window->rx;
    for (gint dx = -reach; dx <= reach; dx++) {
      const gdouble value = sample_at (window, grid, x + dx, y + dy);
      if (in_shape (window, dx, dy) && clf_is_valid (valid, value))
        values[count++] = value;
    }
  }
  return count ? select_rank (values, count,
                     MIN (count - 1, (gint) floor (count * percentile / 100)))
               : NAN;
}

/* The difference is rounded as the samples' own type would round it. */
static gdouble
excess (gdouble high, gdouble low)
{
  return high > low ? (gfloat) (high - low) : 0;
}

static gdouble
black_level (const ClfFrame *src)
{
  return src->format.limited_range ? 16 << (src->format.depth - 8) : 0;
}

static gdouble
median_at (const ClfMedianParams *params, const Window *window,
    const ClfGrid *grid, gint x, gint y)
{
  const gdouble centre = CLF_GRID_AT (grid, x, y);
  const gdouble result = percentile_at (window, grid, x, y, params->percentile);
  const gboolean close = params->threshold > 0 &&
      clf_is_valid (&params->window.valid, centre) &&
      excess (MAX (result, centre), MIN (result, centre)) <=
          (gfloat) params->threshold;

  return isnan (result) || close ? centre : result;
}

static gdouble
extreme_at (ClfMinmaxMode mode, const Window *window, const ClfGrid *grid,
    gint x, gint y, gdouble black)
{
  const gdouble result =
      percentile_at (window, grid, x, y, mode == CLF_MINMAX_MIN ? 0 : 100);

  if (isnan (result))
    return CLF_GRID_AT (grid, x, y);
  return mode == CLF_MINMAX_RANGE
      ? black + excess (result, percentile_at (window, grid, x, y, 0))
      : result;
}

static gboolean
is_weighable (const Window *window, gdouble value)
{
  return isfinite (value) && clf_is_valid (&window->params->valid, value);
}

static gdouble
nearest_valid (const Window *window, const ClfGrid *grid, gint x, gint y)
{
  gdouble nearest = NAN;
  gint least = G_MAXINT;

  for (gint dy = -window->ry; dy <= window->ry; dy++) {
    for (gint dx = -window->rx; dx <= window->rx; dx++) {
      const gdouble value = sample_at (window, grid, x + dx, y + dy);
      const gint distance = dx * dx + dy * dy;
      if (in_shape (window, dx, dy) && is_weighable (window, value) &&
          (distance < least || (distance == least && value > nearest))) {
        nearest = value;
        least = distance;
      }
    }
  }
  return nearest;
}

static gdouble
bilateral_at (const ClfBilateralParams *params, const Window *window,
    const ClfGrid *grids, const ClfFrame *src, guint index, gint x, gint y)
{
  const ClfPlane *plane = &src->planes[index];
  const gboolean joint = plane->role == CLF_ROLE_CHROMA ||
      plane->role == CLF_ROLE_RGB;
  const gdouble original = CLF_GRID_AT (&grids[index], x, y);
  const gboolean hole = !is_weighable (window, original);
  const gdouble centre = hole && params->window.fill_holes
      ? nearest_valid (window, &grids[index], x, y)
      : original;
  gdouble sum = 0;
  gdouble weights = 0;

  if (!is_weighable (window, centre))
    return original;
  for (gint dy = -window->ry; dy <= window->ry; dy++) {
    for (gint dx = -window->rx; dx <= window->rx; dx++) {
      const gdouble value = sample_at (window, &grids[index], x + dx, y + dy);
      if (!in_shape (window, dx, dy) || !is_weighable (window, value))
        continue;

      gdouble distance = (value - centre) * (value - centre);
      for (guint other = 0; joint && other < src->n_planes; other++) {
        if (other != index && src->planes[other].role == plane->role)
          distance += pow (sample_at (window, &grids[other], x + dx, y + dy) -
                  CLF_GRID_AT (&grids[other], x, y),
              2);
      }
      const gdouble space = pow (ldexp (dx, (gint) plane->log2_sub_x), 2) +
          pow (ldexp (dy, (gint) plane->log2_sub_y), 2);
      const gdouble weight = exp (-space / (2 * pow (params->sigma_space, 2)) -
          distance / (2 * pow (params->sigma_range, 2)));
      sum += weight * value;
      weights += weight;
    }
  }
  return sum / weights;
}

static gboolean
is_filtered (const ClfWindow *window, const ClfPlane *plane)
{
  return plane->role != CLF_ROLE_COPY &&
      !(plane->role == CLF_ROLE_CHROMA && window->luma_only);
}

gdouble
reference_sample (const Filter *filter, const ClfGrid *grids,
    const ClfFrame *src, guint plane, gint x, gint y)
{
  const Window window = window_for (&filter->window, src, plane);

  if (!is_filtered (&filter->window, &src->planes[plane]))
    return CLF_GRID_AT (&grids[plane], x, y);
  if (filter->kind == FILTER_MEDIAN)
    return median_at (&filter->median, &window, &grids[plane], x, y);
  if (filter->kind == FILTER_BILATERAL)
    return bilateral_at (&filter->bilateral, &window, grids, src, plane, x, y);
  if (filter->minmax.mode == CLF_MINMAX_RANGE &&
      src->planes[plane].role == CLF_ROLE_CHROMA)
    return neutral_chroma (src);
  return extreme_at (filter->minmax.mode, &window, &grids[plane], x, y,
      black_level (src));
}

/* Replaces `grids` with one pass of a window filter over them. */
static void
run_pass (const Filter *filter, ClfGrid *grids, const ClfFrame *src)
{
  ClfGrid results[CLF_MAX_PLANES];

  for (guint i = 0; i < src->n_planes; i++) {
    results[i] = clf_grid_new (grids[i].width, grids[i].height);
    for (gint y = 0; y < grids[i].height; y++) {
      for (gint x = 0; x < grids[i].width; x++)
        CLF_GRID_AT (&results[i], x, y) =
            reference_sample (filter, grids, src, i, x, y);
    }
  }
  for (guint i = 0; i < src->n_planes; i++) {
    clf_grid_clear (&grids[i]);
    grids[i] = results[i];
  }
}

static void
take_hat (const ClfMinmaxParams *params, ClfGrid *grid, const ClfFrame *src,
    guint plane, guint field)
{
  g_auto (ClfGrid) original = clf_grid_read (src, plane, field);

  for (gint i = 0; i < grid->width * grid->height; i++) {
    const gdouble before = original.values[i];
    const gdouble after = grid->values[i];
    const gdouble hat = params->mode == CLF_MINMAX_TOPHAT
        ? excess (before, after)
        : excess (after, before);

    if (src->planes[plane].role == CLF_ROLE_CHROMA)
      grid->values[i] = neutral_chroma (src);
    else if (clf_is_valid (&params->window.valid, after))
      grid->values[i] = black_level (src) +
          (clf_is_valid (&params->window.valid, before) ? hat : 0);
  }
}

static void
run_two_stages (const Filter *filter, ClfGrid *grids, const ClfFrame *src,
    guint field)
{
  const ClfMinmaxMode mode = filter->minmax.mode;
  const gboolean opens = mode == CLF_MINMAX_OPEN || mode == CLF_MINMAX_TOPHAT;
  Filter stage = *filter;

  stage.minmax.mode = opens ? CLF_MINMAX_MIN : CLF_MINMAX_MAX;
  run_pass (&stage, grids, src);
  stage.minmax.mode = opens ? CLF_MINMAX_MAX : CLF_MINMAX_MIN;
  run_pass (&stage, grids, src);
  for (guint i = 0; mode >= CLF_MINMAX_TOPHAT && i < src->n_planes; i++) {
    if (is_filtered (&filter->window, &src->planes[i]))
      take_hat (&filter->minmax, &grids[i], src, i, field);
  }
}

static gboolean
is_valid_for (const Filter *filter, gdouble value)
{
  return clf_is_valid (&filter->window.valid, value) &&
      (filter->kind != FILTER_BILATERAL || isfinite (value));
}

static gboolean
is_sparse (const Filter *filter, const Window *window, const ClfGrid *grid,
    gint x, gint y)
{
  gint size = 0;
  gint valid = 0;

  for (gint dy = -window->ry; dy <= window->ry; dy++) {
    for (gint dx = -window->rx; dx <= window->rx; dx++) {
      size += in_shape (window, dx, dy);
      valid += in_shape (window, dx, dy) &&
          is_valid_for (filter, sample_at (window, grid, x + dx, y + dy));
    }
  }
  return (gdouble) valid / size < filter->window.min_valid;
}

static gdouble
refined_sample (const Filter *filter, const ClfGrid *grids,
    const ClfGrid *results, const ClfFrame *src, guint plane, gint x, gint y)
{
  const Window window = window_for (&filter->window, src, plane);
  const gdouble original = CLF_GRID_AT (&grids[plane], x, y);
  const gboolean valid = is_valid_for (filter, original);

  if (!is_filtered (&filter->window, &src->planes[plane]) ||
      (valid && filter->window.holes_only))
    return original;
  if (filter->window.min_valid > 0 &&
      is_sparse (filter, &window, &grids[plane], x, y)) {
    if (!valid || !is_valid_for (filter, 0))
      return valid ? 0 : original;
    return src->format.type == CLF_SAMPLE_F32 ? NAN : clf_frame_peak (src);
  }
  if (valid && filter->kind == FILTER_MEDIAN && filter->median.isolated &&
      !reference_is_isolated (&filter->median, grids, results, src, plane, x,
          y))
    return original;
  return CLF_GRID_AT (&results[plane], x, y);
}

static void
run_window_filter (const Filter *filter, ClfGrid *grids, const ClfFrame *src,
    guint field)
{
  ClfGrid originals[CLF_MAX_PLANES];
  ClfGrid results[CLF_MAX_PLANES];
  Filter plain = *filter;

  plain.window.fill_holes |= filter->window.holes_only;
  if (filter->kind == FILTER_MEDIAN && filter->median.isolated)
    plain.median.threshold = 0;
  for (guint i = 0; i < src->n_planes; i++) {
    originals[i] = clf_grid_read (src, i, field);
    results[i] = clf_grid_read (src, i, field);
  }
  if (filter->kind == FILTER_MINMAX && filter->minmax.mode >= CLF_MINMAX_OPEN)
    run_two_stages (&plain, results, src, field);
  else
    run_pass (&plain, results, src);
  for (guint i = 0; i < src->n_planes; i++) {
    for (gint y = 0; y < grids[i].height; y++) {
      for (gint x = 0; x < grids[i].width; x++)
        CLF_GRID_AT (&grids[i], x, y) =
            refined_sample (filter, originals, results, src, i, x, y);
    }
  }
  for (guint i = 0; i < src->n_planes; i++) {
    clf_grid_clear (&originals[i]);
    clf_grid_clear (&results[i]);
  }
}

void
reference_run (const Filter *filter, const ClfFrame *src, const ClfFrame *dst)
{
  for (guint field = 0; field < (src->interlaced ? 2 : 1); field++) {
    ClfGrid grids[CLF_MAX_PLANES];

    for (guint i = 0; i < src->n_planes; i++)
      grids[i] = clf_grid_read (src, i, field);
    if (filter->kind == FILTER_HISTEQ)
      reference_histeq (&filter->histeq, grids, src);
    else
      run_window_filter (filter, grids, src, field);
    for (guint i = 0; i < src->n_planes; i++) {
      clf_grid_write (&grids[i], dst, i, field);
      clf_grid_clear (&grids[i]);
    }
  }
}

gchar *
pictures_differ (const ClfFrame *actual, const ClfFrame *expected,
    gdouble tolerance)
{
  const gboolean is_float = actual->format.type == CLF_SAMPLE_F32;

  for (guint i = 0; i < expected->n_planes; i++) {
    for (guint y = 0; y < expected->planes[i].height; y++) {
      for (guint x = 0; x < expected->planes[i].width; x++) {
        const gdouble got = clf_frame_get (actual, i, x, y);
        const gdouble wanted = clf_frame_get (expected, i, x, y);
        const gdouble allowed = is_float ? tolerance * fmax (1, fabs (wanted))
                                         : tolerance;
        if (got != wanted &&
            !(isfinite (wanted) && fabs (got - wanted) <= allowed) &&
            !(isnan (got) && isnan (wanted)))
          return g_strdup_printf ("plane %u has %.9g at %u,%u instead of %.9g",
              i, got, x, y, wanted);
      }
    }
  }
  return NULL;
}

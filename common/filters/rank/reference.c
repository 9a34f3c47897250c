/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Differences are rounded to floats throughout, as the samples' own type would
 * round them. */

#include "filters/rank/reference.h"

#include <math.h>

#include "filters/refine/snap-reference.h"

/* Returns the value that sorting would put at `rank`, by Hoare's selection. */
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
percentile_at (const ClfPlaneWindow *window, gint x, gint y, gdouble percentile)
{
  if (isnan (clf_plane_window_get (window, window->plane, x, y)) &&
      !window->params->fill_holes)
    return NAN;

  const gint count = (gint) clf_plane_window_gather (window, x, y);
  if (count == 0)
    return NAN;
  return select_rank (window->values, count,
      MIN (count - 1, (gint) floor (count * percentile / 100)));
}

/* Returns how far `high` is above `low`, or 0 if it is not or either is NaN. */
static gdouble
excess (gdouble high, gdouble low)
{
  return high > low ? (gfloat) (high - low) : 0;
}

gdouble
clf_median_at (const ClfPlaneWindow *window, gint x, gint y, gconstpointer data)
{
  const ClfMedianParams *params = data;
  const gdouble centre = clf_plane_window_get (window, window->plane, x, y);
  const gdouble result = percentile_at (window, x, y, params->percentile);
  const gboolean is_close = params->threshold > 0 && !isnan (centre) &&
      excess (MAX (result, centre), MIN (result, centre)) <=
          (gfloat) params->threshold;

  return is_close ? NAN : result;
}

typedef struct {
  const ClfField *medians; /* without a threshold */
  gfloat threshold;
} Isolation;

/* Returns NaN for a hole, and for a place outside the plane. */
static gdouble
sample_inside (const ClfPlaneWindow *window, guint plane, gint x, gint y)
{
  const ClfGrid *grid = &window->field->grids[plane];

  return x >= 0 && y >= 0 && x < grid->width && y < grid->height
      ? clf_plane_window_get (window, plane, x, y)
      : NAN;
}

/* Returns whether a sample lies beyond all eight neighbours by more than
 * `threshold`, in the direction of `sign`. */
static gboolean
exceeds_neighbours (const ClfPlaneWindow *window, gint x, gint y, gfloat sign,
    gfloat threshold)
{
  const gdouble centre = sample_inside (window, window->plane, x, y);

  for (gint dy = -1; dy <= 1; dy++) {
    for (gint dx = -1; dx <= 1; dx++) {
      const gdouble near =
          sample_inside (window, window->plane, x + dx, y + dy);
      if ((dx || dy) && !isnan (near) &&
          !(sign * (gfloat) (centre - near) > threshold))
        return FALSE;
    }
  }
  return TRUE;
}

/* Adds up how far the four pixels beside (x, y) lie from their own medians. In
 * a mosaic they belong to other planes, which are its sites in reading order.
 */
static gfloat
excess_beside (const ClfPlaneWindow *window, const ClfField *medians, gint x,
    gint y)
{
  static const ClfTap sides[] = { { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } };
  const ClfFrame *frame = medians->frame;
  const gboolean is_mosaic = frame->n_planes == 4 &&
      frame->planes[3].role == CLF_ROLE_GRAY && medians->grids[3].height > 0;
  const gint period = is_mosaic ? 2 : 1;
  const gint site = (gint) window->plane;
  gfloat sum = 0;

  for (guint i = 0; i < G_N_ELEMENTS (sides); i++) {
    const gint across = period * x + site % period + sides[i].dx;
    const gint down = period * y + site / 2 % period + sides[i].dy;
    if (across < 0 || down < 0)
      continue;

    const guint plane = is_mosaic ? down % 2 * 2 + across % 2 : site;
    const gdouble value =
        sample_inside (window, plane, across / period, down / period);
    if (!isnan (value))
      sum += (gfloat) (value -
          CLF_GRID_AT (&medians->grids[plane], across / period, down / period));
  }
  return sum;
}

static gdouble
replace_if_isolated (const ClfPlaneWindow *window, gint x, gint y,
    gconstpointer data)
{
  const Isolation *isolation = data;
  const gdouble centre = clf_plane_window_get (window, window->plane, x, y);
  const gdouble median =
      CLF_GRID_AT (&isolation->medians->grids[window->plane], x, y);
  const gfloat height = fabsf ((gfloat) (centre - median));
  const gfloat sign = centre > median ? 1 : -1;
  const gboolean is_isolated = height > isolation->threshold &&
      exceeds_neighbours (window, x, y, sign, isolation->threshold) &&
      !(2 * sign * excess_beside (window, isolation->medians, x, y) > height);

  return isnan (centre) || is_isolated ? median : NAN;
}

static ClfField
median_of_field (const ClfField *field, const ClfWindow *window,
    gconstpointer data)
{
  const ClfMedianParams *params = data;

  if (!params->isolated)
    return clf_field_filter (field, window, clf_median_at, params);

  g_auto (ClfField) medians = clf_field_filter (field, window, clf_median_at,
      &(const ClfMedianParams){ .percentile = params->percentile });
  return clf_field_filter (field, window, replace_if_isolated,
      &(const Isolation){ &medians, (gfloat) params->threshold });
}

void
clf_median_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfMedianParams *params)
{
  clf_window_reference (src, dst, &params->window, median_of_field, params);
}

/* The modes that are differences start at black, and have no colour. */
static gdouble
show_difference (const ClfPlaneWindow *window, gdouble difference,
    gboolean is_hole)
{
  const ClfFrame *frame = window->field->frame;
  const gdouble black =
      frame->format.limited_range ? 16 << (frame->format.depth - 8) : 0;

  if (frame->planes[window->plane].role == CLF_ROLE_CHROMA)
    return clf_frame_neutral_chroma (frame);
  return is_hole ? NAN : black + difference;
}

gdouble
clf_minmax_at (const ClfPlaneWindow *window, gint x, gint y, gconstpointer data)
{
  const ClfMinmaxMode mode = ((const ClfMinmaxParams *) data)->mode;
  const gdouble extreme =
      percentile_at (window, x, y, mode == CLF_MINMAX_MIN ? 0 : 100);

  if (mode != CLF_MINMAX_RANGE)
    return extreme;
  return show_difference (window,
      excess (extreme, percentile_at (window, x, y, 0)), isnan (extreme));
}

typedef struct {
  const ClfField *input;
  gboolean is_top;
} Hat;

/* The window lies on the opened or the closed field. */
static gdouble
hat_at (const ClfPlaneWindow *window, gint x, gint y, gconstpointer data)
{
  const Hat *hat = data;
  const gdouble input = CLF_GRID_AT (&hat->input->grids[window->plane], x, y);
  const gdouble before = clf_is_valid (&window->params->valid, input) ? input
                                                                      : NAN;
  const gdouble after = clf_plane_window_get (window, window->plane, x, y);

  return show_difference (window,
      hat->is_top ? excess (before, after) : excess (after, before),
      isnan (after));
}

static ClfField
find_extremes (const ClfField *field, const ClfWindow *window,
    ClfMinmaxMode mode)
{
  return clf_field_filter (field, window, clf_minmax_at,
      &(const ClfMinmaxParams){ .mode = mode });
}

static ClfField
open_or_close (const ClfField *field, const ClfWindow *window, gboolean opens)
{
  g_auto (ClfField) first =
      find_extremes (field, window, opens ? CLF_MINMAX_MIN : CLF_MINMAX_MAX);

  return find_extremes (&first, window,
      opens ? CLF_MINMAX_MAX : CLF_MINMAX_MIN);
}

static ClfField
minmax_of_field (const ClfField *field, const ClfWindow *window,
    gconstpointer data)
{
  const ClfMinmaxMode mode = ((const ClfMinmaxParams *) data)->mode;
  const gboolean opens = mode == CLF_MINMAX_OPEN || mode == CLF_MINMAX_TOPHAT;

  if (mode == CLF_MINMAX_SNAP)
    return clf_field_filter (field, window, clf_snap_at, data);
  if (mode <= CLF_MINMAX_RANGE)
    return find_extremes (field, window, mode);
  if (mode <= CLF_MINMAX_CLOSE)
    return open_or_close (field, window, opens);

  g_auto (ClfField) smoothed = open_or_close (field, window, opens);
  return clf_field_filter (&smoothed, window, hat_at,
      &(const Hat){ field, opens });
}

void
clf_minmax_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfMinmaxParams *params)
{
  clf_window_reference (src, dst, &params->window, minmax_of_field, params);
}

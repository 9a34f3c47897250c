/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filter.h"

#include <math.h>

#include "filters/bilateral/reference.h"
#include "filters/fixed-pattern/reference.h"
#include "filters/histeq/reference.h"
#include "filters/rank/reference.h"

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
    case FILTER_FIXED_PATTERN:
      return clf_fixed_pattern (stream, src, dst, &filter.fixed_pattern, error);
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
  return histeq_tolerance (&filter->histeq, picture);
}

gdouble
reference_sample (const Filter *filter, const ClfField *field, guint plane,
    gint x, gint y)
{
  static const ClfSampleFunc functions[] = { [FILTER_MEDIAN] = clf_median_at,
    [FILTER_MINMAX] = clf_minmax_at,
    [FILTER_BILATERAL] = clf_bilateral_at };
  g_auto (ClfPlaneWindow)
      window = clf_plane_window_new (field, plane, &filter->window);
  const gdouble result =
      clf_window_filters (&filter->window, &field->frame->planes[plane])
      ? functions[filter->kind](&window, x, y, &filter->window)
      : NAN;

  return isnan (result) ? CLF_GRID_AT (&field->grids[plane], x, y) : result;
}

void
reference_run (const Filter *filter, const ClfFrame *src, const ClfFrame *dst)
{
  g_auto (ClfHisteqReference) history = { 0 };
  g_auto (ClfPatternReference) scores = { 0 };

  if (filter->kind == FILTER_MEDIAN)
    clf_median_reference (src, dst, &filter->median);
  else if (filter->kind == FILTER_MINMAX)
    clf_minmax_reference (src, dst, &filter->minmax);
  else if (filter->kind == FILTER_BILATERAL)
    clf_bilateral_reference (src, dst, &filter->bilateral, NULL);
  else if (filter->kind == FILTER_FIXED_PATTERN)
    clf_pattern_reference (&scores, src, dst, &filter->fixed_pattern);
  else
    clf_histeq_reference (&history, src, dst, &filter->histeq);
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

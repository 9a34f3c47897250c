/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "check.h"

#include <math.h>

/* Samples times taps that the reference gets through in about 0.1 s. */
#define BUDGET 6e6
#define MAX_PIXELS (TINY ? 60 : 100000)

static gchar *
describe (const Setup *setup, const ClfFrame *src, Pattern pattern)
{
  const ClfWindow *window = &setup->filter.window;
  const ClfHisteqParams *histeq = &setup->filter.histeq;
  g_autofree gchar *filter = setup->filter.kind == FILTER_HISTEQ
      ? g_strdup_printf (
            "method %d, mapping %d, limit %g, tiles %ux%u, holes %d",
            histeq->method, histeq->mapping, histeq->clip_limit,
            histeq->tiles_x, histeq->tiles_y, histeq->valid.enabled)
      : g_strdup_printf ("radii %ux%u, shape %d, border %d, holes %d, fill %d",
            window->radius_x, window->radius_y, window->shape, window->border,
            window->valid.enabled, window->fill_holes);

  return g_strdup_printf ("%s %ux%u, stride %" G_GSSIZE_FORMAT
                          ", interlaced %d, pattern %d, %s",
      layout_name (setup->layout), src->planes[0].width, src->planes[0].height,
      src->planes[0].stride, src->interlaced, pattern, filter);
}

static void
check_extrema (Trial *trial, const Setup *setup, const ClfFrame *src,
    const ClfFrame *min, const ClfFrame *max, const ClfFrame *expected)
{
  g_autoptr (GError) error = NULL;
  Filter filter = setup->filter;
  const ClfWindow window = filter_for_library (&filter).window;

  clf_extrema (trial->stream, src, min, max, &window, &error);
  g_assert_no_error (error);
  for (filter.minmax.mode = CLF_MINMAX_MIN;
       filter.minmax.mode <= CLF_MINMAX_MAX; filter.minmax.mode++) {
    reference_run (&filter, src, expected);
    g_autofree gchar *difference =
        pictures_differ (filter.minmax.mode == CLF_MINMAX_MIN ? min : max,
            expected, 0);
    g_assert_cmpstr (difference, ==, NULL);
  }
}

void
check_size (Trial *trial, const Setup *setup, guint width, guint height)
{
  g_auto (ClfFrame)
      src = picture_new (setup->layout, width, height, setup->packing);
  g_auto (ClfFrame) dst = picture_new (setup->layout, width, height,
      (Packing){ .row_padding = setup->packing.row_padding + 16 });
  g_auto (ClfFrame)
      expected = picture_new (setup->layout, width, height, (Packing){ 0 });
  Pattern pattern = g_rand_int_range (trial->rand, 0, N_PATTERNS + 1) %
      N_PATTERNS;
  g_autoptr (GError) error = NULL;

  /* Sums of the largest floats mean nothing. */
  if (pattern == PATTERN_EXTREMES && src.format.type == CLF_SAMPLE_F32 &&
      setup->filter.kind == FILTER_BILATERAL)
    pattern = PATTERN_SMOOTH;
  src.interlaced = dst.interlaced = expected.interlaced =
      one_in (trial->rand, 5);
  picture_fill (&src, pattern, trial->rand);
  reference_run (&setup->filter, &src, &expected);
  filter_run (&setup->filter, trial->stream, &src, &dst, &error);

  g_autofree gchar *difference = error
      ? g_strdup (error->message)
      : pictures_differ (&dst, &expected,
            filter_tolerance (&setup->filter, &src));
  if (difference || !picture_filler_is_intact (&dst)) {
    g_autofree gchar *description = describe (setup, &src, pattern);
    g_test_fail ();
    g_test_message ("%s: %s", description,
        difference ? difference : "wrote outside the planes");
  } else if (setup->filter.kind == FILTER_MINMAX &&
      setup->filter.minmax.mode == CLF_MINMAX_RANGE) {
    g_auto (ClfFrame)
        max = picture_new (setup->layout, width, height, setup->packing);
    check_extrema (trial, setup, &src, &dst, &max, &expected);
  }
}

static gdouble
count_taps (const Filter *filter)
{
  const gdouble width = 2.0 * filter->window.radius_x + 1;
  const gdouble height = 2.0 * filter->window.radius_y + 1;

  return filter->window.shape == CLF_SHAPE_CROSS &&
          filter->kind != FILTER_BILATERAL
      ? width + height
      : width * height;
}

void
check_sizes (Trial *trial, Setup *setup)
{
  GRand *rand = trial->rand;
  const gboolean has_window = setup->filter.kind != FILTER_HISTEQ;
  ClfWindow *window = &setup->filter.window;
  const gdouble taps = has_window ? count_taps (&setup->filter) : 50;
  const gint pixels = (gint) CLAMP (BUDGET / taps / 3, 16, MAX_PIXELS);
  const guint remainder =
      g_rand_boolean (rand) ? 16 : g_rand_int_range (rand, 1, 16);
  const gint widths[] = { 1, MIN (pixels, 4500), 20,
    (gint) sqrt (2.0 * pixels) };

  for (guint i = 0; i < G_N_ELEMENTS (widths); i++) {
    const guint width = g_rand_int_range (rand, widths[i] / 2, widths[i] + 1) /
            16 * 16 +
        remainder;
    const guint height = i ? CLAMP (pixels / width, 1, 600)
                           : (guint) g_rand_int_range (rand, 1, 4);

    if (has_window) {
      window->border = g_rand_int_range (rand, 0, CLF_BORDER_CONSTANT + 1);
      window->border_value = g_rand_boolean (rand) ? 0 : 100;
      window->fill_holes = g_rand_boolean (rand);
    }
    check_size (trial, setup, width, height);
  }
}

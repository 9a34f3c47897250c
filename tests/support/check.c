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

static gboolean
is_gray (const ClfFrame *picture)
{
  return picture->planes[0].role == CLF_ROLE_GRAY;
}

ClfValidRange
choose_valid_range (const ClfFrame *probe, GRand *rand)
{
  const gboolean is_float = probe->format.type == CLF_SAMPLE_F32;
  const gdouble peak = clf_frame_peak (probe);
  const gdouble lows[] = { 0, is_float ? 0.125 : 1,
    is_float ? 0.25 : floor (peak / 4) };
  const gdouble highs[] = { peak, is_float ? INFINITY : peak - 1,
    is_float ? 0.5 : floor (peak / 2) };

  return (ClfValidRange){ is_gray (probe) && !one_in (rand, 3),
    PICK (rand, lows), PICK (rand, highs) };
}

ClfWindow
choose_window (const ClfFrame *probe, guint min_radius, guint max_radius,
    GRand *rand)
{
  max_radius = TINY ? MIN (max_radius, min_radius + 3) : max_radius;

  ClfWindow window = {
    .radius_x = one_in (rand, 8)
        ? max_radius
        : (guint) g_rand_int_range (rand, (gint) min_radius,
              (gint) max_radius + 1),
    .shape = g_rand_boolean (rand) ? CLF_SHAPE_BOX
                                   : g_rand_int_range (rand, 1, 3),
    .luma_only = one_in (rand, 4),
    .valid = choose_valid_range (probe, rand),
  };

  window.radius_y = g_rand_boolean (rand)
      ? window.radius_x
      : (guint) g_rand_int_range (rand, 0, (gint) max_radius + 1);
  if (g_rand_boolean (rand)) {
    const guint across = window.radius_x;
    window.radius_x = window.radius_y;
    window.radius_y = across;
  }
  return window;
}

void
check_rounds (Trial *trial, Chooser choose, guint rounds)
{
  static const Packing packings[] = { { 0 }, { 0 }, { 64, 32 }, { 4, 4 },
    { 16, 0, TRUE }, { 3, 1 } };
  guint n_layouts = 1;

  while (layout_at (n_layouts))
    n_layouts++;
  const guint first = g_rand_int (trial->rand) % 4;
  /* Gray comes round more often, as only that has holes. */
  for (guint round = 0, next = g_rand_int (trial->rand) % n_layouts;
       round < scaled_rounds (rounds); round++) {
    Setup setup = { layout_at (round % 2 ? (next += 5) % n_layouts
                                         : (round / 2 + first) % 4),
      PICK (trial->rand, packings) };
    g_auto (ClfFrame) probe = picture_new (setup.layout, 2, 2, setup.packing);

    choose (&setup, &probe, trial->rand);
    if (setup.filter.kind != FILTER_HISTEQ || probe.n_planes == 1 ||
        !is_gray (&probe))
      check_sizes (trial, &setup);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every kernel variant against the reference, on seeded random combinations of
 * format, size, packing, content, window and parameters. */

#include <math.h>

#include "variants.h"

/* Samples times taps that the reference gets through in about 0.1 s. */
#define BUDGET 6e6
/* Oclgrind interprets, and needs smaller frames and windows. */
#define TINY (g_getenv ("CLFILTERS_TEST_TINY") != NULL)
#define MAX_PIXELS (TINY ? 60 : 100000)

typedef struct {
  const Layout *layout;
  Packing packing;
  Filter filter;
} Setup;

typedef void (*Chooser) (Setup *setup, const ClfFrame *probe, GRand *rand);

static gboolean
is_gray (const ClfFrame *picture)
{
  return picture->planes[0].role == CLF_ROLE_GRAY;
}

static ClfValidRange
choose_valid_range (const ClfFrame *probe, GRand *rand)
{
  const gboolean is_float = probe->format.type == CLF_SAMPLE_F32;
  const gdouble peak = picture_peak (probe);
  const gdouble lows[] = { 0, is_float ? 0.125 : 1,
    is_float ? 0.25 : floor (peak / 4) };
  const gdouble highs[] = { peak, is_float ? INFINITY : peak - 1,
    is_float ? 0.5 : floor (peak / 2) };

  return (ClfValidRange){ is_gray (probe) && !one_in (rand, 3),
    PICK (rand, lows), PICK (rand, highs) };
}

static ClfWindow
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

static void
choose_median (Setup *setup, const ClfFrame *probe, guint min_radius,
    guint max_radius, GRand *rand)
{
  static const gdouble percentiles[] = { 50, 50, 50, 50, 0, 100, 25, 12.5, 80,
    99 };

  setup->filter = (Filter){ FILTER_MEDIAN,
    .median = { choose_window (probe, min_radius, max_radius, rand),
        PICK (rand, percentiles),
        one_in (rand, 3) ? picture_peak (probe) / 40 : 0 } };
}

static void
choose_small_median (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  choose_median (setup, probe, 1, one_in (rand, 4) ? 4 : 2, rand);
}

static void
choose_middling_median (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  choose_median (setup, probe, 8, probe->format.type == CLF_SAMPLE_U8 ? 9 : 16,
      rand);
}

static void
choose_long_cross (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  choose_median (setup, probe, 17, CLF_MAX_MEDIAN_RADIUS, rand);
  setup->filter.window.shape = CLF_SHAPE_CROSS;
}

static void
choose_large_median (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  choose_median (setup, probe, 8, one_in (rand, 4) ? CLF_MAX_MEDIAN_RADIUS : 20,
      rand);
}

static void
choose_minmax (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const guint limits[] = { 2, 2, 6, 16, 40, CLF_MAX_MINMAX_RADIUS };

  setup->filter = (Filter){ FILTER_MINMAX,
    .minmax = { choose_window (probe, 1, PICK (rand, limits), rand),
        g_rand_int_range (rand, 0, CLF_MINMAX_BLACKHAT + 1) } };
}

/* Beyond the reach of networks. */
static void
choose_large_shape (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  choose_minmax (setup, probe, rand);
  setup->filter.window = choose_window (probe, 17,
      one_in (rand, 3) ? CLF_MAX_MINMAX_RADIUS : 30, rand);
  setup->filter.window.shape = g_rand_boolean (rand) ? CLF_SHAPE_CROSS
                                                     : CLF_SHAPE_DISK;
}

static void
choose_bilateral (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const guint limits[] = { 2, 2, 5, 9, CLF_MAX_BILATERAL_RADIUS };
  static const gdouble ranges[] = { 0.002, 0.03, 0.1, 5 };
  const ClfWindow window = choose_window (probe, 1, PICK (rand, limits), rand);
  const gdouble reach = MAX (window.radius_x, window.radius_y);

  setup->filter = (Filter){ FILTER_BILATERAL,
    .bilateral = { window, reach * g_rand_double_range (rand, 0.4, 2),
        PICK (rand, ranges) * picture_peak (probe) } };
}

static void
choose_histeq (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const gdouble limits[] = { 0, 0, 1, 2, 3.5, 40 };
  static const guint tiles[] = { 1, 2, 3, 8, 8, CLF_MAX_TILES };
  ClfHisteqParams params = {
    .method = g_rand_boolean (rand),
    .mapping = g_rand_boolean (rand),
    .clip_limit = PICK (rand, limits),
    .tiles_x = PICK (rand, tiles),
    .tiles_y = PICK (rand, tiles),
    .input_weight = one_in (rand, 4) ? 0.3 : 0,
    .valid = choose_valid_range (probe, rand),
  };

  params.valid.enabled &= probe->format.type != CLF_SAMPLE_F32;
  if (one_in (rand, 3))
    params.region = (ClfRegion){ g_rand_int_range (rand, 0, 40),
      g_rand_int_range (rand, 0, 20), g_rand_int_range (rand, 0, 90),
      g_rand_int_range (rand, 0, 50) };
  setup->filter = (Filter){ FILTER_HISTEQ, .histeq = params };
}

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

  clf_extrema (trial->stream, src, min, max, &filter.window, &error);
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

static void
check (Trial *trial, const Setup *setup, guint width, guint height)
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

/* Tiny, wide, tall and middling frames. Their widths are alike modulo 16, so
 * that they can share a specialised kernel. */
static void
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
    check (trial, setup, width, height);
  }
}

static void
run_rounds (Trial *trial, Chooser choose, guint rounds)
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

static void
test_small_median (Trial *trial)
{
  run_rounds (trial, choose_small_median, trial->builds_per_window ? 3 : 10);
}

/* NVIDIA's compiler once got a row of this wrong. */
static void
test_minimum_of_three_lanes (Trial *trial)
{
  const Setup setup = { layout_find ("RGBA"), { 64, 32 },
    { FILTER_MEDIAN, .median = { { 1, 1 }, 0, 6 } } };

  for (guint round = 0; round < (TINY ? 1 : 6); round++)
    check (trial, &setup, TINY ? 5 : 229, TINY ? 9 : 100);
}

static void
test_middling_median (Trial *trial)
{
  run_rounds (trial, choose_middling_median, 4);
}

static void
test_long_cross (Trial *trial)
{
  run_rounds (trial, choose_long_cross, 3);
}

static void
test_large_median (Trial *trial)
{
  run_rounds (trial, choose_large_median, 6);
}

static void
test_minmax (Trial *trial)
{
  run_rounds (trial, choose_minmax, trial->builds_per_window ? 3 : 12);
}

static void
test_large_shape (Trial *trial)
{
  run_rounds (trial, choose_large_shape, trial->builds_per_window ? 3 : 8);
}

static void
test_bilateral (Trial *trial)
{
  run_rounds (trial, choose_bilateral, 3);
}

static void
test_histeq (Trial *trial)
{
  run_rounds (trial, choose_histeq, 6);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/median/small",
      "cpu-general,cpu,gpu-general,gpu-portable,gpu-paired,gpu-small",
      test_small_median);
  add_variant_tests ("/median/small/three-lanes", "gpu-portable",
      test_minimum_of_three_lanes);
  add_variant_tests ("/median/large", "cpu,gpu-general,gpu-small-general",
      test_large_median);
  add_variant_tests ("/median/large/middling", "gpu-portable,gpu-small",
      test_middling_median);
  add_variant_tests ("/median/large/cross", "gpu-portable,gpu-small",
      test_long_cross);
  add_variant_tests ("/minmax/large-shapes",
      "cpu-general,gpu-general,gpu-portable,gpu-small", test_large_shape);
  add_variant_tests ("/minmax",
      "cpu-general,cpu,gpu-general,gpu-portable,gpu-paired,gpu-small",
      test_minmax);
  add_variant_tests ("/bilateral", "cpu,gpu-general,gpu-portable,gpu-small",
      test_bilateral);
  add_variant_tests ("/histeq", "cpu,gpu-general,gpu-small", test_histeq);
  return g_test_run ();
}

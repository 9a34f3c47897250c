/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every kernel variant against the reference, on seeded random combinations of
 * format, size, packing, content, window and parameters. */

#include <math.h>

#include "check.h"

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
  /* The largest networks take CPU drivers minutes to build. */
  const guint largest = scaled_rounds (1) > 1 ? 9 : 4;

  choose_median (setup, probe, 1, one_in (rand, 4) ? largest : 2, rand);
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
    check_size (trial, &setup, TINY ? 5 : 229, TINY ? 9 : 100);
}

/* A median has a network of its own for holes, however they lie. */
static void
test_median_among_holes (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "GRAY16_LE", "F32" };

  for (guint round = 0; round < scaled_rounds (3); round++) {
    const guint radius = 1 + round % 7;
    Setup setup = { layout_find (PICK (trial->rand, layouts)) };
    g_auto (ClfFrame) probe = picture_new (setup.layout, 2, 2, setup.packing);
    const gdouble peak = picture_peak (&probe);

    setup.filter = (Filter){ FILTER_MEDIAN,
      .median = {
          { radius, MAX (radius, 2), round % 2 ? CLF_SHAPE_DISK : CLF_SHAPE_BOX,
              .valid = { TRUE, peak / 8,
                  PICK (trial->rand, ((const gdouble[]){ 0.25, 0.6, 1 })) *
                      peak } },
          50 } };
    check_sizes (trial, &setup);
  }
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
  add_variant_tests ("/median/small/holes", "cpu,gpu-portable,gpu-paired",
      test_median_among_holes);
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

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks min-valid, holes-only and isolated against the reference, and on the
 * pictures that they are made for. */

#include <math.h>

#include "check.h"

static void
choose_filter (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const gdouble shares[] = { 0, 0.12, 0.5, 0.5, 0.8, 1 };
  ClfWindow window = choose_window (probe, 1, one_in (rand, 4) ? 20 : 3, rand);

  window.min_valid = PICK (rand, shares);
  window.holes_only = one_in (rand, 4);
  setup->filter = (Filter){ FILTER_MEDIAN,
    .median = { window, one_in (rand, 4) ? 25 : 50,
        clf_frame_peak (probe) / 40 * g_rand_int_range (rand, 0, 3),
        window.min_valid == 0 || !window.valid.enabled || one_in (rand, 3) } };
}

static void
test_median (Trial *trial)
{
  check_rounds (trial, choose_filter, TINY ? 4 : 10);
}

/* These are the layouts whose pixels are hardest to tell apart. */
static void
test_interleaved (Trial *trial)
{
  static const gchar *const layouts[] = { "bayer8", "YUY2", "BGR", "RGBA" };

  for (guint i = 0; i < (TINY ? 1 : G_N_ELEMENTS (layouts)); i++) {
    Setup setup = { layout_find (layouts[i]), { 0 },
      { FILTER_MEDIAN,
          .median = { { 1, 1, .valid = { i == 0, 60, 255 }, .min_valid = 0.6 },
              50, 2, TRUE } } };

    for (guint round = 0; round < (TINY ? 2 : 8); round++)
      check_size (trial, &setup, (TINY ? 7 : 300) + round, 6 + round / 2);
  }
}

static void
test_other_filters (Trial *trial)
{
  const ClfWindow window = { 3, 2, CLF_SHAPE_DISK, .valid = { TRUE, 90, 255 },
    .min_valid = 0.55 };
  const Filter filters[] = {
    { FILTER_MINMAX, .minmax = { window, CLF_MINMAX_CLOSE } },
    { FILTER_MINMAX, .minmax = { window, CLF_MINMAX_RANGE } },
    { FILTER_BILATERAL, .bilateral = { window, 2, 30 } },
  };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (filters); i++) {
    Setup setup = { layout_find ("GRAY8"), { 0 }, filters[i / 2] };

    setup.filter.window.holes_only = i % 2 > 0;
    check_sizes (trial, &setup);
  }
}

/* A star of any brightness survives, and a faulty pixel beside it does not. */
static void
test_stars (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "bayer8" };
  const Filter filter = { FILTER_MEDIAN, .median = { { 1, 1 }, 50, 20, TRUE } };

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    const Layout *layout = layout_find (layouts[i]);
    g_auto (ClfFrame) sky = picture_new (layout, 96, 32, (Packing){ 0 });
    g_auto (ClfFrame) faulty = picture_new (layout, 96, 32, (Packing){ 0 });
    g_auto (ClfFrame) out = picture_new (layout, 96, 32, (Packing){ 0 });

    for (guint site = 0; site < sky.n_planes; site++) {
      for (guint y = 0; y < sky.planes[site].height; y++) {
        for (guint x = 0; x < sky.planes[site].width; x++) {
          const guint across = (1 + i) * x + site % 2;
          const guint down = (1 + i) * y + site / 2;
          const guint star = across / 19;
          const gdouble distance = hypot (across % 19 - 9.0, down - 10.0);
          const gdouble value = 30 +
              (site % 3 ? 220 : 140) *
                  exp (-pow (distance / (0.8 + 0.3 * star), 2) / 2);
          clf_frame_set (&sky, site, x, y, value);
          clf_frame_set (&faulty, site, x, y,
              down == 25 && across % 9 == 0 ? across % 2 * 255 : value);
        }
      }
    }
    g_assert_true (filter_run (&filter, trial->stream, &faulty, &out, NULL));
    g_autofree gchar *difference = pictures_differ (&out, &sky, 0);
    g_assert_cmpstr (difference, ==, NULL);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/refine/median", "cpu-general,gpu-small-general",
      test_median);
  add_variant_tests ("/refine/interleaved", "cpu-general,gpu-small-general",
      test_interleaved);
  add_variant_tests ("/refine/other-filters", "cpu-general,gpu-general",
      test_other_filters);
  add_variant_tests ("/refine/stars", "default", test_stars);
  return g_test_run ();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks min-valid, holes-only, isolated and snapping against the reference,
 * and on the pictures that they are made for. */

#include <math.h>

#include "check.h"
#include "filters/refine/refine.h"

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

/* A GPU with many registers has a kernel of its own for aligned planes. */
static void
test_aligned (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY16_LE", "F32" };

  g_assert_true (impose_flags (trial->stream, "many-registers"));
  for (guint i = 0; i < (TINY ? 1 : G_N_ELEMENTS (layouts)); i++) {
    const gdouble unit = i == 1 ? 1 / 255.0 : 1;
    Setup setup = { layout_find (layouts[i]), { 0 },
      { FILTER_MEDIAN,
          .median = { { 1, 1, .valid = { TRUE, 20 * unit, 60000 * unit } }, 50,
              4 * unit, TRUE } } };

    for (guint round = 0; round < (TINY ? 2 : 8); round++)
      check_size (trial, &setup, TINY ? 16 : 32 << round, 8 + round);
  }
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

static void
choose_snap (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const gdouble thresholds[] = { 0, 0.02, 0.1, 0.3 };
  ClfWindow window = choose_window (probe, 1, one_in (rand, 4) ? 20 : 5, rand);

  if (!clf_may_be_depth (&probe->format, probe->planes, probe->n_planes))
    setup->layout = layout_find ("GRAY16_LE");
  window.min_valid = one_in (rand, 4) ? 0.5 : 0;
  setup->filter = (Filter){ FILTER_MINMAX,
    .minmax = { window, CLF_MINMAX_SNAP,
        clf_frame_peak (probe) * PICK (rand, thresholds) } };
}

static void
test_snap (Trial *trial)
{
  check_rounds (trial, choose_snap, 4);
}

/* Random frames seldom have what snapping is for. This one has
 * blurred edges of any width and direction, slopes, and runs of holes. */
static void
test_snap_edges (Trial *trial)
{
  const Layout *layout = layout_find ("GRAY16_LE");
  const Filter filter = { FILTER_MINMAX,
    .minmax = { { 5, 4, .valid = { TRUE, 1, 65535 } }, CLF_MINMAX_SNAP, 100 } };
  const guint width = TINY ? 24 : 200;
  const guint height = TINY ? 8 : 90;
  g_auto (ClfFrame) src = picture_new (layout, width, height, (Packing){ 0 });
  g_auto (ClfFrame) out = picture_new (layout, width, height, (Packing){ 0 });
  g_auto (ClfFrame)
      expected = picture_new (layout, width, height, (Packing){ 0 });

  for (guint y = 0; y < height; y++) {
    for (guint x = 0; x < width; x++) {
      const gdouble edge = tanh (sin (x / 5.0) * sin (y / 7.0) * (2 + x / 8.0));
      const gboolean is_hole = one_in (trial->rand, 12) ||
          (x + 3 * y) % 97 < y / 4;

      clf_frame_set (&src, 0, x, y,
          is_hole ? 0
                  : 2000 + 600 * edge + y * y / 2.0 +
                  8 * random_gaussian (trial->rand));
    }
  }
  reference_run (&filter, &src, &expected);
  g_assert_true (filter_run (&filter, trial->stream, &src, &out, NULL));
  g_autofree gchar *change = pictures_differ (&src, &expected, 0);
  g_autofree gchar *difference = pictures_differ (&out, &expected, 0);
  g_assert_nonnull (change);
  g_assert_cmpstr (difference, ==, NULL);
}

#define PROFILE 10

/* Flying pixels land on a surface, along a row and down a column, and what is
 * real stays. The depths are in centimetres, and the threshold is 10. */
static void
test_flying_pixels (Trial *trial)
{
  /* An outcome that is left out is the input. */
  static const guint8 profiles[][2][PROFILE] = {
    { { 100, 100, 100, 140, 200, 200, 200, 200, 200, 200 },
        { 100, 100, 100, 100, 200, 200, 200, 200, 200, 200 } },
    { { 100, 100, 110, 135, 170, 190, 200, 200, 200, 200 },
        { 100, 100, 100, 100, 200, 200, 200, 200, 200, 200 } },
    /* beside holes, and before a slanted wall */
    { { 100, 100, 0, 170, 0, 0, 200, 200, 200, 200 },
        { 100, 100, 0, 200, 0, 0, 200, 200, 200, 200 } },
    { { 100, 100, 100, 160, 200, 206, 212, 218, 224, 230 },
        { 100, 100, 100, 200, 200, 206, 212, 218, 224, 230 } },
    /* beside a wire, which keeps its depth */
    { { 200, 200, 180, 90, 120, 200, 200, 200, 200, 200 },
        { 200, 200, 200, 90, 90, 200, 200, 200, 200, 200 } },
    /* a cable between two surfaces, a steep floor, and an uneven wall */
    { { 100, 100, 100, 150, 150, 200, 200, 200, 200, 200 } },
    { { 20, 40, 60, 80, 100, 120, 140, 160, 180, 200 } },
    { { 100, 101, 108, 114, 121, 128, 129, 136, 143, 144 } },
  };
  const Layout *layout = layout_find ("GRAY8");
  const Filter filter = { FILTER_MINMAX,
    .minmax = { { 5, 5, .valid = { TRUE, 1, 255 } }, CLF_MINMAX_SNAP, 10 } };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (profiles); i++) {
    const guint8 *before = profiles[i / 2][0];
    const guint8 *after = profiles[i / 2][1][0] ? profiles[i / 2][1] : before;
    g_auto (ClfFrame)
        src = picture_new (layout, PROFILE, PROFILE, (Packing){ 0 });
    g_auto (ClfFrame)
        out = picture_new (layout, PROFILE, PROFILE, (Packing){ 0 });

    for (guint n = 0; n < PROFILE * PROFILE; n++)
      clf_frame_set (&src, 0, n % PROFILE, n / PROFILE,
          before[i % 2 ? n % PROFILE : n / PROFILE]);
    g_assert_true (filter_run (&filter, trial->stream, &src, &out, NULL));
    for (guint n = 0; n < PROFILE; n++)
      g_assert_cmpfloat (clf_frame_get (&out, 0, n, n), ==, after[n]);
  }
}

static void
test_snap_refuses_colour (Trial *trial)
{
  const Layout *layout = layout_find ("NV12");
  g_auto (ClfFrame) src = picture_new (layout, 8, 8, (Packing){ 0 });
  g_auto (ClfFrame) out = picture_new (layout, 8, 8, (Packing){ 0 });
  g_autoptr (GError) error = NULL;

  g_assert_false (clf_minmax (trial->stream, &src, &out,
      &(ClfMinmaxParams){ .mode = CLF_MINMAX_SNAP }, &error));
  g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID);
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
  add_variant_tests ("/refine/aligned", "gpu-small-general", test_aligned);
  add_variant_tests ("/refine/interleaved", "cpu-general,gpu-small-general",
      test_interleaved);
  add_variant_tests ("/refine/other-filters", "cpu-general,gpu-general",
      test_other_filters);
  add_variant_tests ("/refine/snap", "cpu-general,gpu-small-general",
      test_snap);
  add_variant_tests ("/refine/snap-edges",
      "cpu-general,gpu-general,gpu-small-general", test_snap_edges);
  add_variant_tests ("/refine/flying-pixels", "default", test_flying_pixels);
  add_variant_tests ("/refine/snap-colour", "default",
      test_snap_refuses_colour);
  add_variant_tests ("/refine/stars", "default", test_stars);
  return g_test_run ();
}

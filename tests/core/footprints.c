/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The maximum around one bright sample is a picture of the window. Random
 * frames would hide a sample that a large window misses. */

#include "variants.h"

#define MARGIN 3

static void
check_footprint (Trial *trial, const Filter *filter)
{
  static const gchar *const layouts[] = { "GRAY8", "GRAY16_LE", "F32" };
  const Layout *layout = layout_find (PICK (trial->rand, layouts));
  const ClfWindow *window = &filter->window;
  const gint centre_x = (gint) window->radius_x + MARGIN;
  const gint centre_y = (gint) window->radius_y + MARGIN;
  const gint width = 2 * centre_x + 1;
  const gint height = 2 * centre_y + 1;
  g_auto (ClfFrame) src = picture_new (layout, width, height, (Packing){ 0 });
  g_auto (ClfFrame) dst = picture_new (layout, width, height, (Packing){ 0 });
  g_auto (ClfFrame)
      expected = picture_new (layout, width, height, (Packing){ 0 });
  g_autoptr (GError) error = NULL;
  g_auto (ClfPlaneWindow)
      footprint = clf_plane_window_new (&(const ClfField){ &src }, 0, window);

  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      clf_frame_set (&src, 0, x, y, x == centre_x && y == centre_y);
      clf_frame_set (&expected, 0, x, y, 0);
    }
  }
  for (guint i = 0; i < footprint.n_taps; i++)
    clf_frame_set (&expected, 0, centre_x + footprint.taps[i].dx,
        centre_y + footprint.taps[i].dy, 1);
  filter_run (filter, trial->stream, &src, &dst, &error);
  g_assert_no_error (error);

  g_autofree gchar *difference = pictures_differ (&dst, &expected, 0);
  if (difference)
    g_test_fail_printf ("%s, radii %ux%u, shape %d: %s", layout_name (layout),
        window->radius_x, window->radius_y, window->shape, difference);
}

static void
run_rounds (Trial *trial, Filter filter, guint max_radius, guint rounds)
{
  static const ClfShape shapes[] = { CLF_SHAPE_DISK, CLF_SHAPE_CROSS,
    CLF_SHAPE_DISK, CLF_SHAPE_BOX };
  const gint limits[] = { 3, 16, 40, (gint) max_radius };

  for (guint round = 0; round < scaled_rounds (rounds); round++) {
    ClfWindow *window = &filter.window;
    window->shape = shapes[round % G_N_ELEMENTS (shapes)];
    window->radius_x =
        g_rand_int_range (trial->rand, 8, limits[1 + round % 3] + 1);
    window->radius_y =
        g_rand_int_range (trial->rand, 0, PICK (trial->rand, limits) + 1);
    if (g_rand_boolean (trial->rand)) {
      const guint across = window->radius_x;
      window->radius_x = window->radius_y;
      window->radius_y = across;
    }
    check_footprint (trial, &filter);
  }
}

static void
test_maximum (Trial *trial)
{
  run_rounds (trial, (Filter){ FILTER_MINMAX, .minmax.mode = CLF_MINMAX_MAX },
      CLF_MAX_MINMAX_RADIUS, trial->builds_per_window ? 3 : 200);
}

static void
test_percentile (Trial *trial)
{
  run_rounds (trial, (Filter){ FILTER_MEDIAN, .median.percentile = 100 },
      CLF_MAX_MEDIAN_RADIUS, trial->builds_per_window ? 3 : 24);
}

int
main (int argc, char **argv)
{
  static const gchar variants[] = "cpu-general,gpu-general,gpu-paired";

  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/footprint/maximum", variants, test_maximum);
  add_variant_tests ("/footprint/percentile", variants, test_percentile);
  return g_test_run ();
}

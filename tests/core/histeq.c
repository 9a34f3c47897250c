/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks every kernel variant of equalising against the reference. */

#include <math.h>

#include "check.h"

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
test_random (Trial *trial)
{
  check_rounds (trial, choose_histeq, 6);
}

static ClfFrame
new_picture (const gchar *layout)
{
  return picture_new (layout_find (layout), 64, 48, (Packing){ 0 });
}

static ClfFrame
equalise (Trial *trial, const ClfFrame *src, ClfHisteqParams params)
{
  ClfFrame dst = *src;
  g_autoptr (GError) error = NULL;

  dst.data = g_malloc0 (dst.size);
  clf_histeq (trial->stream, src, &dst, &params, &error);
  g_assert_no_error (error);
  return dst;
}

static void
assert_alike (const ClfFrame *actual, const ClfFrame *expected,
    gdouble tolerance)
{
  g_autofree gchar *difference = pictures_differ (actual, expected, tolerance);

  g_assert_cmpstr (difference, ==, NULL);
}

/* Maps each float from 0 to 1 onto `low` to `high`, or back. */
static void
stretch (const ClfFrame *picture, gdouble low, gdouble high, gboolean back)
{
  gfloat *values = picture->data;

  for (gsize i = 0; i < picture->size / sizeof (gfloat); i++)
    values[i] = (gfloat) (back ? (values[i] - low) / (high - low)
                               : low + values[i] * (high - low));
}

static void
test_float_ranges (Trial *trial)
{
  /* Each has a valid range, and then the values that its levels span. */
  static const gdouble ranges[][4] = { { 0, G_MAXDOUBLE, 0, 1 },
    { 0, G_MAXFLOAT, 0, 1 }, { -G_MAXDOUBLE, G_MAXDOUBLE, 0, 1 },
    { -1e39, 0.5, 0, 0.5 }, { 0.25, INFINITY, 0.25, 1 }, { -5, 300, -5, 300 },
    { -3e38, 3e38, -3e38, 3e38 }, { 0, 1e-34, 0, 1e-34 } };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (ranges); i++) {
    const gdouble *range = ranges[i / 2];
    ClfHisteqParams params = { i % 2, .tiles_x = 1, .tiles_y = 1 };
    g_auto (ClfFrame) src = new_picture ("F32");

    /* These values stay clear of the edges between levels, and between bins. */
    for (guint at = 0; at < 64 * 48; at++)
      picture_set (&src, 0, at % 64, at / 64,
          (g_rand_int_range (trial->rand, 50, 200) * 256 + 100) / 65535.0);
    g_auto (ClfFrame) expected = equalise (trial, &src, params);

    params.valid = (ClfValidRange){ TRUE, range[0], range[1] };
    stretch (&src, range[2], range[3], FALSE);
    g_auto (ClfFrame) dst = equalise (trial, &src, params);
    stretch (&dst, range[2], range[3], TRUE);
    assert_alike (&dst, &expected, 2e-4);
  }
}

static void
test_float_range_ends (Trial *trial)
{
  g_auto (ClfFrame) src = new_picture ("F32");
  g_autoptr (GError) error = NULL;

  /* A range that starts just above zero makes zero a hole, and nothing else. */
  picture_fill (&src, PATTERN_SMOOTH, trial->rand);
  picture_set (&src, 0, 0, 0, 0);
  g_auto (ClfFrame) dst = equalise (trial, &src,
      (ClfHisteqParams){ .valid = { TRUE, G_MINDOUBLE, G_MAXDOUBLE } });
  for (guint i = 0; i < 64 * 48; i++)
    g_assert_cmpint (picture_get (&dst, 0, i % 64, i / 64) > 0, ==, i > 0);

  /* No float lies in this range, so every sample keeps its value. */
  g_auto (ClfFrame) kept = equalise (trial, &src,
      (ClfHisteqParams){ .valid = { TRUE, 1e-300, 2e-300 } });
  assert_alike (&kept, &src, 0);

  clf_histeq (trial->stream, &src, &dst,
      &(const ClfHisteqParams){ .valid = { TRUE, 100, INFINITY } }, &error);
  g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID);
}

/* The kernels have no 64-bit integers, and these products need more than 32
 * bits. */
static void
test_large_counts (Trial *trial)
{
  static const gdouble limits[] = { 0, 1.5, 65535 };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (limits); i++) {
    const Setup setup = { layout_find ("GRAY16_LE"),
      .filter = { FILTER_HISTEQ,
          .histeq = { .mapping = i % 2, .clip_limit = limits[i / 2] } } };
    check_size (trial, &setup, 1024, 700);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/histeq/random", "cpu,gpu-general,gpu-small",
      test_random);
  add_variant_tests ("/histeq/float-ranges", "cpu,gpu-general",
      test_float_ranges);
  add_variant_tests ("/histeq/float-range-ends", "cpu,gpu-general",
      test_float_range_ends);
  add_variant_tests ("/histeq/large-counts", "default", test_large_counts);
  return g_test_run ();
}

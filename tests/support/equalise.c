/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "equalise.h"

void
choose_histeq (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const gdouble limits[] = { 0, 0, 1, 2, 3.5, 40 };
  static const gdouble linearities[] = { 0, 0, 0.4, 1 };
  static const guint tiles[] = { 1, 2, 3, 8, 8, CLF_MAX_TILES };
  ClfHisteqParams params = {
    .method = g_rand_boolean (rand),
    .mapping = g_rand_boolean (rand),
    .clip_limit = PICK (rand, limits),
    .tiles_x = PICK (rand, tiles),
    .tiles_y = PICK (rand, tiles),
    .input_weight = one_in (rand, 4) ? 0.3 : 0,
    .valid = choose_valid_range (probe, rand),
    .linearity = PICK (rand, linearities),
  };

  params.valid.enabled &= probe->format.type != CLF_SAMPLE_F32;
  /* Scaling magnifies the rounding that CLAHE and a blend are allowed. */
  if (params.method == CLF_HISTEQ_GLOBAL && params.input_weight == 0)
    params.chroma = g_rand_boolean (rand);
  if (one_in (rand, 3))
    params.region = (ClfRegion){ g_rand_int_range (rand, 0, 40),
      g_rand_int_range (rand, 0, 20), g_rand_int_range (rand, 0, 90),
      g_rand_int_range (rand, 0, 50) };
  setup->filter = (Filter){ FILTER_HISTEQ, .histeq = params };
}

ClfFrame
equalise (Trial *trial, const ClfFrame *src, ClfHisteqParams params)
{
  ClfFrame dst = *src;
  g_autoptr (GError) error = NULL;

  dst.data = g_malloc0 (dst.size);
  clf_histeq (trial->stream, src, &dst, &params, &error);
  g_assert_no_error (error);
  return dst;
}

void
assert_alike (const ClfFrame *actual, const ClfFrame *expected,
    gdouble tolerance)
{
  g_autofree gchar *difference = pictures_differ (actual, expected, tolerance);

  g_assert_cmpstr (difference, ==, NULL);
}

void
assert_as_reference (Trial *trial, const ClfFrame *src, ClfHisteqParams params)
{
  const Filter filter = { FILTER_HISTEQ, .histeq = params };
  g_auto (ClfFrame)
      actual = equalise (trial, src, filter_for_library (&filter).histeq);
  g_auto (ClfFrame) expected = *src;

  expected.data = g_malloc0 (src->size);
  reference_run (&filter, src, &expected);
  assert_alike (&actual, &expected, filter_tolerance (&filter, src));
}

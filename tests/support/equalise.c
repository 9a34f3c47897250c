/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "equalise.h"

#include <math.h>

/* Rounding leaves a device's bin curve within this of the reference's. */
#define BIN_CURVE_ERROR 1e-6

static ClfFrame
run_reference (ClfHisteqReference *reference, const ClfHisteqParams *params,
    const ClfFrame *src)
{
  ClfFrame dst = *src;

  dst.data = g_malloc0 (dst.size);
  clf_histeq_reference (reference, src, &dst, params);
  return dst;
}

/* In a narrow scene, rounding may move an edge of CLAHE's bins to the next
 * level. So the tolerance grows by as much as the result changes if every edge
 * that is so close a call moves. */
static gdouble
find_tolerance (History *history, const ClfHisteqParams *params,
    const ClfFrame *src)
{
  const gdouble rounding = clf_histeq_tolerance (params, &src->format);
  gdouble change = 0;

  if (params->method != CLF_HISTEQ_CLAHE ||
      !clf_levels (&src->format, src->planes[0].role).deep_gray)
    return rounding;
  history->lower.bin_bias = -BIN_CURVE_ERROR;
  history->higher.bin_bias = BIN_CURVE_ERROR;

  g_auto (ClfFrame) lower = run_reference (&history->lower, params, src);
  g_auto (ClfFrame) higher = run_reference (&history->higher, params, src);
  for (guint y = 0; y < src->planes[0].height; y++) {
    for (guint x = 0; x < src->planes[0].width; x++)
      change = fmax (change,
          fabs (clf_frame_get (&lower, 0, x, y) -
              clf_frame_get (&higher, 0, x, y)));
  }
  return rounding + change;
}

gdouble
histeq_tolerance (const ClfHisteqParams *params, const ClfFrame *src)
{
  g_auto (History) history = { 0 };

  return find_tolerance (&history, params, src);
}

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
    .keep_lit = one_in (rand, 4) ? 0.7 : 0,
    .hdr = one_in (rand, 3)
        ? g_rand_int_range (rand, CLF_HDR_PQ, CLF_HDR_HLG + 1)
        : CLF_HDR_NONE,
  };

  params.valid.enabled &= probe->format.type != CLF_SAMPLE_F32;
  /* Scaling would magnify any rounding that the luma is allowed. */
  if (clf_histeq_tolerance (&params, &probe->format) == 0)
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
history_clear (History *history)
{
  clf_histeq_reference_clear (&history->plain);
  clf_histeq_reference_clear (&history->lower);
  clf_histeq_reference_clear (&history->higher);
}

void
assert_follows_reference (Trial *trial, History *history, const ClfFrame *src,
    ClfHisteqParams params)
{
  const Filter filter = { FILTER_HISTEQ, .histeq = params };
  g_auto (ClfFrame)
      actual = equalise (trial, src, filter_for_library (&filter).histeq);
  g_auto (ClfFrame) expected = run_reference (&history->plain, &params, src);

  assert_alike (&actual, &expected, find_tolerance (history, &params, src));
}

void
assert_as_reference (Trial *trial, const ClfFrame *src, ClfHisteqParams params)
{
  g_auto (History) history = { 0 };

  assert_follows_reference (trial, &history, src, params);
}

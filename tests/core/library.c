/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The C API's promises beyond the filters' values. */

#include <math.h>
#include <string.h>

#include "description.h"

#include "runtime/stream.h"
#include "variants.h"

static ClfFrame
random_picture (const gchar *layout, guint width, guint height, Pattern pattern)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (width);
  const ClfFrame picture =
      picture_new (layout_find (layout), width, height, (Packing){ 0 });

  picture_fill (&picture, pattern, rand);
  return picture;
}

static ClfFrame
run (ClfStream *stream, const gchar *description, const ClfFrame *src)
{
  const Filter filter = description_filter (description);
  g_autoptr (GError) error = NULL;
  ClfFrame dst = *src;

  dst.data = g_malloc0 (dst.size);
  filter_run (&filter, stream, src, &dst, &error);
  g_assert_no_error (error);
  return dst;
}

static void
assert_refused (const gchar *description, const ClfFrame *src,
    const ClfFrame *dst, const gchar *reason)
{
  g_autoptr (ClfStream) stream = clf_stream_new (test_device ());
  const Filter filter = description_filter (description);
  g_autoptr (GError) error = NULL;

  g_assert_false (filter_run (&filter, stream, src, dst, &error));
  g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID);
  g_assert_cmpstr (strstr (error->message, reason) ? reason : error->message,
      ==, reason);
}

static void
test_refusals (void)
{
  g_auto (ClfFrame) src = random_picture ("F32", 8, 8, PATTERN_RANDOM);
  g_auto (ClfFrame) dst = random_picture ("F32", 8, 8, PATTERN_FLAT);
  ClfFrame bad = src;

  assert_refused ("medianfilter radius=128", &src, &dst, "radius is 128");
  assert_refused ("minmaxfilter radius=256", &src, &dst, "from 0 to 255");
  assert_refused ("bilateral sigma-range=nan", &src, &dst, "sigma-range");
  assert_refused ("histeq tiles-x=65", &src, &dst, "tiles");
  assert_refused ("cameradenoise", &src, &dst, "integer samples");
  assert_refused ("fixedpattern", &src, &dst, "integer samples");
  assert_refused ("medianfilter", &src, &src, "overlap");
  bad.size--;
  assert_refused ("medianfilter", &bad, &dst, "holds 255 bytes");
  bad.planes[0].height = 7;
  assert_refused ("medianfilter", &bad, &dst, "differ");
  bad.planes[0].stride = 31;
  assert_refused ("medianfilter", &bad, &dst, "stride of 31");
  bad.planes[0].width = CLF_MAX_SIZE + 1;
  assert_refused ("medianfilter", &bad, &dst, "16384x16384");
}

static void
test_nan_and_infinities (Trial *trial)
{
  gfloat row[] = { 1, NAN, 3, INFINITY, 5, -INFINITY, 7 };
  const ClfFrame src = { .data = row,
    .size = sizeof (row),
    .format = { CLF_SAMPLE_F32 },
    .n_planes = 1,
    .planes = { { .width = 7, .height = 1 } } };
  static const struct {
    const gchar *filter;
    gfloat expected[7];
  } cases[] = {
    { "minmaxfilter mode=max radius-y=0",
        { 1, NAN, INFINITY, INFINITY, INFINITY, 7, 7 } },
    { "minmaxfilter radius-y=0 fill-holes=true",
        { 1, 1, 3, 3, -INFINITY, -INFINITY, -INFINITY } },
    { "bilateral radius=1 sigma-range=9",
        { 1, NAN, 3, INFINITY, 5, -INFINITY, 7 } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (ClfFrame) dst = run (trial->stream, cases[i].filter, &src);
    g_assert_cmpmem (dst.data, dst.size, cases[i].expected, sizeof (row));
  }
}

static void
test_bilateral_has_no_bias (Trial *trial)
{
  static const gchar *const cases[][2] = { { "GRAY8",
                                               "bilateral sigma-range=9" },
    { "GRAY16_LE", "bilateral sigma-range=2500" } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    const Filter filter = description_filter (cases[i][1]);
    g_auto (ClfFrame)
        src = random_picture (cases[i][0], 200, 100, PATTERN_SMOOTH);
    g_auto (ClfFrame) dst = run (trial->stream, cases[i][1], &src);
    g_auto (ClfField) field = clf_field_read (&src, 0);
    gdouble bias = 0;

    for (gint at = 0; at < 200 * 100; at++)
      bias += clf_frame_get (&dst, 0, at % 200, at / 200) -
          reference_sample (&filter, &field, 0, at % 200, at / 200);
    g_assert_cmpfloat_with_epsilon (bias / (200 * 100), 0, 0.01);
  }
}

/* The swap from the general kernel to the specialised one must not show. */
static void
test_variants_agree (void)
{
  g_auto (ClfFrame) src = random_picture ("NV12", 200, 100, PATTERN_SMOOTH);
  g_autoptr (ClfStream) stream = clf_stream_new (test_device ());

  clf_capabilities_impose (&stream->capabilities, "gpu-shape,general");
  g_auto (ClfFrame)
      general = run (stream, "bilateral radius=2 sigma-range=9", &src);
  clf_capabilities_impose (&stream->capabilities, "specialised");
  g_auto (ClfFrame)
      specialised = run (stream, "bilateral radius=2 sigma-range=9", &src);
  g_assert_cmpmem (general.data, general.size, specialised.data,
      specialised.size);
}

static void
test_deep_clahe_looks_like_bytes (Trial *trial)
{
  /* In smaller tiles, the way that OpenCV rounds at 8 bits shows. */
  const gchar *chain = "histeq method=clahe tiles-x=3 tiles-y=3";
  g_auto (ClfFrame) bytes = random_picture ("GRAY8", 640, 480, PATTERN_SMOOTH);
  g_auto (ClfFrame) deep = random_picture ("GRAY16_LE", 640, 480, PATTERN_FLAT);
  gdouble difference = 0;

  for (guint at = 0; at < 640 * 480; at++)
    ((guint16 *) deep.data)[at] = ((guint8 *) bytes.data)[at] * 257;
  g_auto (ClfFrame) from_bytes = run (trial->stream, chain, &bytes);
  g_auto (ClfFrame) from_deep = run (trial->stream, chain, &deep);
  for (guint at = 0; at < 640 * 480; at++)
    difference += fabs (((guint16 *) from_deep.data)[at] / 257.0 -
        ((guint8 *) from_bytes.data)[at]);
  g_assert_cmpfloat (difference / (640 * 480), <, 2);
}

static void
test_frames_kept_on_the_device (void)
{
  const Filter filter = description_filter ("medianfilter radius=2");
  g_autoptr (ClfStream) stream = clf_stream_new (test_device ());
  g_auto (ClfFrame) host = random_picture ("F32", 70, 40, PATTERN_RANDOM);
  ClfFrame frames[2] = { host, host };
  g_autoptr (ClfBuffer)
      first = frames[0].buffer = clf_buffer_new (test_device (), host.size);
  g_autoptr (ClfBuffer)
      second = frames[1].buffer = clf_buffer_new (test_device (), host.size);

  memcpy (clf_buffer_map (first, TRUE, NULL), host.data, host.size);
  clf_buffer_unmap (first, TRUE);
  g_assert_false (clf_buffer_is_on_device (first, test_device ()));
  for (guint i = 0; i < 5; i++) {
    g_assert_true (filter_run (&filter, stream, &frames[i % 2],
        &frames[1 - i % 2], NULL));
    reference_run (&filter, &host, &host);
  }
  g_assert_true (clf_buffer_is_on_device (second, test_device ()));

  gconstpointer result = clf_buffer_map (second, FALSE, NULL);
  g_assert_cmpmem (result, host.size, host.data, host.size);
  clf_buffer_unmap (second, FALSE);
}

/* Calls the library with parameters as they are, zeros included. */
static gboolean
call (ClfStream *stream, FilterKind kind, gconstpointer params,
    const ClfFrame *src, const ClfFrame *dst, GError **error)
{
  switch (kind) {
    case FILTER_MEDIAN:
      return clf_median (stream, src, dst, params, error);
    case FILTER_MINMAX:
      return clf_minmax (stream, src, dst, params, error);
    case FILTER_BILATERAL:
      return clf_bilateral (stream, src, dst, params, error);
    case FILTER_HISTEQ:
      return clf_histeq (stream, src, dst, params, error);
    case FILTER_FIXED_PATTERN:
      return clf_fixed_pattern (stream, src, dst, params, error);
    default:
      return clf_denoise (stream, src, dst, params, error);
  }
}

static void
test_zeros_are_the_elements_defaults (Trial *trial)
{
  const struct {
    const gchar *element;
    gconstpointer params;
  } cases[] = {
    { "medianfilter", NULL },
    { "medianfilter", &(ClfMedianParams){ .threshold = 0 } },
    { "medianfilter radius=2", &(ClfMedianParams){ { 2, 2 } } },
    { "medianfilter radius-x=0 radius-y=2", &(ClfMedianParams){ { 0, 2 } } },
    { "medianfilter percentile=0",
        &(ClfMedianParams){ .percentile = CLF_PERCENTILE_LOWEST } },
    { "minmaxfilter", NULL },
    { "minmaxfilter radius=0",
        &(ClfMinmaxParams){ { CLF_RADIUS_NONE, CLF_RADIUS_NONE } } },
    { "bilateral", NULL },
    { "bilateral sigma-space=1.2 sigma-range=30",
        &(ClfBilateralParams){ .sigma_space = 1.2, .sigma_range = 30 } },
    { "histeq", NULL },
    { "histeq method=clahe", &(ClfHisteqParams){ CLF_HISTEQ_CLAHE } },
    { "histeq method=clahe clip-limit=0",
        &(ClfHisteqParams){
            CLF_HISTEQ_CLAHE, .clip_limit = CLF_CLIP_LIMIT_NONE } },
    { "cameradenoise", NULL },
    { "fixedpattern", NULL },
  };
  g_auto (ClfFrame) src = random_picture ("GRAY8", 128, 96, PATTERN_SMOOTH);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    const Filter filter = description_filter (cases[i].element);
    const gboolean measures_noise = filter.kind == FILTER_DENOISE ||
        (filter.kind == FILTER_BILATERAL && filter.bilateral.sigma_range == 0);

    clf_stream_reset (trial->stream);
    g_auto (ClfFrame) expected = run (trial->stream, cases[i].element, &src);
    g_auto (ClfFrame) dst = random_picture ("GRAY8", 128, 96, PATTERN_FLAT);
    if (!measures_noise)
      reference_run (&filter, &src, &expected);
    clf_stream_reset (trial->stream);
    g_assert_true (call (trial->stream, filter.kind, cases[i].params, &src,
        &dst, NULL));

    g_autofree gchar *difference =
        pictures_differ (&dst, &expected, filter_tolerance (&filter, &src));
    if (difference)
      g_test_fail_printf ("%s: %s", cases[i].element, difference);
  }
}

#define assert_refuses_null(call) \
  G_STMT_START \
  { \
    g_autoptr (GError) error = NULL; \
    g_assert_false (call); \
    g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID); \
    g_assert_nonnull (strstr (error->message, "NULL")); \
  } \
  G_STMT_END

static void
test_null_is_refused (void)
{
  g_autoptr (ClfStream) stream = clf_stream_new (test_device ());
  g_auto (ClfFrame) src = random_picture ("GRAY8", 8, 8, PATTERN_RANDOM);
  g_auto (ClfFrame) dst = random_picture ("GRAY8", 8, 8, PATTERN_FLAT);
  gdouble sigma;

  for (FilterKind kind = FILTER_MEDIAN; kind <= FILTER_FIXED_PATTERN; kind++) {
    assert_refuses_null (call (NULL, kind, NULL, &src, &dst, &error));
    assert_refuses_null (call (stream, kind, NULL, NULL, &dst, &error));
    assert_refuses_null (call (stream, kind, NULL, &src, NULL, &error));
  }
  assert_refuses_null (clf_extrema (stream, &src, NULL, &dst, NULL, &error));
  assert_refuses_null (clf_copy (NULL, &src, &dst, &error));
  assert_refuses_null (clf_stream_throttle (NULL, &error));
  assert_refuses_null (clf_stream_read_noise (NULL, &sigma, &error));
  assert_refuses_null (clf_buffer_map (NULL, FALSE, &error));
  assert_refuses_null (clf_buffer_upload (NULL, &error));
  assert_refuses_null (clf_buffer_prefetch (NULL, &error));
  assert_refuses_null (clf_device_check (NULL, NULL, NULL, &error));

  clf_stream_free (NULL);
  clf_buffer_free (NULL);
  clf_device_unref (NULL);
  for (guint i = 0; i < 3; i++)
    g_test_expect_message ("clfilters", G_LOG_LEVEL_CRITICAL, "*failed");
  g_assert_null (clf_stream_new (NULL));
  g_assert_null (clf_buffer_new (NULL, 1));
  g_assert_null (clf_device_get_name (NULL));
  g_test_assert_expected_messages ();
}

/* Built programs depend on these sizes. A new member takes reserved space. */
static void
test_struct_sizes (void)
{
  g_assert_cmpuint (clf_version (), ==, CLF_VERSION);
  if (sizeof (gpointer) != 8) {
    g_test_skip ("The sizes are those of 64-bit systems");
    return;
  }
  g_assert_cmpuint (sizeof (ClfFormat), ==, 40);
  g_assert_cmpuint (sizeof (ClfPlane), ==, 56);
  g_assert_cmpuint (sizeof (ClfFrame), ==, 328);
  g_assert_cmpuint (sizeof (ClfWindow), ==, 112);
  g_assert_cmpuint (sizeof (ClfMedianParams), ==, 176);
  g_assert_cmpuint (sizeof (ClfMinmaxParams), ==, 168);
  g_assert_cmpuint (sizeof (ClfBilateralParams), ==, 184);
  g_assert_cmpuint (sizeof (ClfHisteqParams), ==, 144);
  g_assert_cmpuint (sizeof (ClfDenoiseParams), ==, 104);
  g_assert_cmpuint (sizeof (ClfFixedPatternParams), ==, 64);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/library/refusals", test_refusals);
  g_test_add_func ("/library/null", test_null_is_refused);
  g_test_add_func ("/library/struct-sizes", test_struct_sizes);
  add_variant_tests ("/library/defaults", "default",
      test_zeros_are_the_elements_defaults);
  g_test_add_func ("/library/frames-on-the-device",
      test_frames_kept_on_the_device);
  g_test_add_func ("/library/variants-agree", test_variants_agree);
  add_variant_tests ("/values/not-finite", "cpu,gpu-general",
      test_nan_and_infinities);
  add_variant_tests ("/values/bilateral-bias", "cpu,gpu-general",
      test_bilateral_has_no_bias);
  add_variant_tests ("/values/deep-clahe", "cpu,gpu-general",
      test_deep_clahe_looks_like_bytes);

  return g_test_run ();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the results of equalising: each kernel variant against the reference,
 * and what the settings promise. */

#include <math.h>

#include "equalise.h"

static void
test_random (Trial *trial)
{
  static const gchar *const few_levels[] = { "GRAY8", "RGBA", "P010_10LE" };

  if (!TINY) {
    check_rounds (trial, choose_histeq, 6);
    return;
  }
  /* Oclgrind takes many seconds for each frame of 65,536 levels. */
  for (guint i = 0; i < 2 * G_N_ELEMENTS (few_levels); i++) {
    Setup setup = { layout_find (few_levels[i / 2]) };
    g_auto (ClfFrame) probe = picture_new (setup.layout, 2, 2, setup.packing);

    choose_histeq (&setup, &probe, trial->rand);
    setup.filter.histeq.method = i % 2;
    setup.filter.histeq.tiles_x = setup.filter.histeq.tiles_y = 2;
    setup.filter.histeq.chroma &= i % 2 == CLF_HISTEQ_GLOBAL;
    check_size (trial, &setup, 13, 5);
  }
}

static ClfFrame
new_picture (const gchar *layout)
{
  return picture_new (layout_find (layout), 64, 48, (Packing){ 0 });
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
      clf_frame_set (&src, 0, at % 64, at / 64,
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
  clf_frame_set (&src, 0, 0, 0, 0);
  g_auto (ClfFrame) dst = equalise (trial, &src,
      (ClfHisteqParams){ .valid = { TRUE, G_MINDOUBLE, G_MAXDOUBLE } });
  for (guint i = 0; i < 64 * 48; i++)
    g_assert_cmpint (clf_frame_get (&dst, 0, i % 64, i / 64) > 0, ==, i > 0);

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

typedef enum {
  FLAT_AND_HOT,
  FIRE,
  GARBAGE,
  COLD_SKY,
  CLUSTERS,
  N_OUTLIERS
} Outliers;

static gdouble
outlier_value (Outliers kind, GRand *rand)
{
  static const gint ranges[][2] = { { 16383, 16384 }, { 3200, 16384 },
    { 0, 65536 }, { 1200, 2900 }, { 0, 30 } };

  return g_rand_int_range (rand, ranges[kind][0], ranges[kind][1]) +
      (kind == CLUSTERS ? 9000 * g_rand_int_range (rand, 0, 5) : 0);
}

/* The scene is some 60 levels wide. Outliers fill a `share` of it from the top,
 * and the same seed gives the same pixels at any share. */
static ClfFrame
thermal_picture (guint width, guint height, Outliers kind, gdouble share,
    guint seed)
{
  const ClfFrame picture =
      picture_new (layout_find ("GRAY16_LE"), width, height, (Packing){ 0 });
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);

  for (guint i = 0; i < width * height; i++) {
    const gdouble scene = 3000 + 15 * sin (i % width / 5.0) +
        8 * random_gaussian (rand);
    const gdouble outlier = outlier_value (kind, rand);
    clf_frame_set (&picture, 0, i % width, i / width,
        i < share * width * height ? outlier : scene);
  }
  return picture;
}

/* Each frame comes twice, as smoothing from the same frame must change nothing.
 * The last is tall enough for the gain control to skip rows. */
static void
test_narrow_scenes (Trial *trial)
{
  for (guint i = 0; i < (TINY ? 2 : 2 * N_OUTLIERS); i++) {
    g_auto (ClfFrame) src = thermal_picture (TINY ? 16 : 45,
        TINY ? 8 : 30 + 60 * i, (i + 1) / 2 % N_OUTLIERS,
        g_rand_double_range (trial->rand, 0, 0.5), g_rand_int (trial->rand));
    const ClfHisteqParams params = { i % 2, .clip_limit = 2, .tiles_x = 2,
      .tiles_y = 3, .linearity = i % 3 ? 0.4 : 0, .history_weight = 0.5 };

    clf_stream_reset (trial->stream);
    assert_as_reference (trial, &src, params);
    assert_as_reference (trial, &src, params);
  }
}

/* The scene shifts, an object comes into view, a frame is black, and the scene
 * comes back wider. */
static void
test_smoothed_changes (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY16_LE", "P010_10LE", "GRAY8" };
  static const struct {
    gdouble offset, gain, object;
  } steps[] = { { 90, 1, 0 }, { 120, 1, 0 }, { 113, 1, 0 }, { 113, 1, 0.3 },
    { 0, 0, 0 }, { 110, 2, 0 } };
  const guint height = TINY ? 2 : 48;

  for (guint i = TINY ? 4 : 0; i < 2 * G_N_ELEMENTS (layouts); i++) {
    const ClfHisteqParams params = { i % 2, .clip_limit = 3, .tiles_x = 2,
      .tiles_y = 2, .linearity = 0.3, .history_weight = 0.8 };
    g_auto (History) history = { 0 };

    clf_stream_reset (trial->stream);
    for (guint step = 0; step < (TINY ? 2 : G_N_ELEMENTS (steps)); step++) {
      g_auto (ClfFrame) src = picture_new (layout_find (layouts[i / 2]), 64,
          height, (Packing){ 0 });
      g_auto (ClfFrame) scene = thermal_picture (64, height, FIRE, 0, step);

      picture_fill (&src, PATTERN_FLAT, trial->rand);
      for (guint at = 0; at < 64 * height; at++)
        clf_frame_set (&src, 0, at % 64, at / 64,
            steps[step].offset + 70 * (at < steps[step].object * 64 * height) +
                steps[step].gain *
                    (clf_frame_get (&scene, 0, at % 64, at / 64) - 3000));
      assert_follows_reference (trial, &history, &src, params);
    }
  }
}

/* Smoothing goes on from the mapping of a frame that had none. */
static void
test_smoothing_starts (Trial *trial)
{
  g_auto (ClfFrame) first = new_picture ("GRAY8");
  g_auto (ClfFrame) second = new_picture ("GRAY8");

  picture_fill (&first, PATTERN_SMOOTH, trial->rand);
  for (guint i = 0; i < 64 * 48; i++)
    clf_frame_set (&second, 0, i % 64, i / 64,
        i < 64 * 45 ? clf_frame_get (&first, 0, i % 64, i / 64) : 0);

  g_auto (ClfFrame) before = equalise (trial, &first, (ClfHisteqParams){ 0 });
  g_auto (ClfFrame) after =
      equalise (trial, &second, (ClfHisteqParams){ .history_weight = 1 });
  g_assert_cmpmem (after.data, 64, before.data, 64);
}

/* CLAHE's bins are even in a wide scene, and are then found without a table. */
static void
test_bins_turn_even_and_back (Trial *trial)
{
  for (guint i = 0; i < 4; i++) {
    g_auto (ClfFrame) src = thermal_picture (96, 40, GARBAGE, i % 2, i);

    assert_as_reference (trial, &src,
        (ClfHisteqParams){
            CLF_HISTEQ_CLAHE, .clip_limit = 2, .tiles_x = 2, .tiles_y = 2 });
  }
}

/* Returns four standard deviations of the lower half, in 8-bit levels. */
static gdouble
lower_contrast (const ClfFrame *picture)
{
  const guint count = picture->planes[0].width * picture->planes[0].height / 2;
  const guint16 *samples = (const guint16 *) picture->data + count;
  gdouble sum = 0;
  gdouble squares = 0;

  for (guint i = 0; i < count; i++) {
    sum += samples[i];
    squares += (gdouble) samples[i] * samples[i];
  }
  return 4 * sqrt (squares / count - sum * sum / count / count) / 257;
}

static void
test_outliers_cause_no_cliff (Trial *trial)
{
  /* Each has the least part of its contrast that the scene must keep in all,
   * and from one percent to the next. A plain stretch takes in what adjoins the
   * scene, as it does a warm subject. */
  static const struct {
    ClfHisteqParams params;
    gdouble least, least_step;
  } cases[] = { { { CLF_HISTEQ_CLAHE }, 0.6, 0.93 },
    { { .clip_limit = 2 }, 0.4, 0.93 }, { { .linearity = 1 }, 0.15, 0.35 } };

  for (guint i = 0; i < N_OUTLIERS * G_N_ELEMENTS (cases); i++) {
    gdouble first = 0;
    gdouble previous = 0;

    for (guint percent = 0; percent <= 50; percent++) {
      g_auto (ClfFrame)
          src = thermal_picture (80, 64, i % N_OUTLIERS, percent / 100.0, 1);
      g_auto (ClfFrame)
          dst = equalise (trial, &src, cases[i / N_OUTLIERS].params);
      const gdouble contrast = lower_contrast (&dst);

      if (percent == 0)
        first = previous = contrast;
      g_assert_cmpfloat (first, >, 130);
      g_assert_cmpfloat (contrast, >, cases[i / N_OUTLIERS].least * first);
      g_assert_cmpfloat (contrast, >,
          cases[i / N_OUTLIERS].least_step * previous);
      previous = contrast;
    }
  }
}

/* Cameras put 10 to 14 bits into the low end of a 16-bit sample. */
static void
test_low_bits_fill_the_range (Trial *trial)
{
  for (guint bits = 10; bits <= 14; bits++) {
    g_auto (ClfFrame) src = new_picture ("GRAY16_LE");

    for (guint i = 0; i < 64 * 48; i++)
      clf_frame_set (&src, 0, i % 64, i / 64,
          g_rand_int_range (trial->rand, 0, 1 << bits));
    g_auto (ClfFrame) dst = equalise (trial, &src,
        (ClfHisteqParams){ CLF_HISTEQ_CLAHE, .tiles_x = 1, .tiles_y = 1 });
    g_assert_cmpfloat (lower_contrast (&dst), >, 270);
    assert_as_reference (trial, &src,
        (ClfHisteqParams){
            CLF_HISTEQ_CLAHE, .clip_limit = 2, .tiles_x = 2, .tiles_y = 2 });
  }
}

static void
test_stretch_is_straight (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "GRAY16_LE" };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (layouts); i++) {
    g_auto (ClfFrame) src = new_picture (layouts[i / 2]);
    g_auto (ClfFrame) expected = new_picture (layouts[i / 2]);

    /* Most pixels are dark, and some levels between the others are unused. */
    for (guint at = 0; at < 64 * 48; at++) {
      const guint above = at % 8 ? at % 11 : at / 8 % 21 * 2;
      clf_frame_set (&src, 0, at % 64, at / 64, 100 + above);
      clf_frame_set (&expected, 0, at % 64, at / 64,
          clf_frame_peak (&src) * above / 40);
    }
    g_auto (ClfFrame) dst =
        equalise (trial, &src, (ClfHisteqParams){ i % 2, .linearity = 1 });
    assert_alike (&dst, &expected, 1);
  }
}

/* The subject is 0.4% of the frame. Hotter, stuck pixels must not flatten it.
 */
static void
test_warm_subject_has_shape (Trial *trial)
{
  g_auto (ClfFrame) src = thermal_picture (128, 96, GARBAGE, 0.01, 1);

  for (guint i = 0; i < 49; i++)
    clf_frame_set (&src, 0, 60 + i % 7, 60 + i / 7, 3100 + 4 * i);
  for (guint method = 0; method <= CLF_HISTEQ_CLAHE; method++) {
    g_auto (ClfFrame) dst =
        equalise (trial, &src, (ClfHisteqParams){ method, .linearity = 0.4 });
    g_assert_cmpfloat (clf_frame_get (&dst, 0, 66, 66) -
            clf_frame_get (&dst, 0, 60, 60),
        >, 40 * 257);
  }
}

static void
test_noisy_black_stays_dark (Trial *trial)
{
  g_auto (ClfFrame) src = new_picture ("NV12");

  picture_fill (&src, PATTERN_FLAT, trial->rand);
  for (guint i = 0; i < 64 * 48; i++)
    clf_frame_set (&src, 0, i % 64, i / 64,
        g_rand_int_range (trial->rand, 10, 18));
  g_auto (ClfFrame)
      dst = equalise (trial, &src, (ClfHisteqParams){ .linearity = 1 });
  for (guint i = 0; i < 64 * 48; i++)
    g_assert_cmpfloat (clf_frame_get (&dst, 0, i % 64, i / 64), <=, 32);
}

/* Random colours reach every case: black, the gamut's ends, and beyond them. */
static void
test_scaled_chroma (Trial *trial)
{
  static const gchar *const layouts[] = { "NV12", "BGR" };

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    Setup setup = { layout_find (layouts[i]),
      .filter = { FILTER_HISTEQ, .histeq = { .chroma = CLF_CHROMA_SCALE } } };
    check_sizes (trial, &setup);
  }
}

/* Aligned rows of colour have loads of their own for each way of interleaving.
 * The padding aligns rows whose last pixels fill no whole span. */
static void
test_layouts (Trial *trial)
{
  static const gchar *const layouts[] = { "BGR", "I420", "UYVY", "P010_10LE",
    "NV12", "RGBA64_LE", "AYUV", "I422_10LE", "YUY2", "GBR", "RGBA" };

  for (guint i = 0;
       i < MIN (scaled_rounds (TINY ? 15 : 4), G_N_ELEMENTS (layouts)); i++) {
    Setup setup = { layout_find (layouts[i]),
      .filter = { FILTER_HISTEQ, .histeq = { .chroma = CLF_CHROMA_SCALE } } };
    g_auto (ClfFrame) row = picture_new (setup.layout, 6, 2, setup.packing);

    for (guint round = 0; round < (TINY ? 1 : 6); round++) {
      setup.filter.histeq.hdr = round % 3;
      setup.packing.row_padding = 0;
      check_size (trial, &setup, TINY ? 32 : 1088, TINY ? 3 : 33);
      setup.packing.row_padding = -row.planes[0].stride & 15;
      check_size (trial, &setup, TINY ? 38 : 1094, TINY ? 3 : 33);
    }
  }
}

/* Gives a pixel's colour above black: R, G and B, or Y, U and V. */
static void
get_colour (const ClfFrame *picture, guint x, guint y, gdouble *colour)
{
  for (guint c = 0; c < 3; c++) {
    const ClfPlane *plane = &picture->planes[c];
    colour[c] = clf_frame_get (picture, c, x >> plane->log2_sub_x,
                    y >> plane->log2_sub_y) -
        (plane->role == CLF_ROLE_CHROMA        ? 128
                : plane->role == CLF_ROLE_LUMA ? 16
                                               : 0);
  }
}

/* Hue and saturation stay if the new colour is a multiple of the old one. */
static void
test_scaling_keeps_colours (Trial *trial)
{
  static const gchar *const layouts[] = { "NV12", "BGR" };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (layouts); i++) {
    g_auto (ClfFrame) src = new_picture (layouts[i / 2]);

    for (guint at = 0; at < 3 * 64 * 48; at++) {
      const ClfPlane *plane = &src.planes[at % 3];
      const guint x = at / 3 % 64;
      const guint y = at / 3 / 64;
      const guint shade = (x / 2 * (1 + at % 3) + y / 2 * 5) % 21;
      clf_frame_set (&src, at % 3, x >> plane->log2_sub_x,
          y >> plane->log2_sub_y,
          shade + (plane->role == CLF_ROLE_CHROMA ? 118 : 30));
    }

    g_auto (ClfFrame) dst = equalise (trial, &src,
        (ClfHisteqParams){ i % 2, .clip_limit = 40, .tiles_x = 1, .tiles_y = 1,
            .input_weight = 0.2, .chroma = CLF_CHROMA_SCALE });
    gdouble gains = 0;
    for (guint at = 0; at < 64 * 48; at++) {
      gdouble before[3];
      gdouble after[3];

      get_colour (&src, at % 64, at / 64, before);
      get_colour (&dst, at % 64, at / 64, after);
      gains += after[0] / before[0];
      for (guint c = 1; c < 3; c++)
        g_assert_cmpfloat_with_epsilon (after[c],
            before[c] * after[0] / before[0], 1.5);
    }
    g_assert_cmpfloat (gains / (64 * 48), >, 2);
  }
}

static void
test_refusals (Trial *trial)
{
  static const ClfHisteqParams wrong[] = { { .linearity = 1.5 },
    { .linearity = NAN }, { .chroma = CLF_CHROMA_SCALE + 1 },
    { .keep_lit = -0.1 }, { .keep_lit = NAN }, { .hdr = CLF_HDR_HLG + 1 } };
  g_auto (ClfFrame) src = new_picture ("GRAY8");
  g_auto (ClfFrame) dst = new_picture ("GRAY8");

  for (guint i = 0; i < G_N_ELEMENTS (wrong); i++) {
    g_autoptr (GError) error = NULL;
    clf_histeq (trial->stream, &src, &dst, &wrong[i], &error);
    g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID);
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
  add_variant_tests ("/histeq/narrow", "cpu,gpu-small", test_narrow_scenes);
  add_variant_tests ("/histeq/smoothed-changes", "cpu,gpu-small",
      test_smoothed_changes);
  add_variant_tests ("/histeq/smoothing-starts", "cpu,gpu-waiting",
      test_smoothing_starts);
  add_variant_tests ("/histeq/even-bins", "cpu,gpu-general",
      test_bins_turn_even_and_back);
  add_variant_tests ("/histeq/outliers", "default",
      test_outliers_cause_no_cliff);
  add_variant_tests ("/histeq/low-bits", "default",
      test_low_bits_fill_the_range);
  add_variant_tests ("/histeq/stretch/straight", "default",
      test_stretch_is_straight);
  add_variant_tests ("/histeq/stretch/subject", "default",
      test_warm_subject_has_shape);
  add_variant_tests ("/histeq/stretch/black", "default",
      test_noisy_black_stays_dark);
  add_variant_tests ("/histeq/chroma/random", "cpu,gpu-small",
      test_scaled_chroma);
  add_variant_tests ("/histeq/chroma/colours", "default",
      test_scaling_keeps_colours);
  add_variant_tests ("/histeq/refusals", "default", test_refusals);
  add_variant_tests ("/layouts", "cpu,gpu-small", test_layouts);
  return g_test_run ();
}

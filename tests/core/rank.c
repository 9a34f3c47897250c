/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks every variant of the median and of min/max against the reference, on
 * seeded random combinations of format, size, packing, content and window. */

#include <math.h>

#include "check.h"
#include "description.h"
#include "filters/filters.h"
#include "proof/proof.h"

static void
choose_median (Setup *setup, const ClfFrame *probe, guint min_radius,
    guint max_radius, GRand *rand)
{
  static const gdouble percentiles[] = { 50, 50, 50, 50, 0, 100, 25, 12.5, 80,
    99 };

  setup->filter = (Filter){ FILTER_MEDIAN,
    .median = { choose_window (probe, min_radius, max_radius, rand),
        PICK (rand, percentiles),
        one_in (rand, 3) ? clf_frame_peak (probe) / 40 : 0 } };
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
  choose_median (setup, probe, 8, 8, rand);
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
choose_any_median (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const guint limits[] = { 3, 12, 40, CLF_MAX_MEDIAN_RADIUS };

  choose_median (setup, probe, 1, PICK (rand, limits), rand);
}

static void
choose_minmax (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const guint limits[] = { 2, 2, 6, 16, 40, CLF_MAX_MINMAX_RADIUS };

  setup->filter = (Filter){ FILTER_MINMAX,
    .minmax = { choose_window (probe, 1, PICK (rand, limits), rand),
        g_rand_int_range (rand, 0, CLF_MINMAX_BLACKHAT + 1) } };
}

/* These windows are too large for a network. */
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
test_small_median (Trial *trial)
{
  check_rounds (trial, choose_small_median, trial->builds_per_window ? 3 : 10);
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
  static const ClfShape shapes[] = { CLF_SHAPE_BOX, CLF_SHAPE_DISK,
    CLF_SHAPE_CROSS };

  for (guint round = 0; round < scaled_rounds (3); round++) {
    const guint radius = 1 + round % 7;
    Setup setup = { layout_find (PICK (trial->rand, layouts)) };
    g_auto (ClfFrame) probe = picture_new (setup.layout, 2, 2, setup.packing);
    const gdouble peak = clf_frame_peak (&probe);

    setup.filter = (Filter){ FILTER_MEDIAN,
      .median = {
          { radius, MAX (radius, 2), shapes[round % G_N_ELEMENTS (shapes)],
              .valid = { TRUE, peak / 8,
                  PICK (trial->rand, ((const gdouble[]){ 0.25, 0.6, 1 })) *
                      peak } },
          50 } };
    check_sizes (trial, &setup);
  }
}

/* A depth camera's only hole is the lowest code or the highest. Its key is then
 * the highest that 16 bits can hold. */
static void
test_one_hole_code (Trial *trial)
{
  for (guint i = 0; i < 2; i++) {
    Setup setup = { layout_find ("GRAY16_LE"),
      .filter = { FILTER_MEDIAN,
          .median = { { 1 + i, 1 + i, .valid = { TRUE, i, 65534 + i },
                          .fill_holes = i == 0 },
              50 } } };

    check_sizes (trial, &setup);
  }
}

typedef struct {
  const gchar *layout;
  Packing packing;
  const gchar *filter;
} Case;

/* Software drivers are slow to build, so they only get the first `n_quick`. */
static void
check_cases (Trial *trial, const Case *cases, guint n_cases, guint n_quick)
{
  const gboolean all = trial->stream->capabilities.nvidia ||
      scaled_rounds (1) > 1;

  for (guint i = 0; i < (all ? n_cases : n_quick); i++) {
    Setup setup = { layout_find (cases[i].layout), cases[i].packing,
      description_filter (cases[i].filter) };
    check_sizes (trial, &setup);
  }
}

/* The depth decides which instructions compare keys. */
static void
test_depths (Trial *trial)
{
  static const Case cases[] = {
    { "bayer14le", { 2, 2 }, "medianfilter valid-min=900 valid-max=12000" },
    { "GRAY8", { 0 }, "medianfilter radius=2 valid-min=40 valid-max=200" },
    { "P010_10LE", { 0 }, "medianfilter radius=2" },
    { "bayer14le", { 0 }, "minmaxfilter mode=open radius=5 valid-min=900" },
    { "GRAY16_BE", { 2, 2 }, "medianfilter radius=2 valid-min=1" },
    { "GRAY16_LE", { 0 }, "medianfilter radius=3" },
  };

  check_cases (trial, cases, G_N_ELEMENTS (cases), 1);
}

/* A GPU's network applies the threshold itself, to pairs of keys. */
static void
test_threshold (Trial *trial)
{
  static const Case cases[] = {
    { "GRAY16_LE", { 0 }, "medianfilter valid-min=9000 holes-only=true" },
    { "GRAY16_BE", { 2, 2 },
        "medianfilter threshold=33000 valid-min=1 fill-holes=true" },
    { "bayer14le", { 0 },
        "medianfilter radius=2 threshold=700 valid-min=900 valid-max=12000" },
    { "P010_10LE", { 0 }, "medianfilter threshold=100" },
    { "GRAY8", { 3, 1 }, "medianfilter threshold=254 percentile=100" },
    { "BGR", { 0 }, "medianfilter threshold=0.5" },
  };

  check_cases (trial, cases, G_N_ELEMENTS (cases), 1);
}

/* Planes with the same window share a launch. The paddings give their rows
 * every alignment. */
static void
test_joined_planes (Trial *trial)
{
  static const Case cases[] = {
    { "I420", { 3, 1 }, "minmaxfilter" },
    { "P010_10LE", { 0 }, "minmaxfilter mode=max" },
    { "NV12", { 2, 2 }, "medianfilter threshold=9" },
    { "P010_10LE", { 16, 0, TRUE }, "medianfilter" },
    { "I422_10LE", { 3, 1 }, "medianfilter threshold=9" },
    { "NV24", { 0 }, "minmaxfilter mode=close radius=3" },
    { "NV24", { 3, 1 }, "minmaxfilter shape=cross radius=17" },
    { "GBR", { 0 }, "minmaxfilter mode=range shape=cross radius=20" },
  };

  check_cases (trial, cases, G_N_ELEMENTS (cases), 3);
}

/* Oblong windows split their work in another order than square ones. */
static void
test_oblong_network (Trial *trial)
{
  static const Case cases[] = {
    { "GRAY8", { 0 }, "medianfilter radius-x=3 radius-y=1" },
    { "GRAY8", { 2, 2 }, "medianfilter radius-x=15 radius-y=1" },
    { "BGR", { 3, 1 }, "medianfilter radius-x=1 radius-y=5 percentile=30" },
    { "GRAY16_LE", { 0 }, "medianfilter radius-x=20 radius-y=2" },
  };

  check_cases (trial, cases, G_N_ELEMENTS (cases), 1);
}

/* One launch takes the tiles of all the lanes, wherever those lie in a pixel.
 */
static void
test_sliding_lanes (Trial *trial)
{
  static const Case cases[] = {
    { "AYUV", { 0 }, "medianfilter radius=3" },
    { "UYVY", { 3, 1 }, "medianfilter radius=3 threshold=9" },
    { "RGBA64_LE", { 0 }, "medianfilter radius=2" },
  };

  check_cases (trial, cases, G_N_ELEMENTS (cases), 2);
}

/* These networks run the code for their upper rows again for the lower ones. */
static void
test_folded_network (Trial *trial)
{
  const Setup setups[] = {
    { layout_find ("GRAY8"), { 0 },
        { FILTER_MEDIAN, .median = { { 7, 5, CLF_SHAPE_DISK }, 10 } } },
    { layout_find ("GRAY8"), { 0 },
        { FILTER_MEDIAN,
            .median = { { 4, 3, .valid = { TRUE, 60, 200 } }, 50 } } },
    { layout_find ("GRAY8"), { 0 },
        { FILTER_MEDIAN,
            .median = { { 25, 0, .valid = { TRUE, 60, 200 } }, 50 } } },
    { layout_find ("GRAY16_LE"), { 0 },
        { FILTER_MEDIAN, .median = { { 8, 8 }, 50 } } },
  };
  /* The others take software drivers minutes to build. */
  const guint count = trial->stream->capabilities.nvidia ||
          scaled_rounds (1) > 1
      ? G_N_ELEMENTS (setups)
      : 1;

  for (guint i = 0; i < count; i++) {
    Setup setup = setups[i];
    /* The last is too large for a network that does not run on pairs. */
    if (i == G_N_ELEMENTS (setups) - 1 &&
        trial->stream->capabilities.paired_depth < 16)
      break;
    check_sizes (trial, &setup);
    g_assert_true (clf_stream_launched (trial->stream, "rank/gpu/network.cl"));
  }
}

/* A limit that is too small for a float must still make zero a hole. */
static void
test_tiny_valid_limit (Trial *trial)
{
  const ClfValidRange ranges[] = { { TRUE, 1e-300, INFINITY },
    { TRUE, -INFINITY, -1e-300 } };

  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++) {
    const gdouble sign = i ? -1 : 1;
    const Filter filter = { FILTER_MEDIAN,
      .median = { { 1, 0, .valid = ranges[i], .fill_holes = TRUE }, 50 } };
    g_auto (ClfFrame)
        src = picture_new (layout_find ("F32"), 3, 1, (Packing){ 0 });
    g_auto (ClfFrame)
        dst = picture_new (layout_find ("F32"), 3, 1, (Packing){ 0 });

    for (guint x = 0; x < 3; x++)
      clf_frame_set (&src, 0, x, 0, sign * (x == 2));
    g_assert_true (filter_run (&filter, trial->stream, &src, &dst, NULL));
    g_assert_cmpfloat (clf_frame_get (&dst, 0, 1, 0), ==, sign);
  }
}

static void
test_middling_median (Trial *trial)
{
  check_rounds (trial, choose_middling_median, 2);
}

static void
test_long_cross (Trial *trial)
{
  check_rounds (trial, choose_long_cross, 2);
}

static void
test_large_median (Trial *trial)
{
  check_rounds (trial, choose_large_median, 6);
}

/* A CPU has one program for all these, so it can afford many. */
static void
test_any_median (Trial *trial)
{
  check_rounds (trial, choose_any_median, 24);
}

static void
test_minmax (Trial *trial)
{
  check_rounds (trial, choose_minmax, trial->builds_per_window ? 2 : 12);
}

static void
test_large_shape (Trial *trial)
{
  check_rounds (trial, choose_large_shape, trial->builds_per_window ? 1 : 8);
}

/* A proof that fails on right kernels would keep a layout from being filtered.
 */
static void
test_proofs_hold (Trial *trial)
{
  const ClfFilter *filters[] = { &clf_median_filter, &clf_minmax_filter,
    &clf_extrema_filter };

  for (guint i = 0; layout_at (i); i++) {
    g_auto (ClfFrame) frame = picture_new (layout_at (i),
        g_rand_int_range (trial->rand, 2, 66), 2, (Packing){ 0 });
    ClfLayouts layouts = { 3 };

    for (guint j = 0; j < layouts.n_frames; j++) {
      layouts.frames[j] = frame;
      layouts.frames[j].size = 0;
    }
    for (guint j = 0; j < G_N_ELEMENTS (filters); j++) {
      g_autoptr (GError) error = NULL;
      g_autoptr (GPtrArray) proven = clf_prove_general (trial->stream,
          filters[j], &clf_copy_filter, &layouts, &error);

      if (!proven)
        g_test_fail_printf ("%s on %s: %s", filters[j]->name,
            layout_name (layout_at (i)), error->message);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/median/small",
      "cpu-general,cpu,gpu-general,gpu-portable,gpu-paired,gpu-small,sm80,sm70,"
      "sm50",
      test_small_median);
  add_variant_tests ("/median/small/depths", "gpu-paired,sm80,sm70,sm50",
      test_depths);
  add_variant_tests ("/median/small/threshold", "gpu-paired,sm80,sm70",
      test_threshold);
  add_variant_tests ("/median/small/planes", "gpu-paired,sm80,sm70",
      test_joined_planes);
  add_variant_tests ("/median/small/oblong", "gpu-paired,sm80",
      test_oblong_network);
  add_variant_tests ("/median/large/lanes", "gpu-small-general",
      test_sliding_lanes);
  add_variant_tests ("/median/small/three-lanes", "gpu-portable",
      test_minimum_of_three_lanes);
  add_variant_tests ("/median/small/holes",
      "cpu,gpu-portable,gpu-paired,sm80,sm70", test_median_among_holes);
  add_variant_tests ("/median/small/one-hole", "gpu-paired",
      test_one_hole_code);
  add_variant_tests ("/median/large/folded", "gpu-paired,sm80,sm70",
      test_folded_network);
  add_variant_tests ("/median/small/tiny-limit", "default",
      test_tiny_valid_limit);
  add_variant_tests ("/median/large", "cpu,gpu-general,gpu-small-general",
      test_large_median);
  add_variant_tests ("/median/large/any", "cpu-general", test_any_median);
  add_variant_tests ("/median/large/middling", "gpu-portable,gpu-small",
      test_middling_median);
  add_variant_tests ("/median/large/cross", "gpu-portable,gpu-small",
      test_long_cross);
  add_variant_tests ("/minmax/large-shapes",
      "cpu-general,gpu-general,gpu-portable,gpu-small,sm80,sm70",
      test_large_shape);
  add_variant_tests ("/minmax",
      "cpu-general,cpu,gpu-general,gpu-portable,gpu-paired,gpu-small,sm80,sm70",
      test_minmax);
  add_variant_tests ("/rank-proofs", "default", test_proofs_hold);
  return g_test_run ();
}

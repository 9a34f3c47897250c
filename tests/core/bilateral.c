/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks every kernel variant of the bilateral filter against the reference. */

#include <dlfcn.h>
#include <math.h>

#include "check.h"
#include "runtime/stream.h"
#include "variants.h"

static gsize launches, most_items;

/* This takes the place of OpenCL's function, to see the sizes of launches. */
cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint axes,
    const size_t *offset, const size_t *items, const size_t *group,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  __typeof__ (&clEnqueueNDRangeKernel) real = dlsym (RTLD_NEXT, __func__);

  launches++;
  most_items = MAX (most_items, items[0] * items[1] * items[2]);
  return real (queue, kernel, axes, offset, items, group, n_waits, waits,
      event);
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
        PICK (rand, ranges) * clf_frame_peak (probe) } };
}

static void
test_random (Trial *trial)
{
  check_rounds (trial, choose_bilateral, 3);
}

/* The results lie far from their centres, which shows up a coarse division. */
static void
test_wide_range (Trial *trial)
{
  const Setup setup = { layout_find ("GRAY16_LE"),
    .filter = { FILTER_BILATERAL, .bilateral = { { 2, 2 }, 3, 60000 } } };

  for (guint round = 0; round < 8; round++)
    check_size (trial, &setup, 150, 40);
}

/* A stream changes from the general kernel to the specialised one unseen. */
static void
assert_kernels_agree (Trial *trial, const Setup *setup)
{
  const ClfCapabilities usual = trial->stream->capabilities;
  g_auto (ClfFrame) src = picture_new (setup->layout, 151, 140, setup->packing);
  g_auto (ClfFrame)
      fast = picture_new (setup->layout, 151, 140, setup->packing);
  g_auto (ClfFrame)
      slow = picture_new (setup->layout, 151, 140, setup->packing);

  picture_fill (&src, PATTERN_SMOOTH, trial->rand);
  g_assert_true (filter_run (&setup->filter, trial->stream, &src, &fast, NULL));
  impose_flags (trial->stream, "general");
  g_assert_true (filter_run (&setup->filter, trial->stream, &src, &slow, NULL));
  g_assert_cmpmem (fast.data, fast.size, slow.data, slow.size);
  trial->stream->capabilities = usual;
}

/* Small windows are unrolled in full, and the frame may end inside a tile. */
static void
test_small_windows (Trial *trial)
{
  const Setup setups[] = {
    { layout_find ("GRAY8"),
        .filter = { FILTER_BILATERAL,
            .bilateral = { { 2, 2, CLF_SHAPE_DISK }, 2, 20 } } },
    { layout_find ("GRAY16_BE"),
        .filter = { FILTER_BILATERAL, .bilateral = { { 1, 3 }, 2, 5000 } } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (setups); i++) {
    for (guint width = 1; width < (TINY ? 40 : 140); width += 33)
      check_size (trial, &setups[i], width, TINY ? 9 : 140);
    if (!TINY)
      assert_kernels_agree (trial, &setups[i]);
  }
}

/* NVIDIA's GPUs weigh 8-bit RGB with integers, which round most at the
 * narrowest ranges. */
static void
test_rgb_ranges (Trial *trial)
{
  static const gdouble ranges[] = { 1e-9, 0.06, 0.2, 0.4, 1, 3, 20, 300, 1e30 };
  Setup setup = { layout_find ("BGR"),
    .filter = {
        FILTER_BILATERAL, .bilateral = { { 3, 3, CLF_SHAPE_DISK }, 1.5 } } };

  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++) {
    setup.filter.bilateral.sigma_range = ranges[i];
    for (guint round = 0; round < scaled_rounds (4); round++)
      check_size (trial, &setup, TINY ? 9 : 71, TINY ? 5 : 75);
    if (!TINY)
      assert_kernels_agree (trial, &setup);
  }
}

/* A plain multiply and add has to give both kernels the same bytes, too. */
static void
test_without_fma (Trial *trial)
{
  const Setup setup = { layout_find ("GRAY16_LE"),
    .filter = { FILTER_BILATERAL, .bilateral = { { 2, 1 }, 2, 5000 } } };

  impose_flags (trial->stream, "no-fma");
  check_size (trial, &setup, 150, 140);
  assert_kernels_agree (trial, &setup);
}

/* On a GPU of one compute unit the largest window takes several launches, along
 * both axes. */
static void
test_short_launches (Trial *trial)
{
  const Layout *layout = layout_find ("GRAY8");
  const Filter filter = { FILTER_BILATERAL,
    .bilateral = {
        { CLF_MAX_BILATERAL_RADIUS, CLF_MAX_BILATERAL_RADIUS }, 20, 30 } };
  g_auto (ClfFrame) src = picture_new (layout, 150, 70, (Packing){ 0 });
  g_auto (ClfFrame) dst = picture_new (layout, 150, 70, (Packing){ 0 });

  picture_fill (&src, PATTERN_SMOOTH, trial->rand);
  trial->stream->capabilities.many_registers = TRUE;
  trial->stream->capabilities.taps_per_launch = 1 << 28;
  launches = most_items = 0;
  g_assert_true (filter_run (&filter, trial->stream, &src, &dst, NULL));
  g_assert_cmpuint (launches, >, 3);
  g_assert_cmpuint (most_items * 8 * 63 * 63, <=, 1 << 24);

  g_auto (ClfField) field = clf_field_read (&src, 0);
  for (gint y = 0; y < field.grids->height; y += 5) {
    for (gint x = y % 7; x < field.grids->width; x += 7)
      g_assert_cmpfloat_with_epsilon (clf_frame_get (&dst, 0, x, y),
          reference_sample (&filter, &field, 0, x, y), 1);
  }
}

/* Filters `src` times `scale` with the automatic sigma-range, and divides the
 * result by `scale`. */
static ClfFrame
filter_scaled (Trial *trial, const ClfFrame *src, gdouble scale)
{
  const gsize count = src->size / sizeof (gfloat);
  g_auto (ClfFrame) scaled = *src;
  ClfFrame dst = *src;
  gfloat *in = scaled.data = g_memdup2 (src->data, src->size);
  gfloat *out = dst.data = g_malloc (src->size);

  for (gsize i = 0; i < count; i++)
    in[i] = (gfloat) (in[i] * scale);
  g_assert_true (clf_bilateral (trial->stream, &scaled, &dst,
      &(const ClfBilateralParams){ { 2, 2, .fill_holes = TRUE } }, NULL));
  for (gsize i = 0; i < count; i++)
    out[i] = (gfloat) (out[i] / scale);
  return dst;
}

static void
test_any_scale (Trial *trial)
{
  static const gdouble scales[] = { 1e-30, 3e-9, 0.3, 255, 1e6, 7e19, 1e36 };
  /* Noise is measured only in a frame that has room for enough patches. */
  const guint side = TINY ? 80 : 160;
  g_auto (ClfFrame)
      src = picture_new (layout_find ("F32"), side, side, (Packing){ 0 });
  gdouble sigma;

  picture_fill (&src, PATTERN_SMOOTH, trial->rand);
  clf_frame_set (&src, 0, 9, 9, NAN);
  g_auto (ClfFrame) expected = filter_scaled (trial, &src, 1);
  g_assert_true (clf_stream_read_noise (trial->stream, &sigma, NULL));
  g_assert_cmpfloat_with_epsilon (sigma, 0.02, TINY ? 0.02 : 0.002);

  /* The stream is not reset, so each scale also meets the previous one's noise.
   */
  for (guint i = 0; i < (TINY ? 1 : G_N_ELEMENTS (scales)); i++) {
    g_auto (ClfFrame) dst = filter_scaled (trial, &src, scales[i]);
    g_autofree gchar *difference = pictures_differ (&dst, &expected, 1e-4);
    g_assert_cmpstr (difference, ==, NULL);
  }
}

static void
test_hole_without_noise (Trial *trial)
{
  g_auto (ClfFrame)
      src = picture_new (layout_find ("F32"), 40, 40, (Packing){ 0 });

  picture_fill (&src, PATTERN_FLAT, trial->rand);
  clf_frame_set (&src, 0, 9, 9, NAN);
  g_auto (ClfFrame) dst = filter_scaled (trial, &src, 1);
  picture_fill (&src, PATTERN_FLAT, trial->rand);
  g_assert_cmpmem (dst.data, dst.size, src.data, src.size);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/bilateral/random",
      "cpu,gpu-general,gpu-portable,gpu-small", test_random);
  add_variant_tests ("/bilateral/wide-range", "default", test_wide_range);
  add_variant_tests ("/bilateral/small-windows", "gpu-paired,gpu-small",
      test_small_windows);
  add_variant_tests ("/bilateral/rgb-ranges", "gpu-paired,sm61,sm50",
      test_rgb_ranges);
  add_variant_tests ("/bilateral/without-fma", "gpu-portable",
      test_without_fma);
  add_variant_tests ("/bilateral/short-launches", "gpu-general",
      test_short_launches);
  add_variant_tests ("/bilateral/any-scale", "cpu,gpu-small-general",
      test_any_scale);
  add_variant_tests ("/bilateral/hole-without-noise", "default",
      test_hole_without_noise);
  return g_test_run ();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the ways in which work-groups share the counting of a frame. */

#include "equalise.h"
#include "runtime/stream.h"

/* Several work-groups count each of these frames and tiles, and the last one
 * has to leave the counts at zero for the next frame. */
static void
test_shared_counts (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "P010_10LE", "GRAY16_LE" };

  for (guint i = 0; i < (TINY ? 2 : 2 * G_N_ELEMENTS (layouts)); i++) {
    const ClfHisteqParams params = { i % 2, .clip_limit = i % 2 * 2,
      .tiles_x = TINY ? 1 : 2, .tiles_y = 1 };
    g_auto (ClfFrame) src = picture_new (layout_find (layouts[i / 2]),
        TINY ? 96 : 784, TINY ? 48 : 403, (Packing){ 0 });

    for (guint pattern = 0; pattern < (TINY ? 2 : N_PATTERNS); pattern++) {
      picture_fill (&src, pattern, trial->rand);
      assert_as_reference (trial, &src, params);
    }
  }
}

/* These take one launch where work-groups can wait for each other. */
static void
test_one_launch (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "NV12", "YUY2" };

  for (guint round = 0; round < scaled_rounds (TINY ? 1 : 6); round++) {
    Setup setup = { layout_find (layouts[round % G_N_ELEMENTS (layouts)]) };
    g_auto (ClfFrame) probe = picture_new (setup.layout, 2, 2, setup.packing);

    choose_histeq (&setup, &probe, trial->rand);
    setup.filter.histeq.method = CLF_HISTEQ_GLOBAL;
    setup.filter.histeq.linearity = 0;
    check_sizes (trial, &setup);
    check_size (trial, &setup, TINY ? 61 : 1283, TINY ? 41 : 722);
  }
}

static gpointer
equalise_many_frames (gpointer data)
{
  const Trial *shared = data;
  g_autoptr (ClfStream) stream = clf_stream_new (test_device ());
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  Trial trial = { shared->variant, stream };
  g_auto (ClfFrame)
      src = picture_new (layout_find ("GRAY8"), 1920, 1080, (Packing){ 0 });

  stream->capabilities = shared->stream->capabilities;
  stream->load = shared->stream->load;
  picture_fill (&src, PATTERN_SMOOTH, rand);
  assert_as_reference (&trial, &src, (ClfHisteqParams){ 0 });

  g_auto (ClfFrame) expected = equalise (&trial, &src, (ClfHisteqParams){ 0 });
  for (guint i = 0; i < scaled_rounds (10); i++) {
    g_auto (ClfFrame) dst = equalise (&trial, &src, (ClfHisteqParams){ 0 });
    g_assert_cmpmem (dst.data, dst.size, expected.data, expected.size);
  }
  return NULL;
}

/* Streams that share a device keep some of each other's work-groups from
 * starting, and the others must not wait for those. */
static void
test_crowded_device (Trial *trial)
{
  GThread *threads[8];

  /* The threads share the program that this builds. */
  equalise_many_frames (trial);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, equalise_many_frames, trial);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

/* A GPU counts a small frame's bands of levels at once, and a larger one's in
 * passes. With 12 bits, even a device of few compute units does both. */
static void
test_bands (Trial *trial)
{
  for (guint i = 0; i < (TINY ? 1 : 8); i++) {
    g_auto (ClfFrame) src = picture_new (layout_find ("GRAY16_LE"),
        i / 2 % 2 ? 640 : 46, i / 2 % 2 ? 511 : 13, (Packing){ 0 });

    src.format.depth = i % 2 ? 16 : 12;
    trial->stream->capabilities.bands_at_once = i < 4;
    for (guint pattern = 0; pattern < N_PATTERNS; pattern++) {
      picture_fill (&src, pattern, trial->rand);
      assert_as_reference (trial, &src, (ClfHisteqParams){ 0 });
    }
  }
}

/* A GPU counts levels that lie 2,048 or 8,192 apart in the bytes of one word.
 * These pixels make each byte overflow many times. */
static void
test_counters_overflow (Trial *trial)
{
  const guint height = TINY ? 4 : 700;
  g_auto (ClfFrame) src =
      picture_new (layout_find ("GRAY16_LE"), 1024, height, (Packing){ 0 });

  for (gint gap = 2048; gap <= (TINY ? 2048 : 8192); gap *= 4) {
    for (guint i = 0; i < 1024 * height; i++)
      clf_frame_set (&src, 0, i % 1024, i / 1024,
          5 + gap * g_rand_int_range (trial->rand, 0, 8));
    assert_as_reference (trial, &src, (ClfHisteqParams){ 0 });
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/histeq/shared-counts", "cpu,gpu-general,gpu-small",
      test_shared_counts);
  add_variant_tests ("/histeq/one-launch",
      "gpu-waiting,gpu-small-waiting,gpu-portable", test_one_launch);
  add_variant_tests ("/histeq/crowded", "gpu-waiting", test_crowded_device);
  add_variant_tests ("/histeq/bands", "gpu-general,gpu-small", test_bands);
  add_variant_tests ("/histeq/overflow", "gpu-general,gpu-small",
      test_counters_overflow);
  return g_test_run ();
}

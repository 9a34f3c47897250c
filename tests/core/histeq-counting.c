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
    setup.filter.histeq.linearity = setup.filter.histeq.keep_lit = 0;
    check_sizes (trial, &setup);
    check_size (trial, &setup, TINY ? 61 : 1283, TINY ? 41 : 722);
  }
}

typedef struct {
  ClfLoadFunc load;
  gboolean took_one_launch;
} Loader;

/* Only NVIDIA's compiler takes PTX, which group_scan() and one division use. */
static ClfProgram *
load_for_device (ClfStream *stream, const ClfSource *source,
    gboolean specialised)
{
  const Loader *loader = stream->load_data;
  ClfSource changed = *source;

  for (gsize i = 0; i < changed.n_defines; i++) {
    if (g_str_equal (changed.defines[i].name, "NVIDIA"))
      changed.defines[i].value &= stream->device->capabilities.nvidia;
  }
  return loader->load (stream, &changed, specialised);
}

static void
note_algorithm (const gchar *line, gpointer data)
{
  ((Loader *) data)->took_one_launch |= g_str_has_suffix (line, "one launch");
}

/* This builds and launches the kernel as an H100 gets it for common video: with
 * its capabilities, aligned rows, and work-groups for 132 compute units. */
static void
test_one_launch_as_shipped (Trial *trial)
{
  static const ClfDeviceInfo h100 = { .family = CLF_DRIVER_NVIDIA,
    .is_gpu = TRUE,
    .compute_capability = 9,
    .compute_units = 132,
    .float_support = CL_FP_FMA,
    .max_group_size = 1024,
    .local_bytes = 48 << 10 };
  static const gchar *const layouts[] = { "GRAY8", "NV12", "YUY2" };
  ClfStream *stream = trial->stream;
  ClfDeviceInfo *info = &stream->device->info;
  const guint compute_units = info->compute_units;
  Loader loader = { stream->load };

  if (info->family != CLF_DRIVER_NVIDIA && info->family != CLF_DRIVER_POCL) {
    g_test_skip ("This driver need not run what NVIDIA's does");
    return;
  }
  if (info->family == CLF_DRIVER_POCL) {
    stream->capabilities = clf_capabilities_choose (&h100);
    stream->load = load_for_device;
    stream->load_data = &loader;
    info->compute_units = h100.compute_units;
  }
  clf_stream_set_log_func (stream, note_algorithm, &loader);

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    g_auto (ClfFrame) src = picture_new (layout_find (layouts[i]),
        i ? 640 : 2048, i ? 360 : 1080, (Packing){ 0 });

    /* The second frame needs the counts that the first has left at zero. */
    picture_fill (&src, PATTERN_SMOOTH, trial->rand);
    assert_as_reference (trial, &src, (ClfHisteqParams){ 0 });
    picture_fill (&src, PATTERN_EXTREMES, trial->rand);
    assert_as_reference (trial, &src,
        (ClfHisteqParams){ .clip_limit = 3, .region = { 37, 11, 500, 0 } });
  }
  g_assert_true (loader.took_one_launch);
  info->compute_units = compute_units;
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

  /* A CPU has too few threads for much to vary from frame to frame. */
  const guint frames = scaled_rounds (test_device ()->info.is_cpu ? 2 : 10);
  g_auto (ClfFrame) expected = equalise (&trial, &src, (ClfHisteqParams){ 0 });
  for (guint i = 0; i < frames; i++) {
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

/* A GPU counts deep levels in passes over bands of them. 12 bits have one or
 * two bands, and 16 bits need every pass. */
static void
test_bands (Trial *trial)
{
  for (guint i = 0; i < (TINY ? 1 : 4); i++) {
    g_auto (ClfFrame) src = picture_new (layout_find ("GRAY16_LE"),
        i / 2 ? 640 : 46, i / 2 ? 511 : 13, (Packing){ 0 });

    src.format.depth = i % 2 ? 16 : 12;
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
  add_variant_tests ("/histeq/one-launch/as-shipped", "default",
      test_one_launch_as_shipped);
  add_variant_tests ("/histeq/crowded", "gpu-waiting", test_crowded_device);
  add_variant_tests ("/histeq/bands", "gpu-general,gpu-small", test_bands);
  add_variant_tests ("/histeq/overflow", "gpu-general,gpu-small",
      test_counters_overflow);
  return g_test_run ();
}

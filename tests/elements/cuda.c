/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks CUDA memory on both sides of the elements. All but the first test need
 * an NVIDIA GPU, and are skipped without one. */

#include <glib/gstdio.h>
#include <gst/app/gstappsink.h>
#include <string.h>

#include "intercept.h"
#include "rig.h"

#define UPLOAD "cudaupload ! " CUDA_CAPS " ! "
#define DOWNLOAD " ! cudadownload ! capsfilter caps=video/x-raw"
#define FRAMES 6

static gboolean
have_shared_cuda (void)
{
  if (!have_cuda ())
    return FALSE;
  share_cuda_context ();
  return TRUE;
}

static gboolean
gives_cuda (GstElement *element)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (element->srcpads->data);

  return gst_caps_features_contains (gst_caps_get_features (caps, 0),
      "memory:CUDAMemory");
}

static void
check_frames (Rig *rig, const gchar *filters, guint count)
{
  for (guint i = 0; i < count; i++) {
    g_autoptr (GstBuffer) in = video_random (rig->caps, rig->frames);
    g_autoptr (GstBuffer) out = rig_filter (rig, in);
    assert_filtered (filters, rig->caps, in, out);
  }
}

static void
test_not_offered_on_a_cpu (void)
{
  g_autoptr (ClfDevice) cpu = clf_device_open ("cpu", NULL);

  if (!cpu) {
    g_test_skip ("There is no CPU device");
    return;
  }

  g_autoptr (Rig) rig = rig_new ("medianfilter device=cpu", NULL, 0, 0);
  GstPad *pads[] = { rig->harness->srcpad, rig->harness->sinkpad };
  for (guint i = 0; i < G_N_ELEMENTS (pads); i++) {
    g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (pads[i], NULL);
    g_autofree gchar *text = gst_caps_to_string (caps);
    assert_contains (text, "NV12");
    g_assert_null (strstr (text, "CUDA"));
  }
}

/* Returns the list of formats that `element` can give in CUDA memory. */
static const GValue *
cuda_formats (GstElement *element)
{
  const GstCaps *caps =
      GST_PAD_TEMPLATE_CAPS (GST_PAD_PAD_TEMPLATE (element->srcpads->data));

  return gst_structure_get_value (gst_caps_get_structure (caps,
                                      gst_caps_get_size (caps) - 1),
      "format");
}

/* One rig takes them all, so the caps also change in mid-stream. */
static void
test_formats (void)
{
  /* At the last width, a row of RGB ends one byte short of CUDA's pitch. */
  static const guint sizes[][2] = { { 66, 34 }, { 515, 19 }, { 341, 6 } };

  if (!have_shared_cuda ())
    return;

  g_autoptr (Rig) rig =
      rig_new (UPLOAD "minmaxfilter name=a ! " CUDA_CAPS DOWNLOAD, NULL, 0, 0);
  g_autoptr (Rig) bare = rig_new ("minmaxfilter ! " CUDA_CAPS, NULL, 0, 0);
  const GValue *formats = cuda_formats (rig_element (rig, "a"));

  g_assert_cmpuint (gst_value_list_get_size (formats), >=, 25);
  for (guint i = 0; i < gst_value_list_get_size (formats); i++) {
    const gchar *format =
        g_value_get_string (gst_value_list_get_value (formats, i));

    for (guint size = 0; size < G_N_ELEMENTS (sizes); size++) {
      g_test_message ("%s, %u wide", format, sizes[size][0]);
      rig_set_caps (rig, video_caps (format, sizes[size][0], sizes[size][1]));
      /* At an odd width, cudaupload itself loses the last V of these. */
      if (sizes[size][0] % 2 == 0 || !strstr ("YUY2 UYVY", format))
        check_frames (rig, "minmaxfilter", 3);

      /* A map and a copy go by the memory's own idea of its layout. */
      rig_set_caps (bare, gst_caps_ref (rig->caps));
      g_autoptr (GstBuffer) in = video_random (bare->caps, i);
      g_autoptr (GstBuffer) out = rig_filter (bare, in);
      g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (out);
      assert_filtered ("minmaxfilter", bare->caps, in, out);
      assert_filtered ("minmaxfilter", bare->caps, in, copy);
    }
  }

  g_autofree gchar *stats = g_strdup_printf ("%u/0/0", rig->frames);
  g_assert_cmpstr (element_stats (rig_element (rig, "a")), ==, stats);
}

typedef struct {
  const gchar *name, *chain, *filters;
  const gchar *stats; /* These are of the element "a". */
  gboolean gives_cuda;
  gint copies_in; /* This many go from CUDA to OpenCL for each frame. */
  gint copies_out; /* This many go back, before GStreamer 1.24. */
} Route;

static const Route routes[] = {
  { "system-to-cuda", "medianfilter name=a" DOWNLOAD, "medianfilter", "6/6/0",
      TRUE, 0, 1 },
  { "cuda-to-anything", UPLOAD "medianfilter name=a", "medianfilter", "6/0/6",
      FALSE, 1 },
  { "system-to-a-filter", "medianfilter name=a ! histeq",
      "medianfilter ! histeq", "6/6/0", FALSE, 0 },
  { "cuda-to-a-filter", UPLOAD "medianfilter name=a ! histeq",
      "medianfilter ! histeq", "6/0/0", FALSE, 1 },
  { "through-a-filter-to-cuda", "medianfilter name=a ! queue ! histeq" DOWNLOAD,
      "medianfilter ! histeq", "6/6/0", FALSE, 0, 1 },
  { "cuda-throughout",
      UPLOAD "medianfilter ! " CUDA_CAPS
             " ! queue ! minmaxfilter name=a ! " CUDA_CAPS
             " ! tee ! histeq" DOWNLOAD,
      "medianfilter ! minmaxfilter ! histeq", "6/0/0", TRUE, 1, 1 },
  { "neutral", UPLOAD "medianfilter radius=0 name=a" DOWNLOAD, "", "6/0/0",
      TRUE, 0 },
  { "neutral-to-system", UPLOAD "medianfilter radius=0 name=a", "", "6/0/6",
      FALSE, 1 },
  { "neutral-to-cuda", "medianfilter radius=0 name=a" DOWNLOAD, "", "6/6/0",
      TRUE, 0, 1 },
};

static void
test_route (gconstpointer data)
{
  const Route *route = data;

  if (!have_shared_cuda ())
    return;

  g_autoptr (Rig) rig = rig_new (route->chain, "NV12", 66, 34);
  const gint copies = route->copies_in +
      (gst_registry_check_feature_version (gst_registry_get (), "cudaupload", 1,
           24, 0)
              ? 0
              : route->copies_out);
  check_frames (rig, route->filters, 1);
  const gint before = intercept_usage ().cuda_copies;
  check_frames (rig, route->filters, FRAMES - 1);
  g_assert_cmpint (intercept_usage ().cuda_copies - before, ==,
      (gint64) (FRAMES - 1) * copies);
  g_assert_cmpstr (element_stats (rig_element (rig, "a")), ==, route->stats);
  g_assert_cmpint (gives_cuda (rig_element (rig, "a")), ==, route->gives_cuda);
}

/* Each chain must give the same frames in both kinds of memory. */
typedef struct {
  const gchar *name, *needs, *on_host, *on_gpu;
} Pair;

#define CROP "videocrop left=6 right=2 top=4 ! "
#define CONVERT "cudaconvert ! " CUDA_CAPS ",format=I420"

static const Pair pairs[] = {
  { "crop", "videocrop", CROP "medianfilter",
      UPLOAD CROP "medianfilter name=a" DOWNLOAD },
  { "crop-alone", "videocrop", CROP "identity",
      UPLOAD CROP "medianfilter radius=0 name=a" DOWNLOAD },
  { "cuda-kernel-between", "cudaconvert",
      "medianfilter ! video/x-raw ! " UPLOAD CONVERT DOWNLOAD " ! histeq",
      "medianfilter ! " CONVERT " ! histeq name=a" DOWNLOAD },
};

static void
test_pair (gconstpointer data)
{
  const Pair *pair = data;

  if (!have_shared_cuda () || !have_elements (pair->needs))
    return;

  g_autoptr (Rig) on_host = rig_new (pair->on_host, "NV12", 66, 34);
  g_autoptr (Rig) on_gpu = rig_new (pair->on_gpu, "NV12", 66, 34);
  for (guint i = 0; i < FRAMES; i++) {
    g_autoptr (GstBuffer) in = video_random (on_host->caps, i);
    g_autoptr (GstBuffer) expected = rig_filter (on_host, in);
    g_autoptr (GstBuffer) actual = rig_filter (on_gpu, in);
    g_autoptr (GstCaps)
        caps = gst_pad_get_current_caps (on_host->harness->sinkpad);
    assert_filtered ("", caps, expected, actual);
  }
  g_assert_cmpstr (element_stats (rig_element (on_gpu, "a")), ==, "6/0/0");
}

/* This runs before any CUDA context exists, so the element has to make one. */
static void
test_results_outlive_the_pipeline (void)
{
  if (!have_cuda ())
    return;

  Rig *first = rig_new ("medianfilter name=a ! " CUDA_CAPS, "NV12", 66, 34);
  g_autoptr (GstCaps) caps = gst_caps_ref (first->caps);
  g_autoptr (GstBuffer) in = video_random (caps, 1);
  g_autoptr (GstBuffer) read = rig_filter (first, in);
  g_autoptr (GstBuffer) copied = rig_filter (first, in);
  g_autoptr (GstBuffer) changed = rig_filter (first, in);
  g_autoptr (GstBuffer) unread = rig_filter (first, in);
  g_autoptr (Rig) next = rig_new ("minmaxfilter mode=max name=b", NULL, 0, 0);

  assert_filtered ("medianfilter", caps, in, read);
  g_assert_cmpstr (element_stats (rig_element (first, "a")), ==, "4/4/1");
  rig_set_caps (next, gst_pad_get_current_caps (first->harness->sinkpad));
  rig_free (first);

  g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (copied);
  assert_filtered ("medianfilter", caps, in, copy);

  g_autoptr (GstBuffer) resident = rig_filter (next, unread);
  assert_filtered ("medianfilter ! minmaxfilter mode=max", caps, in, resident);

  /* The next filter has to see what the CPU has drawn on a result. */
  gst_buffer_memset (changed, 0, 255, 10);
  g_autoptr (GstBuffer) dilated = rig_filter (next, changed);
  assert_filtered ("minmaxfilter mode=max", caps, changed, dilated);
  g_assert_cmpstr (element_stats (rig_element (next, "b")), ==, "2/0/2");
}

/* What the CPU has drawn on one frame must not reach the next one in the same
 * memory. */
static void
test_drawing_is_forgotten (void)
{
  if (!have_shared_cuda ())
    return;

  g_autoptr (Rig) rig = rig_new ("medianfilter ! " CUDA_CAPS, "NV12", 66, 34);
  for (guint i = 0; i < FRAMES; i++) {
    g_autoptr (GstBuffer) in = video_random (rig->caps, i);
    g_autoptr (GstBuffer) out = rig_filter (rig, in);

    assert_filtered ("medianfilter", rig->caps, in, out);
    gst_buffer_memset (out, 0, 255, 10);
  }
}

/* This sink shares the memory itself, in a way that depends on its kind. */
static void
test_ipc_sink (void)
{
  static const gchar *const modes[] = { "legacy", "mmap" };

  if (!have_shared_cuda () || !have_elements ("cudaipcsink"))
    return;

  g_autofree gchar *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree gchar *address = g_build_filename (folder, "socket", NULL);
  for (guint i = 0; i < G_N_ELEMENTS (modes); i++) {
    g_autoptr (GstElement) pipeline =
        pipeline_new ("videotestsrc num-buffers=3 ! video/x-raw,format=NV12 ! "
                      "medianfilter name=a ! cudaipcsink name=out ipc-mode=%s",
            modes[i]);

    g_object_set (element_named (pipeline, "out"), "address", address, NULL);
    g_assert_cmpstr (pipeline_run (pipeline), ==, "");
    g_assert_cmpstr (element_stats (element_named (pipeline, "a")), ==,
        "3/3/0");
    g_unlink (address);
  }
  g_rmdir (folder);
}

/* Each clip changes its size after four frames. No size is a multiple of 16. */
typedef struct {
  const gchar *file, *parser, *decoder;
} Clip;

static GstElement *
decode (const Clip *clip, const gchar *memory)
{
  GstElement *pipeline = pipeline_new (
      "filesrc name=file ! %s ! %s max-display-delay=0 ! %s ! cameradenoise "
      "name=first ! bilateral "
      "! "
      "medianfilter ! minmaxfilter ! histeq name=last ! %s" DOWNLOAD
      " ! appsink name=out sync=false",
      clip->parser, clip->decoder, memory, memory);

  g_object_set (element_named (pipeline, "file"), "location",
      g_test_get_filename (G_TEST_DIST, "data", clip->file, NULL), NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  return pipeline;
}

/* Returns NULL at the end. */
static GstSample *
pull (GstElement *pipeline)
{
  return gst_app_sink_try_pull_sample (GST_APP_SINK (element_named (pipeline,
                                           "out")),
      RIG_TIMEOUT);
}

static void
assert_stats (GstElement *pipeline, const gchar *name, guint frames,
    guint uploads)
{
  g_autofree gchar *expected = g_strdup_printf ("%u/%u/0", frames, uploads);

  g_assert_cmpstr (element_stats (element_named (pipeline, name)), ==,
      expected);
}

/* A decoder may lose the last frame before the change, so the test counts. */
static void
test_decoder (gconstpointer data)
{
  const Clip *clip = data;

  if (!have_shared_cuda () || !have_elements (clip->decoder))
    return;

  g_autoptr (GstElement) on_gpu = decode (clip, CUDA_CAPS);
  g_autoptr (GstElement) on_host = decode (clip, "video/x-raw");
  guint frames = 0;
  guint small_frames = 0;
  for (;; frames++) {
    g_autoptr (GstSample) actual = pull (on_gpu);
    g_autoptr (GstSample) expected = pull (on_host);

    g_assert_cmpint (!actual, ==, !expected);
    if (!actual)
      break;

    const GstCaps *caps = gst_sample_get_caps (actual);
    g_assert_true (gst_caps_is_equal (caps, gst_sample_get_caps (expected)));
    assert_filtered ("", caps, gst_sample_get_buffer (expected),
        gst_sample_get_buffer (actual));
    small_frames += video_info (caps).height == 146;
  }
  g_test_message ("%u small frames of %u", small_frames, frames);
  g_assert_cmpuint (small_frames, >=, 2);
  g_assert_cmpuint (frames - small_frames, >=, 4);
  g_assert_cmpstr (pipeline_run (on_gpu), ==, "");
  g_assert_cmpstr (pipeline_run (on_host), ==, "");
  assert_stats (on_gpu, "first", frames, 0);
  assert_stats (on_gpu, "last", frames, 0);
  assert_stats (on_host, "first", frames, frames);
}

/* An application's context steers the elements to another device here. */
static void
test_follows_the_frames (void)
{
  g_autoptr (ClfDevice) cpu = clf_device_open ("cpu", NULL);
  g_autoptr (GstContext)
      context = gst_context_new ("gst.clfilters.device", TRUE);

  if (!cpu)
    g_test_skip ("There is no CPU device");
  if (!cpu || !have_shared_cuda ())
    return;

  g_autoptr (GstElement) pipeline = pipeline_new (
      "videotestsrc num-buffers=3 ! video/x-raw,format=NV12 ! cudaupload ! "
      "medianfilter ! histeq name=a ! fakesink");
  g_autofree gchar *name = NULL;

  gst_structure_set (gst_context_writable_structure (context), "device",
      G_TYPE_STRING, "cpu", "automatic", G_TYPE_BOOLEAN, TRUE, NULL);
  gst_element_set_context (pipeline, context);
  g_assert_cmpstr (pipeline_run (pipeline), ==, "");
  g_object_get (element_named (pipeline, "a"), "device-name", &name, NULL);
  assert_contains (name, "NVIDIA");
  g_assert_cmpstr (element_stats (element_named (pipeline, "a")), ==, "3/0/0");
}

static guint
count_descriptors (void)
{
  g_autoptr (GDir) directory = g_dir_open ("/proc/self/fd", 0, NULL);
  guint count = 0;

  while (g_dir_read_name (directory))
    count++;
  return count;
}

static void
test_early_stops (void)
{
  if (!have_shared_cuda ())
    return;

  g_autoptr (GstElement) pipeline = pipeline_new (
      "videotestsrc ! video/x-raw,format=NV12,width=640,height=360 ! " UPLOAD
      "medianfilter ! " CUDA_CAPS " ! queue ! histeq name=a ! queue" DOWNLOAD
      " ! fakesink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  Usage before = { 0 };
  guint descriptors = 0;

  for (guint i = 0; i < 30; i++) {
    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    if (i % 3 == 0)
      gst_element_get_state (pipeline, NULL, NULL, RIG_TIMEOUT);
    g_usleep ((gulong) i * 700);
    g_assert_cmpstr (bus_error (bus), ==, "");
    pipeline_stop (pipeline);
    if (i == 9) {
      before = intercept_usage ();
      descriptors = count_descriptors ();
    }
  }
  g_assert_cmpint (intercept_usage ().cuda_copies, >, before.cuda_copies);
  g_assert_cmpint (intercept_usage ().objects, ==, before.objects);
  g_assert_cmpuint (count_descriptors (), <=, descriptors);
}

static Rig *keeps_device_open;

static void
test_nothing_is_left (void)
{
  rig_free (keeps_device_open);
  g_assert_cmpint (intercept_usage ().objects, ==, 0);
}

int
main (int argc, char **argv)
{
  /* This would stop the elements from following the frames. */
  g_unsetenv ("GST_CLFILTERS_DEVICE");
  rig_init (&argc, &argv);
  keeps_device_open = rig_new ("histeq", NULL, 0, 0);
  g_test_add_func ("/cuda/not-offered-on-a-cpu", test_not_offered_on_a_cpu);

  g_test_add_func ("/cuda/results-outlive-the-pipeline",
      test_results_outlive_the_pipeline);
  g_test_add_func ("/cuda/drawing-is-forgotten", test_drawing_is_forgotten);
  g_test_add_func ("/cuda/ipc-sink", test_ipc_sink);
  g_test_add_func ("/cuda/formats", test_formats);
  g_test_add_func ("/cuda/follows-the-frames", test_follows_the_frames);
  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++) {
    g_autofree gchar *path = g_strconcat ("/cuda/pairs/", pairs[i].name, NULL);
    g_test_add_data_func (path, &pairs[i], test_pair);
  }
  g_test_add_func ("/cuda/early-stops", test_early_stops);
  for (guint i = 0; i < G_N_ELEMENTS (routes); i++) {
    g_autofree gchar *path =
        g_strconcat ("/cuda/routes/", routes[i].name, NULL);
    g_test_add_data_func (path, &routes[i], test_route);
  }
  g_test_add_data_func ("/cuda/decoders/nv12",
      &(Clip){ "two-sizes.h264", "h264parse", "nvh264dec" }, test_decoder);
  g_test_add_data_func ("/cuda/decoders/p010",
      &(Clip){ "two-sizes-10-bit.h265", "h265parse", "nvh265dec" },
      test_decoder);
  g_test_add_func ("/afterwards/nothing-is-left", test_nothing_is_left);
  return g_test_run ();
}

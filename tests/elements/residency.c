/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that frames stay on the device between filters, and that they are
 * right wherever they go from there. */

#include <gst/app/gstappsink.h>
#include <gst/app/gstappsrc.h>
#include <string.h>

#include "rig.h"

#define FRAMES 12
#define CONTEXT_TYPE "gst.clfilters.device"

static void
test_chain (gconstpointer between)
{
  g_autofree gchar *chain = g_strdup_printf (
      "medianfilter name=a ! %s ! minmaxfilter name=b ! %s ! histeq name=c",
      (const gchar *) between, (const gchar *) between);
  g_autoptr (Rig) rig = rig_new (chain, "NV12", 66, 34);

  for (guint i = 0; i < FRAMES; i++)
    rig_check (rig, i);
  g_assert_cmpstr (element_stats (rig_element (rig, "a")), ==, "12/12/0");
  g_assert_cmpstr (element_stats (rig_element (rig, "b")), ==, "12/0/0");
  g_assert_cmpstr (element_stats (rig_element (rig, "c")), ==, "12/0/12");
}

/* Feeds random frames to the appsrc "in" of a playing pipeline. */
static void
feed (GstElement *pipeline, const GstCaps *caps, guint first, guint count)
{
  GstAppSrc *src = GST_APP_SRC (element_named (pipeline, "in"));

  gst_app_src_set_caps (src, caps);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (guint i = first; i < first + count; i++)
    gst_app_src_push_buffer (src, video_random (caps, i));
}

static GstBuffer *
pull (GstElement *pipeline, const gchar *sink)
{
  g_autoptr (GstSample) sample =
      gst_app_sink_try_pull_sample (GST_APP_SINK (element_named (pipeline,
                                        sink)),
          RIG_TIMEOUT);

  g_assert_nonnull (sample);
  return gst_buffer_ref (gst_sample_get_buffer (sample));
}

static void
test_tee (void)
{
  g_autoptr (GstCaps) caps = video_caps ("I420", 66, 34);
  g_autoptr (GstElement) pipeline = pipeline_new (
      "appsrc name=in format=time ! medianfilter name=a ! tee name=t "
      "t. ! queue ! appsink name=cpu  t. ! queue ! minmaxfilter name=b ! "
      "appsink name=gpu "
      "t. ! queue ! videobalance brightness=0.5 ! histeq name=c ! fakesink");

  feed (pipeline, caps, 0, FRAMES);
  for (guint i = 0; i < FRAMES; i++) {
    g_autoptr (GstBuffer) in = video_random (caps, i);
    g_autoptr (GstBuffer) cpu = pull (pipeline, "cpu");
    g_autoptr (GstBuffer) gpu = pull (pipeline, "gpu");
    assert_filtered ("medianfilter", caps, in, cpu);
    assert_filtered ("medianfilter ! minmaxfilter", caps, in, gpu);
  }
  gst_app_src_end_of_stream (GST_APP_SRC (element_named (pipeline, "in")));
  g_assert_cmpstr (pipeline_run (pipeline), ==, "");
  g_assert_cmpstr (element_stats (element_named (pipeline, "a")), ==,
      "12/12/12");
  g_assert_cmpstr (element_stats (element_named (pipeline, "b")), ==,
      "12/0/12");
  g_assert_cmpstr (element_stats (element_named (pipeline, "c")), ==,
      "12/12/0");
}

static GstPadProbeReturn
note_memory (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstMemory ***next = data;

  *(*next)++ = gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (info), 0);
  return GST_PAD_PROBE_OK;
}

/* The first filter would have to wait for the second one's kernels, and with it
 * any other branch, if it got the buffer back at once. */
static void
test_busy_results_are_not_reused (void)
{
  g_autoptr (Rig) rig =
      rig_new ("medianfilter ! identity name=between ! queue ! minmaxfilter",
          "GRAY8", 64, 32);
  GstMemory *seen[FRAMES];
  GstMemory **next = seen;

  gst_pad_add_probe (rig_element (rig, "between")->srcpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, note_memory, &next, NULL);
  for (guint i = 0; i < FRAMES; i++) {
    g_autoptr (GstQuery) drain = gst_query_new_drain ();
    rig_check (rig, i);
    gst_pad_peer_query (rig->harness->srcpad, drain);
    g_assert_true (i == 0 || seen[i] != seen[i - 1]);
    g_assert_true (i < 2 || seen[i] == seen[i - 2]);
  }
}

/* Several threads copy a large frame to pinned memory. */
static void
test_large_pageable_frames (void)
{
  g_autoptr (Rig) rig = rig_new ("histeq", "GRAY16_LE", 1500, 1401);

  for (guint i = 0; i < 3; i++)
    rig_check (rig, i);
}

static void
test_unread_results_stay (void)
{
  g_autoptr (GstElement) pipeline =
      pipeline_new ("videotestsrc num-buffers=12 ! video/x-raw,format=NV12 ! "
                    "medianfilter name=a ! fakesink");

  g_assert_cmpstr (pipeline_run (pipeline), ==, "");
  g_assert_cmpstr (element_stats (element_named (pipeline, "a")), ==,
      "12/12/0");
}

static void
test_offered_pool (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter", "I420", 66, 34);
  g_autoptr (GstQuery) query = gst_query_new_allocation (rig->caps, TRUE);
  g_autoptr (GstBufferPool) pool = NULL;
  GstVideoAlignment alignment = { 16, 9, 32, 7, { 63, 63, 63 } };
  GstVideoInfo info = video_info (rig->caps);
  guint least;
  guint most;

  g_assert_true (gst_pad_peer_query (rig->harness->srcpad, query));
  g_assert_true (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE,
      NULL));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, &least, &most);
  g_assert_cmpuint (least, ==, 2);
  g_assert_cmpuint (most, ==, 0);

  GstStructure *config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_allocator (config, NULL,
      &(GstAllocationParams){ .align = 63, .prefix = 64 });
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_config_add_option (config,
      GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  gst_buffer_pool_config_set_video_alignment (config, &alignment);
  g_assert_true (gst_buffer_pool_set_config (pool, config) &&
      gst_buffer_pool_set_active (pool, TRUE));

  for (guint i = 0; i < FRAMES; i++) {
    g_autoptr (GstBuffer) in = video_random (rig->caps, i);
    g_autoptr (GstBuffer) pooled = NULL;
    GstVideoFrame from;
    GstVideoFrame to;

    g_assert_cmpint (gst_buffer_pool_acquire_buffer (pool, &pooled, NULL), ==,
        GST_FLOW_OK);
    g_assert_true (gst_memory_is_type (gst_buffer_peek_memory (pooled, 0),
        "ClfMemory"));
    g_assert_true (gst_video_frame_map (&from, &info, in, GST_MAP_READ));
    g_assert_true (gst_video_frame_map (&to, &info, pooled, GST_MAP_READWRITE));
    gst_video_frame_copy (&to, &from);

    /* The frame is still mapped, as a decoder's frames are. */
    g_autoptr (GstBuffer)
        out = gst_harness_push_and_pull (rig->harness, gst_buffer_ref (pooled));
    gst_video_frame_unmap (&from);
    gst_video_frame_unmap (&to);
    assert_filtered (rig->chain, rig->caps, in, out);
  }
  gst_buffer_pool_set_active (pool, FALSE);
}

static void
test_after_the_pipeline (void)
{
  g_autoptr (GstCaps) caps = video_caps ("GRAY8", 64, 32);
  GstBuffer *in[4];
  GstBuffer *out[4];
  Rig *rig = rig_new ("medianfilter", "GRAY8", 64, 32);

  for (guint i = 0; i < 4; i++) {
    in[i] = video_random (caps, i);
    out[i] = rig_filter (rig, in[i]);
  }
  rig_free (rig);

  g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (out[0]);
  assert_filtered ("medianfilter", caps, in[0], copy);

  g_autoptr (GstBuffer)
      halves = gst_buffer_append (gst_buffer_copy_region (out[1],
                                      GST_BUFFER_COPY_MEMORY, 0, 100),
          gst_buffer_copy_region (out[1], GST_BUFFER_COPY_MEMORY, 100, -1));
  assert_filtered ("medianfilter", caps, in[1], halves);

  /* A write to part of it keeps the rest, and the next filter sees it. */
  g_autoptr (Rig) next = rig_new ("minmaxfilter mode=max", "GRAY8", 64, 32);
  g_auto (ClfFrame) expected = video_to_picture (in[2], caps);
  reference_run (&(Filter){ FILTER_MEDIAN, .median = { { 1, 1 }, 50 } },
      &expected, &expected);
  memset (expected.data, 255, 10);
  gst_buffer_memset (out[2], 0, 255, 10);
  g_assert_cmpint (gst_buffer_memcmp (out[2], 0, expected.data, expected.size),
      ==, 0);
  g_autoptr (GstBuffer) dilated = rig_filter (next, out[2]);
  assert_filtered (next->chain, caps, out[2], dilated);

  g_autoptr (GstBuffer) resident = rig_filter (next, out[3]);
  assert_filtered ("medianfilter ! minmaxfilter mode=max", caps, in[3],
      resident);
  for (guint i = 0; i < 4; i++) {
    gst_buffer_unref (in[i]);
    gst_buffer_unref (out[i]);
  }
}

/* Each pair must give the same frames whether or not system memory lies between
 * its two elements. */
typedef struct {
  const gchar *name, *needs, *before, *after;
} Neighbours;

static const Neighbours neighbours[] = {
  { "textoverlay", "textoverlay", "medianfilter",
      "textoverlay text=Text font-desc=60 ! minmaxfilter" },
  { "decoder", "x264enc avdec_h264", "x264enc threads=1 ! avdec_h264",
      "medianfilter" },
  { "encoder", "x264enc avdec_h264", "medianfilter",
      "x264enc threads=1 ! avdec_h264" },
  { "compositor", "compositor", "medianfilter",
      "compositor ! video/x-raw,format=I420" },
};

static void
test_neighbours (gconstpointer data)
{
  const Neighbours *pair = data;
  const gchar *through_host =
      "identity drop-allocation=true ! videoconvert ! video/x-raw,format=YV12 "
      "! videoconvert ! video/x-raw,format=I420";
  g_autoptr (GstCaps) caps = video_caps ("I420", 320, 180);
  GstElement *pipelines[2];

  if (!have_elements (pair->needs))
    return;
  for (guint i = 0; i < 2; i++) {
    pipelines[i] = pipeline_new (
        "videotestsrc num-buffers=20 pattern=zone-plate kx2=20 ky2=20 kt=1 ! "
        "video/x-raw,format=I420,width=320,height=180 ! %s ! %s ! %s ! appsink "
        "name=out sync=false max-buffers=2",
        pair->before, i ? through_host : "queue", pair->after);
    gst_element_set_state (pipelines[i], GST_STATE_PLAYING);
  }
  for (guint frame = 0; frame < 20; frame++) {
    g_autoptr (GstBuffer) direct = pull (pipelines[0], "out");
    g_autoptr (GstBuffer) expected = pull (pipelines[1], "out");
    assert_filtered ("", caps, expected, direct);
  }
  for (guint i = 0; i < 2; i++) {
    g_assert_cmpstr (pipeline_run (pipelines[i]), ==, "");
    gst_object_unref (pipelines[i]);
  }
}

static gboolean
have_two_devices (void)
{
  g_autofree gchar *list = clf_device_list (NULL);

  if (!strstr (list, "\n1: "))
    g_test_skip ("There is only one device");
  return !g_test_failed ();
}

static void
test_two_devices (void)
{
  if (!have_two_devices ())
    return;

  g_autoptr (Rig) rig = rig_new ("medianfilter name=a device=0 ! minmaxfilter "
                                 "name=b device=1 ! histeq name=c device=0",
      "NV12", 66, 34);
  for (guint i = 0; i < FRAMES; i++)
    rig_check (rig, i);
  g_assert_cmpstr (element_stats (rig_element (rig, "b")), ==, "12/12/12");
}

static void
test_context_from_application (void)
{
  g_autoptr (GstElement) pipeline =
      pipeline_new ("videotestsrc num-buffers=1 ! medianfilter ! fakesink");
  g_autoptr (GstContext) context = gst_context_new (CONTEXT_TYPE, TRUE);

  gst_structure_set (gst_context_writable_structure (context), "device",
      G_TYPE_STRING, "from the context", NULL);
  gst_element_set_context (pipeline, context);
  assert_contains (pipeline_run (pipeline), "matches \"from the context\"");
}

static void
test_context_is_shared (void)
{
  g_autoptr (Rig)
      rig = rig_new ("medianfilter name=a ! histeq name=b", NULL, 0, 0);
  g_autoptr (GstContext)
      first = gst_element_get_context (rig_element (rig, "a"), CONTEXT_TYPE);
  g_autoptr (GstContext)
      second = gst_element_get_context (rig_element (rig, "b"), CONTEXT_TYPE);
  g_autoptr (GstMessage)
      message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_HAVE_CONTEXT);

  g_assert_nonnull (message);
  g_assert_nonnull (first);
  g_assert_true (first == second);
}

static void
test_device_by_name (void)
{
  g_autoptr (ClfDevice) device = clf_device_open ("0", NULL);
  g_autofree gchar *shouted =
      g_ascii_strup (clf_device_get_name (device) + 1, -1);
  g_autoptr (GstElement) pipeline = pipeline_new (
      "videotestsrc num-buffers=1 ! medianfilter name=a ! fakesink");
  g_autofree gchar *name = NULL;

  g_object_set (element_named (pipeline, "a"), "device", shouted, NULL);
  g_assert_cmpstr (pipeline_run (pipeline), ==, "");
  g_object_get (element_named (pipeline, "a"), "device-name", &name, NULL);
  g_assert_cmpstr (name, ==, clf_device_get_name (device));
}

static void
test_device_by_uuid (void)
{
  g_autoptr (ClfDevice) device = clf_device_open ("auto", NULL);

  if (!clf_device_get_uuid (device)) {
    g_test_skip ("The driver gives no UUID");
    return;
  }

  g_autofree gchar *shouted = g_ascii_strup (clf_device_get_uuid (device), -1);
  g_autofree gchar *selector = g_strconcat ("GPU-", shouted, NULL);
  g_autoptr (ClfDevice) same = clf_device_open (selector, NULL);
  g_assert_true (g_uuid_string_is_valid (clf_device_get_uuid (device)));
  g_assert_nonnull (same);
  g_assert_cmpstr (clf_device_get_uuid (same), ==,
      clf_device_get_uuid (device));
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_data_func ("/residency/queue", "queue", test_chain);
  g_test_add_data_func ("/residency/tee", "tee", test_chain);
  g_test_add_data_func ("/residency/capsfilter", "capsfilter caps=video/x-raw",
      test_chain);
  g_test_add_data_func ("/residency/dropped-allocation",
      "identity drop-allocation=true", test_chain);
  g_test_add_data_func ("/residency/neutral-filter", "medianfilter radius=0",
      test_chain);
  g_test_add_func ("/residency/branches", test_tee);
  g_test_add_func ("/residency/unread-results", test_unread_results_stay);
  g_test_add_func ("/residency/busy-results", test_busy_results_are_not_reused);
  g_test_add_func ("/memory/large-pageable", test_large_pageable_frames);
  g_test_add_func ("/memory/offered-pool", test_offered_pool);
  g_test_add_func ("/memory/after-the-pipeline", test_after_the_pipeline);
  for (guint i = 0; i < G_N_ELEMENTS (neighbours); i++) {
    g_autofree gchar *path =
        g_strconcat ("/neighbours/", neighbours[i].name, NULL);
    g_test_add_data_func (path, &neighbours[i], test_neighbours);
  }
  g_test_add_func ("/devices/two-in-a-chain", test_two_devices);
  g_test_add_func ("/devices/context-from-application",
      test_context_from_application);
  g_test_add_func ("/devices/context-is-shared", test_context_is_shared);
  g_test_add_func ("/devices/by-name", test_device_by_name);
  g_test_add_func ("/devices/by-uuid", test_device_by_uuid);
  return rig_run_tests ();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks long runs, many threads, and everything changing at once. */

#include <gst/app/gstappsink.h>
#include <malloc.h>

#include "intercept.h"
#include "rig.h"
#include "variants.h"

#define SMALL "video/x-raw,format=GRAY8,width=32,height=16"
#define HEAP_SLACK (256 << 10)

static gssize
heap_bytes (void)
{
  const struct mallinfo2 heap = mallinfo2 ();

  return (gssize) (heap.uordblks + heap.hblkhd);
}

static void
assert_no_gstreamer_leaks (void)
{
  GList *tracers = gst_tracing_get_active_tracers ();
  g_autoptr (GstStructure) live = NULL;

  g_assert_nonnull (tracers);
  g_signal_emit_by_name (tracers->data, "get-live-objects", &live);
  g_list_free_full (tracers, gst_object_unref);

  g_autofree gchar *text =
      gst_value_serialize (gst_structure_get_value (live, "live-objects-list"));
  g_assert_cmpstr (text, ==, "{  }");
}

static void
run_cycles (guint count)
{
  for (guint i = 0; i < count; i++) {
    g_autoptr (GstElement) pipeline =
        pipeline_new ("videotestsrc num-buffers=2 ! " SMALL
                      " ! medianfilter ! histeq ! fakesink dump=false");
    g_assert_cmpstr (pipeline_run (pipeline), ==, "");
  }
}

static void
test_cycles (void)
{
  /* Drivers take long over a context, so most cycles find it open. */
  run_cycles (scaled_rounds (5));
  g_assert_cmpint (intercept_usage ().objects, ==, 0);

  Rig *keeps_device_open = rig_new ("histeq", NULL, 0, 0);
  run_cycles (50);
  const gssize before = heap_bytes ();
  run_cycles (scaled_rounds (1000));
  g_assert_cmpint (heap_bytes (), <, before + HEAP_SLACK);
  rig_free (keeps_device_open);
  g_assert_cmpint (intercept_usage ().objects, ==, 0);
  assert_no_gstreamer_leaks ();
}

static void
pass_frames (Rig *rig, guint count)
{
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);
  guint8 first;

  for (guint i = 0; i < count; i++) {
    g_autoptr (GstBuffer) out = rig_filter (rig, in);
    g_assert_cmpuint (gst_buffer_extract (out, 0, &first, 1), ==, 1);
  }
  rig_check (rig, count);
}

static void
test_long_run (void)
{
  Rig *rig = rig_new ("medianfilter ! minmaxfilter", "GRAY8", 32, 16);

  pass_frames (rig, 1000);
  const gssize before = heap_bytes ();
  const Usage usage = intercept_usage ();
  pass_frames (rig, scaled_rounds (100000));
  g_assert_cmpint (heap_bytes (), <, before + HEAP_SLACK);
  g_assert_cmpint (intercept_usage ().allocations, ==, usage.allocations);
  rig_free (rig);
  g_assert_cmpint (intercept_usage ().objects, ==, 0);
  assert_no_gstreamer_leaks ();
}

static gpointer
run_own_pipeline (gpointer seed)
{
  for (guint round = 0; round < 3; round++) {
    g_autoptr (Rig)
        rig = rig_new ("medianfilter ! queue ! minmaxfilter radius=3 ! histeq",
            "GRAY8", 40 + GPOINTER_TO_UINT (seed), 30);
    for (guint frame = 0; frame < 15; frame++)
      rig_check (rig, GPOINTER_TO_UINT (seed) * 100 + frame);
  }
  return NULL;
}

static void
test_threads (void)
{
  GThread *threads[16];

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] =
        g_thread_new ("pipeline", run_own_pipeline, GUINT_TO_POINTER (i));
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
  g_assert_cmpint (intercept_usage ().objects, ==, 0);
}

/* Picks each frame's settings as it enters, and attaches them and a copy of it
 * for the check at the far end. */
static GstPadProbeReturn
stir (GstPad *pad, GstPadProbeInfo *info, gpointer rand)
{
  static const gchar *const shapes[] = { "box", "cross", "disk" };
  GstBuffer *buffer = info->data = gst_buffer_make_writable (info->data);
  const gint radius = g_rand_int_range (rand, 0, 5);
  const gchar *shape = PICK (rand, shapes);
  g_autofree gchar *chain = g_strdup_printf (
      "medianfilter radius=%d shape=%s ! minmaxfilter ! histeq", radius, shape);
  g_autoptr (GstBuffer) input = gst_buffer_copy_deep (buffer);
  g_autoptr (GstCaps) note = gst_caps_new_simple ("note", "chain",
      G_TYPE_STRING, chain, "input", GST_TYPE_BUFFER, input, NULL);

  g_object_set (GST_PAD_PARENT (pad), "radius", radius, NULL);
  gst_util_set_object_arg (G_OBJECT (GST_PAD_PARENT (pad)), "shape", shape);
  gst_buffer_add_reference_timestamp_meta (buffer, note, 0, 0);
  return GST_PAD_PROBE_OK;
}

static void
check_next_frame (GstElement *pipeline)
{
  g_autoptr (GstSample) sample =
      gst_app_sink_try_pull_sample (GST_APP_SINK (element_named (pipeline,
                                        "out")),
          RIG_TIMEOUT);

  g_assert_cmpstr (bus_error (GST_ELEMENT_BUS (pipeline)), ==, "");
  g_assert_nonnull (sample);
  GstBuffer *out = gst_sample_get_buffer (sample);
  const GstStructure *note = gst_caps_get_structure (
      gst_buffer_get_reference_timestamp_meta (out, NULL)->reference, 0);
  assert_filtered (gst_structure_get_string (note, "chain"),
      gst_sample_get_caps (sample),
      gst_value_get_buffer (gst_structure_get_value (note, "input")), out);
}

static void
test_storm (void)
{
  static const gchar *const formats[] = { "GRAY8", "GRAY16_LE", "NV12", "I420",
    "RGBA" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GRand) stirring = g_rand_new_with_seed (2);
  g_autoptr (GstElement) pipeline = pipeline_new (
      "videotestsrc pattern=snow ! capsfilter name=caps "
      "caps-change-mode=delayed caps=" SMALL
      " ! medianfilter name=first ! queue max-size-buffers=3 ! minmaxfilter ! "
      "histeq ! appsink name=out sync=false max-buffers=2");

  gst_pad_add_probe (element_named (pipeline, "first")->sinkpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, stir, stirring, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (guint step = 0; step < scaled_rounds (1500); step++) {
    check_next_frame (pipeline);
    if (one_in (rand, 10)) {
      g_assert_true (gst_element_seek_simple (pipeline, GST_FORMAT_TIME,
          GST_SEEK_FLAG_FLUSH, g_rand_int_range (rand, 0, 100) * GST_SECOND));
    } else if (one_in (rand, 10)) {
      g_autoptr (GstCaps) caps = video_caps (PICK (rand, formats),
          g_rand_int_range (rand, 1, 70), g_rand_int_range (rand, 1, 40));
      g_object_set (element_named (pipeline, "caps"), "caps", caps, NULL);
    }
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

/* No setting but the window is compiled in, and a new window never makes a
 * frame wait. */
static void
test_settings_build_nothing (void)
{
  static const gchar *const changes[][3] = {
    { "a", "radius", "9" },
    { "a", "threshold", "5" },
    { "a", "luma-only", "true" },
    { "a", "shape", "disk" },
    { "b", "mode", "tophat" },
    { "b", "radius", "40" },
    { "c", "sigma-range", "0" },
    { "c", "luma-only", "true" },
    { "c", "sigma-space", "5" },
    { "d", "method", "clahe" },
    { "d", "clip-limit", "3" },
    { "e", "strength", "2" },
  };
  g_autoptr (Rig) rig = rig_new (
      "medianfilter name=a radius=0 ! minmaxfilter name=b ! bilateral name=c "
      "sigma-range=9 ! histeq name=d ! cameradenoise name=e strength=0",
      "NV12", 64, 32);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);

  gst_buffer_unref (rig_filter (rig, in));
  const gint builds = intercept_usage ().builds;
  for (guint i = 0; i < G_N_ELEMENTS (changes); i++) {
    gst_util_set_object_arg (G_OBJECT (rig_element (rig, changes[i][0])),
        changes[i][1], changes[i][2]);
    gst_buffer_unref (rig_filter (rig, in));
    g_assert_cmpint (intercept_usage ().builds, ==, builds);
  }
}

int
main (int argc, char **argv)
{
  g_setenv ("GST_TRACERS",
      "leaks(filters=\"GstElement,GstPad,GstBufferPool,GstAllocator,GstBuffer,"
      "GstMemory,GstCaps,GstContext,GstEvent,GstMessage,GstQuery\")",
      TRUE);
  rig_init (&argc, &argv);
  g_test_add_func ("/stress/cycles", test_cycles);
  g_test_add_func ("/stress/long-run", test_long_run);
  g_test_add_func ("/stress/threads", test_threads);
  g_test_add_func ("/stress/storm", test_storm);
  g_test_add_func ("/stress/settings-build-nothing",
      test_settings_build_nothing);
  return g_test_run ();
}

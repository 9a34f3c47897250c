/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that many pipelines, long runs and many threads leak nothing. */

#include <malloc.h>

#include "intercept.h"
#include "rig.h"
#include "variants.h"

#define SMALL "video/x-raw,format=GRAY8,width=32,height=16"
#define HEAP_SLACK (256 << 10)

/* A sanitiser has a heap of its own, so this is 0 there. It finds leaks itself.
 */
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
  return rig_run_tests ();
}

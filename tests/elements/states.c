/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks what arrives while an element starts or stops, or after it has. */

#include <stdatomic.h>

#include "rig.h"
#include "variants.h"

static gboolean
offers_pool (GstPad *sink, GstCaps *caps)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) pool = NULL;
  g_autoptr (GstBuffer) buffer = NULL;

  if (!gst_pad_query (sink, query) ||
      gst_query_get_n_allocation_pools (query) == 0)
    return FALSE;
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  g_assert_true (gst_buffer_pool_set_active (pool, TRUE));
  g_assert_cmpint (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), ==,
      GST_FLOW_OK);
  g_assert_cmpuint (gst_buffer_memset (buffer, 0, 1, 1), ==, 1);
  gst_buffer_pool_set_active (pool, FALSE);
  return TRUE;
}

static void
test_query_after_stop (void)
{
  g_autoptr (Rig) rig = rig_new ("histeq name=filter", "GRAY8", 64, 32);
  GstElement *filter = rig_element (rig, "filter");

  rig_check (rig, 1);
  g_assert_true (offers_pool (filter->sinkpads->data, rig->caps));
  gst_element_set_state (filter, GST_STATE_READY);
  g_assert_false (offers_pool (filter->sinkpads->data, rig->caps));
  g_assert_cmpstr (bus_warning (rig->bus), ==, "");
}

/* The pipeline is stopped at any point from negotiation to the first frames. */
static void
test_stop_at_once (void)
{
  g_autoptr (Rig) keeps_kernels = rig_new ("histeq", "GRAY8", 64, 32);
  g_autoptr (GstElement) pipeline =
      pipeline_new ("videotestsrc ! video/x-raw,format=GRAY8,width=64,"
                    "height=32 ! queue ! histeq name=filter ! fakesink");

  rig_check (keeps_kernels, 1);
  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (pipeline), FALSE);
  for (guint cycle = 0; cycle < scaled_rounds (2000); cycle++) {
    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    g_usleep (cycle * 37 % 1000);
    g_assert_cmpint (gst_element_set_state (pipeline, GST_STATE_NULL), ==,
        GST_STATE_CHANGE_SUCCESS);

    GstMessage *message;
    while ((message = gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline),
                GST_MESSAGE_ERROR))) {
      g_assert_cmpstr (GST_MESSAGE_SRC_NAME (message), !=, "filter");
      gst_message_unref (message);
    }
  }
}

typedef struct {
  GstElement *filter;
  GstCaps *caps;
  GMutex flush_lock; /* A flush must not part a frame from its segment. */
  atomic_bool done;
  atomic_uint pools;
} Meddler;

/* Does all that another thread may do to an element, in whatever state. */
static gpointer
meddle (gpointer data)
{
  Meddler *meddler = data;
  GstPad *sink = meddler->filter->sinkpads->data;

  while (!meddler->done) {
    g_autoptr (GstQuery)
        context = gst_query_new_context ("gst.clfilters.device");
    g_autofree gchar *name = NULL;
    gdouble noise;

    meddler->pools += offers_pool (sink, meddler->caps);
    gst_pad_query (sink, context);
    g_object_set (meddler->filter, "device", "auto", "strength", 1.0, NULL);
    g_object_get (meddler->filter, "device-name", &name, "noise", &noise, NULL);
    element_stats (meddler->filter);
    g_mutex_lock (&meddler->flush_lock);
    gst_pad_send_event (sink, gst_event_new_flush_start ());
    gst_pad_send_event (sink, gst_event_new_flush_stop (TRUE));
    g_mutex_unlock (&meddler->flush_lock);
    g_usleep (50);
  }
  return NULL;
}

static void
test_meddling (void)
{
  g_autoptr (Rig) keeps_kernels = rig_new ("cameradenoise", "GRAY8", 64, 32);
  g_autoptr (Rig) rig = rig_new ("cameradenoise name=filter", NULL, 0, 0);
  g_autoptr (GstBuffer) in = video_random (keeps_kernels->caps, 1);
  g_autoptr (GstBuffer) expected = rig_filter (keeps_kernels, in);
  Meddler meddler = { rig_element (rig, "filter"), keeps_kernels->caps };
  GstPad *sink = meddler.filter->sinkpads->data;
  GThread *thread = g_thread_new ("meddler", meddle, &meddler);
  guint frames = 0;
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  for (guint cycle = 0; cycle < scaled_rounds (1000); cycle++) {
    gst_element_set_state (meddler.filter, GST_STATE_READY);
    gst_element_set_state (meddler.filter, GST_STATE_PLAYING);
    g_mutex_lock (&meddler.flush_lock);
    gst_pad_send_event (sink, gst_event_new_stream_start ("test"));
    gst_pad_send_event (sink, gst_event_new_caps (meddler.caps));
    gst_pad_send_event (sink, gst_event_new_segment (&segment));
    gst_pad_chain (sink, gst_buffer_ref (in));
    g_mutex_unlock (&meddler.flush_lock);
    g_usleep (100);

    g_autoptr (GstBuffer) out = gst_harness_try_pull (rig->harness);
    if (out)
      assert_filtered ("", meddler.caps, expected, out);
    frames += out != NULL;
  }
  meddler.done = TRUE;
  g_thread_join (thread);
  g_assert_cmpstr (bus_error (rig->bus), ==, "");
  g_assert_cmpuint (frames, >, 0);
  g_assert_cmpuint (meddler.pools, >, 0);
}

static void
test_caps_return_after_refusal (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter name=filter", "GRAY8", 64, 32);
  g_autoptr (GstCaps) huge = video_caps ("GRAY8", CLF_MAX_SIZE + 1, 32);
  GstPad *sink = rig_element (rig, "filter")->sinkpads->data;

  rig_check (rig, 1);
  g_assert_false (gst_pad_send_event (sink, gst_event_new_caps (huge)));
  assert_contains (bus_warning (rig->bus), "must be from 1x1");
  g_assert_true (gst_pad_send_event (sink, gst_event_new_caps (rig->caps)));
  rig_check (rig, 2);
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_func ("/states/query-after-stop", test_query_after_stop);
  g_test_add_func ("/states/stop-at-once", test_stop_at_once);
  g_test_add_func ("/states/meddling", test_meddling);
  g_test_add_func ("/states/caps-return-after-refusal",
      test_caps_return_after_refusal);
  return g_test_run ();
}

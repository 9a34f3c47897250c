/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks what changes while playing: properties, caps, time and flushes. */

#include <gst/app/gstappsink.h>
#include <gst/controller/controller.h>
#include <locale.h>

#include "log.h"
#include "rig.h"

#define CHAIN "medianfilter ! minmaxfilter ! bilateral ! histeq ! cameradenoise"

static void
set_radius (Rig *rig, const gchar *element, gint radius)
{
  g_object_set (rig_element (rig, "filter"), "radius", radius, NULL);
  g_free (rig->chain);
  rig->chain = g_strdup_printf ("%s radius=%d", element, radius);
}

/* The general kernel carries the stream until the specialised one is ready, and
 * every frame on the way is right. */
static void
test_takeover (gconstpointer name)
{
  const GstClockTime deadline = gst_util_get_timestamp () + RIG_TIMEOUT;
  g_autofree gchar *chain = g_strconcat (name, " name=filter", NULL);
  g_autoptr (Rig) rig = rig_new (chain, "GRAY8", 200, 70);

  for (gint radius = 1; radius <= 2; radius++) {
    const guint specialised = log_count_specialised ();

    set_radius (rig, name, radius);
    rig_check (rig, 0);
    g_assert_cmpuint (log_count_specialised (), ==, specialised);
    for (guint seed = 1; log_count_specialised () == specialised; seed++) {
      g_assert_cmpuint (gst_util_get_timestamp (), <, deadline);
      g_usleep (100 * G_TIME_SPAN_MILLISECOND);
      rig_check (rig, seed);
    }
  }
}

/* Each frame has the latest window, although that changes faster than kernels
 * are built. */
static void
test_radius_sweep (gconstpointer name)
{
  g_autofree gchar *chain = g_strconcat (name, " name=filter radius=0", NULL);
  g_autoptr (Rig) rig = rig_new (chain, "NV12", 66, 34);

  for (guint step = 0; step < 20; step++) {
    set_radius (rig, name, (gint) step % 16);
    rig_check (rig, step);
  }
}

static void
test_controller (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter name=filter", "GRAY8", 66, 34);
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  GstObject *filter = GST_OBJECT (rig_element (rig, "filter"));

  gst_object_add_control_binding (filter,
      gst_direct_control_binding_new_absolute (filter, "radius", source));
  for (guint frame = 0; frame < 4; frame++)
    gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source),
        frame * GST_SECOND / 30, 3 - frame);
  for (guint frame = 0; frame < 4; frame++) {
    g_free (rig->chain);
    rig->chain = g_strdup_printf ("medianfilter radius=%u", 3 - frame);
    rig_check (rig, frame);
  }
}

typedef struct {
  const gchar *format, *element;
  guint valid_min; /* The element cannot work with this value. */
  const gchar *warning;
} Unusable;

static void
check_unusable (const Unusable *unusable)
{
  g_autofree gchar *chain = g_strconcat (unusable->element, " name=f", NULL);
  g_autoptr (Rig) rig = rig_new (chain, unusable->format, 66, 34);
  g_autoptr (Rig) unstarted = rig_new (chain, unusable->format, 66, 34);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);

  for (guint round = 0; round < 2; round++) {
    g_object_set (rig_element (rig, "f"), "valid-min", 0, NULL);
    rig_check (rig, 2);
    g_object_set (rig_element (rig, "f"), "valid-min", unusable->valid_min,
        NULL);
    g_autoptr (GstBuffer) out = rig_filter_warned (rig, in, unusable->warning);
    assert_filtered (chain, rig->caps, in, out);
    rig_check (rig, 3);
  }

  g_object_set (rig_element (unstarted, "f"), "valid-min", unusable->valid_min,
      NULL);
  g_assert_cmpint (rig_push (unstarted, in), ==, GST_FLOW_ERROR);
  assert_contains (bus_error (unstarted->bus), unusable->warning);
}

static void
test_unusable_settings (void)
{
  static const Unusable cases[] = {
    { "GRAY8", "medianfilter valid-max=200", 201, "valid-min 201" },
    { "GRAY8", "minmaxfilter", 256, "No 8-bit sample" },
    { "GRAY8", "bilateral sigma-range=30 valid-max=200", 201, "valid-min 201" },
    { "GRAY8", "histeq valid-max=200", 201, "valid-min 201" },
    { "NV12", "medianfilter", 1, "gray and Bayer formats" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    check_unusable (&cases[i]);
}

/* The last usable settings are neutral ones, and the caps change meanwhile. */
static void
test_unusable_after_neutral (void)
{
  g_autoptr (Rig)
      rig = rig_new ("medianfilter name=f radius=0", "GRAY8", 66, 34);

  rig_check (rig, 1);
  g_object_set (rig_element (rig, "f"), "valid-min", 300, NULL);
  rig_check (rig, 2);
  rig_set_caps (rig, video_caps ("GRAY8", 64, 32));

  g_autoptr (GstBuffer) in = video_random (rig->caps, 3);
  gst_buffer_unref (rig_filter_warned (rig, in, "No 8-bit sample"));
  g_object_set (rig_element (rig, "f"), "radius", 1, NULL);
  rig_check (rig, 4);
}

static void
test_neutral (void)
{
  g_autoptr (Rig) rig = rig_new (
      "medianfilter radius=0 ! minmaxfilter radius=0 mode=range ! bilateral "
      "radius=0 ! histeq strength=0 ! cameradenoise strength=0 "
      "! fixedpattern stripes=false defects=false",
      "NV12", 66, 34);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);
  g_autoptr (GstBuffer) out = rig_filter (rig, in);

  g_assert_true (gst_buffer_peek_memory (in, 0) ==
      gst_buffer_peek_memory (out, 0));
}

static void
test_history_is_reset (gconstpointer chain)
{
  g_autoptr (Rig) rig = rig_new (chain, "GRAY8", 64, 64);
  g_autoptr (GstBuffer) first = video_random (rig->caps, 1);
  g_autoptr (GstBuffer) other = video_random (rig->caps, 2);
  g_autoptr (GstBuffer) fresh = rig_filter (rig, first);

  /* A larger change would be followed at once. */
  gst_buffer_memset (other, 0, 9, 300);
  for (guint how = 0; how < 3; how++) {
    gst_buffer_unref (rig_filter (rig, other));
    if (how == 1)
      rig_flush (rig);
    if (how == 2) {
      GstCaps *slower = gst_caps_copy (rig->caps);
      gst_caps_set_simple (slower, "framerate", GST_TYPE_FRACTION, 25, 1, NULL);
      rig_set_caps (rig, slower);
    }

    g_autoptr (GstBuffer) again = rig_filter (rig, first);
    g_autofree gchar *difference = video_differs ("", rig->caps, fresh, again);
    g_assert_cmpint (difference == NULL, ==, how > 0);
  }
}

static void
test_seek (void)
{
  g_autoptr (GstElement) pipeline = pipeline_new (
      "videotestsrc pattern=ball ! video/x-raw,format=I420,width=66,height=34 "
      "! tee name=t ! queue ! appsink name=in  t. ! queue ! medianfilter ! "
      "histeq ! appsink name=out");

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  for (guint second = 5; second-- > 0;) {
    gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    g_assert_true (gst_element_seek_simple (pipeline, GST_FORMAT_TIME,
        GST_SEEK_FLAG_FLUSH, (gint64) second * GST_SECOND));
    g_autoptr (GstSample)
        in = gst_app_sink_pull_preroll (GST_APP_SINK (element_named (pipeline,
            "in")));
    g_autoptr (GstSample)
        out = gst_app_sink_pull_preroll (GST_APP_SINK (element_named (pipeline,
            "out")));
    g_assert_cmpuint (GST_BUFFER_PTS (gst_sample_get_buffer (out)), ==,
        second * GST_SECOND);
    assert_filtered ("medianfilter ! histeq", gst_sample_get_caps (in),
        gst_sample_get_buffer (in), gst_sample_get_buffer (out));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

/* An appsrc that is left on its defaults gives such a stream. */
static void
test_untimed (void)
{
  g_autoptr (Rig) rig = rig_new ("histeq smoothing=1", "GRAY8", 64, 32);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_BYTES);
  gst_harness_push_event (rig->harness, gst_event_new_segment (&segment));
  g_autoptr (GstBuffer)
      out = gst_harness_push_and_pull (rig->harness, gst_buffer_ref (in));
  assert_filtered ("histeq", rig->caps, in, out);
}

static void
test_no_latency (void)
{
  g_autoptr (Rig) rig = rig_new (CHAIN, "NV12", 66, 34);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);

  gst_harness_set_upstream_latency (rig->harness, 7 * GST_MSECOND);
  for (guint frame = 1; frame < 4; frame++) {
    g_assert_cmpint (rig_push (rig, in), ==, GST_FLOW_OK);
    g_assert_cmpuint (gst_harness_buffers_received (rig->harness), ==, frame);
  }
  g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==,
      7 * GST_MSECOND);
}

static void
test_late_frames_are_dropped (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter name=filter", "NV12", 66, 34);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);

  rig_check (rig, 1);
  gst_harness_push_upstream_event (rig->harness,
      gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, 150 * GST_MSECOND, 0));
  for (guint frame = 1; frame < 10; frame++)
    g_assert_cmpint (rig_push (rig, in), ==, GST_FLOW_OK);

  g_autoptr (GstMessage)
      message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_QOS);
  g_assert_nonnull (message);
  g_assert_cmpstr (element_stats (rig_element (rig, "filter")), ==, "6/6/1");
}

static void
test_locale (void)
{
  /* Its decimal mark is a comma, and its capital i is not I. */
  if (!setlocale (LC_ALL, "tr_TR.UTF-8")) {
    g_test_skip ("The Turkish locale is not installed");
    return;
  }

  g_autoptr (Rig) rig = rig_new ("medianfilter device=AUTO percentile=12.5 ! "
                                 "bilateral sigma-space=1.5 sigma-range=20.5",
      "NV12", 66, 34);
  rig_check (rig, 1);
  g_assert_nonnull (setlocale (LC_ALL, "C"));
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_data_func ("/takeover/medianfilter", "medianfilter",
      test_takeover);
  g_test_add_data_func ("/takeover/minmaxfilter", "minmaxfilter",
      test_takeover);
  g_test_add_data_func ("/live/sweep/medianfilter", "medianfilter",
      test_radius_sweep);
  g_test_add_data_func ("/live/sweep/minmaxfilter", "minmaxfilter",
      test_radius_sweep);
  g_test_add_data_func ("/live/sweep/bilateral", "bilateral sigma-range=30",
      test_radius_sweep);
  g_test_add_func ("/live/controller", test_controller);
  g_test_add_func ("/live/unusable-settings", test_unusable_settings);
  g_test_add_func ("/live/unusable-after-neutral", test_unusable_after_neutral);
  g_test_add_func ("/live/no-latency", test_no_latency);
  g_test_add_func ("/live/late-frames", test_late_frames_are_dropped);
  g_test_add_func ("/stream/neutral", test_neutral);
  g_test_add_data_func ("/stream/reset/histeq", "histeq smoothing=1",
      test_history_is_reset);
  g_test_add_data_func ("/stream/reset/clahe",
      "histeq smoothing=1 method=clahe", test_history_is_reset);
  g_test_add_data_func ("/stream/reset/cameradenoise", "cameradenoise",
      test_history_is_reset);
  g_test_add_func ("/stream/seek", test_seek);
  g_test_add_func ("/stream/untimed", test_untimed);
  g_test_add_func ("/stream/locale", test_locale);
  return g_test_run ();
}

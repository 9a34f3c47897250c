/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rig.h"

#include <string.h>

#include "log.h"

static GstContext *cuda_context;

void
rig_init (int *argc, char ***argv)
{
  g_test_init (argc, argv, NULL);
  gst_init (NULL, NULL);
  log_watch ();

  /* The registry's scanner cannot load a plugin that has a sanitiser in it. */
  const gchar *path = g_getenv ("CLFILTERS_TEST_PLUGIN");
  g_autoptr (GError) error = NULL;
  g_autoptr (GstPlugin) plugin = path ? gst_plugin_load_file (path, &error)
                                      : NULL;
  g_assert_no_error (error);
}

gboolean
rig_waits_for_specialised (void)
{
  const gchar *flags = g_getenv ("CLFILTERS_DEBUG");

  return flags && strstr (flags, "specialised");
}

static void
test_specialised_ran (void)
{
  g_assert_cmpuint (log_count_specialised (), >, 0);
}

int
rig_run_tests (void)
{
  if (rig_waits_for_specialised ())
    g_test_add_func ("/afterwards/specialised-ran", test_specialised_ran);
  return g_test_run ();
}

Rig *
rig_new (const gchar *chain, const gchar *format, guint width, guint height)
{
  Rig *rig = g_new0 (Rig, 1);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement)
      bin = gst_object_ref_sink (gst_parse_bin_from_description (chain, TRUE,
          &error));
  g_autoptr (GstPad) src = gst_element_get_static_pad (bin, "src");

  g_assert_no_error (error);
  if (cuda_context)
    gst_element_set_context (bin, cuda_context);
  rig->bus = gst_bus_new ();
  gst_element_set_bus (bin, rig->bus);
  rig->harness = gst_harness_new_with_element (bin, "sink", src ? "src" : NULL);
  rig->chain = g_strdup (chain);
  gst_harness_play (rig->harness);
  if (format)
    rig_set_caps (rig, video_caps (format, width, height));
  return rig;
}

void
rig_free (Rig *rig)
{
  gst_bus_set_flushing (rig->bus, TRUE);
  gst_harness_teardown (rig->harness);
  gst_object_unref (rig->bus);
  gst_clear_caps (&rig->caps);
  g_free (rig->chain);
  g_free (rig);
}

void
rig_set_caps (Rig *rig, GstCaps *caps)
{
  gst_caps_replace (&rig->caps, caps);
  gst_harness_set_src_caps (rig->harness, caps);
}

GstFlowReturn
rig_push (Rig *rig, GstBuffer *in)
{
  GstBuffer *copy = gst_buffer_copy (in);

  GST_BUFFER_PTS (copy) = rig->frames++ * GST_SECOND / 30;
  GST_BUFFER_DURATION (copy) = GST_SECOND / 30;
  return gst_harness_push (rig->harness, copy);
}

GstBuffer *
rig_filter_warned (Rig *rig, GstBuffer *in, const gchar *warning)
{
  const GstFlowReturn flow = rig_push (rig, in);

  if (flow != GST_FLOW_OK)
    g_assert_cmpstr (bus_error (rig->bus), ==, "");
  g_assert_cmpint (flow, ==, GST_FLOW_OK);
  if (warning)
    assert_contains (bus_warning (rig->bus), warning);
  g_assert_cmpstr (bus_warning (rig->bus), ==, "");
  return gst_harness_pull (rig->harness);
}

GstBuffer *
rig_filter (Rig *rig, GstBuffer *in)
{
  return rig_filter_warned (rig, in, NULL);
}

ClfFrame
rig_filter_picture (Rig *rig, const ClfFrame *picture)
{
  g_autoptr (GstBuffer) in = video_from_picture (picture);
  g_autoptr (GstBuffer) out = rig_filter (rig, in);

  return video_to_picture (out, rig->caps);
}

void
rig_check (Rig *rig, guint32 seed)
{
  g_autoptr (GstBuffer) in = video_random (rig->caps, seed);
  g_autoptr (GstBuffer) out = rig_filter (rig, in);

  assert_filtered (rig->chain, rig->caps, in, out);
}

void
rig_flush (Rig *rig)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_assert_true (gst_harness_push_event (rig->harness,
      gst_event_new_flush_start ()));
  g_assert_true (gst_harness_push_event (rig->harness,
      gst_event_new_flush_stop (TRUE)));
  g_assert_true (gst_harness_push_event (rig->harness,
      gst_event_new_segment (&segment)));
}

GstElement *
element_named (GstElement *bin, const gchar *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (bin), name);

  g_assert_nonnull (element);
  gst_object_unref (element);
  return element;
}

const gchar *
element_stats (GstElement *element)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 counts[3];

  g_object_get (element, "stats", &stats, NULL);
  g_assert_true (gst_structure_get (stats, "frames", G_TYPE_UINT64, &counts[0],
      "uploads", G_TYPE_UINT64, &counts[1], "downloads", G_TYPE_UINT64,
      &counts[2], NULL));

  g_autofree gchar *text = g_strdup_printf ("%u/%u/%u", (guint) counts[0],
      (guint) counts[1], (guint) counts[2]);
  return g_intern_string (text);
}

static const gchar *
message_text (GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  if (!message || GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    return "";
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  else
    gst_message_parse_warning (message, &error, NULL);
  return g_intern_string (error->message);
}

const gchar *
bus_error (GstBus *bus)
{
  g_autoptr (GstMessage)
      message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

  return message_text (message);
}

const gchar *
bus_warning (GstBus *bus)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);

  g_assert_true (!message || GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING);
  return message_text (message);
}

GstElement *
pipeline_new (const gchar *format, ...)
{
  g_autoptr (GError) error = NULL;
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *launch = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  GstElement *pipeline = gst_parse_launch (launch, &error);
  g_assert_no_error (error);
  if (cuda_context)
    gst_element_set_context (pipeline, cuda_context);
  return gst_object_ref_sink (pipeline);
}

void
pipeline_stop (GstElement *pipeline)
{
  const GstClockTime deadline = gst_util_get_timestamp () + RIG_TIMEOUT;

  gst_element_set_state (pipeline, GST_STATE_NULL);
  while (GST_OBJECT_REFCOUNT_VALUE (pipeline) > 1) {
    g_assert_cmpuint (gst_util_get_timestamp (), <, deadline);
    g_thread_yield ();
  }
}

const gchar *
pipeline_run (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (bus, RIG_TIMEOUT,
      GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_assert_nonnull (end);
  const gchar *error = message_text (end);

  gst_clear_message (&end);
  pipeline_stop (pipeline);
  return error;
}

gboolean
have_elements (const gchar *names)
{
  g_auto (GStrv) list = g_strsplit (names, " ", -1);

  for (GStrv name = list; *name; name++) {
    if (!gst_registry_check_feature_version (gst_registry_get (), *name, 0, 0,
            0)) {
      g_test_skip_printf ("%s is not installed", *name);
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
have_cuda (void)
{
  if (!have_elements ("cudaupload cudadownload"))
    return FALSE;

  g_autoptr (Rig) rig = rig_new ("medianfilter", NULL, 0, 0);
  g_autoptr (GstCaps)
      caps = gst_pad_peer_query_caps (rig->harness->srcpad, NULL);
  g_autofree gchar *text = gst_caps_to_string (caps);

  if (!strstr (text, "CUDAMemory"))
    g_test_skip ("The build or the device has no CUDA memory");
  return !g_test_failed ();
}

void
share_cuda_context (void)
{
  g_autoptr (Rig) rig = rig_new ("cudaupload", NULL, 0, 0);

  if (!cuda_context)
    cuda_context =
        gst_element_get_context (rig->harness->element, "gst.cuda.context");
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks every frame while the settings, the caps and the position all change,
 * and kernels are built in the background. */

#include <gst/app/gstappsink.h>

#include "rig.h"
#include "variants.h"

#define SMALL "video/x-raw,format=GRAY8,width=32,height=16"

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

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_func ("/storm", test_storm);
  return g_test_run ();
}

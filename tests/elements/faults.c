/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each OpenCL or CUDA call fails in turn. Either one error names the cause, or
 * the failure does no harm; no frame is ever wrong, and nothing leaks. */

#include <gst/app/gstappsink.h>
#include <string.h>

#include "device/device.h"
#include "intercept.h"
#include "rig.h"
#include "variants.h"

#define FRAMES 3

/* Returns the frames that came out and could be read. */
static GPtrArray *
play (const gchar *chain, guint *errors)
{
  g_autoptr (GstElement) pipeline = pipeline_new (
      "videotestsrc pattern=zone-plate kx2=90 kt=40 num-buffers=%d ! "
      "video/x-raw,format=NV12,width=64,height=32 ! %s ! appsink "
      "name=out sync=false max-buffers=1",
      FRAMES, chain);
  GstAppSink *sink = GST_APP_SINK (element_named (pipeline, "out"));
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GPtrArray *frames =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  GstMessage *message;

  const GstClockTime deadline = gst_util_get_timestamp () + RIG_TIMEOUT;
  *errors = 0;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (gboolean playing = TRUE; playing;) {
    g_autoptr (GstSample)
        sample = gst_app_sink_try_pull_sample (sink, 5 * GST_MSECOND);
    GstMapInfo map;

    g_assert_cmpuint (gst_util_get_timestamp (), <, deadline);
    playing = sample || !gst_app_sink_is_eos (sink);
    if (sample &&
        gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ)) {
      g_ptr_array_add (frames, g_bytes_new (map.data, map.size));
      gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
    }
    while ((message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR))) {
      g_autoptr (GError) error = NULL;
      gst_message_parse_error (message, &error, NULL);
      if (g_str_equal (GST_MESSAGE_SRC_NAME (message), "filter")) {
        assert_contains (error->message,
            strstr (error->message, "CUDA") ? "CUDA" : "OpenCL");
        ++*errors;
      }
      gst_message_unref (message);
      playing = FALSE;
    }
  }
  pipeline_stop (pipeline);
  return frames;
}

static void
fail_in_turn (const gchar *chain, gint stride)
{
  guint errors;
  g_autoptr (GPtrArray) expected = play (chain, &errors);
  const gint objects = intercept_usage ().objects;
  guint reported = 0;

  g_assert_cmpuint (expected->len, ==, FRAMES);
  for (gint call = 1;; call += stride) {
    intercept_fail_call (call);
    g_autoptr (GPtrArray) frames = play (chain, &errors);
    const gchar *function = intercept_failed_function ();
    gboolean right = errors == 1 || (errors == 0 && frames->len == FRAMES);

    for (guint i = 0; i < frames->len; i++)
      right &= g_bytes_equal (frames->pdata[i], expected->pdata[i]);
    if (!right || intercept_usage ().objects != objects)
      g_error ("Call %d, %s: %u errors, %u frames, %d objects leaked", call,
          function, errors, frames->len, intercept_usage ().objects - objects);
    reported += errors;
    if (!function)
      break;
  }
  intercept_fail_call (0);
  g_assert_cmpuint (errors, ==, 0);
  g_assert_cmpuint (reported, >, 30 / stride);
}

static void
test_while_streaming (gconstpointer chain)
{
  g_autoptr (Rig) keeps_programs_built = rig_new ("histeq", NULL, 0, 0);

  fail_in_turn (chain, 1);
}

/* A failed query can make "auto" take a CPU in place of a GPU. That is no harm,
 * but it denoises differently. */
static void
test_denoiser (void)
{
  test_while_streaming (test_device ()->info.is_gpu
          ? "cameradenoise device=gpu name=filter"
          : "cameradenoise name=filter");
}

static void
test_in_cuda_memory (void)
{
  if (!have_cuda ())
    return;
  share_cuda_context ();
  test_while_streaming (
      "cudaupload ! minmaxfilter device=gpu name=filter ! " CUDA_CAPS
      " ! cudadownload ! video/x-raw");
}

/* This case opens the device and loads its programs each time. That is slow, so
 * a low effort skips some of the calls. */
static void
test_from_cold (void)
{
  fail_in_turn ("minmaxfilter name=filter",
      MAX (10 / (gint) scaled_rounds (10), 1));
  g_assert_cmpint (intercept_usage ().objects, ==, 0);
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_func ("/faults/from-cold", test_from_cold);
  g_test_add_data_func ("/faults/streaming/medianfilter",
      "medianfilter name=filter", test_while_streaming);
  g_test_add_data_func ("/faults/streaming/pageable-input",
      "identity drop-allocation=true ! minmaxfilter name=filter",
      test_while_streaming);
  g_test_add_data_func ("/faults/streaming/bilateral", "bilateral name=filter",
      test_while_streaming);
  g_test_add_data_func ("/faults/streaming/histeq",
      "histeq smoothing=1 name=filter", test_while_streaming);
  g_test_add_func ("/faults/streaming/cameradenoise", test_denoiser);
  g_test_add_func ("/faults/cuda", test_in_cuda_memory);
  return g_test_run ();
}

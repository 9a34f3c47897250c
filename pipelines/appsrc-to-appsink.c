/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Filters an application's own frames, and widens the window while playing. */

#include <gst/app/app.h>
#include <stdlib.h>
#include <string.h>

#define SIZE 64

/* Draws white squares of 1, 3, 5 and 7 pixels on black. */
static GstBuffer *
make_frame (void)
{
  guint8 (*pixels)[SIZE] = g_malloc0 (sizeof (guint8[SIZE][SIZE]));

  for (gsize side = 1; side <= 7; side += 2) {
    for (gsize y = 0; y < side; y++)
      memset (&pixels[20 + y][8 * side - 4], 255, side);
  }
  return gst_buffer_new_wrapped (pixels, sizeof (guint8[SIZE][SIZE]));
}

static guint
count_white (GstBuffer *buffer)
{
  GstMapInfo map;
  guint count = 0;

  /* This is when the frame leaves the device. */
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return 0;
  for (gsize i = 0; i < map.size; i++)
    count += map.data[i] == 255;
  gst_buffer_unmap (buffer, &map);
  return count;
}

/* Waits for a frame, or prints why none will come. */
static GstSample *
next_sample (GstElement *pipeline, GstElement *sink)
{
  for (;;) {
    GstSample *sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), GST_SECOND / 10);
    if (sample)
      return sample;

    g_autoptr (GstMessage) message =
        gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR);
    g_autoptr (GError) error = NULL;
    if (message) {
      gst_message_parse_error (message, &error, NULL);
      g_printerr ("%s\n", error->message);
      return NULL;
    }
  }
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  gint radius = 0;

  gst_init (&argc, &argv);
  g_autoptr (GstElement) pipeline = gst_parse_launch (
      "appsrc name=source caps=video/x-raw,format=GRAY8,width=64,height=64 ! "
      "minmaxfilter name=filter mode=open ! appsink name=sink",
      &error);
  if (error) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  g_autoptr (GstElement)
      source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstElement)
      filter = gst_bin_get_by_name (GST_BIN (pipeline), "filter");
  g_autoptr (GstElement)
      sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (; radius <= 4; radius++) {
    g_object_set (filter, "radius", radius, NULL);
    gst_app_src_push_buffer (GST_APP_SRC (source), make_frame ());

    g_autoptr (GstSample) sample = next_sample (pipeline, sink);
    if (!sample)
      break;
    g_print ("radius %d leaves %u white pixels\n", radius,
        count_white (gst_sample_get_buffer (sample)));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return radius > 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Shows a file, a camera or a noisy clip of its own, before and after. */

#include <glib-unix.h>
#include <glib/gstdio.h>
#include <gst/gst.h>
#include <locale.h>
#include <stdlib.h>

#define OWN_CLIP \
  "compositor name=scene sink_1::alpha=0.14 ! video/x-raw,format=I420 ! " \
  "identity name=source " \
  "filesrc name=file ! pngdec ! imagefreeze num-buffers=240 ! videoconvert ! " \
  "video/x-raw,framerate=30/1 ! textoverlay text=gst-clfilters ! " \
  "timeoverlay ! scene. " \
  "videotestsrc pattern=snow num-buffers=240 ! " \
  "video/x-raw,width=600,height=400,framerate=30/1 ! scene. source."
#define CAMERA "v4l2src name=file ! decodebin"
#define VIDEO_FILE "filesrc name=file ! decodebin"

#define SIDE_BY_SIDE \
  "%s ! videoconvert ! tee name=split " \
  "split. ! queue ! videoconvert ! both.sink_0 " \
  "split. ! queue ! %s ! queue name=after ! videoconvert ! both.sink_1 " \
  "compositor name=both background=black ! video/x-raw,format=I420 ! %s"
#define SCREEN "videoconvert ! autovideosink"
#define RECORDING "jpegenc quality=92 ! matroskamux ! filesink name=recording"

typedef struct {
  GstElement *pipeline;
  GMainLoop *loop;
  gint64 first, last;
  guint frames;
  gboolean failed;
} Demo;

/* Counts the filtered frames, and places them to the right of the input. */
static GstPadProbeReturn
watch_result (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Demo *demo = data;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  gint width;

  gst_structure_get_int (gst_caps_get_structure (caps, 0), "width", &width);
  gst_child_proxy_set (GST_CHILD_PROXY (demo->pipeline), "both::sink_1::xpos",
      width, NULL);
  demo->last = g_get_monotonic_time ();
  if (demo->frames++ == 0)
    demo->first = demo->last;
  return GST_PAD_PROBE_OK;
}

static gboolean
handle_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Demo *demo = data;
  g_autoptr (GError) error = NULL;
  const GValue *value;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_PROPERTY_NOTIFY) {
    gst_message_parse_property_notify (message, NULL, NULL, &value);
    g_print ("%s runs on %s\n", GST_MESSAGE_SRC_NAME (message),
        g_value_get_string (value));
  } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error (message, &error, NULL);
    g_printerr ("%s: %s\n", GST_MESSAGE_SRC_NAME (message), error->message);
    demo->failed = TRUE;
  }
  if (demo->failed || GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    g_main_loop_quit (demo->loop);
  return G_SOURCE_CONTINUE;
}

/* An interrupt ends the stream, so that a recording is finished properly. */
static gboolean
interrupt (gpointer pipeline)
{
  gst_element_send_event (pipeline, gst_event_new_eos ());
  return G_SOURCE_REMOVE;
}

static gboolean
play (GstElement *pipeline)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GstElement)
      after = gst_bin_get_by_name (GST_BIN (pipeline), "after");
  Demo demo = { pipeline, loop };

  gst_pad_add_probe (after->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      watch_result, &demo, NULL);
  gst_element_add_property_deep_notify_watch (pipeline, "device-name", TRUE);
  gst_bus_add_watch (GST_ELEMENT_BUS (pipeline), handle_message, &demo);
  g_unix_signal_add (SIGINT, interrupt, pipeline);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_main_loop_run (loop);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (demo.frames > 1)
    g_print ("%u frames at %.1f frames a second\n", demo.frames,
        (demo.frames - 1.0) * G_USEC_PER_SEC /
            (gdouble) (demo.last - demo.first));
  return !demo.failed;
}

int
main (int argc, char **argv)
{
  g_autofree gchar *filter = NULL;
  g_autofree gchar *output = NULL;
  const GOptionEntry entries[] = {
    { "filter", 'f', 0, G_OPTION_ARG_STRING, &filter,
        "The elements to show (cameradenoise)", "DESCRIPTION" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
        "Record instead of showing (demo.mkv without a display)", "FILE" },
    { NULL },
  };
  g_autoptr (GOptionContext)
      options = g_option_context_new ("[FILE | /dev/videoN]");
  g_autoptr (GError) error = NULL;
  GStatBuf in = { 0 };
  GStatBuf out = { 0 };

  (void) setlocale (LC_ALL, "");
  g_option_context_add_main_entries (options, entries, NULL);
  g_option_context_add_group (options, gst_init_get_option_group ());
  if (!g_option_context_parse (options, &argc, &argv, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  const gchar *input = argc > 1 ? argv[1] : PHOTO;
  if (!output && !g_getenv ("DISPLAY") && !g_getenv ("WAYLAND_DISPLAY"))
    output = g_strdup ("demo.mkv");
  if (g_stat (input, &in) != 0) {
    g_printerr ("%s: %s\n", input, g_strerror (errno));
    return EXIT_FAILURE;
  }
  if (output && g_stat (output, &out) == 0 && in.st_dev == out.st_dev &&
      in.st_ino == out.st_ino) {
    g_printerr ("%s is the input; name another file with --output\n", output);
    return EXIT_FAILURE;
  }

  const gboolean camera = S_ISCHR (in.st_mode);
  const gchar *source = camera ? CAMERA : VIDEO_FILE;
  g_autofree gchar *launch = g_strdup_printf (SIDE_BY_SIDE,
      argc > 1 ? source : OWN_CLIP, filter ? filter : "cameradenoise",
      output ? RECORDING : SCREEN);
  g_autoptr (GstElement) pipeline = gst_parse_launch (launch, &error);
  if (error) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  gst_child_proxy_set (GST_CHILD_PROXY (pipeline),
      camera ? "file::device" : "file::location", input, NULL);
  if (output) {
    gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "recording::location",
        output, NULL);
    g_print ("Writing %s, with the input on the left\n", output);
  }
  return play (pipeline) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Shows a file, a camera or a noisy clip of its own, before and after. */

#include <locale.h>
#include <stdlib.h>

#include "player/player.h"

#define OWN_CLIP \
  "filesrc name=source ! pngdec ! imagefreeze num-buffers=240 ! " \
  "videoconvert ! video/x-raw,framerate=30/1 ! " \
  "textoverlay text=gst-clfilters ! timeoverlay ! scene. " \
  "videotestsrc pattern=snow num-buffers=240 ! " \
  "video/x-raw,width=600,height=400,framerate=30/1 ! scene. " \
  "compositor name=scene sink_1::alpha=0.14 ! video/x-raw,format=I420"

#define SIDE_BY_SIDE \
  "videoconvert ! tee name=split " \
  "split. ! queue ! videoconvert ! both.sink_0 " \
  "split. ! queue ! %s ! queue name=after ! videoconvert ! both.sink_1 " \
  "compositor name=both background=black ! video/x-raw,format=I420"

/* Places the filtered frames to the right of the input. */
static GstPadProbeReturn
place_result (GstPad *pad, GstPadProbeInfo *probe, gpointer pipeline)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  gint width;

  gst_structure_get_int (gst_caps_get_structure (caps, 0), "width", &width);
  gst_child_proxy_set (pipeline, "both::sink_1::xpos", GST_ROUND_UP_2 (width),
      NULL);
  return GST_PAD_PROBE_OK;
}

static GstElement *
make_pipeline (const gchar *name, const gchar *filter, const gchar *output,
    GError **error)
{
  g_auto (Input) input = { 0 };

  if (!name)
    input = (Input){ g_strdup (OWN_CLIP), "location", g_strdup (PHOTO) };
  else if (!input_open (&input, name, NULL, error))
    return NULL;

  g_autofree gchar *both = g_strdup_printf (SIDE_BY_SIDE, filter);
  GstElement *pipeline = player_new (&input, both, output, error);
  if (!pipeline)
    return NULL;

  g_autoptr (GstElement)
      after = gst_bin_get_by_name (GST_BIN (pipeline), "after");
  gst_pad_add_probe (after->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      place_result, pipeline, NULL);
  return pipeline;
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
      options = g_option_context_new ("[FILE | URI | /dev/videoN]");
  g_autoptr (GError) error = NULL;

  (void) setlocale (LC_ALL, "");
  g_option_context_add_main_entries (options, entries, NULL);
  g_option_context_add_group (options, gst_init_get_option_group ());
  if (!g_option_context_parse (options, &argc, &argv, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  if (argc > 2) {
    g_printerr ("The demo takes one input; name the output with --output\n");
    return EXIT_FAILURE;
  }
  if (!output && !g_getenv ("DISPLAY") && !g_getenv ("WAYLAND_DISPLAY"))
    output = g_strdup ("demo.mkv");

  g_autoptr (GstElement) pipeline = make_pipeline (argv[1],
      filter ? filter : "cameradenoise", output, &error);
  if (!pipeline) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  if (output)
    g_print ("Writing %s, with the input on the left\n", output);
  return player_run (pipeline) ? EXIT_SUCCESS : EXIT_FAILURE;
}

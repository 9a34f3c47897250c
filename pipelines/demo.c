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

/* The gaps after "before" and "after" are filled at the first frame. */
#define SIDE_BY_SIDE \
  "videoconvert ! tee name=split " \
  "split. ! queue name=before " \
  "split. ! queue ! %s ! queue name=after " \
  "compositor name=both background=black ! capsfilter name=size"

/* Places the filtered frames to the right of the input. The size is fixed
 * because, with a camera, compositor starts before both halves have arrived. */
static GstPadProbeReturn
lay_out (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Player *player = data;
  GstVideoInfo info;

  if (convert_get_info (pad, &info)) {
    const gint half = GST_ROUND_UP_2 (info.width);
    g_autoptr (GstCaps) size = gst_caps_new_simple ("video/x-raw", "width",
        G_TYPE_INT, half + info.width, "height", G_TYPE_INT, info.height, NULL);

    /* Without a rate, compositor would take 25 and drop frames. */
    if (!info.fps_n)
      gst_video_guess_framerate (GST_BUFFER_DURATION (probe->data), &info.fps_n,
          &info.fps_d);
    if (info.fps_n)
      gst_caps_set_simple (size, "framerate", GST_TYPE_FRACTION, info.fps_n,
          info.fps_d, NULL);
    gst_child_proxy_set (GST_CHILD_PROXY (player->pipeline),
        "both::sink_1::xpos", half, "size::caps", size, NULL);
  }
  return GST_PAD_PROBE_REMOVE;
}

/* compositor would relabel the range of gray frames, so they are converted. */
static GstPadProbeReturn
join_half (GstPad *pad, GstPadProbeInfo *probe, gpointer half)
{
  GstVideoInfo from;

  if (convert_get_info (pad, &from)) {
    const gboolean deep = GST_VIDEO_INFO_COMP_DEPTH (&from, 0) > 8;
    const GstVideoInfo to = convert_choose (&from,
        deep ? GST_VIDEO_FORMAT_I420_10LE : GST_VIDEO_FORMAT_I420);
    g_autofree gchar *elements = convert_describe (&from, &to);

    convert_insert (pad, elements, half);
  }
  return GST_PAD_PROBE_REMOVE;
}

static void
add_half (Player *player, const gchar *queue)
{
  gst_pad_add_probe (player_find (player, queue)->srcpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, join_half,
      gst_element_request_pad_simple (player_find (player, "both"), "sink_%u"),
      gst_object_unref);
}

static gboolean
open_player (Player *player, const gchar *name, const gchar *filter,
    const gchar *output, GError **error)
{
  static Input input;
  g_autofree gchar *both = g_strdup_printf (SIDE_BY_SIDE, filter);

  if (!name)
    input = (Input){ OWN_CLIP, "location", PHOTO };
  if ((name && !input_open (&input, name, NULL, error)) ||
      !player_open (player, &input, both, output, error))
    return FALSE;
  gst_pad_add_probe (player_find (player, "input")->srcpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, lay_out, player, NULL);
  add_half (player, "before");
  add_half (player, "after");
  return TRUE;
}

int
main (int argc, char **argv)
{
  static Player player;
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

  if (!open_player (&player, argv[1], filter ? filter : "cameradenoise", output,
          &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  if (output)
    g_print ("Writing %s, with the input on the left\n", output);
  return player_run (&player) ? EXIT_SUCCESS : EXIT_FAILURE;
}

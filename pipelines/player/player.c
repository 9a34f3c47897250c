/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Joins an input, a filter and an output, for the recipes and the demo. */

#include "player.h"

#include <glib-unix.h>
#include <glib/gstdio.h>

#include "output.h"
#include "range.h"
#include "raw.h"

#define SECONDS_TO_FINISH 5

typedef struct {
  GstElement *pipeline;
  const Output *output;
  gchar *location;
  GMainLoop *loop;
  gulong hold; /* the probe that holds the video back */
  gint64 first, last, interrupted;
  gint frames, percent;
  gboolean failed;
} Player;

/* The pipeline keeps the element and its pad alive. */
static GstElement *
find_element (Player *player, const gchar *name)
{
  g_autoptr (GstElement)
      element = gst_bin_get_by_name (GST_BIN (player->pipeline), name);

  return element;
}

static GstPad *
input_pad (Player *player, const gchar *element)
{
  return find_element (player, element)->sinkpads->data;
}

static gboolean
link_sound (Player *player, GstPad *pad)
{
  GstElement *mux = find_element (player, "mux");
  GstElement *sound =
      gst_parse_bin_from_description (player->output->sound, TRUE, NULL);

  return sound && gst_bin_add (GST_BIN (player->pipeline), sound) &&
      (!mux || gst_element_link_pads (sound, "src", mux, "audio_%u")) &&
      gst_element_sync_state_with_parent (sound) &&
      gst_pad_link (pad, sound->sinkpads->data) == GST_PAD_LINK_OK;
}

static void
link_stream (GstElement *source, GstPad *pad, Player *player)
{
  g_autoptr (GstCaps) caps = gst_pad_query_caps (pad, NULL);
  const gchar *type = gst_structure_get_name (gst_caps_get_structure (caps, 0));
  const gboolean linked = g_str_has_prefix (type, "audio/")
      ? player->output->sound && link_sound (player, pad)
      : gst_pad_link (pad, input_pad (player, "decoded")) == GST_PAD_LINK_OK;

  if (!linked)
    g_printerr ("The output leaves out a stream of %s\n", type);
}

static void
release_video (GstElement *source, Player *player)
{
  if (!gst_pad_is_linked (input_pad (player, "decoded")))
    GST_ELEMENT_ERROR (source, STREAM, WRONG_TYPE,
        ("The input has no video that can be decoded"), (NULL));
  if (player->hold)
    gst_pad_remove_probe (input_pad (player, "result"), player->hold);
  player->hold = 0;
}

/* The file is opened for the first frame, so that a run which fails to start
 * does not cost the user an earlier result. */
static GstPadProbeReturn
open_file (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Player *player = data;
  GstElement *sink = find_element (player, "sink");

  if (GST_IS_EVENT (probe->data)) {
    if (GST_EVENT_TYPE (probe->data) == GST_EVENT_EOS)
      GST_ELEMENT_ERROR (sink, STREAM, FAILED, ("The input has no frames"),
          (NULL));
    return GST_PAD_PROBE_OK;
  }
  g_object_set (sink, "location", player->location, NULL);
  gst_element_set_locked_state (sink, FALSE);
  gst_element_set_state (sink, GST_STATE_PLAYING);
  return GST_PAD_PROBE_REMOVE;
}

/* A still picture has no time, and muxers make an unplayable file of that. */
static GstPadProbeReturn
time_first_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstBuffer *frame = probe->data = gst_buffer_make_writable (probe->data);

  if (!GST_BUFFER_PTS_IS_VALID (frame))
    GST_BUFFER_PTS (frame) = 0;
  if (!GST_BUFFER_DURATION_IS_VALID (frame))
    GST_BUFFER_DURATION (frame) = GST_SECOND / 30;
  return GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Player *player = data;

  player->last = g_get_monotonic_time ();
  if (g_atomic_int_add (&player->frames, 1) == 0)
    player->first = player->last;
  return GST_PAD_PROBE_OK;
}

static gboolean
is_same_file (const gchar *a, const gchar *b)
{
  GStatBuf x;
  GStatBuf y;

  return a && b && g_stat (a, &x) == 0 && g_stat (b, &y) == 0 &&
      x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static void
set_up_file (Player *player, const gchar *path)
{
  GString *location = g_string_new (path);

  /* multifilesink takes its location as a printf format. */
  if (player->output->kind == OUTPUT_PICTURE)
    g_string_replace (location, "%", "%%", 0);
  player->location = g_string_free (location, FALSE);
  gst_element_set_locked_state (find_element (player, "sink"), TRUE);
  gst_pad_add_probe (input_pad (player, "result"),
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, open_file, player, NULL);
  if (player->output->kind == OUTPUT_RAW)
    gst_pad_add_probe (input_pad (player, "sink"), GST_PAD_PROBE_TYPE_BUFFER,
        raw_remove_padding, NULL, NULL);
}

static void
free_player (gpointer player)
{
  g_free (((Player *) player)->location);
  g_free (player);
}

GstElement *
player_new (const Input *input, const gchar *filter, const gchar *path,
    GError **error)
{
  const Output *output = output_find (path, error);
  if (!output)
    return NULL;
  if (is_same_file (input->path, path)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
        "The output would overwrite the input, %s", path);
    return NULL;
  }

  g_autofree gchar *launch =
      g_strdup_printf ("%s ! queue name=input max-size-buffers=2 ! %s ! queue "
                       "name=result ! %s%s",
          input->elements, filter,
          input->path ? "progressreport silent=true update-freq=1 ! " : "",
          output->video);
  GstElement *pipeline =
      gst_parse_launch_full (launch, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (!pipeline)
    return NULL;

  Player *player = g_new (Player, 1);
  *player = (Player){ pipeline, output };
  g_object_set_data_full (G_OBJECT (pipeline), "player", player, free_player);
  GstElement *source = find_element (player, "source");
  if (input->property)
    g_object_set (source, input->property, input->location, NULL);
  gst_pad_add_probe (input_pad (player, "input"), GST_PAD_PROBE_TYPE_BUFFER,
      time_first_frame, NULL, NULL);
  if (path)
    set_up_file (player, path);

  /* A muxer takes no new stream once it has begun, so the video waits until
   * the source has announced them all. */
  if (find_element (player, "decoded")) {
    player->hold = gst_pad_add_probe (input_pad (player, "result"),
        GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, NULL, NULL, NULL);
    g_signal_connect (source, "pad-added", G_CALLBACK (link_stream), player);
    g_signal_connect (source, "no-more-pads", G_CALLBACK (release_video),
        player);
    range_keep_full (source, input_pad (player, "decoded"));
  }
  return pipeline;
}

/* A recording that has begun gets an end of stream, which makes it playable. */
static void
finish (Player *player)
{
  if (player->output->extension && g_atomic_int_get (&player->frames) > 0)
    gst_element_send_event (player->pipeline, gst_event_new_eos ());
  else
    g_main_loop_quit (player->loop);
}

/* `timeout` signals twice at once, so only a later signal abandons the file. */
static gboolean
interrupt (gpointer data)
{
  Player *player = data;

  if (!player->interrupted) {
    player->interrupted = g_get_monotonic_time ();
    finish (player);
  } else if (g_get_monotonic_time () - player->interrupted > G_USEC_PER_SEC) {
    g_printerr ("The output is unfinished\n");
    player->failed = TRUE;
    g_main_loop_quit (player->loop);
  }
  return G_SOURCE_CONTINUE;
}

static gboolean
give_up (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

static gboolean
handle_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Player *player = data;
  const gchar *name = GST_MESSAGE_SRC_NAME (message);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *detail = NULL;
  const GValue *value;
  gint percent;

  switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_PROPERTY_NOTIFY:
      gst_message_parse_property_notify (message, NULL, NULL, &value);
      if (g_value_get_string (value))
        g_print ("%s runs on %s\n", name, g_value_get_string (value));
      break;
    case GST_MESSAGE_ELEMENT:
      if (gst_message_has_name (message, "progress") &&
          gst_structure_get_int (gst_message_get_structure (message), "percent",
              &percent) &&
          percent > player->percent)
        g_print ("%d%% done\n", player->percent = percent);
      break;
    case GST_MESSAGE_LATENCY:
      gst_bin_recalculate_latency (GST_BIN (player->pipeline));
      break;
    case GST_MESSAGE_WARNING:
      gst_message_parse_warning (message, &error, &detail);
      break;
    case GST_MESSAGE_ERROR:
      /* Later errors only follow from the first. */
      if (player->failed)
        break;
      gst_message_parse_error (message, &error, &detail);
      player->failed = TRUE;
      finish (player);
      g_timeout_add_seconds (SECONDS_TO_FINISH, give_up, player->loop);
      break;
    case GST_MESSAGE_EOS:
      g_main_loop_quit (player->loop);
      break;
    default:
      break;
  }
  if (error) {
    /* The detail's first line is only a place in the source code. */
    const gchar *cause = detail ? strchr (detail, '\n') : NULL;
    g_printerr ("%s: %s%s\n", name, error->message, cause ? cause : "");
  }
  return G_SOURCE_CONTINUE;
}

gboolean
player_run (GstElement *pipeline)
{
  Player *player = g_object_get_data (G_OBJECT (pipeline), "player");
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);

  player->loop = loop;
  gst_pad_add_probe (find_element (player, "result")->srcpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, count_frame, player, NULL);
  gst_element_add_property_deep_notify_watch (pipeline, "device-name", TRUE);
  gst_bus_add_watch (GST_ELEMENT_BUS (pipeline), handle_message, player);
  g_unix_signal_add (SIGINT, interrupt, player);
  g_unix_signal_add (SIGTERM, interrupt, player);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_main_loop_run (loop);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (player->frames == 0 && !player->failed)
    g_printerr ("No frame came through\n");
  if (player->frames > 1) {
    g_print ("%d frames at %.1f frames a second%s\n", player->frames,
        (player->frames - 1.0) * G_USEC_PER_SEC /
            (gdouble) (player->last - player->first),
        player->output->kind == OUTPUT_PICTURE ? "; the picture is the last"
                                               : "");
  }
  return player->frames > 0 && !player->failed;
}

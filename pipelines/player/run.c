/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a player's pipeline to its end, and decides whether it succeeded. */

#include <glib-unix.h>

#include "player.h"

#define SECONDS_TO_FINISH 5

typedef struct {
  Player *player;
  GMainLoop *loop;
  gint64 first, last, interrupted;
  gint frames; /* atomic */
  gboolean failed;
} Run;

/* Gives the input's duration, which may be an estimate, or -1. */
static gint64
get_duration (Player *player)
{
  gint64 duration = (gint64) audit_get_duration (&player->audit);

  if (duration < 0)
    gst_element_query_duration (player_find (player, "input"), GST_FORMAT_TIME,
        &duration);
  return duration;
}

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Run *run = data;

  run->last = g_get_monotonic_time ();
  if (g_atomic_int_add (&run->frames, 1) == 0)
    run->first = run->last;
  return GST_PAD_PROBE_OK;
}

/* An end of stream makes the muxer complete the file, if one has begun. */
static void
finish (Run *run)
{
  g_atomic_int_set (&run->player->audit.stopped, TRUE);
  if (run->player->path && g_atomic_int_get (&run->frames) > 0)
    gst_element_send_event (run->player->pipeline, gst_event_new_eos ());
  else
    g_main_loop_quit (run->loop);
}

/* `timeout` signals twice at once, so only a later signal abandons the file. */
static gboolean
interrupt (gpointer data)
{
  Run *run = data;

  if (!run->interrupted) {
    /* This can take a while, which must not make a second signal look late. */
    finish (run);
    run->interrupted = g_get_monotonic_time ();
  } else if (g_get_monotonic_time () - run->interrupted > G_USEC_PER_SEC) {
    g_printerr ("The output is unfinished\n");
    run->failed = TRUE;
    g_main_loop_quit (run->loop);
  }
  return G_SOURCE_CONTINUE;
}

static void
catch_signals (Run *run)
{
  g_unix_signal_add (SIGINT, interrupt, run);
  g_unix_signal_add (SIGTERM, interrupt, run);
  /* Under nohup, the signal is ignored already and must stay so. */
  if (signal (SIGHUP, SIG_IGN) != SIG_IGN)
    g_unix_signal_add (SIGHUP, interrupt, run);
  /* A recording outlives whatever reads its messages. */
  (void) signal (SIGPIPE, SIG_IGN);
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
  Run *run = data;
  const gchar *name = GST_MESSAGE_SRC_NAME (message);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *detail = NULL;
  const GValue *value;

  switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_PROPERTY_NOTIFY:
      gst_message_parse_property_notify (message, NULL, NULL, &value);
      if (g_value_get_string (value))
        g_print ("%s runs on %s\n", name, g_value_get_string (value));
      break;
    case GST_MESSAGE_LATENCY:
      gst_bin_recalculate_latency (GST_BIN (run->player->pipeline));
      break;
    case GST_MESSAGE_WARNING:
      gst_message_parse_warning (message, &error, &detail);
      break;
    case GST_MESSAGE_ERROR:
      /* Later errors only follow from the first. */
      if (run->failed)
        break;
      gst_message_parse_error (message, &error, &detail);
      run->failed = TRUE;
      finish (run);
      g_timeout_add_seconds (SECONDS_TO_FINISH, give_up, run->loop);
      break;
    case GST_MESSAGE_EOS:
      g_main_loop_quit (run->loop);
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

/* Puts what has been written on the disk, where it survives a power cut. */
static gboolean
sync_file (Player *player)
{
  const gint file = g_atomic_int_get (&player->file);

  if (file < 0 || fdatasync (file) == 0 || errno == EINVAL)
    return TRUE;
  g_printerr ("Cannot write the output: %s\n", g_strerror (errno));
  return FALSE;
}

static gboolean
tick (gpointer data)
{
  Run *run = data;
  Player *player = run->player;
  const gint64 duration = get_duration (player);
  gint64 time;

  if (!sync_file (player))
    GST_ELEMENT_ERROR (player->pipeline, RESOURCE, WRITE, (NULL), (NULL));
  freeze_check (player, g_atomic_int_get (&run->frames) > 0);
  if (player->input->kind == INPUT_FILE &&
      gst_element_query_position (player_find (player, "input"),
          GST_FORMAT_TIME, &time) &&
      time > 0 && time < duration)
    g_print ("%d%% done\n", (gint) gst_util_uint64_scale (time, 100, duration));
  return G_SOURCE_CONTINUE;
}

/* Tells a camera from a file on a server, which has a duration or a size. When
 * a camera's connection is lost, rtspsrc and others report an ordinary end. */
static gboolean
is_endless (Player *player)
{
  g_autoptr (GstElement) reader = NULL;
  gint64 bytes = 0;

  if (player->input->kind != INPUT_CAMERA)
    return FALSE;
  if (player_find (player, "decoded")) {
    g_object_get (player_find (player, "source"), "source", &reader, NULL);
    gst_element_query_duration (reader, GST_FORMAT_BYTES, &bytes);
  }
  return bytes <= 0 && get_duration (player) <= 0;
}

static gboolean
judge (Run *run, gboolean endless)
{
  Player *player = run->player;

  if (run->frames == 0 && !run->failed)
    g_printerr ("No frame came through\n");
  if (run->frames == 0 || run->failed)
    return FALSE;
  if (endless && !run->interrupted) {
    g_printerr ("The camera has stopped, or its connection is lost\n");
    return FALSE;
  }
  /* On the screen, late frames are dropped and Ctrl-C loses nothing. */
  if (!player->path)
    return TRUE;

  if (run->interrupted && player->input->kind == INPUT_FILE)
    audit_add_loss (&player->audit, "Stopped before the end of the input");
  return audit_report (&player->audit,
      output_is_picture (player->output) ? 1 : run->frames);
}

gboolean
player_run (Player *player)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  Run run = { player, loop };

  gst_pad_add_probe (player_find (player, "result")->srcpads->data,
      GST_PAD_PROBE_TYPE_BUFFER, count_frame, &run, NULL);
  gst_element_add_property_deep_notify_watch (player->pipeline, "device-name",
      TRUE);
  gst_bus_add_watch (GST_ELEMENT_BUS (player->pipeline), handle_message, &run);
  g_timeout_add (1000, tick, &run);
  catch_signals (&run);
  gst_element_set_state (player->pipeline, GST_STATE_PLAYING);
  g_main_loop_run (loop);

  const gboolean endless = run.frames > 0 && is_endless (player);
  gst_element_set_state (player->pipeline, GST_STATE_NULL);
  gst_bus_remove_watch (GST_ELEMENT_BUS (player->pipeline));

  const gboolean complete = sync_file (player) && judge (&run, endless);
  if (complete && player->input->kind == INPUT_FILE && !run.interrupted)
    g_print ("100%% done\n");
  if (run.frames > 1) {
    g_print ("%d frames at %.1f frames a second%s\n", run.frames,
        (run.frames - 1.0) * G_USEC_PER_SEC / (gdouble) (run.last - run.first),
        output_is_picture (player->output) ? "; the picture is the last" : "");
  }
  return complete;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Notices an input that sends nothing, and does not end either. GStreamer's
 * watchdog element would also go off while a filter builds its kernels. */

#include "player.h"

#define SECONDS_TO_FREEZE 10
#define FRAMES_TO_FREEZE 3
/* A network camera has to connect, and then to reach a key frame. */
#define SECONDS_TO_START 30

typedef struct {
  gint arrived; /* atomic */
  gboolean busy;
  gint seconds_silent, seconds_waiting;
} Activity;

static GstPadProbeReturn
note_arrival (GstPad *pad, GstPadProbeInfo *probe, gpointer activity)
{
  g_atomic_int_set (&((Activity *) activity)->arrived, TRUE);
  return GST_PAD_PROBE_OK;
}

/* Updates the counts of @queue for one more second. It is not silent while it
 * holds data, because then a slow output is keeping the input waiting. */
static Activity *
count_second (GstElement *queue, GstPadProbeType signs_of_life)
{
  Activity *activity = g_object_get_data (G_OBJECT (queue), "activity");
  GstPad *pad = queue->sinkpads->data;
  guint level;

  if (!activity) {
    activity = g_new0 (Activity, 1);
    g_object_set_data_full (G_OBJECT (queue), "activity", activity, g_free);
    gst_pad_add_probe (pad, signs_of_life, note_arrival, activity, NULL);
  }
  g_object_get (queue, "current-level-buffers", &level, NULL);

  activity->busy =
      g_atomic_int_compare_and_exchange (&activity->arrived, TRUE, FALSE);

  const gboolean silent = !activity->busy && level == 0 &&
      !GST_PAD_IS_EOS (pad);
  activity->seconds_silent = silent ? activity->seconds_silent + 1 : 0;
  activity->seconds_waiting = level > 0 ? activity->seconds_waiting + 1 : 0;
  return activity;
}

/* Whoever writes to a pipe may take any time to begin. */
static gint
get_video_limit (Player *player, GstElement *queue, gboolean started)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (queue->sinkpads->data);
  gint frames = 0;
  gint seconds = 0;

  if (!started || player->input->kind == INPUT_FILE)
    return player->input->kind == INPUT_PIPE ? G_MAXINT : SECONDS_TO_START;
  if (caps)
    gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate",
        &frames, &seconds);
  return MAX (SECONDS_TO_FREEZE,
      frames ? FRAMES_TO_FREEZE * (seconds / frames) : 0);
}

static void
fail (Player *player, const gchar *what, gint seconds)
{
  GST_ELEMENT_ERROR (player_find (player, "source"), RESOURCE, READ,
      ("The input has sent no %s for %d seconds", what, seconds), (NULL));
}

void
freeze_check (Player *player, gboolean started)
{
  GstElement *queue = player_find (player, "input");
  Activity *video = count_second (queue, GST_PAD_PROBE_TYPE_BUFFER);
  const gboolean live = player->input->kind != INPUT_FILE;

  /* The video is recorded even if a stream that was announced never comes. */
  if (video->seconds_waiting >= SECONDS_TO_FREEZE &&
      streams_release_video (player) && player->output->sound)
    audit_add_loss (&player->audit, "A stream that was announced did not come");

  /* A container marks a pause in its sound with events. */
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&player->lock);
  for (GSList *item = player->sounds; (started || !live) && item;
       item = item->next) {
    const Activity *sound =
        count_second (item->data, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM);

    /* In a file, the video may pause for as long as the sound goes on. */
    if (!live && sound->busy)
      video->seconds_silent = 0;
    /* If both have stopped, the video is the one to name. */
    if (live && sound->seconds_silent > SECONDS_TO_FREEZE &&
        !video->seconds_silent)
      fail (player, "sound", sound->seconds_silent);
  }
  if (video->seconds_silent >= get_video_limit (player, queue, started))
    fail (player, "frame", video->seconds_silent);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Notices an input that sends nothing, and does not end either. GStreamer's
 * watchdog element would also go off while a filter builds its kernels. */

#include "player.h"

#define SECONDS_TO_FREEZE 10
#define FRAMES_TO_FREEZE 3
/* A network camera has to connect, and then to reach a key frame. */
#define SECONDS_TO_START 30

/* A probe clears the seconds of silence, so they are atomic. */
typedef struct {
  gint silent, waiting;
} Seconds;

static GstPadProbeReturn
end_silence (GstPad *pad, GstPadProbeInfo *probe, gpointer silent)
{
  g_atomic_int_set ((gint *) silent, 0);
  return GST_PAD_PROBE_OK;
}

/* Counts one more second for @queue. It is not silent while it holds data,
 * because then a slow output is keeping the input waiting. */
static Seconds
count_second (GstElement *queue, GstPadProbeType signs_of_life)
{
  Seconds *seconds = g_object_get_data (G_OBJECT (queue), "seconds");
  GstPad *pad = queue->sinkpads->data;
  guint level;

  if (!seconds) {
    seconds = g_new0 (Seconds, 1);
    g_object_set_data_full (G_OBJECT (queue), "seconds", seconds, g_free);
    gst_pad_add_probe (pad, signs_of_life, end_silence, &seconds->silent, NULL);
  }
  g_object_get (queue, "current-level-buffers", &level, NULL);
  if (level > 0 || GST_PAD_IS_EOS (pad))
    g_atomic_int_set (&seconds->silent, 0);
  seconds->waiting = level > 0 ? seconds->waiting + 1 : 0;
  return (Seconds){ g_atomic_int_add (&seconds->silent, 1), seconds->waiting };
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
  Seconds video = count_second (queue, GST_PAD_PROBE_TYPE_BUFFER);
  const gboolean live = player->input->kind != INPUT_FILE;

  /* The video is recorded even if a stream that was announced never comes. */
  if (video.waiting >= SECONDS_TO_FREEZE && streams_release_video (player) &&
      player->output->sound)
    audit_add_loss (&player->audit, "A stream that was announced did not come");

  /* A container marks a pause in its sound with events. */
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&player->lock);
  for (GSList *item = player->sounds; item && (started || !live);
       item = item->next) {
    const Seconds sound =
        count_second (item->data, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM);

    /* A file's video may pause for as long as its sound goes on. If a camera's
     * video and sound have both stopped, the video is the one to name. */
    if (!live && !GST_PAD_IS_EOS (GST_ELEMENT (item->data)->sinkpads->data))
      video.silent = MIN (video.silent, sound.silent);
    if (live && sound.silent > SECONDS_TO_FREEZE && !video.silent)
      fail (player, "sound", sound.silent);
  }
  if (video.silent >= get_video_limit (player, queue, started))
    fail (player, "frame", video.silent);
}

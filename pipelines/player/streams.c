/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sends each stream of a file or a URI to its place, or reports it as lost. */

#include <gst/audio/audio.h>

#include "player.h"

/* audiorate fills gaps with silence, which keeps the sound in step. It starts
 * afresh with each segment, so it is given only one. */
#define SOUND \
  "queue name=sound ! identity single-segment=true ! " \
  "audioconvert name=convert ! audioresample ! capsfilter name=format ! " \
  "audiorate name=rate ! %s"

#define FRAMES_THAT_PROVE_A_GAP 250

typedef struct {
  Player *player;
  GstElement *format; /* the capsfilter */
  GstPad *filler; /* the input of audiorate */
  GstAudioInfo given, written;
  GstClockTime earliest, next; /* for the start of the next buffer */
} Sound;

static GstPad *
video_pad (Player *player)
{
  return player_find (player, "decoded")->sinkpads->data;
}

/* Encoders refuse more than two channels unless each has a position. */
static void
position_channels (Sound *sound, GstPadProbeInfo *probe)
{
  GstCaps *given;
  gint channels = 0;

  gst_event_parse_caps (probe->data, &given);
  if (gst_audio_info_from_caps (&sound->given, given) &&
      !GST_AUDIO_INFO_IS_UNPOSITIONED (&sound->given))
    return;

  g_autoptr (GstCaps) caps = gst_caps_copy (given);
  gst_structure_get_int (gst_caps_get_structure (caps, 0), "channels",
      &channels);
  gst_caps_set_simple (caps, "channel-mask", GST_TYPE_BITMASK,
      gst_audio_channel_get_fallback_mask (channels), NULL);
  gst_audio_info_from_caps (&sound->given, caps);
  gst_event_unref (probe->data);
  probe->data = gst_event_new_caps (caps);
}

/* A demuxer announces a gap in the sound when the video has got ahead, even if
 * that is because the video paused. Silence would then displace the sound. */
static GstPadProbeReturn
see_gap (Sound *sound, GstPad *pad)
{
  const Player *player = sound->player;
  guint waiting = FRAMES_THAT_PROVE_A_GAP;

  /* audiorate can neither fill a gap nor change its rate before a buffer. */
  if (!sound->written.rate)
    gst_pad_chain (sound->filler, gst_buffer_new ());
  if (player->input->kind == INPUT_FILE && player->path)
    g_object_get (player->encoded_pad, "current-level-buffers", &waiting, NULL);
  if (waiting < FRAMES_THAT_PROVE_A_GAP)
    return GST_PAD_PROBE_DROP;

  /* A decoder that has seen no sound yet may guess the lowest rate. */
  if (!sound->written.rate && sound->given.rate == 8000) {
    gst_util_set_object_arg (G_OBJECT (sound->format), "caps",
        "audio/x-raw,rate=48000,channels=2");
    gst_pad_send_event (pad, gst_pad_get_sticky_event (pad, GST_EVENT_CAPS, 0));
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
prepare_sound (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Sound *sound = data;

  if (GST_IS_EVENT (probe->data)) {
    if (GST_EVENT_TYPE (probe->data) == GST_EVENT_CAPS)
      position_channels (sound, probe);
    /* A track that stays empty would make an MP4 unplayable. */
    if (GST_EVENT_TYPE (probe->data) == GST_EVENT_EOS && !sound->written.rate)
      gst_pad_send_event (sound->filler,
          gst_event_new_gap (0, GST_SECOND / 10));
    return GST_EVENT_TYPE (probe->data) == GST_EVENT_GAP ? see_gap (sound, pad)
                                                         : GST_PAD_PROBE_OK;
  }

  /* Times jump back where files were joined, and some demuxers get them wrong.
   * audiorate would drop such sound, so it follows on from the last. */
  GstBuffer *buffer = probe->data = gst_buffer_make_writable (probe->data);
  if (sound->player->input->kind != INPUT_CAMERA &&
      GST_BUFFER_PTS_IS_VALID (buffer) &&
      GST_BUFFER_DURATION_IS_VALID (buffer)) {
    if (buffer->pts < sound->earliest)
      buffer->pts = sound->next;
    sound->next = buffer->pts + buffer->duration;
    sound->earliest = sound->next - buffer->duration / 4;
  }
  return GST_PAD_PROBE_OK;
}

/* A track's rate and channels cannot change once its header is written. */
static GstPadProbeReturn
watch_sound (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Sound *sound = data;

  if (GST_IS_BUFFER (probe->data) && !sound->written.rate) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    gst_audio_info_from_caps (&sound->written, caps);
    if (sound->written.channels < sound->given.channels)
      g_printerr ("The sound's %d channels are mixed down to %d\n",
          sound->given.channels, sound->written.channels);
    g_object_set (sound->format, "caps", caps, NULL);
  }
  if (GST_IS_EVENT (probe->data) &&
      GST_EVENT_TYPE (probe->data) == GST_EVENT_EOS && sound->player->path)
    audit_judge_sound (&sound->player->audit, GST_PAD_PARENT (pad),
        sound->written.rate);
  return GST_PAD_PROBE_OK;
}

/* Returns the pad of a new sound track, or NULL. */
static GstPad *
add_sound (Player *player)
{
  g_autofree gchar *elements = g_strdup_printf (SOUND, player->output->sound);
  g_autoptr (GstElement) bin = gst_parse_bin_from_description_full (elements,
      TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, NULL);
  GstPad *track = bin && player->path ? player_add_track (player, "audio_%u")
                                      : NULL;

  if (!bin || (player->path && !track))
    return NULL;

  g_autoptr (GstElement)
      convert = gst_bin_get_by_name (GST_BIN (bin), "convert");
  g_autoptr (GstElement) format = gst_bin_get_by_name (GST_BIN (bin), "format");
  g_autoptr (GstElement) rate = gst_bin_get_by_name (GST_BIN (bin), "rate");
  Sound *sound = g_memdup2 (&(Sound){ player, format, rate->sinkpads->data },
      sizeof (Sound));
  gst_pad_add_probe (convert->sinkpads->data,
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, prepare_sound, sound, g_free);
  gst_pad_add_probe (rate->srcpads->data, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
      watch_sound, sound, NULL);
  gst_bin_add (GST_BIN (player->pipeline), gst_object_ref_sink (bin));
  if (track)
    gst_pad_link (bin->srcpads->data, track);
  gst_element_sync_state_with_parent (bin);
  player->sounds = g_slist_append (player->sounds,
      gst_bin_get_by_name (GST_BIN (bin), "sound"));
  return bin->sinkpads->data;
}

/* In joined files, each part has streams of its own, which take over the tracks
 * of the part before. Returns the pad of a track that is vacant, or NULL. */
static GstPad *
find_vacant_sound (Player *player)
{
  for (GSList *item = player->sounds; item; item = item->next) {
    GstElement *bin = GST_ELEMENT_PARENT (item->data);
    GstPad *pad = bin->sinkpads->data;

    if (!gst_pad_is_linked (pad) && !GST_PAD_IS_EOS (pad))
      return pad;
  }
  return NULL;
}

static gboolean
link_sound (Player *player, GstPad *pad)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&player->lock);
  GstPad *track = find_vacant_sound (player);

  if (!track && player->hold)
    track = add_sound (player);
  return track && gst_pad_link (pad, track) == GST_PAD_LINK_OK;
}

/* Whoever asks for a picture or for raw frames expects nothing else in them. A
 * video file should have all that can be seen or heard. */
static void
leave_out (GstElement *source, GstPad *pad, GstCaps *caps, Player *player)
{
  const GstStructure *stream = gst_caps_get_structure (caps, 0);
  const gchar *media = gst_structure_get_string (stream, "media");
  const gchar *type = media ? media : gst_structure_get_name (stream);

  if (player_find (player, "mux") &&
      g_regex_match_simple (
          "^(video|image|audio|text|sub)|x-(ssa|ass|subtitle)", type, 0, 0))
    audit_add_loss (&player->audit, "The output leaves out a stream of %s",
        type);
  else
    g_printerr ("The output leaves out a stream of %s\n", type);
}

static void
link_stream (GstElement *source, GstPad *pad, Player *player)
{
  g_autoptr (GstCaps) caps = gst_pad_query_caps (pad, NULL);
  const gchar *type = gst_structure_get_name (gst_caps_get_structure (caps, 0));
  const gboolean linked = g_str_has_prefix (type, "audio/")
      ? player->output->sound && link_sound (player, pad)
      : gst_pad_link (pad, video_pad (player)) == GST_PAD_LINK_OK;

  if (!linked)
    leave_out (source, pad, caps, player);
}

gboolean
streams_release_video (Player *player)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&player->lock);

  if (!player->hold)
    return FALSE;
  gst_pad_remove_probe (player_find (player, "result")->sinkpads->data,
      player->hold);
  player->hold = 0;
  return TRUE;
}

static void
finish_linking (GstElement *source, Player *player)
{
  if (!gst_pad_is_linked (video_pad (player)))
    GST_ELEMENT_ERROR (source, STREAM, WRONG_TYPE,
        ("The input has no video that can be decoded"), (NULL));
  streams_release_video (player);

  /* The muxer would wait for ever for a track that nothing has taken over. */
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&player->lock);
  GstPad *track;
  while ((track = find_vacant_sound (player)) &&
      gst_pad_send_event (track, gst_event_new_eos ()))
    continue;
}

void
streams_link (Player *player)
{
  GstElement *source = player_find (player, "source");

  /* A muxer takes no new stream once it has begun, so the video waits until
   * the source has announced them all. */
  player->hold =
      gst_pad_add_probe (player_find (player, "result")->sinkpads->data,
          GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, NULL, NULL,
          NULL);
  g_signal_connect (source, "pad-added", G_CALLBACK (link_stream), player);
  g_signal_connect (source, "unknown-type", G_CALLBACK (leave_out), player);
  g_signal_connect (source, "no-more-pads", G_CALLBACK (finish_linking),
      player);
}

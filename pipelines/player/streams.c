/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sends each stream of a file or a URI to its place, or reports it as lost. */

#include "streams.h"

#include <gst/audio/audio.h>

#include "mp4.h"
#include "pictures.h"
#include "range.h"

/* audiorate fills gaps with silence, which keeps the sound in step. It starts
 * afresh with each segment, so it is given only one. */
#define SOUND \
  "queue name=sound ! audioconvert ! audioresample ! capsfilter name=format " \
  "! identity single-segment=true ! audiorate ! %s"

static GstPad *
video_pad (Player *player)
{
  return player_find (player, "decoded")->sinkpads->data;
}

static gint
count_channels (const GstCaps *caps)
{
  gint channels = 0;

  gst_structure_get_int (gst_caps_get_structure (caps, 0), "channels",
      &channels);
  return channels;
}

/* Encoders refuse more than two channels unless each has a position. */
static GstPadProbeReturn
position_channels (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstCaps *given;
  GstAudioInfo info;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (probe->data, &given);
  if (gst_audio_info_from_caps (&info, given) &&
      !GST_AUDIO_INFO_IS_UNPOSITIONED (&info))
    return GST_PAD_PROBE_OK;

  g_autoptr (GstCaps) caps = gst_caps_copy (given);
  gst_caps_set_simple (caps, "channel-mask", GST_TYPE_BITMASK,
      gst_audio_channel_get_fallback_mask (count_channels (caps)), NULL);
  gst_event_unref (probe->data);
  probe->data = gst_event_new_caps (caps);
  return GST_PAD_PROBE_OK;
}

/* A track's rate and channels cannot change once its header is written. */
static GstPadProbeReturn
keep_first_format (GstPad *pad, GstPadProbeInfo *probe, gpointer input)
{
  g_autoptr (GstCaps) given = gst_pad_get_current_caps (input);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  if (given && count_channels (caps) < count_channels (given))
    g_printerr ("The sound's %d channels are mixed down to %d\n",
        count_channels (given), count_channels (caps));
  g_object_set (GST_PAD_PARENT (pad), "caps", caps, NULL);
  return GST_PAD_PROBE_REMOVE;
}

/* Returns the pad of a new sound track, or NULL. */
static GstPad *
add_sound (Player *player)
{
  GstElement *mux = player_find (player, "mux");
  g_autoptr (GstPad)
      track = mux ? gst_element_request_pad_simple (mux, "audio_%u") : NULL;
  g_autofree gchar *elements = g_strdup_printf (SOUND, player->output->sound);
  GstElement *bin = mux && !track
      ? NULL
      : gst_parse_bin_from_description_full (elements, TRUE, NULL,
            GST_PARSE_FLAG_FATAL_ERRORS, NULL);

  if (!bin) {
    if (track)
      gst_element_release_request_pad (mux, track);
    return NULL;
  }

  g_autoptr (GstElement) format = gst_bin_get_by_name (GST_BIN (bin), "format");
  gst_pad_add_probe (format->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      keep_first_format, bin->sinkpads->data, NULL);
  gst_pad_add_probe (bin->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      position_channels, NULL, NULL);
  gst_bin_add (GST_BIN (player->pipeline), bin);
  if (track) {
    gst_pad_link (bin->srcpads->data, track);
    audit_watch_sound (player->audit, bin->sinkpads->data, track);
  }
  gst_element_sync_state_with_parent (bin);
  g_ptr_array_add (player->sounds,
      gst_bin_get_by_name (GST_BIN (bin), "sound"));
  return bin->sinkpads->data;
}

/* In joined files, each part has streams of its own, which take over the tracks
 * of the part before. Returns the pad of a track that is vacant, or NULL. */
static GstPad *
find_vacant_sound (Player *player)
{
  for (guint i = 0; i < player->sounds->len; i++) {
    GstElement *bin = GST_ELEMENT_PARENT (player->sounds->pdata[i]);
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
    audit_add_loss (player->audit, "The output leaves out a stream of %s",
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

typedef struct {
  GstBus *own, *pipeline;
} Buses;

static GstBusSyncReply
route_message (GstBus *bus, GstMessage *message, gpointer data)
{
  const Buses *buses = data;

  gst_bus_post (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR
          ? buses->pipeline
          : buses->own,
      message);
  return GST_BUS_DROP;
}

/* decodebin discards the errors of an element until it has finished adding it.
 * A demuxer's own thread may fail sooner, and the pipeline would then wait for
 * ever. So these errors go straight to the pipeline's bus. */
static void
bypass_error_filter (GstElement *element, GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  Buses *buses = g_new (Buses, 1);

  *buses = (Buses){ GST_ELEMENT_BUS (element), GST_ELEMENT_BUS (pipeline) };
  gst_bus_set_sync_handler (bus, route_message, buses, g_free);
  gst_element_set_bus (element, bus);
}

static void
prepare_reader (GstBin *bin, GstBin *parent, GstElement *element,
    Player *player)
{
  const gchar *class =
      gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);

  if (class && !GST_IS_BIN (element) &&
      (strstr (class, "Demux") || strstr (class, "Parser")))
    bypass_error_filter (element, player->pipeline);
  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "GstQTDemux"))
    mp4_read_whole_tracks (element);
  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "GstPngDec"))
    pictures_correct_png (element);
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
  g_signal_connect (source, "deep-element-added", G_CALLBACK (prepare_reader),
      player);
  range_keep_full (source, video_pad (player));
}

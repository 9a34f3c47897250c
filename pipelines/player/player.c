/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Joins an input, a filter and an output, for the recipes and the demo. */

#include "player.h"

#include <glib/gstdio.h>

#include "encode.h"
#include "matroska.h"
#include "mp4.h"
#include "raw.h"
#include "recording.h"
#include "streams.h"

GstElement *
player_find (Player *player, const gchar *name)
{
  g_autoptr (GstElement)
      element = gst_bin_get_by_name (GST_BIN (player->pipeline), name);

  return element;
}

static GDateTime *
get_creation_time (GstPad *pad)
{
  for (guint i = 0;; i++) {
    g_autoptr (GstEvent)
        event = gst_pad_get_sticky_event (pad, GST_EVENT_TAG, i);
    g_autoptr (GstDateTime) time = NULL;
    GstTagList *tags;

    if (!event)
      return NULL;
    gst_event_parse_tag (event, &tags);
    if (gst_tag_list_get_date_time (tags, GST_TAG_DATE_TIME, &time) &&
        gst_date_time_has_second (time))
      return gst_date_time_to_g_date_time (time);
  }
}

/* Gives the duration of the input, if that is more than an estimate. */
static GstClockTime
get_certain_duration (Player *player, GstPad *pad)
{
  gint64 duration = -1;

  if (player->kind != INPUT_FILE || player->container.fragmented)
    return GST_CLOCK_TIME_NONE;
  if (player_find (player, "decoded"))
    return audit_get_duration (player->audit);
  gst_pad_query_duration (pad, GST_FORMAT_TIME, &duration);
  return duration;
}

/* In a fragmented MP4, every track starts at 0. Sound is padded with silence
 * from there, so the first frame is shown from there too. */
static void
start_at_zero (GstPadProbeInfo *probe)
{
  GstBuffer *frame = probe->data = gst_buffer_make_writable (probe->data);

  GST_BUFFER_DURATION (frame) += GST_BUFFER_PTS (frame);
  GST_BUFFER_PTS (frame) = 0;
}

static void
set_up_muxer (Player *player, GstElement *mux, GstPad *pad,
    GstPadProbeInfo *first)
{
  g_autoptr (GDateTime) created = get_creation_time (pad);
  GstVideoInfo info;

  if (g_type_is_a (G_OBJECT_TYPE (mux), g_type_from_name ("GstMatroskaMux"))) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    matroska_keep_luminance (mux, caps);
    g_object_set (mux, "creation-time", created, NULL);
    return;
  }

  const gboolean fragmented = mp4_keep_playable (mux,
      get_certain_duration (player, pad),
      convert_get_info (pad, &info) ? info.fps_n / info.fps_d : 0);
  if (fragmented && mux->numsinkpads > 1)
    start_at_zero (first);
  if (created)
    mp4_set_creation_time (mux, created);
}

static void
open_file (Player *player)
{
  GstElement *sink = player_find (player, "sink");
  g_autofree gchar *path = player->kind == INPUT_FILE
      ? g_strdup (player->path)
      : recording_claim_name (player->path);
  g_autoptr (GString) location = g_string_new (path);

  if (!g_str_equal (path, player->path))
    g_printerr ("%s exists, so this recording is %s\n", player->path, path);
  /* multifilesink takes its location as a printf format. */
  if (output_is_picture (player->output))
    g_string_replace (location, "%", "%%", 0);
  g_object_set (sink, "location", location->str, NULL);
  gst_element_set_locked_state (sink, FALSE);
  gst_element_set_state (sink, GST_STATE_PLAYING);
  if (!output_is_picture (player->output))
    g_atomic_int_set (&player->file, recording_open_to_sync (path));
}

/* The output is set up at the first frame, because the encoder depends on it,
 * and so that a run which fails to start leaves an existing file alone. */
static GstPadProbeReturn
start_output (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Player *player = data;
  GstElement *mux = player_find (player, "mux");

  if (GST_IS_EVENT (probe->data)) {
    if (GST_EVENT_TYPE (probe->data) == GST_EVENT_EOS)
      GST_ELEMENT_ERROR (player->pipeline, STREAM, FAILED,
          ("The input has no frames"), (NULL));
    return GST_PAD_PROBE_OK;
  }
  /* With YUV4MPEG, and FFV1 before version 3, the frames do not say it. */
  if (player->container.top_field_first &&
      !GST_BUFFER_FLAG_IS_SET (probe->data, GST_VIDEO_BUFFER_FLAG_INTERLACED)) {
    probe->data = gst_buffer_make_writable (probe->data);
    GST_BUFFER_FLAG_SET (probe->data, GST_VIDEO_BUFFER_FLAG_TFF);
  }
  if (mux)
    set_up_muxer (player, mux, pad, probe);
  if (encode_insert (pad, probe->data, &player->conform, player->output->codec,
          player->encoded_pad) &&
      player->path)
    open_file (player);
  return GST_PAD_PROBE_REMOVE;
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
set_up_input (Player *player, const Input *input)
{
  GstElement *source = player_find (player, "source");
  GstElement *decoded = player_find (player, "decoded");
  GstElement *timeline = player_find (player, "timeline");

  if (input->property)
    g_object_set (source, input->property, input->location, NULL);
  conform_start (&player->conform, input, timeline);
  if (input->frame_size)
    audit_watch_bytes (player->audit, source->srcpads->data, input->frame_size);
  if (!decoded)
    return;

  conform_decoded (&player->conform, decoded, player_find (player, "flippable"),
      player_find (player, "upright"));
  if (input->kind == INPUT_FILE)
    player->container = container_inspect (input->path);
  if (player->container.truncated)
    audit_add_loss (player->audit, "The input is truncated");
  streams_link (player);
  audit_watch_source (player->audit, source, player->output->sound != NULL);
  audit_watch_frames (player->audit, decoded->sinkpads->data,
      timeline->srcpads->data);
}

static void
set_up_output (Player *player)
{
  GstElement *mux = player_find (player, "mux");
  GstElement *sink = player_find (player, "sink");
  GstPad *result = player_find (player, "result")->srcpads->data;

  player->encoded_pad = mux ? gst_element_request_pad_simple (mux, "video_%u")
                            : gst_element_get_static_pad (sink, "sink");
  gst_pad_add_probe (result, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, start_output,
      player, NULL);
  gst_element_set_locked_state (sink, player->path != NULL);
  if (mux)
    audit_watch_frames (player->audit, result, player->encoded_pad);
  if (player->output->codec == CODEC_RAW)
    gst_pad_add_probe (player->encoded_pad, GST_PAD_PROBE_TYPE_BUFFER,
        raw_remove_padding, NULL, NULL);
}

Player *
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

  /* A file's or a URI's elements are left unlinked from "timeline", and so is
   * "result" from the sink. At the first frame, conform.c puts a converter into
   * the first gap, and encode.c an encoder into the second. */
  const gboolean is_uri = g_strcmp0 (input->property, "uri") == 0;
  g_autofree gchar *launch = g_strdup_printf (
      "%s %s identity name=timeline single-segment=true ! "
      "queue name=input max-size-buffers=2 ! %s ! capsfilter "
      "caps=\"video/x-raw;video/x-bayer\" ! queue name=result %s",
      input->elements, is_uri ? "" : "!", filter, output->sink);
  GstElement *pipeline =
      gst_parse_launch_full (launch, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (!pipeline)
    return NULL;

  Player *player = g_new (Player, 1);
  *player = (Player){
    .pipeline = gst_object_ref_sink (pipeline),
    .kind = input->kind,
    .output = output,
    .path = g_strdup (path),
    .audit = audit_new (),
    .file = -1,
    .sounds = g_ptr_array_new_with_free_func (gst_object_unref),
  };
  g_mutex_init (&player->lock);
  set_up_input (player, input);
  set_up_output (player);
  return player;
}

void
player_free (Player *player)
{
  g_ptr_array_unref (player->sounds);
  gst_object_unref (player->encoded_pad);
  gst_object_unref (player->pipeline);
  if (player->file >= 0)
    g_close (player->file, NULL);
  conform_clear (&player->conform);
  audit_free (player->audit);
  g_mutex_clear (&player->lock);
  g_free (player->path);
  g_free (player);
}

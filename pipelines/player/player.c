/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Joins an input, a filter and an output, for the recipes and the demo. */

#include "player.h"

#include <glib/gstdio.h>

#include "raw.h"

GstElement *
player_find (Player *player, const gchar *name)
{
  g_autoptr (GstElement)
      element = gst_bin_get_by_name (GST_BIN (player->pipeline), name);

  return element;
}

GstPad *
player_add_track (Player *player, const gchar *pads)
{
  g_autoptr (GstPad) track =
      gst_element_request_pad_simple (player_find (player, "mux"), pads);
  if (!track)
    return NULL;

  g_autoptr (GstPad)
      in = gst_element_request_pad_simple (player_find (player, "tracks"),
          "sink_%u");
  g_autoptr (GstPad) out = gst_pad_get_single_internal_link (in);
  gst_pad_link (out, track);
  return in;
}

/* Gives the duration of the input, if that is more than an estimate. */
static GstClockTime
get_certain_duration (Player *player, GstPad *pad)
{
  gint64 duration = -1;

  if (player->input->kind != INPUT_FILE || player->header.fragmented)
    return GST_CLOCK_TIME_NONE;
  if (player_find (player, "decoded"))
    return audit_get_duration (&player->audit);
  gst_pad_query_duration (pad, GST_FORMAT_TIME, &duration);
  return duration;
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

  GstBuffer *first = probe->data = gst_buffer_make_writable (probe->data);
  /* In a fragmented MP4, every track starts at 0. Sound is padded with silence
   * from there, so the first frame is shown from there too. */
  if (mux && muxers_set_up (mux, pad, get_certain_duration (player, pad)) &&
      mux->numsinkpads > 1) {
    first->duration += first->pts;
    first->pts = 0;
  }
  if (encode_insert (player, pad, first) && player->path)
    g_atomic_int_set (&player->file,
        output_open (player->output, player_find (player, "sink"), player->path,
            player->input->kind != INPUT_FILE));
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

  if (input->property)
    g_object_set (source, input->property, input->location, NULL);
  conform_start (&player->conform, input, player_find (player, "timeline"));
  if (input->frame_size)
    audit_count (&player->audit.read, source->srcpads->data);
  if (!decoded)
    return;

  demuxers_correct (source, &player->header);
  decoders_correct (source, decoded->sinkpads->data, player->audit.path,
      &player->header);
  conform_decoded (&player->conform, decoded, player_find (player, "flippable"),
      player_find (player, "upright"));
  streams_link (player);
  audit_count (&player->audit.decoded, decoded->sinkpads->data);
  if (player->path)
    audit_watch_source (&player->audit, source);
}

static void
set_up_output (Player *player)
{
  GstElement *sink = player_find (player, "sink");
  GstPad *result = player_find (player, "result")->srcpads->data;

  player->encoded_pad = player_find (player, "mux")
      ? player_add_track (player, "video_%u")
      : sink->sinkpads->data;
  gst_pad_add_probe (result, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, start_output,
      player, NULL);
  gst_element_set_locked_state (sink, player->path != NULL);
  audit_count (&player->audit.encoded, player->encoded_pad);
  if (player->output->codec == CODEC_RAW)
    gst_pad_add_probe (player->encoded_pad, GST_PAD_PROBE_TYPE_BUFFER,
        raw_remove_padding, NULL, NULL);
}

gboolean
player_open (Player *player, const Input *input, const gchar *filter,
    const gchar *path, GError **error)
{
  const Output *output = output_find (path, error);
  if (!output)
    return FALSE;
  if (is_same_file (input->path, path)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
        "The output would overwrite the input, %s", path);
    return FALSE;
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
    return FALSE;

  *player = (Player){ pipeline, input, output, path, .file = -1 };
  player->audit = (Audit){ input->kind == INPUT_FILE ? input->path : NULL,
    input->frame_size, output->sound != NULL };
  set_up_input (player, input);
  set_up_output (player);
  return TRUE;
}

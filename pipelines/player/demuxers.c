/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works around the faults of GStreamer's demuxers. */

#include "workarounds.h"

/* Matroska's FlagInterlaced and FieldOrder, and QuickTime's field atom. In
 * both, an order of 1 or 9 means that the top field comes first. */
#define FIELD_ORDER "(\\x9a\\x81\\x01\\x9d\\x81|\\0\\0\\0\\x0afiel\\x02)"
#define TOP_FIRST FIELD_ORDER "[\\x01\\x09]|^YUV4MPEG2\\N* It"

/* A transport stream's clock was set anew if all streams jump further. */
#define LONGEST_PAUSE (10 * GST_SECOND)

static GstPadProbeReturn
read_header (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Header *header = data;

  header->interlaced |= bytes_find (probe->data, FIELD_ORDER) > 0;
  header->top_field_first |= bytes_find (probe->data, TOP_FIRST) > 0;
  header->fragmented |= bytes_find (probe->data, "mvex....(trex|mehd)") > 0;
  header->has_edit_list |= bytes_find (probe->data, "edts....elst") > 0;

  /* qtdemux skips a track that is shorter than a fifth of the movie. In a movie
   * that was trimmed without encoding, it stops early, because it counts the
   * trimmed start towards the movie's duration. It does neither if that is 0,
   * which means unknown. Each track still ends where its own header says. */
  if (!bytes_overwrite (probe, MOVIE_HEADER_0 ".{12}", 0, 4))
    bytes_overwrite (probe, MOVIE_HEADER_1 ".{20}", 0, 8);
  return GST_PAD_PARENT (pad)->numsrcpads ? GST_PAD_PROBE_REMOVE
                                          : GST_PAD_PROBE_OK;
}

/* B-frames delay a track, and only an edit list moves it back. Without one,
 * qtdemux would have the decoder drop the last frames as being past the end. */
static GstPadProbeReturn
open_segment (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstSegment segment;

  if (GST_EVENT_TYPE (probe->data) == GST_EVENT_SEGMENT) {
    gst_event_copy_segment (probe->data, &segment);
    segment.stop = GST_CLOCK_TIME_NONE;
    gst_event_unref (probe->data);
    probe->data = gst_event_new_segment (&segment);
  }
  return GST_PAD_PROBE_OK;
}

static void
add_mp4_track (GstElement *qtdemux, GstPad *pad, Header *header)
{
  if (!header->has_edit_list)
    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, open_segment,
        NULL, NULL);
}

/* A transport stream's clock travels with its video. When that pauses, tsdemux
 * cuts the pause down to half a second in every stream, and the sound overlaps
 * itself. Its statistics have the true times, which show how much it cut. */
typedef struct {
  GstClockTimeDiff time; /* the true time of the next packet, or 0 */
  GstClockTimeDiff lead; /* how far the true times are ahead of tsdemux's */
  GstClockTimeDiff cut;
  guint clock, next_clock; /* count how often the clock was set, from 1 */
} TsStream;

typedef struct {
  TsStream streams[0x2000], *last;
  GstClockTimeDiff time;
  guint clock;
} TsTimes;

static void
note_true_time (GstBus *bus, GstMessage *message, TsTimes *times)
{
  guint pid;
  guint64 ticks;

  if (!gst_message_has_name (message, "tsdemux") ||
      !gst_structure_get (gst_message_get_structure (message), "pid",
          G_TYPE_UINT, &pid, "pts", G_TYPE_UINT64, &ticks, NULL))
    return;

  const GstClockTimeDiff time = (gint64) ticks * GST_MSECOND / 90;
  times->clock += !times->clock || time > times->time + LONGEST_PAUSE;
  times->time = times->streams[pid].time = time;
  times->streams[pid].next_clock = times->clock;
}

static GstPadProbeReturn
restore_pauses (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  TsTimes *times = data;
  /* A pad's name ends with its stream's number. */
  TsStream *stream = times->streams +
      g_ascii_strtoull (strrchr (GST_PAD_NAME (pad), '_') + 1, NULL, 16);
  GstBuffer *packet = probe->data = gst_buffer_make_writable (probe->data);

  if (!GST_BUFFER_PTS_IS_VALID (packet))
    return GST_PAD_PROBE_OK;
  if (stream->time) {
    const GstClockTimeDiff lead =
        GST_CLOCK_DIFF (GST_BUFFER_PTS (packet), stream->time);
    /* A stream that starts late takes over the cuts that it has missed. */
    const TsStream *before = !stream->clock && times->last ? times->last
                                                           : stream;
    const gboolean paused = stream->next_clock == before->clock &&
        lead > before->lead + 20 * GST_MSECOND;

    stream->cut = before->cut + (paused ? lead - before->lead : 0);
    stream->lead = lead;
    stream->clock = stream->next_clock;
    stream->time = 0;
    times->last = stream->cut ? stream : times->last;
  }
  GST_BUFFER_PTS (packet) += stream->cut;
  if (GST_BUFFER_DTS_IS_VALID (packet))
    GST_BUFFER_DTS (packet) += stream->cut;
  return GST_PAD_PROBE_OK;
}

static void
add_ts_stream (GstElement *tsdemux, GstPad *pad, TsTimes *times)
{
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, restore_pauses, times,
      NULL);
}

/* When y4mdec 1.28 pulls its data, it starts before decodebin has linked it. */
static GstPadProbeReturn
refuse_to_pull (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  return GST_QUERY_TYPE (probe->data) == GST_QUERY_SCHEDULING
      ? GST_PAD_PROBE_DROP
      : GST_PAD_PROBE_OK;
}

/* decodebin discards the errors of an element until it has finished adding it.
 * A demuxer's own thread may fail sooner, and the pipeline would then wait for
 * ever. So these errors go straight to the bus above decodebin. */
static GstBusSyncReply
route_message (GstBus *bus, GstMessage *message, gpointer decodebin)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR &&
      g_str_has_prefix (GST_MESSAGE_SRC_NAME (message), "y4mdec"))
    g_printerr (
        "This YUV4MPEG file is damaged, or of a kind that GStreamer cannot "
        "read, such as gray or more than 8 bits.\n" CONVERT_ADVICE "\n");
  gst_bus_post (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR
          ? GST_ELEMENT_BUS (decodebin)
          : GST_BIN (decodebin)->child_bus,
      message);
  return GST_BUS_DROP;
}

static void
correct_element (GstElement *source, GstBin *parent, GstElement *element,
    Header *header)
{
  const gchar *type = G_OBJECT_TYPE_NAME (element);
  const gchar *class =
      gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);

  if (class && !GST_IS_BIN (element) &&
      (strstr (class, "Demux") || strstr (class, "Parser"))) {
    g_autoptr (GstBus) bus = gst_bus_new ();

    gst_bus_set_sync_handler (bus, route_message, parent, NULL);
    gst_element_set_bus (element, bus);
  }
  if (g_regex_match_simple ("^Gst(QTDemux|MatroskaDemux|Y4mDec)$", type, 0, 0))
    gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        read_header, header, NULL);
  if (g_str_equal (type, "GstY4mDec"))
    gst_pad_add_probe (element->sinkpads->data,
        GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, refuse_to_pull, NULL, NULL);
  if (g_str_equal (type, "GstQTDemux"))
    g_signal_connect (element, "pad-added", G_CALLBACK (add_mp4_track), header);
  if (g_str_equal (type, "GstTSDemux")) {
    GstBus *bus = GST_ELEMENT_BUS (GST_ELEMENT_PARENT (source));
    TsTimes *times = g_new0 (TsTimes, 1);

    g_object_set (element, "emit-stats", TRUE, NULL);
    g_signal_connect (element, "pad-added", G_CALLBACK (add_ts_stream), times);
    gst_bus_enable_sync_message_emission (bus);
    g_signal_connect_data (bus, "sync-message::element",
        G_CALLBACK (note_true_time), times,
        (GClosureNotify) G_CALLBACK (g_free), 0);
  }
}

void
demuxers_correct (GstElement *uridecodebin, Header *header)
{
  g_signal_connect (uridecodebin, "deep-element-added",
      G_CALLBACK (correct_element), header);
}

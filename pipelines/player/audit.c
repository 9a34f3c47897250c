/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GStreamer ends a stream without an error when a file is cut short, a decoder
 * gives up on a frame or an element drops one. So each stage is measured. */

#include "audit.h"

#include "workarounds.h"

/* How far a container's duration may be from the end of its last packet. */
#define DURATION_SLACK (250 * GST_MSECOND)
/* How far a packet's time may be from that of something decoded. The second
 * field of a frame can be a packet of its own, 20 ms later. Sound decoders
 * swallow their first packets. */
#define VIDEO_SLACK (25 * GST_MSECOND)
#define SOUND_SLACK (200 * GST_MSECOND)

#define SECONDS(time) ((gdouble) (time) / GST_SECOND)

/* One stream of a container. */
typedef struct {
  Audit *audit;
  GstClockTime last; /* the start of its last packet */
} Track;

/* Matches the packets that enter a decoder with what leaves it, by time. */
typedef struct {
  Audit *audit;
  const gchar *name;
  GstClockTimeDiff slack, first_key, last_decoded, first_lost;
  GArray *pending; /* the times of the packets that are in the decoder */
  guint64 packets, results;
  gboolean unwanted;
} Decoder;

/* The lock guards the audits, and all that is measured for them. */
G_LOCK_DEFINE_STATIC (audit);

void
audit_add_loss (Audit *audit, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *loss = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_printerr ("%s\n", loss);
  g_atomic_int_set (&audit->incomplete, TRUE);
}

static GstSegment
get_segment (GstPad *pad)
{
  g_autoptr (GstEvent)
      event = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_UNDEFINED);
  if (event)
    gst_event_copy_segment (event, &segment);
  return segment;
}

static GstPadProbeReturn
see_packet (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Track *track = data;
  Audit *audit = track->audit;
  const GstBuffer *packet = probe->data;
  const GstSegment segment = get_segment (pad);
  GstClockTime time = GST_BUFFER_PTS_IS_VALID (packet) ? packet->pts
                                                       : packet->dts;
  gint64 declared = 0;

  if (segment.format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (time))
    return GST_PAD_PROBE_OK;
  /* Each track of an MP4 has its own duration, and may be trimmed. */
  if (g_str_equal (G_OBJECT_TYPE_NAME (GST_PAD_PARENT (pad)), "GstQTDemux")) {
    time = MAX (time, segment.start) - segment.start + segment.base;
    if (GST_CLOCK_TIME_IS_VALID (segment.stop))
      declared = (gint64) (segment.stop - segment.start + segment.base);
  } else if (!track->last) {
    gst_pad_query_duration (pad, GST_FORMAT_TIME, &declared);
  }

  /* A packet without a duration is taken to last as long as the one before. */
  const GstClockTime duration = GST_BUFFER_DURATION_IS_VALID (packet)
      ? packet->duration
      : time - MIN (time, track->last);
  track->last = time;
  G_LOCK (audit);
  audit->declared = MAX (audit->declared, declared);
  audit->reached = MAX (audit->reached, (gint64) (time + duration));
  G_UNLOCK (audit);
  return GST_PAD_PROBE_OK;
}

/* Most frames of an AVI have no time to be matched by, so they are counted from
 * the first key frame, which has one. A tiny frame may only hold a place, and
 * the B-frames of MPEG-4 that follow that key frame may need an earlier one. */
static GstPadProbeReturn
count_chunk (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  gint *due = data;

  *due += (*due || GST_BUFFER_PTS_IS_VALID (probe->data)) &&
      gst_buffer_get_size (probe->data) > 8 &&
      !(*due == 1 &&
          bytes_find (probe->data, "^\\0\\0\\x01\\xb6[\\x80-\\xbf]"));
  return GST_PAD_PROBE_OK;
}

static gboolean
is_avi (const Audit *audit)
{
  return g_strcmp0 (audit->reader, "GstAviDemux") == 0;
}

static void
watch_track (GstElement *demuxer, GstPad *pad, Audit *audit)
{
  if (is_avi (audit) && g_str_equal (GST_PAD_NAME (pad), "video_0"))
    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, count_chunk, &audit->due,
        NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, see_packet,
      g_memdup2 (&(Track){ audit }, sizeof (Track)), g_free);
}

/* Decoders give their results in order, so a packet from well before @time has
 * been passed over. */
static void
settle_packets (Decoder *decoder, GstClockTimeDiff time)
{
  for (guint i = decoder->pending->len; i-- > 0;) {
    const GstClockTimeDiff packet =
        g_array_index (decoder->pending, GstClockTimeDiff, i);

    if (packet + decoder->slack < time)
      decoder->first_lost = MIN (decoder->first_lost, packet);
    if (packet - decoder->slack <= time)
      g_array_remove_index_fast (decoder->pending, i);
  }
  decoder->last_decoded = time;
}

/* Sees both what enters a decoder and what leaves it. A stream may start with
 * packets that refer to frames from before its start, and those do not count.
 */
static GstPadProbeReturn
see_decoding (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Decoder *decoder = data;
  const GstBuffer *buffer = probe->data;
  const GstSegment segment = get_segment (pad);
  /* This is -1 if it is unknown, or trimmed away by an edit list. */
  const GstClockTimeDiff time = segment.format == GST_FORMAT_TIME &&
          buffer->pts < segment.stop
      ? (gint64) gst_segment_to_running_time (&segment, GST_FORMAT_TIME,
            buffer->pts)
      : -1;

  G_LOCK (audit);
  if (GST_PAD_IS_SRC (pad)) {
    decoder->results++;
    decoder->unwanted |= GST_PAD_LAST_FLOW_RETURN (pad) == GST_FLOW_NOT_LINKED;
    if (time >= 0)
      settle_packets (decoder, time);
  } else {
    if (decoder->first_key < 0 &&
        !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT))
      decoder->first_key = MAX (time, 0);
    if (decoder->first_key >= 0 && (time < 0 || time >= decoder->first_key)) {
      decoder->packets++;
      if (time >= 0 && time > decoder->last_decoded + decoder->slack)
        g_array_append_val (decoder->pending, time);
    }
  }
  G_UNLOCK (audit);
  return GST_PAD_PROBE_OK;
}

/* Some decoders make up times of their own, so the count must agree too. A
 * stream that the output leaves out is not decoded in full. */
static GstPadProbeReturn
judge_decoder (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Decoder *decoder = data;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_EOS ||
      g_atomic_int_get (&decoder->audit->stopped) || decoder->unwanted)
    return GST_PAD_PROBE_OK;
  settle_packets (decoder, G_MAXINT64);
  if (decoder->first_lost != G_MAXINT64 && decoder->results < decoder->packets)
    audit_add_loss (decoder->audit,
        "A part of the %s could not be decoded, first at %.2f s", decoder->name,
        SECONDS (decoder->first_lost));
  return GST_PAD_PROBE_REMOVE;
}

static void
free_decoder (gpointer decoder)
{
  g_array_unref (((Decoder *) decoder)->pending);
  g_free (decoder);
}

static void
watch_element (GstBin *bin, GstBin *parent, GstElement *element, Audit *audit)
{
  const gchar *type = G_OBJECT_TYPE_NAME (element);
  const gchar *class =
      gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);

  if (!class || GST_IS_BIN (element))
    return;
  if ((strstr (class, "Demux") || strstr (class, "Decoder")) && !audit->reader)
    audit->reader = type;
  /* Only these containers state their duration. Others have it estimated. */
  if (g_regex_match_simple ("^Gst(QT|Matroska|Avi|Flv|ASF)Demux$", type, 0, 0))
    g_signal_connect (element, "pad-added", G_CALLBACK (watch_track), audit);

  const gboolean is_video = strstr (class, "Video") || strstr (class, "Image");
  if (!strstr (class, "Decoder") || element->numsinkpads != 1 ||
      element->numsrcpads != 1 ||
      (is_video ? is_avi (audit)
                : !strstr (class, "Audio") || !audit->with_sound))
    return;

  Decoder *decoder = g_new (Decoder, 1);
  *decoder = (Decoder){
    .audit = audit,
    .name = is_video ? "video" : "sound",
    .slack = is_video ? VIDEO_SLACK : SOUND_SLACK,
    .first_key = -1,
    .last_decoded = -GST_SECOND,
    .first_lost = G_MAXINT64,
    .pending = g_array_new (FALSE, FALSE, sizeof (GstClockTimeDiff)),
  };
  gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      see_decoding, decoder, NULL);
  gst_pad_add_probe (element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      see_decoding, decoder, free_decoder);
  gst_pad_add_probe (element->srcpads->data,
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, judge_decoder, decoder, NULL);
}

/* Some elements tell of a loss only in their log. FFmpeg's decoders paint over
 * what is missing of a frame. jpegdec, tsdemux and asfdemux skip what they
 * cannot read. flvdemux and mpegpsdemux ignore a stream that starts late. */
static void
read_log (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message,
    gpointer data)
{
  static const gchar *const losses[] = { "concealing ",
    "error: Failed to decode JPEG", "warning: CONTINUITY",
    "Payload for unknown stream 0", "Short packet!",
    "Signaled no-more-pads already", "but already signalled no-more-pads" };
  const gchar *text = level <= GST_LEVEL_INFO ||
          g_str_equal (function, "gst_ps_demux_get_stream")
      ? gst_debug_message_get (message)
      : NULL;
  Audit *audit = data;

  for (gsize i = 0; text && i < G_N_ELEMENTS (losses); i++) {
    if (g_str_has_prefix (text, losses[i]) &&
        g_once_init_enter (&audit->logged))
      g_once_init_leave (&audit->logged, g_strchomp (g_strdup (text)));
  }
}

void
audit_watch_source (Audit *audit, GstElement *uridecodebin)
{
  g_signal_connect (uridecodebin, "deep-element-added",
      G_CALLBACK (watch_element), audit);
  if (!g_getenv ("GST_DEBUG") && !gst_debug_get_default_threshold ())
    gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_set_default_threshold (MAX (gst_debug_get_default_threshold (),
      GST_LEVEL_WARNING));
  gst_debug_add_log_function (read_log, audit, NULL);
  gst_debug_set_threshold_for_name ("libav", GST_LEVEL_INFO);
  gst_debug_set_threshold_for_name ("mpegpsdemux", GST_LEVEL_DEBUG);
}

/* A clock that drifts is evened out by dropping samples, and a live input's
 * jitter by dropping and adding them in turn. */
void
audit_judge_sound (Audit *audit, GstElement *audiorate, gint rate)
{
  guint64 in;
  guint64 added;
  guint64 dropped;

  g_object_get (audiorate, "in", &in, "add", &added, "drop", &dropped, NULL);
  if (dropped > rate / 5 + (audit->path ? in / 1000 : in / 100 + added))
    audit_add_loss (audit, "Only %.2f of the sound's %.2f s were written",
        (gdouble) (in - dropped) / rate, (gdouble) in / rate);
}

static GstPadProbeReturn
add_to_tally (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Tally *tally = data;

  tally->frames++;
  tally->bytes += gst_buffer_get_size (probe->data);
  return GST_PAD_PROBE_OK;
}

void
audit_count (Tally *tally, GstPad *pad)
{
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, add_to_tally, tally, NULL);
}

GstClockTime
audit_get_duration (Audit *audit)
{
  G_LOCK (audit);
  const gint64 declared = audit->declared;
  G_UNLOCK (audit);
  return declared ? (GstClockTime) declared : GST_CLOCK_TIME_NONE;
}

gboolean
audit_report (Audit *audit, gint frames)
{
  if (!audit->stopped) {
    if (audit->path)
      damage_check (audit);
    if (audit->declared > audit->reached + DURATION_SLACK)
      audit_add_loss (audit, "The input ends after %.2f of its %.2f s",
          SECONDS (audit->reached), SECONDS (audit->declared));
    if (audit->decoded.frames < audit->due)
      audit_add_loss (audit, "Only %d of the video's %d frames were decoded",
          audit->decoded.frames, audit->due);
    if (audit->logged)
      audit_add_loss (audit, "A part of the input was not read: %s",
          audit->logged);
    if (audit->frame_size && audit->read.bytes % audit->frame_size)
      audit_add_loss (audit,
          "The input's last frame is truncated, or the frames have another "
          "size");
  }
  if (audit->encoded.frames < frames)
    audit_add_loss (audit, "Only %d of the video's %d frames were written",
        audit->encoded.frames, frames);
  if (audit->incomplete)
    g_printerr ("The output is incomplete\n");
  return !audit->incomplete;
}

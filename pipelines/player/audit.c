/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GStreamer ends a stream without an error when a file is cut short, a decoder
 * gives up on a frame or an element drops one. So each stage is measured. */

#include "audit.h"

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
  const gchar *name; /* NULL unless it is video or sound that is wanted */
  gboolean has_own_duration; /* apart from the container's, as in an MP4 */
  GstClockTime declared; /* that duration */
  GstClockTime last, reached; /* the last packet's start, and the latest end */
} Track;

/* Matches the packets that enter a decoder with what leaves it, by time. */
typedef struct {
  Audit *audit;
  const gchar *name;
  GstClockTimeDiff slack;
  GArray *pending; /* the times of the packets that are in the decoder */
  GstClockTimeDiff first_key, last_decoded, first_lost;
  guint64 packets, results;
} Decoder;

typedef struct {
  guint64 buffers, bytes;
  GstClockTime duration;
} Tally;

/* A stretch of the pipeline that must pass on all that it is given. */
typedef struct {
  gboolean is_sound;
  Tally in, out;
} Stage;

struct _Audit {
  GMutex lock;
  gboolean with_sound;
  GPtrArray *tracks, *decoders, *stages;
  GstClockTime duration; /* of the whole container, or 0 */
  Tally raw;
  gsize frame_size;
  GString *losses;
};

static void
free_decoder (gpointer decoder)
{
  g_array_unref (((Decoder *) decoder)->pending);
  g_free (decoder);
}

Audit *
audit_new (void)
{
  Audit *audit = g_new0 (Audit, 1);

  g_mutex_init (&audit->lock);
  audit->tracks = g_ptr_array_new_with_free_func (g_free);
  audit->decoders = g_ptr_array_new_with_free_func (free_decoder);
  audit->stages = g_ptr_array_new_with_free_func (g_free);
  audit->losses = g_string_new (NULL);
  return audit;
}

void
audit_free (Audit *audit)
{
  g_ptr_array_unref (audit->tracks);
  g_ptr_array_unref (audit->decoders);
  g_ptr_array_unref (audit->stages);
  g_string_free (audit->losses, TRUE);
  g_mutex_clear (&audit->lock);
  g_free (audit);
}

void
audit_add_loss (Audit *audit, const gchar *format, ...)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&audit->lock);
  va_list arguments;

  va_start (arguments, format);
  g_string_append_vprintf (audit->losses, format, arguments);
  va_end (arguments);
  g_string_append_c (audit->losses, '\n');
}

static void
keep (Audit *audit, GPtrArray *list, gpointer item)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&audit->lock);

  g_ptr_array_add (list, item);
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

/* Gives -1 for a time that is unknown, or trimmed away by an edit list. */
static GstClockTimeDiff
get_running_time (GstPad *pad, GstClockTime time)
{
  const GstSegment segment = get_segment (pad);

  if (segment.format != GST_FORMAT_TIME || time >= segment.stop)
    return -1;
  return (GstClockTimeDiff) gst_segment_to_running_time (&segment,
      GST_FORMAT_TIME, time);
}

static GstPadProbeReturn
see_packet (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Track *track = data;
  Audit *audit = track->audit;
  const GstSegment segment = get_segment (pad);
  GstClockTime time = GST_BUFFER_PTS_IS_VALID (probe->data)
      ? GST_BUFFER_PTS (probe->data)
      : GST_BUFFER_DTS (probe->data);
  gint64 whole = 0;

  if (segment.format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (time))
    return GST_PAD_PROBE_OK;
  if (!track->has_own_duration && !track->reached)
    gst_pad_query_duration (pad, GST_FORMAT_TIME, &whole);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&audit->lock);
  if (track->has_own_duration) {
    time = MAX (time, segment.start) - segment.start + segment.base;
    if (GST_CLOCK_TIME_IS_VALID (segment.stop))
      track->declared = segment.stop - segment.start + segment.base;
  } else if (whole > 0) {
    audit->duration = whole;
  }
  /* A packet without a duration is taken to last as long as the one before. */
  const GstClockTime duration = GST_BUFFER_DURATION_IS_VALID (probe->data)
      ? GST_BUFFER_DURATION (probe->data)
      : time - MIN (time, track->last);
  track->last = time;
  track->reached = MAX (track->reached, time + duration);
  return GST_PAD_PROBE_OK;
}

static gboolean
is_a (GstElement *element, const gchar *type)
{
  return g_str_equal (G_OBJECT_TYPE_NAME (element), type);
}

static void
watch_track (GstElement *demuxer, GstPad *pad, Audit *audit)
{
  Track *track = g_new0 (Track, 1);

  track->audit = audit;
  track->has_own_duration = is_a (demuxer, "GstQTDemux");
  if (g_str_has_prefix (GST_PAD_NAME (pad), "video"))
    track->name = "video";
  else if (g_str_has_prefix (GST_PAD_NAME (pad), "audio") && audit->with_sound)
    track->name = "sound";
  keep (audit, audit->tracks, track);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, see_packet, track, NULL);
}

/* A stream may start with packets that refer to frames from before its start.
 * Nothing can decode those, so they do not count. */
static GstPadProbeReturn
see_coded (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Decoder *decoder = data;
  const GstClockTimeDiff time =
      get_running_time (pad, GST_BUFFER_PTS (probe->data));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&decoder->audit->lock);

  if (decoder->first_key < 0 &&
      !GST_BUFFER_FLAG_IS_SET (probe->data, GST_BUFFER_FLAG_DELTA_UNIT))
    decoder->first_key = MAX (time, 0);
  if (decoder->first_key < 0 || (time >= 0 && time < decoder->first_key))
    return GST_PAD_PROBE_OK;

  decoder->packets++;
  if (time >= 0 && time > decoder->last_decoded + decoder->slack)
    g_array_append_val (decoder->pending, time);
  return GST_PAD_PROBE_OK;
}

/* Decoders give their results in order, so a packet from well before @time has
 * been passed over. */
static void
settle_packets (Decoder *decoder, GstClockTimeDiff time)
{
  for (guint i = decoder->pending->len; i-- > 0;) {
    const GstClockTimeDiff packet =
        g_array_index (decoder->pending, GstClockTimeDiff, i);

    if (packet - decoder->slack > time)
      continue;
    if (packet + decoder->slack < time)
      decoder->first_lost = MIN (decoder->first_lost, packet);
    g_array_remove_index_fast (decoder->pending, i);
  }
}

static GstPadProbeReturn
see_decoded (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Decoder *decoder = data;
  const GstClockTimeDiff time =
      get_running_time (pad, GST_BUFFER_PTS (probe->data));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&decoder->audit->lock);

  decoder->results++;
  if (time >= 0) {
    settle_packets (decoder, time);
    decoder->last_decoded = time;
  }
  return GST_PAD_PROBE_OK;
}

static void
watch_decoder (Audit *audit, GstElement *element, gboolean is_sound)
{
  Decoder *decoder = g_new (Decoder, 1);

  *decoder = (Decoder){
    .audit = audit,
    .name = is_sound ? "sound" : "video",
    .slack = is_sound ? SOUND_SLACK : VIDEO_SLACK,
    .pending = g_array_new (FALSE, FALSE, sizeof (GstClockTimeDiff)),
    .first_key = -1,
    .last_decoded = -GST_SECOND,
    .first_lost = G_MAXINT64,
  };
  keep (audit, audit->decoders, decoder);
  gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      see_coded, decoder, NULL);
  gst_pad_add_probe (element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      see_decoded, decoder, NULL);
}

/* Only these containers state their duration. Others have it estimated. */
static gboolean
declares_duration (GstElement *element)
{
  return is_a (element, "GstQTDemux") || is_a (element, "GstMatroskaDemux") ||
      is_a (element, "GstAviDemux") || is_a (element, "GstFlvDemux");
}

static void
watch_element (GstBin *bin, GstBin *parent, GstElement *element, Audit *audit)
{
  const gchar *class =
      gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);

  if (declares_duration (element))
    g_signal_connect (element, "pad-added", G_CALLBACK (watch_track), audit);

  if (!class || !strstr (class, "Decoder") || GST_IS_BIN (element) ||
      element->numsinkpads != 1 || element->numsrcpads != 1)
    return;
  if (strstr (class, "Video") || strstr (class, "Image"))
    watch_decoder (audit, element, FALSE);
  else if (strstr (class, "Audio") && audit->with_sound)
    watch_decoder (audit, element, TRUE);
}

void
audit_watch_source (Audit *audit, GstElement *uridecodebin, gboolean with_sound)
{
  audit->with_sound = with_sound;
  g_signal_connect (uridecodebin, "deep-element-added",
      G_CALLBACK (watch_element), audit);
}

static GstPadProbeReturn
add_to_tally (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Tally *tally = data;

  tally->buffers++;
  tally->bytes += gst_buffer_get_size (probe->data);
  if (GST_BUFFER_DURATION_IS_VALID (probe->data))
    tally->duration += GST_BUFFER_DURATION (probe->data);
  return GST_PAD_PROBE_OK;
}

static void
start_tally (GstPad *pad, Tally *tally)
{
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, add_to_tally, tally, NULL);
}

void
audit_watch_bytes (Audit *audit, GstPad *pad, gsize frame_size)
{
  audit->frame_size = frame_size;
  start_tally (pad, &audit->raw);
}

static void
watch_stage (Audit *audit, GstPad *in, GstPad *out, gboolean is_sound)
{
  Stage *stage = g_new0 (Stage, 1);

  stage->is_sound = is_sound;
  keep (audit, audit->stages, stage);
  start_tally (in, &stage->in);
  start_tally (out, &stage->out);
}

void
audit_watch_frames (Audit *audit, GstPad *in, GstPad *out)
{
  watch_stage (audit, in, out, FALSE);
}

void
audit_watch_sound (Audit *audit, GstPad *in, GstPad *out)
{
  watch_stage (audit, in, out, TRUE);
}

GstClockTime
audit_get_duration (Audit *audit)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&audit->lock);
  GstClockTime longest = audit->duration;

  for (guint i = 0; i < audit->tracks->len; i++)
    longest = MAX (longest, ((Track *) audit->tracks->pdata[i])->declared);
  return longest ? longest : GST_CLOCK_TIME_NONE;
}

static void
check_input (Audit *audit)
{
  GstClockTime reached = 0;

  for (guint i = 0; i < audit->tracks->len; i++) {
    const Track *track = audit->tracks->pdata[i];

    reached = MAX (reached, track->reached);
    if (track->name && track->reached + DURATION_SLACK < track->declared)
      audit_add_loss (audit, "The %s ends after %.2f of its %.2f s",
          track->name, SECONDS (track->reached), SECONDS (track->declared));
  }
  if (audit->duration > reached + DURATION_SLACK)
    audit_add_loss (audit, "The input ends after %.2f of its %.2f s",
        SECONDS (reached), SECONDS (audit->duration));
  if (audit->frame_size && audit->raw.bytes % audit->frame_size)
    audit_add_loss (audit,
        "The input's last frame is truncated, or the frames have another size");

  for (guint i = 0; i < audit->decoders->len; i++) {
    Decoder *decoder = audit->decoders->pdata[i];

    settle_packets (decoder, G_MAXINT64);
    /* Some decoders make up times of their own, so the count must agree. */
    if (decoder->first_lost != G_MAXINT64 &&
        decoder->results < decoder->packets)
      audit_add_loss (audit,
          "A part of the %s could not be decoded, first at %.2f s",
          decoder->name, SECONDS (decoder->first_lost));
  }
}

/* A live source's clock drifts, which is evened out by dropping samples. */
static void
check_stage (Audit *audit, const Stage *stage, gboolean live)
{
  const GstClockTime slack = SOUND_SLACK +
      (live ? stage->in.duration / 100 : 0);

  if (!stage->is_sound && stage->out.buffers < stage->in.buffers)
    audit_add_loss (audit,
        "Only %" G_GUINT64_FORMAT " of the video's %" G_GUINT64_FORMAT
        " frames were written",
        stage->out.buffers, stage->in.buffers);
  if (stage->is_sound && stage->out.duration + slack < stage->in.duration)
    audit_add_loss (audit, "Only %.2f of the sound's %.2f s were written",
        SECONDS (stage->out.duration), SECONDS (stage->in.duration));
}

gboolean
audit_report (Audit *audit, gboolean live, gboolean ended)
{
  if (ended)
    check_input (audit);
  for (guint i = 0; i < audit->stages->len; i++)
    check_stage (audit, audit->stages->pdata[i], live);
  if (audit->losses->len)
    g_printerr ("%sThe output is incomplete\n", audit->losses->str);
  return audit->losses->len == 0;
}

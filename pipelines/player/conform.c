/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives the filters one format, one size and rising times, whatever the input
 * does, because a file's header cannot change once it is written. */

#include "conform.h"

#define DEFAULT_RATE 30
#define LONGEST_JITTER (250 * GST_MSECOND)

static void
choose_target (Conform *conform, const GstVideoInfo *from)
{
  GstVideoFormat format = conform->format ? conform->format
                                          : GST_VIDEO_INFO_FORMAT (from);
  const GstVideoFormatInfo *asked = gst_video_format_get_info (format);
  GstVideoInfo *to = &conform->target;

  /* A recipe for 16-bit gray makes a view of its samples, in the usual 8 bits.
   * Any other recipe keeps the input's depth. */
  if (!conform->format || !GST_VIDEO_FORMAT_INFO_IS_GRAY (asked))
    conform->depth = conform->decoded_depth;
  if (conform->depth > asked->depth[0]) {
    format = GST_VIDEO_INFO_IS_YUV (from) ? GST_VIDEO_INFO_FORMAT (from)
                                          : GST_VIDEO_FORMAT_I422_10LE;
  }

  *to = convert_choose (from, format);
  if (conform->width) {
    to->width = conform->width;
    to->height = conform->height;
    gst_util_fraction_multiply (from->par_n, from->par_d,
        from->width * to->height, from->height * to->width, &to->par_n,
        &to->par_d);
  }
}

static GstPadProbeReturn
convert_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Conform *conform = data;
  const GstVideoInfo *to = &conform->target;
  GstElement *element = GST_PAD_PARENT (pad);
  GstVideoInfo from;

  if (!convert_get_info (pad, &from))
    return GST_PAD_PROBE_OK;
  if (!conform->elements && conform->fps_n && from.fps_n) {
    GST_ELEMENT_ERROR (element, STREAM, FORMAT,
        ("This input has its own frame rate, which -r cannot change"), (NULL));
    return GST_PAD_PROBE_REMOVE;
  }
  if (!conform->elements)
    choose_target (conform, &from);
  if (!conform->width && !conform->resized &&
      (from.width != to->width || from.height != to->height)) {
    g_printerr ("The size changes to %dx%d; those frames are scaled to %dx%d\n",
        from.width, from.height, to->width, to->height);
    conform->resized = TRUE;
  }

  g_autofree gchar *conversion = convert_describe (&from, to);
  g_autofree gchar *elements = g_strdup_printf (
      "%s ! videoscale method=%s ! capsfilter "
      "caps=video/x-raw,width=%d,height=%d,pixel-aspect-ratio=%d/%d",
      conversion, conform->nearest ? "nearest-neighbour" : "bilinear",
      to->width, to->height, to->par_n, to->par_d);
  if (g_strcmp0 (elements, conform->elements) == 0)
    return GST_PAD_PROBE_OK;

  if (conform->converter) {
    gst_element_set_state (conform->converter, GST_STATE_NULL);
    gst_bin_remove (GST_BIN (GST_ELEMENT_PARENT (element)), conform->converter);
  }
  conform->converter =
      convert_insert (pad, elements, conform->timeline->sinkpads->data);
  conform->elements = g_intern_string (elements);
  return GST_PAD_PROBE_OK;
}

/* videoflip takes no deep RGB and no deep alpha. Left to choose, videoconvert
 * would give it 8 bits rather than drop the alpha or change to YUV. */
static GstPadProbeReturn
keep_depth (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Conform *conform = data;
  g_autoptr (GstCaps) deep = NULL;
  GstCaps *caps;
  GstVideoInfo info;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (probe->data, &caps);
  if (!gst_video_info_from_caps (&info, caps))
    return GST_PAD_PROBE_OK;

  conform->decoded_depth = GST_VIDEO_INFO_COMP_DEPTH (&info, 0);
  if (conform->decoded_depth > 8 &&
      (GST_VIDEO_INFO_HAS_ALPHA (&info) || GST_VIDEO_INFO_IS_RGB (&info)))
    deep = gst_caps_from_string ("video/x-raw,format=Y444_12LE");
  g_object_set (conform->flippable, "caps", deep, NULL);
  return GST_PAD_PROBE_OK;
}

/* Pictures and bare streams have no times, and joined files may have times that
 * jump back. Muxers drop such frames, so they follow on from the last one. */
static GstPadProbeReturn
time_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Conform *conform = data;
  GstBuffer *frame = probe->data = gst_buffer_make_writable (probe->data);
  GstVideoInfo info;

  if (!GST_BUFFER_DURATION_IS_VALID (frame)) {
    if (!convert_get_info (pad, &info) || !info.fps_n) {
      info.fps_n = conform->fps_n ? conform->fps_n : DEFAULT_RATE;
      info.fps_d = conform->fps_n ? conform->fps_d : 1;
    }
    GST_BUFFER_DURATION (frame) =
        gst_util_uint64_scale_int (GST_SECOND, info.fps_d, info.fps_n);
  }

  const GstClockTime given = frame->pts;
  if (!GST_CLOCK_TIME_IS_VALID (given) ||
      (conform->next && given == conform->given)) {
    frame->pts = conform->next;
  } else {
    if (given + conform->offset + LONGEST_JITTER < conform->last)
      conform->offset = conform->next - given;
    /* A time that is only a little early must not delay all the later ones. */
    frame->pts += conform->offset;
    if (conform->next && frame->pts <= conform->last)
      frame->pts = conform->last + frame->duration / 4;
  }
  conform->given = given;
  conform->last = GST_BUFFER_PTS (frame);
  conform->next = conform->last + GST_BUFFER_DURATION (frame);
  return GST_PAD_PROBE_OK;
}

void
conform_start (Conform *conform, const Input *input, GstElement *timeline)
{
  *conform = (Conform){ .nearest = input->nearest, .timeline = timeline };
  if (input->caps) {
    const GstStructure *asked = gst_caps_get_structure (input->caps, 0);
    const gchar *format = gst_structure_get_string (asked, "format");

    if (format)
      conform->format = gst_video_format_from_string (format);
    gst_structure_get_int (asked, "width", &conform->width);
    gst_structure_get_int (asked, "height", &conform->height);
    gst_structure_get_fraction (asked, "framerate", &conform->fps_n,
        &conform->fps_d);
  }
  gst_pad_add_probe (timeline->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      time_frame, conform, NULL);
}

void
conform_decoded (Conform *conform, GstElement *decoded, GstElement *flippable,
    GstElement *upright)
{
  conform->flippable = flippable;
  gst_pad_add_probe (decoded->sinkpads->data,
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, keep_depth, conform, NULL);
  gst_pad_add_probe (upright->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      convert_frame, conform, NULL);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GStreamer can misread the levels of full-range video, and of gray. */

#include "range.h"

#include <gst/video/video.h>

static GstPadProbeReturn
correct_colorimetry (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstCaps *given;
  GstVideoColorimetry stated;
  GstVideoInfo info;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (probe->data, &given);

  g_autoptr (GstCaps) caps = gst_caps_copy (given);
  GstStructure *video = gst_caps_get_structure (caps, 0);
  const gchar *colorimetry = gst_structure_get_string (video, "colorimetry");
  if (!gst_structure_has_name (video, "video/x-raw")) {
    /* qtdemux 1.22 misreads the range, and would overrule the bitstream. */
    gst_structure_remove_field (video, "colorimetry");
  } else if (colorimetry &&
      gst_video_colorimetry_from_string (&stated, colorimetry) &&
      stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN &&
      gst_video_info_from_caps (&info, caps)) {
    /* Without a matrix, GStreamer takes YUV for limited range, and converts
     * gray as if it were the red of RGB. */
    if (stated.range == GST_VIDEO_COLOR_RANGE_0_255)
      info.colorimetry.range = stated.range;
    if (GST_VIDEO_INFO_IS_GRAY (&info))
      info.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
    g_autofree gchar *complete =
        gst_video_colorimetry_to_string (&info.colorimetry);
    gst_structure_set (video, "colorimetry", G_TYPE_STRING, complete, NULL);
  }
  gst_event_unref (probe->data);
  probe->data = gst_event_new_caps (caps);
  return GST_PAD_PROBE_OK;
}

static void
watch_parser (GstBin *bin, GstBin *parent, GstElement *element, gpointer unused)
{
  if (g_pattern_match_simple ("GstH26?Parse", G_OBJECT_TYPE_NAME (element)))
    gst_pad_add_probe (element->sinkpads->data,
        GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, correct_colorimetry, NULL, NULL);
}

void
range_keep_full (GstElement *uridecodebin, GstPad *decoded)
{
  g_signal_connect (uridecodebin, "deep-element-added",
      G_CALLBACK (watch_parser), NULL);
  gst_pad_add_probe (decoded, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      correct_colorimetry, NULL, NULL);
}

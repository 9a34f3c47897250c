/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works around the faults of GStreamer's parsers and decoders. */

#include <stdlib.h>

#include "convert.h"
#include "workarounds.h"

#define BYTES_TO_SEARCH (1 << 20)

static void
set_rank (const gchar *name, GstRank rank)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);

  if (factory)
    gst_plugin_feature_set_rank (GST_PLUGIN_FEATURE (factory), rank);
}

static void
choose_jpeg_decoder (const gchar *path, Header *header)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  const gsize size = file ? g_mapped_file_get_length (file) : 0;
  g_autoptr (GstBuffer) start = size
      ? gst_buffer_new_memdup (g_mapped_file_get_contents (file),
            MIN (size, BYTES_TO_SEARCH))
      : gst_buffer_new ();
  /* FFmpeg writes 4:4:4 with sampling factors of 1x2 for all three components,
   * and jpegdec puts the colours of such a frame in the wrong rows. The pattern
   * is a frame's header, in a picture or in any container. */
  const gboolean is_444 =
      bytes_find (start, "\\xff\\xc0\\0\\x11\\x08....\\x03(.\\x12.){3}") > 0;
  const gboolean is_picture = g_regex_match_simple ("\\.jpe?g$", path,
      G_REGEX_CASELESS | G_REGEX_RAW, 0);

  header->is_photograph = is_picture && bytes_find (start, "(Exif|MPF)\\0");
  if (is_444)
    set_rank ("jpegdec", GST_RANK_NONE);
  /* FFmpeg's decoder needs the parser, which also finds a photograph's
   * orientation. GStreamer 1.22 does not use it unless asked. */
  if (is_444 || is_picture)
    set_rank ("jpegparse", GST_RANK_PRIMARY);
}

/* A phone appends a gain map, a depth map or a clip to its photograph. */
static GstPadProbeReturn
end_after_one (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  g_autoptr (GstPad) decoder = gst_pad_get_peer (pad);

  if (!decoder)
    return GST_PAD_PROBE_OK;
  GST_PAD_PROBE_INFO_FLOW_RETURN (probe) = GST_FLOW_EOS;
  gst_pad_chain (decoder, probe->data);
  return GST_PAD_PROBE_HANDLED;
}

/* FFmpeg's decoders have pixel formats that GStreamer lacks. On meeting one,
 * gst-libav fails this assertion and then crashes. It gives no other sign. */
static void
refuse_unknown_format (const gchar *domain, GLogLevelFlags level,
    const gchar *message, gpointer unused)
{
  static GMutex only_once;

  if (!strstr (message, "format != GST_VIDEO_FORMAT_UNKNOWN")) {
    g_log_default_handler (domain, level, message, NULL);
    return;
  }
  g_mutex_lock (&only_once);
  g_printerr ("This GStreamer cannot decode the video's pixel format, such as "
              "gray of 10 or 12 bits.\n" CONVERT_ADVICE "\n");
  _Exit (EXIT_FAILURE);
}

/* pngdec labels 16-bit RGB as ARGB, but its order is blue, alpha, red, green.
 */
static GstPadProbeReturn
reorder_samples (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstVideoInfo info;
  GstMapInfo map;

  probe->data = gst_buffer_make_writable (probe->data);
  if (!convert_get_info (pad, &info) ||
      GST_VIDEO_INFO_FORMAT (&info) != GST_VIDEO_FORMAT_ARGB64 ||
      !gst_buffer_map (probe->data, &map, GST_MAP_READWRITE))
    return GST_PAD_PROBE_OK;
  for (gsize at = 0; at + 8 <= map.size; at += 8) {
    const guint64 pixel = GST_READ_UINT64_BE (map.data + at);

    GST_WRITE_UINT64_BE (map.data + at, pixel << 16 | pixel >> 48);
  }
  gst_buffer_unmap (probe->data, &map);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
read_png_header (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstElement *pngdec = GST_PAD_PARENT (pad);

  if (bytes_find (probe->data, "^.{12}IHDR.{8}\\x10\\x02"))
    gst_pad_add_probe (pngdec->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        reorder_samples, NULL, NULL);
  if (bytes_find (probe->data, "\\0\\0\\0\\x08acTL"))
    GST_ELEMENT_ERROR (pngdec, STREAM, FORMAT,
        ("GStreamer cannot decode an animated PNG.\n" CONVERT_ADVICE), (NULL));
  return GST_PAD_PROBE_REMOVE;
}

static void
correct_frames (GstStructure *video, GstVideoInfo *info, const Header *header)
{
  const gchar *colorimetry = gst_structure_get_string (video, "colorimetry");
  GstVideoColorimetry stated;

  /* Without a matrix, GStreamer takes YUV for limited range, and converts gray
   * as if it were the red of RGB. */
  if (colorimetry && gst_video_colorimetry_from_string (&stated, colorimetry) &&
      stated.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN) {
    if (stated.range == GST_VIDEO_COLOR_RANGE_0_255)
      info->colorimetry.range = stated.range;
    if (GST_VIDEO_INFO_IS_GRAY (info))
      info->colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
    g_autofree gchar *complete =
        gst_video_colorimetry_to_string (&info->colorimetry);
    gst_structure_set (video, "colorimetry", G_TYPE_STRING, complete, NULL);
  }
  if (header->interlaced && !GST_VIDEO_INFO_IS_INTERLACED (info))
    gst_structure_set (video, "interlace-mode", G_TYPE_STRING, "interleaved",
        NULL);
  /* An AVI whose rows run from the top has a negative height. */
  if (info->par_n < 0)
    gst_structure_set (video, "pixel-aspect-ratio", GST_TYPE_FRACTION,
        -info->par_n, info->par_d, NULL);
}

static GstPadProbeReturn
correct_caps (GstPad *pad, GstPadProbeInfo *probe, gpointer header)
{
  GstCaps *given;
  GstVideoInfo info;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (probe->data, &given);

  g_autoptr (GstCaps) caps = gst_caps_copy (given);
  GstStructure *video = gst_caps_get_structure (caps, 0);
  /* qtdemux 1.22 misreads the range, and would overrule the bitstream. */
  if (!gst_structure_has_name (video, "video/x-raw"))
    gst_structure_remove_field (video, "colorimetry");
  else if (gst_video_info_from_caps (&info, caps))
    correct_frames (video, &info, header);
  gst_event_unref (probe->data);
  probe->data = gst_event_new_caps (caps);
  return GST_PAD_PROBE_OK;
}

static void
correct_element (GstBin *bin, GstBin *parent, GstElement *element,
    Header *header)
{
  if (g_pattern_match_simple ("GstH26?Parse", G_OBJECT_TYPE_NAME (element)))
    gst_pad_add_probe (element->sinkpads->data,
        GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, correct_caps, header, NULL);
  if (header->is_photograph &&
      g_str_equal (G_OBJECT_TYPE_NAME (element), "GstJpegParse"))
    gst_pad_add_probe (element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        end_after_one, NULL, NULL);
  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "GstPngDec"))
    gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        read_png_header, NULL, NULL);
}

void
decoders_correct (GstElement *uridecodebin, GstPad *decoded, const gchar *path,
    Header *header)
{
  if (path)
    choose_jpeg_decoder (path, header);
  /* MPEG sound that starts late gets a decoder before its layer is known, and
   * only this one takes all three. */
  set_rank ("mpg123audiodec", GST_RANK_PRIMARY);
  /* This demuxer hangs or crashes, which is worse than having none. */
  set_rank ("avdemux_nut", GST_RANK_NONE);
  g_log_set_handler ("GStreamer-Video", G_LOG_LEVEL_CRITICAL,
      refuse_unknown_format, NULL);
  g_signal_connect (uridecodebin, "deep-element-added",
      G_CALLBACK (correct_element), header);
  gst_pad_add_probe (decoded, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, correct_caps,
      header, NULL);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Converts between pixel formats without shifting levels. The elements for that
 * depend on the frames, so they join the pipeline when the first one arrives.
 */

#include "convert.h"

#define COLOUR_MODEL(info) \
  ((info)->finfo->flags & \
      (GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB | \
          GST_VIDEO_FORMAT_FLAG_GRAY))

gboolean
convert_get_info (GstPad *pad, GstVideoInfo *info)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  return caps &&
      gst_structure_has_name (gst_caps_get_structure (caps, 0),
          "video/x-raw") &&
      gst_video_info_from_caps (info, caps);
}

GstVideoInfo
convert_choose (const GstVideoInfo *from, GstVideoFormat format)
{
  GstVideoInfo to;

  gst_video_info_set_interlaced_format (&to, format, from->interlace_mode,
      from->width, from->height);
  GST_VIDEO_INFO_FIELD_ORDER (&to) = GST_VIDEO_INFO_FIELD_ORDER (from);
  to.par_n = from->par_n;
  to.par_d = from->par_d;
  to.fps_n = from->fps_n;
  to.fps_d = from->fps_d;
  if (COLOUR_MODEL (from) == COLOUR_MODEL (&to)) {
    to.colorimetry = from->colorimetry;
    to.chroma_site = from->chroma_site;
  } else if (from->colorimetry.transfer != GST_VIDEO_TRANSFER_UNKNOWN) {
    to.colorimetry.transfer = from->colorimetry.transfer;
    to.colorimetry.primaries = from->colorimetry.primaries;
  }
  return to;
}

static gboolean
is_full_range (const GstVideoInfo *info)
{
  return info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
}

#define THROUGH(format) \
  "videoconvert dither=none ! video/x-raw,format=" format " ! "

/* videoconvert changes the range only along with the matrix, and otherwise just
 * relabels it. So such frames go through RGB, whose matrix always differs. */
static const gchar *
describe_detour (const GstVideoInfo *from, const GstVideoInfo *to)
{
  const gboolean same_range = is_full_range (from) == is_full_range (to);

  if (GST_VIDEO_INFO_IS_RGB (from) ||
      (same_range && COLOUR_MODEL (from) == COLOUR_MODEL (to)))
    return "";
  /* From 8-bit RGB on, gray takes the same way as a picture in colour. */
  if (GST_VIDEO_INFO_FORMAT (from) == GST_VIDEO_FORMAT_GRAY8)
    return THROUGH ("RGB");
  /* The direct ways from 8-bit YUV to RGB darken it by two levels, or tint
   * gray. The way through v210 does neither, but it has no room for 4:4:4. */
  if (GST_VIDEO_INFO_COMP_DEPTH (from, 0) == 8 && from->finfo->w_sub[1])
    return THROUGH ("v210") THROUGH ("ARGB64");
  return THROUGH ("ARGB64");
}

gchar *
convert_describe (const GstVideoInfo *from, const GstVideoInfo *to)
{
  g_autofree gchar *colorimetry =
      gst_video_colorimetry_to_string (&to->colorimetry);

  /* Dither keeps the mean of video that loses bits. In RGB and gray, which end
   * up in pictures, it would only disturb exact values. */
  return g_strdup_printf (
      "%svideoconvert dither=%s ! capsfilter caps=video/x-raw,format=%s%s%s",
      describe_detour (from, to), GST_VIDEO_INFO_IS_YUV (to) ? "bayer" : "none",
      GST_VIDEO_INFO_NAME (to), colorimetry ? ",colorimetry=" : "",
      colorimetry ? colorimetry : "");
}

GstElement *
convert_insert (GstPad *from, const gchar *elements, GstPad *to)
{
  GstElement *before = GST_PAD_PARENT (from);
  g_autoptr (GError) error = NULL;
  GstElement *bin = gst_parse_bin_from_description_full (elements, TRUE, NULL,
      GST_PARSE_FLAG_FATAL_ERRORS, &error);

  /* A full check would ask a demuxer for the caps that were corrected. */
  if (bin && gst_bin_add (GST_BIN (GST_ELEMENT_PARENT (before)), bin) &&
      gst_pad_link (bin->srcpads->data, to) == GST_PAD_LINK_OK &&
      gst_element_sync_state_with_parent (bin) &&
      gst_pad_link_full (from, bin->sinkpads->data,
          GST_PAD_LINK_CHECK_HIERARCHY) == GST_PAD_LINK_OK)
    return bin;
  GST_ELEMENT_ERROR (before, CORE, NEGOTIATION,
      ("Cannot convert or encode these frames"),
      ("%s", error ? error->message : elements));
  return NULL;
}

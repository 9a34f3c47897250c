/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GStreamer pads rows to four bytes. A .raw file has no padding, as NumPy and
 * FFmpeg expect. */

#include "raw.h"

static gboolean
padded_info_from_caps (GstVideoInfo *info, const GstCaps *caps)
{
  g_autoptr (GstCaps) copy = gst_caps_copy (caps);
  GstStructure *frames = gst_caps_get_structure (copy, 0);

  if (!gst_structure_has_name (frames, "video/x-bayer"))
    return gst_video_info_from_caps (info, caps);

  /* A deep format has its depth after the pattern, as in rggb12le. */
  const gchar *format = gst_structure_get_string (frames, "format");
  gst_structure_set_name (frames, "video/x-raw");
  gst_structure_set (frames, "format", G_TYPE_STRING,
      format && strlen (format) > 4 ? "GRAY16_LE" : "GRAY8", NULL);
  gst_structure_remove_field (frames, "colorimetry");
  if (!gst_video_info_from_caps (info, copy))
    return FALSE;

  /* Bayer rows are padded to four samples. */
  info->stride[0] = GST_ROUND_UP_4 (info->width) *
      GST_VIDEO_INFO_COMP_PSTRIDE (info, 0);
  return TRUE;
}

static void
pack (GstVideoInfo *info)
{
  gint heights[GST_VIDEO_MAX_PLANES] = { 0 };

  memset (info->stride, 0, sizeof info->stride);
  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    const guint plane = GST_VIDEO_INFO_COMP_PLANE (info, c);

    heights[plane] = GST_VIDEO_INFO_COMP_HEIGHT (info, c);
    info->stride[plane] = MAX (info->stride[plane],
        GST_VIDEO_INFO_COMP_WIDTH (info, c) *
            GST_VIDEO_INFO_COMP_PSTRIDE (info, c));
  }
  info->size = 0;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    info->offset[plane] = info->size;
    info->size += (gsize) info->stride[plane] * heights[plane];
  }
}

gboolean
raw_info_from_caps (GstVideoInfo *info, const GstCaps *caps)
{
  if (!padded_info_from_caps (info, caps))
    return FALSE;
  pack (info);
  return TRUE;
}

GstPadProbeReturn
raw_remove_padding (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstVideoInfo padded;
  GstVideoInfo packed;

  if (!padded_info_from_caps (&padded, caps))
    return GST_PAD_PROBE_OK;
  packed = padded;
  pack (&packed);
  /* Such a row ends with a spare luma sample, which GStreamer never writes. */
  const gboolean has_spare = GST_VIDEO_INFO_FORMAT (&packed) ==
          GST_VIDEO_FORMAT_YUY2 &&
      packed.width % 2;
  if (gst_buffer_get_size (probe->data) == packed.size && !has_spare)
    return GST_PAD_PROBE_OK;

  g_autoptr (GstBuffer) frame = probe->data;
  guint8 *bytes = g_malloc (packed.size);
  gsize end = packed.size;
  for (gint plane = GST_VIDEO_INFO_N_PLANES (&packed) - 1; plane >= 0;
       plane--) {
    gsize from = padded.offset[plane];

    for (gsize to = packed.offset[plane]; to < end;
         to += packed.stride[plane]) {
      gst_buffer_extract (frame, from, bytes + to, packed.stride[plane]);
      from += padded.stride[plane];
      if (has_spare)
        bytes[to + packed.stride[0] - 2] = bytes[to + packed.stride[0] - 4];
    }
    end = packed.offset[plane];
  }
  probe->data = gst_buffer_new_wrapped (bytes, packed.size);
  return GST_PAD_PROBE_OK;
}

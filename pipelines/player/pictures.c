/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works around the faults of GStreamer 1.22's elements for JPEG and PNG. */

#include "pictures.h"

#include "convert.h"

#define BYTES_TO_SEARCH (1 << 20)
#define PNG_DEPTH_AND_COLOUR_TYPE 24 /* their offset in the file */

static void
set_rank (const gchar *name, GstRank rank)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);

  if (factory)
    gst_plugin_feature_set_rank (GST_PLUGIN_FEATURE (factory), rank);
}

/* FFmpeg writes 4:4:4 with sampling factors of 1x2 for all three components.
 * This looks for such a frame header, in a picture or in any container. */
static gboolean
has_ffmpeg_444 (const gchar *path)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  const gsize size = file ? g_mapped_file_get_length (file) : 0;
  /* The marker, its length, 8 bits, the size, and then each component's number,
   * sampling factors and table. */
  g_autoptr (GRegex)
      header = g_regex_new ("\\xff\\xc0\\x00\\x11\\x08....\\x03(.\\x12.){3}",
          G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);

  return size &&
      g_regex_match_full (header, g_mapped_file_get_contents (file),
          (gssize) MIN (size, BYTES_TO_SEARCH), 0, 0, NULL, NULL);
}

void
pictures_choose_jpeg_decoder (const gchar *path)
{
  const gboolean is_444 = has_ffmpeg_444 (path);

  /* jpegdec puts the colours of such a frame in the wrong rows. */
  if (is_444)
    set_rank ("jpegdec", GST_RANK_NONE);
  /* FFmpeg's decoder needs the parser, which also finds a photograph's
   * orientation. GStreamer 1.22 does not use it unless asked. */
  if (is_444 ||
      g_regex_match_simple ("\\.jpe?g$", path, G_REGEX_CASELESS | G_REGEX_RAW,
          0))
    set_rank ("jpegparse", GST_RANK_PRIMARY);
}

/* pngdec labels the pixels ARGB, but their order is blue, alpha, red, green. */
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
  static const guint8 rgb_16[] = { 16, 2 };

  if (gst_buffer_get_size (probe->data) >=
          PNG_DEPTH_AND_COLOUR_TYPE + sizeof rgb_16 &&
      gst_buffer_memcmp (probe->data, PNG_DEPTH_AND_COLOUR_TYPE, rgb_16,
          sizeof rgb_16) == 0)
    gst_pad_add_probe (GST_PAD_PARENT (pad)->srcpads->data,
        GST_PAD_PROBE_TYPE_BUFFER, reorder_samples, NULL, NULL);
  return GST_PAD_PROBE_REMOVE;
}

void
pictures_correct_png (GstElement *pngdec)
{
  gst_pad_add_probe (pngdec->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      read_png_header, NULL, NULL);
}

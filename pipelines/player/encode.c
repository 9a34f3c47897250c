/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses an encoder and its format, to keep what the frames have: their depth,
 * range, HDR metadata, field order and every row and column. */

#include "player.h"

/* With a VBV buffer, x264 would cap the bit rate. */
#define X264 \
  "x264enc tune=zerolatency speed-preset=veryfast pass=qual " \
  "vbv-buf-capacity=0"
#define VPX_OPTIONS \
  " deadline=1 lag-in-frames=0 end-usage=cq cq-level=8 " \
  "target-bitrate=100000000"

static GstVideoInfo
choose_format (const GstVideoInfo *from, const Conform *input, Codec codec)
{
  const gboolean deep = input->depth > 8;
  GstVideoInfo to;

  switch (codec) {
    case CODEC_SCREEN:
      return GST_VIDEO_INFO_IS_GRAY (from)
          ? convert_choose (from, GST_VIDEO_FORMAT_BGRx)
          : *from;
    case CODEC_RAW:
      /* The file has no header, so its format must not depend on the input. */
      return deep && input->format && GST_VIDEO_INFO_IS_YUV (from)
          ? convert_choose (from, input->format)
          : *from;
    case CODEC_PNG:
      return convert_choose (from,
          GST_VIDEO_INFO_IS_GRAY (from) ? GST_VIDEO_FORMAT_GRAY16_BE
                                        : GST_VIDEO_FORMAT_RGB);
    case CODEC_JPEG:
      to = convert_choose (from, GST_VIDEO_FORMAT_I420);
      gst_video_colorimetry_from_string (&to.colorimetry, "1:4:0:0");
      return to;
    default:
      to = convert_choose (from,
          deep ? GST_VIDEO_FORMAT_I420_10LE : GST_VIDEO_FORMAT_I420);
      /* VP8 knows no other colorimetry. */
      if (codec == CODEC_VPX && !deep)
        gst_video_colorimetry_from_string (&to.colorimetry, "bt601");
      return to;
  }
}

/* Decoders flag the field order on each frame, but encoders read it from the
 * caps. A stream that starts with progressive frames gets the usual order. */
static void
set_field_order (GstVideoInfo *info, GstBuffer *first, const Header *header)
{
  if (!GST_VIDEO_INFO_IS_INTERLACED (info) ||
      GST_VIDEO_INFO_FIELD_ORDER (info) != GST_VIDEO_FIELD_ORDER_UNKNOWN)
    return;

  const gboolean flagged =
      GST_BUFFER_FLAG_IS_SET (first, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  const gboolean has_fields = flagged ||
      info->interlace_mode != GST_VIDEO_INTERLACE_MODE_MIXED;
  /* With uncompressed video, and FFV1 before version 3, only the header says.
   */
  const gboolean top_first =
      GST_BUFFER_FLAG_IS_SET (first, GST_VIDEO_BUFFER_FLAG_TFF) ||
      (!flagged && header->top_field_first);
  GST_VIDEO_INFO_FIELD_ORDER (info) = has_fields && !top_first
      ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
      : GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  if (has_fields)
    info->interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
}

/* Copies the HDR metadata of @from to @to, where Matroska's muxer finds it, and
 * returns the options with which x264 puts it into the stream. */
static gchar *
keep_hdr_metadata (const GstCaps *from, GstCaps *to)
{
  GString *options = g_string_new (NULL);
  GstVideoMasteringDisplayInfo display;
  GstVideoContentLightLevel light;

  if (gst_video_mastering_display_info_from_caps (&display, from)) {
    const GstVideoMasteringDisplayInfoCoordinates *rgb =
        display.display_primaries;

    gst_video_mastering_display_info_add_to_caps (&display, to);
    g_string_append_printf (options,
        "mastering-display=G(%u,%u)B(%u,%u)R(%u,%u)WP(%u,%u)L(%u,%u)", rgb[1].x,
        rgb[1].y, rgb[2].x, rgb[2].y, rgb[0].x, rgb[0].y, display.white_point.x,
        display.white_point.y, display.max_display_mastering_luminance,
        display.min_display_mastering_luminance);
  }
  if (gst_video_content_light_level_from_caps (&light, from)) {
    gst_video_content_light_level_add_to_caps (&light, to);
    g_string_append_printf (options, "%scll=%u,%u", options->len ? ":" : "",
        light.max_content_light_level, light.max_frame_average_light_level);
  }
  return g_string_free (options, FALSE);
}

static void
repeat_edges (const GstVideoFrame *from, GstVideoFrame *to, guint plane)
{
  const gsize sample = GST_VIDEO_FRAME_COMP_PSTRIDE (from, plane);
  const gsize used = GST_VIDEO_FRAME_COMP_WIDTH (from, plane) * sample;
  const gsize wanted = GST_VIDEO_FRAME_COMP_WIDTH (to, plane) * sample;
  const gssize last_row = GST_VIDEO_FRAME_COMP_HEIGHT (from, plane) - 1;

  for (gssize y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (to, plane); y++) {
    guint8 *row = GST_VIDEO_FRAME_COMP_DATA (to, plane) +
        y * GST_VIDEO_FRAME_COMP_STRIDE (to, plane);

    memcpy (row,
        GST_VIDEO_FRAME_COMP_DATA (from, plane) +
            MIN (y, last_row) * GST_VIDEO_FRAME_COMP_STRIDE (from, plane),
        used);
    if (wanted > used)
      memcpy (row + used, row + used - sample, sample);
  }
}

/* Fills the larger frame that the capssetter at @pad has announced. videobox
 * could only add a line of one colour, and only at 8 bits. */
static GstPadProbeReturn
enlarge_frame (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  GstVideoInfo small_info;
  GstVideoInfo large_info;
  GstVideoFrame small;
  GstVideoFrame large;

  if (!convert_get_info (GST_PAD_PARENT (pad)->sinkpads->data, &small_info) ||
      !convert_get_info (pad, &large_info) ||
      !gst_video_frame_map (&small, &small_info, probe->data, GST_MAP_READ))
    return GST_PAD_PROBE_DROP;

  GstBuffer *result = gst_buffer_new_allocate (NULL, large_info.size, NULL);
  gst_buffer_copy_into (result, probe->data,
      GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  gst_video_frame_map (&large, &large_info, result, GST_MAP_WRITE);
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES (&large); plane++)
    repeat_edges (&small, &large, plane);
  gst_video_frame_unmap (&large);
  gst_video_frame_unmap (&small);
  gst_buffer_unref (probe->data);
  probe->data = result;
  return GST_PAD_PROBE_OK;
}

/* The capssetter shows the encoder the same caps to the end, because a muxer
 * fails if the encoder restarts with other headers. */
static gboolean
insert_video_encoder (Player *player, GstPad *from, GstBuffer *first,
    const gchar *conversion, const GstVideoInfo *frames)
{
  const Codec codec = player->output->codec;
  /* The muxers need sides of 16, so the pixels of tiny frames are repeated. */
  const gint zoom = 1 + 15 / MIN (frames->width, frames->height);
  const gint width = frames->width * zoom;
  const gint height = frames->height * zoom;
  GstVideoInfo coded = *frames;

  coded.width = width;
  coded.height = height;
  set_field_order (&coded, first, &player->header);
  if (codec == CODEC_VPX &&
      GST_BUFFER_FLAG_IS_SET (first, GST_VIDEO_BUFFER_FLAG_INTERLACED))
    g_printerr ("WebM cannot hold the order of interlaced fields\n");
  /* H.264 in 4:2:0 needs even sides, and so does each of its fields. */
  if (codec == CODEC_H264) {
    coded.width = GST_ROUND_UP_2 (coded.width);
    coded.height = GST_ROUND_UP_N (coded.height,
        GST_VIDEO_INFO_IS_INTERLACED (&coded) ? 4 : 2);
  }

  g_autoptr (GstCaps) given = gst_pad_get_current_caps (from);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&coded);
  if (GST_VIDEO_INFO_IS_INTERLACED (&coded)) {
    gst_caps_set_simple (caps, "field-order", G_TYPE_STRING,
        gst_video_field_order_to_string (GST_VIDEO_INFO_FIELD_ORDER (&coded)),
        NULL);
  }
  g_autofree gchar *options = keep_hdr_metadata (given, caps);
  g_autofree gchar *encoder = codec == CODEC_H264
      ? g_strdup_printf (X264 " option-string=\"%s\"", options)
      : g_strdup (GST_VIDEO_INFO_COMP_DEPTH (frames, 0) > 8
                ? "vp9enc cpu-used=6" VPX_OPTIONS
                : "vp8enc" VPX_OPTIONS);
  g_autofree gchar *fixed = gst_caps_to_string (caps);
  g_autofree gchar *elements = g_strdup_printf (
      "%s ! videoscale method=nearest-neighbour ! "
      "video/x-raw,width=%d,height=%d ! "
      "capssetter name=fixed join=false replace=true caps=\"%s\" ! %s",
      conversion, width, height, fixed, encoder);
  GstElement *bin = convert_insert (from, elements, player->encoded_pad);

  if (bin && (coded.width != width || coded.height != height)) {
    g_autoptr (GstElement)
        setter = gst_bin_get_by_name (GST_BIN (bin), "fixed");

    gst_pad_add_probe (setter->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        enlarge_frame, NULL, NULL);
  }
  return bin != NULL;
}

gboolean
encode_insert (Player *player, GstPad *from, GstBuffer *first)
{
  const Conform *input = &player->conform;
  const Codec codec = player->output->codec;
  GstPad *to = player->encoded_pad;
  GstVideoInfo given;

  /* A Bayer mosaic can only be written as it is. */
  if (!convert_get_info (from, &given))
    return convert_insert (from, "identity", to) != NULL;

  const GstVideoInfo frames = choose_format (&given, input, codec);
  g_autofree gchar *conversion = convert_describe (&given, &frames);

  if (codec != CODEC_SCREEN &&
      input->depth > GST_VIDEO_INFO_COMP_DEPTH (&frames, 0)) {
    g_printerr ("The output holds %u of the input's %u bits\n",
        GST_VIDEO_INFO_COMP_DEPTH (&frames, 0), input->depth);
  }
  if (codec == CODEC_H264 || codec == CODEC_VPX)
    return insert_video_encoder (player, from, first, conversion, &frames);

  /* Each picture replaces the file, so those that fall behind are skipped. */
  g_autofree gchar *elements = g_strdup_printf ("%s%s ! %s",
      output_is_picture (player->output)
          ? "queue leaky=downstream max-size-buffers=1 ! "
          : "",
      conversion, player->output->encoder);
  return convert_insert (from, elements, to) != NULL;
}

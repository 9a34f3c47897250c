/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclflayout.h"

#include <string.h>

#if GST_CHECK_VERSION(1, 26, 0)
#define NEWER_FORMATS ", GBR_16LE, GRAY10_LE16"
#elif GST_CHECK_VERSION(1, 24, 0)
#define NEWER_FORMATS ", GBR_16LE"
#else
#define NEWER_FORMATS
#endif

/* The list does not come from GStreamer's table of formats, which has mistakes;
 * see describe_format(). */
#define RAW_FORMATS \
  "GRAY8, GRAY16_LE, GRAY16_BE, I420, YV12, Y42B, Y444, NV12, NV21, NV16, " \
  "NV24, YUY2, UYVY, YVYU, I420_10LE, I422_10LE, Y444_10LE, I420_12LE, " \
  "I422_12LE, Y444_12LE, P010_10LE, P012_LE, P016_LE, AYUV, A420, " \
  "RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, GBR, " \
  "RGBA64_LE, NV61, VYUY, VUYA, Y210, Y212_LE, Y412_LE, Y444_16LE, AYUV64, " \
  "RGBP, BGRP, GBRA, GBR_10LE, GBR_12LE, ARGB64, ARGB64_LE, BGRA64_LE, " \
  "ABGR64_LE, RGBA64_BE, ARGB64_BE, BGRA64_BE, ABGR64_BE" NEWER_FORMATS

#define BAYER_ORDERS(depth) \
  "bggr" depth ", gbrg" depth ", grbg" depth ", rggb" depth
#define BAYER_DEPTH(bits) BAYER_ORDERS (bits "le") ", " BAYER_ORDERS (bits "be")
/* clang-format off */
#define BAYER_CAPS \
  "video/x-bayer, format = (string) { " BAYER_ORDERS ("") ", " \
  BAYER_DEPTH ("10") ", " BAYER_DEPTH ("12") ", " \
  BAYER_DEPTH ("14") ", " BAYER_DEPTH ("16") " }, " \
  "width = " GST_VIDEO_SIZE_RANGE ", height = " GST_VIDEO_SIZE_RANGE ", " \
  "framerate = " GST_VIDEO_FPS_RANGE
/* clang-format on */

GstCaps *
gst_clf_layout_all_caps (gboolean with_bayer)
{
  GstCaps *caps =
      gst_caps_from_string (GST_VIDEO_CAPS_MAKE ("{ " RAW_FORMATS " }"));

  if (with_bayer)
    gst_caps_append (caps, gst_caps_from_string (BAYER_CAPS));
  gst_caps_set_simple (caps, "width", GST_TYPE_INT_RANGE, 1, CLF_MAX_SIZE,
      "height", GST_TYPE_INT_RANGE, 1, CLF_MAX_SIZE, NULL);
  return caps;
}

/* A Bayer format's name has four letters for the colours, then perhaps a depth
 * and a byte order, as in rggb14le. */
static gboolean
parse_bayer (GstClfLayout *layout, const GstCaps *caps)
{
  g_autoptr (GstCaps) gray = gst_caps_copy (caps);
  GstStructure *structure = gst_caps_get_structure (gray, 0);
  const gchar *name = gst_structure_get_string (structure, "format");

  if (!name || strlen (name) < 4)
    return FALSE;
  layout->bayer_depth = name[4] ? g_ascii_strtoull (name + 4, NULL, 10) : 8;
  layout->green_first = name[0] == 'g';
  const gchar *deep = g_str_has_suffix (name, "be") ? "GRAY16_BE" : "GRAY16_LE";
  gst_structure_set (structure, "format", G_TYPE_STRING,
      name[4] ? deep : "GRAY8", NULL);
  gst_structure_set_name (structure, "video/x-raw");
  gst_structure_remove_field (structure, "colorimetry");
  if (!gst_video_info_from_caps (&layout->info, gray))
    return FALSE;

  /* Bayer rows are padded to four samples, not to four bytes. */
  layout->info.stride[0] = GST_ROUND_UP_4 (layout->info.width) *
      GST_VIDEO_INFO_COMP_PSTRIDE (&layout->info, 0);
  layout->info.size = (gsize) layout->info.stride[0] * layout->info.height;
  return TRUE;
}

static gboolean
refuse (GError **error, const gchar *reason)
{
  g_set_error_literal (error, CLF_ERROR, CLF_ERROR_INVALID, reason);
  return FALSE;
}

gboolean
gst_clf_layout_check_size (const GstCaps *caps, GError **error)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  gint width = 1;
  gint height = 1;

  gst_structure_get_int (structure, "width", &width);
  gst_structure_get_int (structure, "height", &height);
  if (MIN (width, height) >= 1 && MAX (width, height) <= CLF_MAX_SIZE)
    return TRUE;
  g_set_error (error, CLF_ERROR, CLF_ERROR_INVALID,
      "The frame is %dx%d, but its size must be from 1x1 to %dx%d", width,
      height, CLF_MAX_SIZE, CLF_MAX_SIZE);
  return FALSE;
}

gboolean
gst_clf_layout_from_caps (GstClfLayout *layout, const GstCaps *caps,
    GError **error)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);

  *layout = (GstClfLayout){ 0 };
  if (!gst_clf_layout_check_size (caps, error))
    return FALSE;
  if (gst_structure_has_name (structure, "video/x-bayer")
          ? !parse_bayer (layout, caps)
          : !gst_video_info_from_caps (&layout->info, caps))
    return refuse (error, "The caps do not describe a video format");
  if (layout->info.interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS)
    return refuse (error,
        "Fields must be interleaved: interlace-mode=fields is not supported");
  if (GST_VIDEO_INFO_MULTIVIEW_MODE (&layout->info) ==
      GST_VIDEO_MULTIVIEW_MODE_SEPARATED)
    return refuse (error,
        "Views must share a frame: multiview-mode=separated is not supported");
  layout->info.height = GST_VIDEO_INFO_FIELD_HEIGHT (&layout->info);
  return TRUE;
}

/* Takes the padding out of rows and planes, and returns the frame's size. */
static gsize
pack_tightly (GstVideoInfo *info)
{
  gsize size = 0;

  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    gint rows = 0;
    info->stride[plane] = 0;
    for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
      if (GST_VIDEO_INFO_COMP_PLANE (info, c) == plane) {
        info->stride[plane] = MAX (info->stride[plane],
            GST_VIDEO_INFO_COMP_WIDTH (info, c) *
                GST_VIDEO_INFO_COMP_PSTRIDE (info, c));
        rows = GST_VIDEO_INFO_COMP_HEIGHT (info, c);
      }
    }
    info->offset[plane] = size;
    size += (gsize) info->stride[plane] * rows;
  }
  return size;
}

/* Returns the stride of a Bayer frame of `size` bytes that has no meta, or 0 if
 * the size does not settle it. libcamerasrc pads the rows without saying so.
 * Some V4L2 drivers instead add rows, up to a multiple of 16. */
static gint
deduce_bayer_stride (const GstVideoInfo *info, gsize size)
{
  const gsize usual = info->stride[0];
  const gsize longest = MIN (size / info->height, G_MAXINT);
  const gsize shortest = (gsize) info->width * info->finfo->pixel_stride[0];
  const gboolean rows_fill_it = size % info->height == 0 && longest >= shortest;

  if (size == info->size)
    return (gint) usual;
  if (size == usual * GST_ROUND_UP_16 (info->height))
    return rows_fill_it ? 0 : (gint) usual;
  if (rows_fill_it)
    return (gint) longest;
  /* Cameras pad a row by at least four bytes, if at all. Without room for that,
   * any spare bytes lie behind the frame. */
  return size < (usual + 4) * (info->height - 1) + shortest ? (gint) usual : 0;
}

/* Returns the buffer's video meta, unless that lacks the planes' strides. */
static const GstVideoMeta *
usable_video_meta (const GstVideoInfo *info, GstBuffer *buffer)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  return meta && meta->n_planes >= GST_VIDEO_INFO_N_PLANES (info) &&
          meta->stride[0] != 0
      ? meta
      : NULL;
}

/* Returns the corner of the negotiated frame in the stored picture. A decoder
 * negotiates the cropped size, so that is the crop's corner. Others negotiate
 * the whole picture and leave the cropping to a sink, so it is 0, 0. */
static GstVideoRectangle
locate_frame (const GstVideoInfo *info, GstBuffer *buffer)
{
  const GstVideoMeta *meta = usable_video_meta (info, buffer);
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  GstVideoRectangle frame = { 0, 0, info->width, info->height };

  if (!meta || !crop)
    return frame;
  frame.x = (gint) MIN (crop->x, MAX ((gint64) meta->width - frame.w, 0));
  frame.y = (gint) MIN (crop->y, MAX ((gint64) meta->height - frame.h, 0));
  /* A packed 4:2:2 row cannot start halfway through a pair of pixels. */
  if (GST_VIDEO_INFO_N_PLANES (info) == 1 && info->finfo->w_sub[1] > 0)
    frame.x = GST_ROUND_DOWN_2 (frame.x);
  return frame;
}

GstClfLayout
gst_clf_layout_of_buffer (const GstClfLayout *layout, GstBuffer *buffer)
{
  const GstVideoFormatInfo *format = layout->info.finfo;
  const GstVideoMeta *meta = usable_video_meta (&layout->info, buffer);
  const GstVideoRectangle frame = locate_frame (&layout->info, buffer);
  GstClfLayout actual = *layout;

  if (!meta && layout->bayer_depth) {
    const gint stride =
        deduce_bayer_stride (&layout->info, gst_buffer_get_size (buffer));
    /* gst_clf_layout_check_buffer() refuses a frame without a stride. */
    actual.info.stride[0] = stride ? stride : layout->info.stride[0];
    actual.info.size = (gsize) actual.info.stride[0] * actual.info.height;
    return actual;
  }
  /* Cameras and applications leave out the padding without saying so. */
  if (!meta)
    return pack_tightly (&actual.info) == gst_buffer_get_size (buffer)
        ? actual
        : *layout;

  for (guint c = 0; c < format->n_components; c++) {
    const guint plane = format->plane[c];
    actual.info.stride[plane] = meta->stride[plane];
    actual.info.offset[plane] = meta->offset[plane] +
        (gssize) (frame.y >> format->h_sub[c]) * meta->stride[plane] +
        (gssize) (frame.x >> format->w_sub[c]) * format->pixel_stride[c];
  }
  return actual;
}

gboolean
gst_clf_layout_check_buffer (const GstClfLayout *layout, GstBuffer *buffer,
    GError **error)
{
  const GstVideoInfo *info = &layout->info;
  const GstClfLayout actual = gst_clf_layout_of_buffer (layout, buffer);
  const gsize needed = gst_clf_layout_to_frame (&actual, FALSE).size;
  const gsize size = gst_buffer_get_size (buffer);

  if (size < needed) {
    g_set_error (error, CLF_ERROR, CLF_ERROR_INVALID,
        "The buffer is too short: it holds %" G_GSIZE_FORMAT
        " bytes, but its frame needs %" G_GSIZE_FORMAT,
        size, needed);
    return FALSE;
  }
  if (layout->bayer_depth && !usable_video_meta (info, buffer) &&
      !deduce_bayer_stride (info, size)) {
    g_set_error (error, CLF_ERROR, CLF_ERROR_INVALID,
        "The stride of the Bayer rows is unknown: the buffer has no "
        "GstVideoMeta, and its %" G_GSIZE_FORMAT " bytes could hold %dx%d "
        "samples in more than one way. Give it that meta, or cut it to the "
        "stride times the height",
        size, info->width, info->height);
    return FALSE;
  }
  return TRUE;
}

void
gst_clf_layout_copy_crop (const GstClfLayout *layout, GstBuffer *in,
    GstBuffer *out)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (in);
  const GstVideoRectangle frame = locate_frame (&layout->info, in);
  const guint x = MIN (crop->x - frame.x, (guint) frame.w);
  const guint y = MIN (crop->y - frame.y, (guint) frame.h);
  const guint width = MIN (crop->width, frame.w - x);
  const guint height = MIN (crop->height, frame.h - y);
  const gboolean is_whole = crop->width >= (guint) frame.w &&
      crop->height >= (guint) frame.h;

  if (is_whole || width == 0 || height == 0)
    return;

  GstVideoCropMeta *rest = gst_buffer_add_video_crop_meta (out);
  rest->x = x;
  rest->y = y;
  rest->width = width;
  rest->height = height;
}

gboolean
gst_clf_layout_is_equal (const GstClfLayout *a, const GstClfLayout *b)
{
  return a->bayer_depth == b->bayer_depth &&
      gst_video_info_is_equal (&a->info, &b->info);
}

gboolean
gst_clf_layout_is_interlaced (const GstClfLayout *layout, GstBuffer *buffer)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  if (layout->bayer_depth)
    return FALSE;
  if (layout->info.interlace_mode != GST_VIDEO_INTERLACE_MODE_MIXED)
    return layout->info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED) ||
      (meta && (meta->flags & GST_VIDEO_FRAME_FLAG_INTERLACED));
}

static ClfRole
role_of (const GstVideoInfo *info, guint component)
{
  if (component == GST_VIDEO_COMP_A)
    return CLF_ROLE_COPY;
  if (GST_VIDEO_INFO_IS_YUV (info))
    return component == GST_VIDEO_COMP_Y ? CLF_ROLE_LUMA : CLF_ROLE_CHROMA;
  return GST_VIDEO_INFO_IS_RGB (info) ? CLF_ROLE_RGB : CLF_ROLE_GRAY;
}

/* Each site of the 2x2 Bayer pattern becomes a plane. */
static void
split_into_sites (ClfFrame *frame, gsize sample_bytes)
{
  const ClfPlane mosaic = frame->planes[0];

  frame->n_planes = 0;
  for (guint y = 0; y < MIN (2, mosaic.height); y++) {
    for (guint x = 0; x < MIN (2, mosaic.width); x++) {
      frame->planes[frame->n_planes++] = (ClfPlane){
        .offset = mosaic.offset + y * mosaic.stride + x * sample_bytes,
        .stride = 2 * mosaic.stride,
        .width = (mosaic.width + 1 - x) / 2,
        .height = (mosaic.height + 1 - y) / 2,
        .step = MIN (2, mosaic.width),
      };
    }
  }
}

/* Adds a plane for the byte that no component uses, such as the x of RGBx. */
static void
add_filler (ClfFrame *frame, const GstVideoInfo *info)
{
  const guint *places = info->finfo->poffset;
  ClfPlane *filler = &frame->planes[frame->n_planes++];

  *filler = frame->planes[0];
  filler->offset = info->offset[0] + (0 + 1 + 2 + 3) - places[0] - places[1] -
      places[2];
  filler->role = CLF_ROLE_COPY;
}

/* Returns GStreamer's description of a format, with its mistakes corrected. It
 * has wrong offsets for the components of the deep interleaved YUV formats, and
 * calls Y210 big-endian with its samples in the low bits. */
static GstVideoFormatInfo
describe_format (const GstVideoInfo *info)
{
  GstVideoFormatInfo format = *info->finfo;

  switch (format.format) {
    case GST_VIDEO_FORMAT_P010_10LE:
    case GST_VIDEO_FORMAT_P012_LE:
    case GST_VIDEO_FORMAT_P016_LE:
      format.poffset[GST_VIDEO_COMP_V] = 2;
      break;
    case GST_VIDEO_FORMAT_Y210:
    case GST_VIDEO_FORMAT_Y212_LE:
      format.flags |= GST_VIDEO_FORMAT_FLAG_LE;
      format.shift[0] = 16 - format.depth[0];
      format.poffset[GST_VIDEO_COMP_U] = 2;
      format.poffset[GST_VIDEO_COMP_V] = 6;
      break;
    case GST_VIDEO_FORMAT_Y412_LE:
      format.poffset[GST_VIDEO_COMP_Y] = 2;
      format.poffset[GST_VIDEO_COMP_V] = 4;
      format.poffset[GST_VIDEO_COMP_A] = 6;
      break;
    default:
      break;
  }
  return format;
}

ClfFrame
gst_clf_layout_to_frame (const GstClfLayout *layout, gboolean interlaced)
{
  const GstVideoInfo *info = &layout->info;
  const GstVideoFormatInfo format = describe_format (info);
  const guint bytes = format.bits > 8 ? 2 : 1;
  const gboolean little_endian = GST_VIDEO_FORMAT_INFO_IS_LE (&format) != 0;
  ClfFrame frame = {
    .format = {
      .type = bytes > 1 ? CLF_SAMPLE_U16 : CLF_SAMPLE_U8,
      .depth = layout->bayer_depth ? layout->bayer_depth : format.depth[0],
      .shift = format.shift[0],
      .swapped = little_endian != (G_BYTE_ORDER == G_LITTLE_ENDIAN),
      .limited_range = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235,
      .green_first = layout->green_first,
    },
    .interlaced = interlaced,
    .n_planes = format.n_components,
  };

  for (guint c = 0; c < frame.n_planes; c++) {
    frame.planes[c] = (ClfPlane){
      .offset = info->offset[format.plane[c]] + format.poffset[c],
      .stride = GST_VIDEO_INFO_COMP_STRIDE (info, c),
      .width = GST_VIDEO_INFO_COMP_WIDTH (info, c),
      .height = GST_VIDEO_INFO_COMP_HEIGHT (info, c),
      .step = GST_VIDEO_INFO_COMP_PSTRIDE (info, c) / bytes,
      .role = role_of (info, c),
      .log2_sub_x = format.w_sub[c],
      .log2_sub_y = format.h_sub[c],
    };
  }
  if (layout->bayer_depth)
    split_into_sites (&frame, bytes);
  else if (frame.n_planes == 3 && frame.planes[0].step == 4)
    add_filler (&frame, info);

  for (const ClfPlane *plane = frame.planes;
       plane < frame.planes + frame.n_planes; plane++) {
    const gsize last_row = plane->offset +
        (gsize) MAX (plane->stride, 0) * (plane->height - 1);
    frame.size = MAX (frame.size,
        last_row + ((gsize) (plane->width - 1) * plane->step + 1) * bytes);
  }
  return frame;
}

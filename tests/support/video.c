/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "video.h"

#include <stdlib.h>
#include <string.h>

GstCaps *
video_caps (const gchar *format, guint width, guint height)
{
  const gboolean bayer = gst_video_format_from_string (format) ==
      GST_VIDEO_FORMAT_UNKNOWN;

  return gst_caps_new_simple (bayer ? "video/x-bayer" : "video/x-raw", "format",
      G_TYPE_STRING, format, "width", G_TYPE_INT, width, "height", G_TYPE_INT,
      height, "framerate", GST_TYPE_FRACTION, 30, 1, NULL);
}

/* Returns 0 unless the caps are Bayer. */
static guint
bayer_depth (const GstCaps *caps)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);

  if (!gst_structure_has_name (structure, "video/x-bayer"))
    return 0;
  return MAX (8,
      strtoul (gst_structure_get_string (structure, "format") + 4, NULL, 10));
}

GstVideoInfo
video_info (const GstCaps *caps)
{
  const gchar *format =
      gst_structure_get_string (gst_caps_get_structure (caps, 0), "format");
  const GstVideoFormat deep = g_str_has_suffix (format, "be")
      ? GST_VIDEO_FORMAT_GRAY16_BE
      : GST_VIDEO_FORMAT_GRAY16_LE;
  GstVideoInfo info;

  g_assert_true (gst_video_info_from_caps (&info, caps));
  if (bayer_depth (caps)) {
    const gint width = info.width;
    gst_video_info_set_format (&info,
        bayer_depth (caps) > 8 ? deep : GST_VIDEO_FORMAT_GRAY8,
        GST_ROUND_UP_4 (width), info.height);
    info.width = width;
  }
  return info;
}

GstBuffer *
video_random (const GstCaps *caps, guint32 seed)
{
  const GstVideoInfo info = video_info (caps);
  const guint depth = bayer_depth (caps) ? bayer_depth (caps)
                                         : info.finfo->depth[0];
  /* GStreamer's table has the wrong shift and byte order for Y210. */
  const gboolean is_y210 = info.finfo->format == GST_VIDEO_FORMAT_Y210;
  const guint shift = is_y210 ? 6 : info.finfo->shift[0];
  const gboolean is_le = is_y210 || GST_VIDEO_FORMAT_INFO_IS_LE (info.finfo);
  const guint16 mask = depth > 8 ? ((1 << depth) - 1) << shift : 0xffff;
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  guint16 *words = g_new (guint16, info.size / 2 + 1);

  for (gsize i = 0; i <= info.size / 2; i++)
    words[i] = g_rand_int (rand) & (is_le ? mask : GUINT16_SWAP_LE_BE (mask));
  return gst_buffer_new_wrapped (words, info.size);
}

GstBuffer *
video_from_picture (const ClfFrame *picture)
{
  return gst_buffer_new_memdup (picture->data, picture->size);
}

static ClfFrame
planar_picture (const GstVideoInfo *info, guint depth)
{
  const gboolean gray = GST_VIDEO_INFO_IS_GRAY (info);
  ClfFrame picture = {
    .format = { depth > 8 ? CLF_SAMPLE_U16 : CLF_SAMPLE_U8, depth,
        .limited_range = info->colorimetry.range ==
            GST_VIDEO_COLOR_RANGE_16_235 },
    .interlaced = info->interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED,
    .n_planes = gray ? 1 : 4,
  };

  /* Filler bytes unpack as alpha. */
  for (guint c = 0; c < picture.n_planes; c++) {
    const ClfRole yuv = c ? CLF_ROLE_CHROMA : CLF_ROLE_LUMA;
    const ClfRole colour = GST_VIDEO_INFO_IS_RGB (info) ? CLF_ROLE_RGB : yuv;
    const guint width = GST_VIDEO_INFO_COMP_WIDTH (info, c);
    ClfPlane *plane = &picture.planes[c];

    *plane = (ClfPlane){ picture.size, (gssize) width << picture.format.type,
      width, GST_VIDEO_INFO_COMP_HEIGHT (info, c), 1,
      gray ? CLF_ROLE_GRAY : colour, info->finfo->w_sub[c],
      info->finfo->h_sub[c] };
    plane->role = c == 3 ? CLF_ROLE_COPY : plane->role;
    picture.size += plane->stride * plane->height;
  }
  picture.data = g_malloc (picture.size);
  return picture;
}

static void
split_mosaic (ClfFrame *picture)
{
  const ClfPlane all = picture->planes[0];

  picture->n_planes = 0;
  for (guint site = 0; site < 4; site++) {
    const ClfPlane plane = { site / 2 * all.stride +
          (site % 2 << picture->format.type),
      2 * all.stride, (all.width + 1 - site % 2) / 2,
      (all.height + 1 - site / 2) / 2, 2 };
    if (plane.width && plane.height)
      picture->planes[picture->n_planes++] = plane;
  }
}

ClfFrame
video_to_picture (GstBuffer *buffer, const GstCaps *caps)
{
  GstVideoInfo info = video_info (caps);
  const GstVideoFormatInfo *format = info.finfo;
  g_autofree guint16 *row =
      g_new (guint16, 4 * (gsize) GST_ROUND_UP_2 (info.width));
  /* GStreamer swaps U and V in the last pixel of an odd row of VYUY. */
  const gint width = format->format == GST_VIDEO_FORMAT_VYUY
      ? GST_ROUND_UP_2 (info.width)
      : info.width;
  GstVideoFrame frame;

  if (!gst_video_frame_map (&frame, &info, buffer, GST_MAP_READ))
    return (ClfFrame){ 0 };

  ClfFrame picture = planar_picture (&info,
      bayer_depth (caps) ? bayer_depth (caps) : format->depth[0]);
  for (gint y = 0; y < info.height; y++) {
    format->unpack_func (format, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, row,
        frame.data, frame.info.stride, 0, y, width);
    for (guint c = 0; c < picture.n_planes; c++) {
      const ClfPlane *plane = &picture.planes[c];
      for (guint x = 0; x < plane->width; x++) {
        const guint at = 4 * (x << plane->log2_sub_x) + (c + 1) % 4;
        clf_frame_set (&picture, c, x, y >> plane->log2_sub_y,
            format->bits > 8 ? row[at] >> (16 - format->depth[0])
                             : ((guint8 *) row)[at]);
      }
    }
  }
  gst_video_frame_unmap (&frame);
  if (bayer_depth (caps))
    split_mosaic (&picture);
  return picture;
}

gchar *
video_differs (const gchar *chain, const GstCaps *caps, GstBuffer *in,
    GstBuffer *out)
{
  g_auto (GStrv) elements = g_strsplit (chain, " ! ", -1);
  g_auto (ClfFrame) expected = video_to_picture (in, caps);
  g_auto (ClfFrame) actual = video_to_picture (out, caps);
  gdouble tolerance = 0;

  if (!actual.data)
    return g_strdup ("the output cannot be mapped");
  for (GStrv element = elements; *element; element++) {
    if (!g_regex_match_simple ("^(medianfilter|minmaxfilter|bilateral|histeq)",
            *element, 0, 0))
      continue;

    const Filter filter = description_filter (*element);
    reference_run (&filter, &expected, &expected);
    tolerance += filter_tolerance (&filter, &expected);
  }

  g_autofree gchar *difference =
      pictures_differ (&actual, &expected, tolerance);
  g_autofree gchar *caps_text = gst_caps_to_string (caps);
  return difference
      ? g_strdup_printf ("%s on %s: %s", chain, caps_text, difference)
      : NULL;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "photo.h"

#include <gst/app/gstappsink.h>
#include <gst/video/video.h>
#include <string.h>

ClfFrame
photo_load (const gchar *path, guint width, guint height)
{
  g_autofree gchar *launch = g_strdup_printf (
      "filesrc name=file ! decodebin ! videoconvert ! videoscale "
      "add-borders=false ! video/x-raw,format=GBR,width=%u,height=%u ! appsink "
      "name=sink",
      width, height);
  g_autoptr (GstElement)
      pipeline = gst_object_ref_sink (gst_parse_launch (launch, NULL));
  g_autoptr (GstElement)
      sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  const ClfFrame photo =
      picture_new (layout_find ("GBR"), width, height, (Packing){ 0 });
  GstVideoInfo info;
  GstVideoFrame frame;

  gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "file::location", path,
      NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  if (gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE) !=
      GST_STATE_CHANGE_SUCCESS)
    g_error ("Could not decode %s", path);

  g_autoptr (GstSample)
      sample = gst_app_sink_pull_preroll (GST_APP_SINK (sink));
  g_assert_true (gst_video_info_from_caps (&info,
      gst_sample_get_caps (sample)));
  g_assert_true (gst_video_frame_map (&frame, &info,
      gst_sample_get_buffer (sample), GST_MAP_READ));
  for (guint c = 0; c < 3; c++) {
    for (gsize y = 0; y < height; y++)
      memcpy ((guint8 *) photo.data + photo.planes[c].offset + y * width,
          GST_VIDEO_FRAME_COMP_DATA (&frame, c) +
              y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c),
          width);
  }
  gst_video_frame_unmap (&frame);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return photo;
}

ClfFrame
test_photo (const gchar *name, guint width, guint height)
{
  return photo_load (g_test_get_filename (G_TEST_DIST, "data", name, NULL),
      width, height);
}

static gdouble
component (const ClfFrame *photo, ClfRole role, guint index, guint x, guint y)
{
  if (role == CLF_ROLE_RGB || role == CLF_ROLE_COPY)
    return role == CLF_ROLE_RGB ? clf_frame_get (photo, index, x, y) : 255;

  const gdouble red = clf_frame_get (photo, 0, x, y);
  const gdouble blue = clf_frame_get (photo, 2, x, y);
  const gdouble luma = 0.299 * red + 0.587 * clf_frame_get (photo, 1, x, y) +
      0.114 * blue;
  if (role == CLF_ROLE_CHROMA)
    return 128 + (index == 1 ? 0.496 * (blue - luma) : 0.627 * (red - luma));
  return role == CLF_ROLE_LUMA ? 16 + luma * 219 / 255 : luma;
}

void
photo_render (const ClfFrame *photo, guint left, guint top,
    const ClfFrame *picture, gdouble sigma, GRand *rand)
{
  const gdouble scale = clf_frame_peak (picture) / 255;

  for (guint i = 0; i < picture->n_planes; i++) {
    const ClfPlane *plane = &picture->planes[i];
    for (guint y = 0; y < plane->height; y++) {
      for (guint x = 0; x < plane->width; x++) {
        const gdouble value = component (photo, plane->role, i,
            left + (x << plane->log2_sub_x), top + (y << plane->log2_sub_y));
        clf_frame_set (picture, i, x, y,
            scale * (value + (sigma > 0 ? sigma * random_gaussian (rand) : 0)));
      }
    }
  }
}

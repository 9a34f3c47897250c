/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the elements that read a camera, a file or a stream. */

#include "input.h"

#include <glib/gstdio.h>

#include "raw.h"

#define TEST "videotestsrc num-buffers=30"
#define TEST_JPEG \
  TEST " ! video/x-raw,format=RGB ! videoconvert ! " \
       "video/x-raw,format=I420,colorimetry=1:4:0:0 ! jpegenc"

static gboolean
refuse (GError **error, const gchar *reason)
{
  g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      reason);
  return FALSE;
}

static gboolean
has_type (const GstCaps *caps, const gchar *type)
{
  return caps &&
      gst_structure_has_name (gst_caps_get_structure (caps, 0), type);
}

static gboolean
open_camera (Input *input, const gchar *camera, const GstCaps *caps)
{
  g_autofree gchar *format = caps ? gst_caps_to_string (caps)
                                  : g_strdup ("decodebin");

  input->elements = g_strdup_printf ("%s ! %s%s", camera, format,
      has_type (caps, "image/jpeg") ? " ! decodebin" : "");
  return TRUE;
}

/* rawvideoparse cuts the frames and times them. It knows no Bayer formats, so
 * it reads a mosaic as gray, and capssetter gives it its name. Without the
 * queue it would open a named pipe twice. */
static gboolean
open_raw (Input *input, const GStatBuf *file, const GstCaps *caps,
    GError **error)
{
  GstVideoInfo info;

  if (!caps || has_type (caps, "image/jpeg"))
    return refuse (error, "A .raw file needs a recipe for its pixel format");
  if (!gst_structure_has_field (gst_caps_get_structure (caps, 0), "width"))
    return refuse (error, "A .raw file needs its size: -s WIDTHxHEIGHT");
  if (!raw_info_from_caps (&info, caps) || info.size > G_MAXINT ||
      GST_VIDEO_INFO_N_PLANES (&info) != 1)
    return refuse (error, "Frames of this size and format cannot be read");
  if (S_ISREG (file->st_mode) &&
      (!file->st_size || file->st_size % info.size)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s is truncated, or its size is not %dx%d: it has %" G_GINT64_FORMAT
        " bytes, and a frame has %" G_GSIZE_FORMAT,
        input->path, info.width, info.height, (gint64) file->st_size,
        info.size);
    return FALSE;
  }

  g_autoptr (GstCaps) timed = gst_caps_copy (caps);
  if (info.fps_n == 0)
    info.fps_n = 30;
  gst_caps_set_simple (timed, "framerate", GST_TYPE_FRACTION, info.fps_n,
      info.fps_d, NULL);
  g_autofree gchar *format = gst_caps_to_string (timed);
  input->property = "location";
  input->elements = g_strdup_printf (
      "filesrc name=source blocksize=%d ! queue ! "
      "rawvideoparse format=%d width=%d height=%d framerate=%d/%d "
      "plane-strides=<%d> frame-size=%d ! "
      "capssetter join=false replace=true caps=\"%s\"",
      (gint) info.size, GST_VIDEO_INFO_FORMAT (&info), info.width, info.height,
      info.fps_n, info.fps_d, info.stride[0], (gint) info.size, format);
  return TRUE;
}

/* The player links the source's video to "decoded" once it appears. */
static gboolean
open_uri (Input *input, const GstCaps *caps, GError **error)
{
  if (has_type (caps, "video/x-bayer"))
    return refuse (error, "A Bayer mosaic comes from a camera or a .raw file");

  g_autoptr (GstStructure) frames = caps
      ? gst_structure_copy (gst_caps_get_structure (caps, 0))
      : gst_structure_new_empty ("video/x-raw");
  if (gst_structure_has_field (frames, "framerate"))
    return refuse (error,
        "This input has its own frame rate: -r is for cameras and .raw files");

  gst_structure_set_name (frames, "video/x-raw");
  g_autofree gchar *format = gst_structure_to_string (frames);
  input->property = "uri";
  input->elements = g_strdup_printf (
      "uridecodebin name=source "
      "videoconvert name=decoded ! videoflip video-direction=auto ! "
      "videoconvert ! videoscale ! capsfilter caps=\"%s\"",
      format);
  return TRUE;
}

/* jpegparse finds a photograph's orientation, but GStreamer 1.22 does not use
 * it unless asked. */
static void
read_exif (void)
{
  g_autoptr (GstElementFactory) parser = gst_element_factory_find ("jpegparse");

  if (parser)
    gst_plugin_feature_set_rank (GST_PLUGIN_FEATURE (parser), GST_RANK_PRIMARY);
}

gboolean
input_open (Input *input, const gchar *name, const GstCaps *caps,
    GError **error)
{
  const gboolean is_uri = gst_uri_is_valid (name) && strstr (name, "://");
  GStatBuf file;

  if (g_str_equal (name, "test"))
    return open_camera (input, has_type (caps, "image/jpeg") ? TEST_JPEG : TEST,
        caps);
  if (is_uri && !gst_uri_has_protocol (name, "file")) {
    input->location = g_strdup (name);
    return open_uri (input, caps, error);
  }

  input->path = is_uri ? g_filename_from_uri (name, NULL, error)
                       : g_strdup (name);
  if (!input->path)
    return FALSE;
  if (g_stat (input->path, &file) != 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "Cannot read %s: %s", input->path, g_strerror (errno));
    return FALSE;
  }
  if (S_ISCHR (file.st_mode)) {
    input->property = "device";
    input->location = g_steal_pointer (&input->path);
    return open_camera (input, "v4l2src name=source", caps);
  }

  g_autofree gchar *lower = g_ascii_strdown (input->path, -1);
  if (g_str_has_suffix (lower, ".raw")) {
    input->location = g_strdup (input->path);
    return open_raw (input, &file, caps, error);
  }
  if (g_str_has_suffix (lower, ".jpg") || g_str_has_suffix (lower, ".jpeg"))
    read_exif ();
  input->location = gst_filename_to_uri (input->path, error);
  return input->location && open_uri (input, caps, error);
}

void
input_clear (Input *input)
{
  g_free (input->elements);
  g_free (input->location);
  g_free (input->path);
}

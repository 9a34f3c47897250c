/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the elements that read a camera, a file or a stream. */

#include "input.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#include "raw.h"

#define TEST "videotestsrc num-buffers=30"
#define TEST_JPEG \
  TEST " ! video/x-raw,format=RGB ! videoconvert ! " \
       "video/x-raw,format=I420,colorimetry=1:4:0:0 ! jpegenc"

/* From GStreamer 1.26 on, v4l2src first offers frames in DMABuf memory, which
 * decodebin cannot pass on. These caps ask for system memory. */
#define ANY_CAMERA_FORMAT \
  "capsfilter caps=\"video/x-raw;image/jpeg;video/x-h264;video/x-h265;" \
  "video/mpeg;video/mpegts;video/x-dv;video/x-vp8;video/x-vp9\" ! decodebin"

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
                                  : g_strdup (ANY_CAMERA_FORMAT);

  input->elements = g_strdup_printf ("%s ! %s%s", camera, format,
      has_type (caps, "image/jpeg") ? " ! decodebin" : "");
  return TRUE;
}

/* rawvideoparse cuts the frames and times them. It knows no Bayer formats, so
 * it reads a mosaic as gray, and capssetter gives it its name. */
static gboolean
open_raw (Input *input, const GStatBuf *file, gint fd, GError **error)
{
  const GstCaps *caps = input->caps;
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
  input->frame_size = info.size;
  input->elements = g_strdup_printf (
      "fdsrc name=source fd=%d blocksize=%d ! "
      "rawvideoparse format=%d width=%d height=%d framerate=%d/%d "
      "plane-strides=<%d> frame-size=%d ! "
      "capssetter join=false replace=true caps=\"%s\"",
      fd, (gint) info.size, GST_VIDEO_INFO_FORMAT (&info), info.width,
      info.height, info.fps_n, info.fps_d, info.stride[0], (gint) info.size,
      format);
  return TRUE;
}

/* The player links the source's video to "decoded" once it appears, and
 * converts what leaves "upright". */
static gboolean
open_uri (Input *input, GError **error)
{
  if (has_type (input->caps, "video/x-bayer"))
    return refuse (error, "A Bayer mosaic comes from a camera or a .raw file");

  input->property = "uri";
  input->elements =
      g_strdup ("uridecodebin name=source videoconvert name=decoded ! "
                "capsfilter name=flippable ! "
                "videoflip name=upright video-direction=auto");
  return TRUE;
}

static gboolean
cannot_read (const Input *input, GError **error)
{
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
      "Cannot read %s: %s", input->path, g_strerror (errno));
  return FALSE;
}

/* A pipe needs fdsrc, because filesrc cannot be stopped while it waits for
 * data. The descriptor stays open until the program ends. */
static gboolean
open_file (Input *input, const GStatBuf *file, GError **error)
{
  g_autofree gchar *lower = g_ascii_strdown (input->path, -1);
  const gboolean is_raw = g_str_has_suffix (lower, ".raw");
  gint fd = -1;

  if (S_ISFIFO (file->st_mode))
    input->kind = INPUT_PIPE;
  if (is_raw || input->kind == INPUT_PIPE) {
    fd = g_open (input->path, O_RDONLY | O_CLOEXEC, 0);
    if (fd < 0)
      return cannot_read (input, error);
  }
  if (is_raw)
    return open_raw (input, file, fd, error);

  input->location = fd < 0 ? gst_filename_to_uri (input->path, error)
                           : g_strdup_printf ("fd://%d", fd);
  return input->location && open_uri (input, error);
}

gboolean
input_open (Input *input, const gchar *name, const GstCaps *caps,
    GError **error)
{
  const gboolean is_uri = gst_uri_is_valid (name) && strstr (name, "://");
  GStatBuf file;

  input->caps = caps;
  if (g_str_equal (name, "test"))
    return open_camera (input, has_type (caps, "image/jpeg") ? TEST_JPEG : TEST,
        caps);
  if (is_uri && !gst_uri_has_protocol (name, "file")) {
    input->kind = INPUT_CAMERA;
    input->location = g_strdup (name);
    return open_uri (input, error);
  }

  input->path = is_uri ? g_filename_from_uri (name, NULL, error)
                       : g_strdup (name);
  if (!input->path)
    return FALSE;
  if (g_stat (input->path, &file) != 0)
    return cannot_read (input, error);
  if (S_ISCHR (file.st_mode)) {
    input->kind = INPUT_CAMERA;
    input->property = "device";
    input->location = g_steal_pointer (&input->path);
    return open_camera (input, "v4l2src name=source", caps);
  }
  return open_file (input, &file, error);
}

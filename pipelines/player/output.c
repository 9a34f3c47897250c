/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the screen or a file's format, and opens the file. */

#include "output.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Without a buffer of its own, the sink loses nothing if the program dies. */
#define FILE_SINK "filesink name=sink async=false buffer-mode=unbuffered"
/* While one track pauses, the multiqueue grows to hold the others. */
#define MUX(muxer) \
  "multiqueue name=tracks max-size-bytes=0 max-size-time=0 " muxer \
  " name=mux ! " FILE_SINK
#define PICTURE_SINK "multifilesink name=sink async=false"

static const Output screen = { NULL, CODEC_SCREEN, "autovideosink name=sink",
  "videoconvert", "autoaudiosink" };

static const Output files[] = {
  { ".mkv", CODEC_H264, MUX ("matroskamux"), NULL, "avenc_aac" },
  { ".mp4", CODEC_H264, MUX ("mp4mux"), NULL, "avenc_aac" },
  { ".mov", CODEC_H264, MUX ("qtmux"), NULL, "avenc_aac" },
  { ".webm", CODEC_VPX, MUX ("webmmux"), NULL, "opusenc" },
  { ".png", CODEC_PNG, PICTURE_SINK, "pngenc" },
  { ".jpg", CODEC_JPEG, PICTURE_SINK, "jpegenc quality=95" },
  { ".jpeg", CODEC_JPEG, PICTURE_SINK, "jpegenc quality=95" },
  { ".raw", CODEC_RAW, FILE_SINK, "identity" },
};

const Output *
output_find (const gchar *path, GError **error)
{
  if (!path)
    return &screen;

  const gchar *extension = strrchr (path, '.');
  g_autoptr (GString) known = g_string_new (NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++) {
    if (extension && g_ascii_strcasecmp (extension, files[i].extension) == 0)
      return &files[i];
    g_string_append_printf (known, " %s", files[i].extension);
  }
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "Cannot tell the format of %s. Its extension must be one of:%s", path,
      known->str);
  return NULL;
}

/* Creates an empty file at @path, or at the first free one of NAME-2.EXT,
 * NAME-3.EXT and so on. The sink reports any other error when it opens it. */
static void
claim_name (GString *name, const gchar *path)
{
  const gchar *extension = strrchr (path, '.');
  gint fd;

  for (guint number = 2;
       (fd = g_open (name->str, O_WRONLY | O_CREAT | O_EXCL, 0666)) < 0 &&
       errno == EEXIST;
       number++)
    g_string_printf (name, "%.*s-%u%s", (gint) (extension - path), path, number,
        extension);
  if (fd >= 0)
    close (fd);
  if (!g_str_equal (name->str, path))
    g_printerr ("%s exists, so this recording is %s\n", path, name->str);
}

gint
output_open (const Output *output, GstElement *sink, const gchar *path,
    gboolean live)
{
  g_autoptr (GString) name = g_string_new (path);
  g_autofree gchar *parent = g_path_get_dirname (path);

  /* A pipe or a device holds nothing that could be lost. */
  if (live &&
      g_file_test (path, G_FILE_TEST_IS_REGULAR) ==
          g_file_test (path, G_FILE_TEST_EXISTS))
    claim_name (name, path);
  /* multifilesink takes its location as a printf format. */
  if (output_is_picture (output))
    g_string_replace (name, "%", "%%", 0);
  g_object_set (sink, "location", name->str, NULL);
  gst_element_set_locked_state (sink, FALSE);
  gst_element_set_state (sink, GST_STATE_PLAYING);
  if (output_is_picture (output) ||
      !g_file_test (name->str, G_FILE_TEST_IS_REGULAR))
    return -1;

  /* The file's name has to survive a power cut too. */
  const gint directory = g_open (parent, O_RDONLY, 0);
  if (directory >= 0) {
    fsync (directory);
    close (directory);
  }
  return g_open (name->str, O_WRONLY | O_CLOEXEC, 0);
}

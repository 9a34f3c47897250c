/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the screen or a file's format. */

#include "output.h"

/* Without a buffer of its own, the sink loses nothing if the program dies. */
#define FILE_SINK "filesink name=sink async=false buffer-mode=unbuffered"
#define MUX(muxer) muxer " name=mux ! " FILE_SINK
#define PICTURE_SINK "multifilesink name=sink async=false"

static const Output screen = { NULL, CODEC_SCREEN, "autovideosink name=sink",
  "autoaudiosink" };

static const Output files[] = {
  { ".mkv", CODEC_H264, MUX ("matroskamux"), "avenc_aac" },
  { ".mp4", CODEC_H264, MUX ("mp4mux"), "avenc_aac" },
  { ".mov", CODEC_H264, MUX ("qtmux"), "avenc_aac" },
  { ".webm", CODEC_VPX, MUX ("webmmux"), "opusenc" },
  { ".png", CODEC_PNG, PICTURE_SINK },
  { ".jpg", CODEC_JPEG, PICTURE_SINK },
  { ".jpeg", CODEC_JPEG, PICTURE_SINK },
  { ".raw", CODEC_RAW, FILE_SINK },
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

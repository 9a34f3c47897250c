/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

typedef enum {
  CODEC_SCREEN,
  CODEC_H264,
  CODEC_VPX,
  CODEC_PNG,
  CODEC_JPEG,
  CODEC_RAW,
} Codec;

/* The elements are in gst-launch's syntax. */
typedef struct {
  const gchar *extension;
  Codec codec;
  const gchar *sink; /* one is named "sink", and a muxer "mux" */
  const gchar
      *encoder; /* NULL for video, whose encoder depends on the frames */
  const gchar *sound; /* NULL if the output cannot hold any */
} Output;

/* Chooses by the extension of @path, which is NULL for the screen. */
const Output *output_find (const gchar *path, GError **error);

/* Starts @sink on the file at @path, or on the next free name if the input is
 * @live. Returns a descriptor for fdatasync(), or -1. */
gint output_open (const Output *output, GstElement *sink, const gchar *path,
    gboolean live);

static inline gboolean
output_is_picture (const Output *output)
{
  return output->codec == CODEC_PNG || output->codec == CODEC_JPEG;
}

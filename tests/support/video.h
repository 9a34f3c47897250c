/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Converts between GstBuffers and pictures. It uses GStreamer's own unpacking,
 * so a mistake in the plugin's idea of a format shows. */

#pragma once

#include <gst/video/video.h>

#include "description.h"

/* `format` is a raw one, or a Bayer one such as "rggb14le". */
GstCaps *video_caps (const gchar *format, guint width, guint height);

/* Bayer caps give the info of a gray format with the same layout. */
GstVideoInfo video_info (const GstCaps *caps);

/* Returns seeded random samples in the default layout. */
GstBuffer *video_random (const GstCaps *caps, guint32 seed);

/* Copies a picture's bytes as they are. */
GstBuffer *video_from_picture (const ClfFrame *picture);

/* Returns a planar copy of the samples. Its `data` is NULL if the map fails. */
ClfFrame video_to_picture (GstBuffer *buffer, const GstCaps *caps);

/* Runs `in` through the references of the filters in `chain`, which is written
 * as for gst-launch. Returns how `out` differs from the result, or NULL. */
gchar *video_differs (const gchar *chain, const GstCaps *caps, GstBuffer *in,
    GstBuffer *out);

#define assert_filtered(chain, caps, in, out) \
  G_STMT_START \
  { \
    g_autofree gchar *difference = video_differs (chain, caps, in, out); \
    g_assert_cmpstr (difference, ==, NULL); \
  } \
  G_STMT_END

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstBuffers as pictures, by way of GStreamer's own unpacking, so that a
 * mistake in the plugin's idea of a format shows. */

#pragma once

#include <gst/video/video.h>

#include "description.h"

/* `format` is a raw one, or a Bayer one such as "rggb14le". */
GstCaps *video_caps (const gchar *format, guint width, guint height);

/* For Bayer caps, that of a gray format of the same layout. */
GstVideoInfo video_info (const GstCaps *caps);

/* Seeded random samples in the default layout. */
GstBuffer *video_random (const GstCaps *caps, guint32 seed);

/* The bytes of a picture. */
GstBuffer *video_from_picture (const ClfFrame *picture);

/* A planar copy of the samples. Its `data` is NULL if the map fails. */
ClfFrame video_to_picture (GstBuffer *buffer, const GstCaps *caps);

/* NULL if `out` is what the references of the filters in `chain`, a gst-launch
 * description, make of `in`; else how it differs. */
gchar *video_differs (const gchar *chain, const GstCaps *caps, GstBuffer *in,
    GstBuffer *out);

#define assert_filtered(chain, caps, in, out) \
  G_STMT_START \
  { \
    g_autofree gchar *difference = video_differs (chain, caps, in, out); \
    g_assert_cmpstr (difference, ==, NULL); \
  } \
  G_STMT_END

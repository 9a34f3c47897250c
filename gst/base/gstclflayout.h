/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Caps and buffers as the core's planes. */

#pragma once

#include <gst/video/video.h>

#include "clfilters.h"

typedef struct {
  GstVideoInfo info; /* of a gray format, for Bayer */
  guint bayer_depth; /* 0 unless Bayer */
} GstClfLayout;

GstCaps *gst_clf_layout_all_caps (gboolean with_bayer);

gboolean gst_clf_layout_from_caps (GstClfLayout *layout, const GstCaps *caps,
    GError **error);

/* The layout with the strides and offsets that `buffer` has. */
GstClfLayout gst_clf_layout_of_buffer (const GstClfLayout *layout,
    GstBuffer *buffer);

gboolean gst_clf_layout_is_equal (const GstClfLayout *a, const GstClfLayout *b);

/* Where the planes lie in a buffer; `size` is how many bytes they need. */
ClfFrame gst_clf_layout_to_frame (const GstClfLayout *layout,
    GstBufferFlags flags);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out from caps and metas where a frame's planes lie in its buffer. */

#pragma once

#include <gst/video/video.h>

#include "clfilters.h"

typedef struct {
  GstVideoInfo info; /* Bayer is described as a gray format. */
  guint bayer_depth; /* This is 0 for other formats. */
  gboolean green_first; /* The mosaic is GRBG or GBRG. */
} GstClfLayout;

GstCaps *gst_clf_layout_all_caps (gboolean with_bayer);

gboolean gst_clf_layout_check_size (const GstCaps *caps, GError **error);

gboolean gst_clf_layout_from_caps (GstClfLayout *layout, const GstCaps *caps,
    GError **error);

/* Returns the layout with the strides and offsets that `buffer` has. Where the
 * buffer holds a larger picture, they lead to the part that it is cropped to.
 */
GstClfLayout gst_clf_layout_of_buffer (const GstClfLayout *layout,
    GstBuffer *buffer);

/* Checks that `buffer` holds a whole frame, and that its strides are known. */
gboolean gst_clf_layout_check_buffer (const GstClfLayout *layout,
    GstBuffer *buffer, GError **error);

/* Gives `out` whatever is left to do of the crop meta of `in`. */
void gst_clf_layout_copy_crop (const GstClfLayout *layout, GstBuffer *in,
    GstBuffer *out);

gboolean gst_clf_layout_is_equal (const GstClfLayout *a, const GstClfLayout *b);

/* Returns whether the rows of `buffer` belong to two fields in turn. */
gboolean gst_clf_layout_is_interlaced (const GstClfLayout *layout,
    GstBuffer *buffer);

/* Describes the planes to the library. The frame has no memory yet, and its
 * `size` says how many bytes it needs. */
ClfFrame gst_clf_layout_to_frame (const GstClfLayout *layout,
    gboolean interlaced);

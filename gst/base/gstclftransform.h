/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstClfFilter is written in two files, which share these functions. */

#pragma once

#include "gstclffilter.h"

/* gstclftransform.c has the GstBaseTransform methods that handle a frame. */

GstFlowReturn gst_clf_filter_prepare_output_buffer (GstBaseTransform *transform,
    GstBuffer *in, GstBuffer **out);
GstFlowReturn gst_clf_filter_transform (GstBaseTransform *transform,
    GstBuffer *in, GstBuffer *out);

/* gstclffilter.c has the rest. */

void gst_clf_filter_post_error (GstClfFilter *self, const GError *error);

/* Moves the element to `device`, or stops it if that is NULL. */
void gst_clf_filter_use_device (GstClfFilter *self, ClfDevice *device);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstClfFilter is written in three files, which share these functions. */

#pragma once

#include "gstclffilter.h"

/* gstclftransform.c has the GstBaseTransform methods that handle a frame. */

GstFlowReturn gst_clf_filter_prepare_output_buffer (GstBaseTransform *transform,
    GstBuffer *in, GstBuffer **out);
GstFlowReturn gst_clf_filter_transform (GstBaseTransform *transform,
    GstBuffer *in, GstBuffer *out);

/* gstclfnegotiation.c has those that agree on caps and pools. */

GstCaps *gst_clf_filter_transform_caps (GstBaseTransform *transform,
    GstPadDirection direction, GstCaps *caps, GstCaps *filter);
GstCaps *gst_clf_filter_fixate_caps (GstBaseTransform *transform,
    GstPadDirection direction, GstCaps *caps, GstCaps *choices);
gboolean gst_clf_filter_accept_caps (GstBaseTransform *transform,
    GstPadDirection direction, GstCaps *caps);
gboolean gst_clf_filter_set_caps (GstBaseTransform *transform, GstCaps *in,
    GstCaps *out);
gboolean gst_clf_filter_propose_allocation (GstBaseTransform *transform,
    GstQuery *decide_query, GstQuery *query);
gboolean gst_clf_filter_decide_allocation (GstBaseTransform *transform,
    GstQuery *query);

/* gstclffilter.c has the rest. */

void gst_clf_filter_forget_history (GstClfFilter *self);

void gst_clf_filter_post_error (GstClfFilter *self, const GError *error);

/* Moves the element to `device`, or stops it if that is NULL. */
void gst_clf_filter_use_device (GstClfFilter *self, ClfDevice *device);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Elements that are left on "auto" agree on a device through a GstContext. */

#pragma once

#include <gst/gst.h>

#include "clfilters.h"

/* The context's string field "device" is a selector, as the property of that
 * name is. Its field "automatic" is true if an element has made the choice. */
#define GST_CLF_CONTEXT_TYPE "gst.clfilters.device"

/* Asks the neighbours for a context of any type, and then the bins and the
 * application. Returns NULL if nobody has one. */
GstContext *gst_clf_context_find (GstElement *element, const gchar *type);

/* Keeps a context that the element has made, and offers it to the pipeline.
 * This takes over the reference. */
void gst_clf_context_share (GstElement *element, GstContext *context);

/* Opens `selector`. For "auto" the application and the pipeline have a say.
 * `*automatic` becomes whether nobody has asked for a particular device. */
ClfDevice *gst_clf_context_open_device (GstElement *element,
    const gchar *selector, gboolean *automatic, GError **error);

/* Tells the pipeline which device the element has chosen for "auto". */
void gst_clf_context_announce (GstElement *element, const ClfDevice *device);

/* Answers a context query if it asks for ours and the element has one. */
gboolean gst_clf_context_answer (GstElement *element, GstQuery *query);

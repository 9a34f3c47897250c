/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The GstContext by which elements left on "auto" agree on a device. */

#pragma once

#include <gst/gst.h>

#include "clfilters.h"

/* Its string field "device" is a selector, as the property of that name. */
#define GST_CLF_CONTEXT_TYPE "gst.clfilters.device"

/* Opens `selector`. For "auto" the application and the pipeline have a say. */
ClfDevice *gst_clf_context_open_device (GstElement *element,
    const gchar *selector, GError **error);

/* Answers a context query if it asks for ours and the element has one. */
gboolean gst_clf_context_answer (GstElement *element, GstQuery *query);

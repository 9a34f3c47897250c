/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A setting is a property that may change from one frame to the next. This file
 * has what the elements' settings share. */

#pragma once

#include <gst/gst.h>

#include "clfilters.h"

#define GST_CLF_SETTING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_CONTROLLABLE | \
      GST_PARAM_MUTABLE_PLAYING | G_PARAM_CONSTRUCT)

#define GST_CLF_MAX_CODE G_MAXUINT16

/* Registers the enum of a setting. Call it once for each name. */
GType gst_clf_enum_type (const gchar *name, const GEnumValue *values);

typedef struct {
  guint min, max;
} GstClfValidRange;

/* Installs valid-min and valid-max with these IDs. */
void gst_clf_install_valid_range (GObjectClass *klass, guint min_id,
    guint max_id);
ClfValidRange gst_clf_valid_range (const GstClfValidRange *range);

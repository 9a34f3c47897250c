/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Filter properties that live in a field of the element, under its lock. */

#pragma once

#include <gst/gst.h>

#include "clfilters.h"

#define GST_CLF_SETTING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_CONTROLLABLE | \
      GST_PARAM_MUTABLE_PLAYING | G_PARAM_CONSTRUCT)

#define GST_CLF_MAX_CODE G_MAXUINT16

/* `pspec` is for a double, or for an int, unsigned, boolean or enum. Its id is
 * the field's offset in the instance. */
void gst_clf_install_setting (gpointer klass, gsize offset, GParamSpec *pspec);

/* What gst_clf_install_setting() makes the class's get_property. */
void gst_clf_get_setting (GObject *object, guint offset, GValue *value,
    GParamSpec *pspec);

/* Registers the enum of a setting; call it once. */
GType gst_clf_enum_type (const gchar *name, const GEnumValue *values);

typedef struct {
  guint min, max;
} GstClfValidRange;

/* valid-min and valid-max, in the GstClfValidRange at `offset`. */
void gst_clf_install_valid_range (gpointer klass, gsize offset);
ClfValidRange gst_clf_valid_range (const GstClfValidRange *range);

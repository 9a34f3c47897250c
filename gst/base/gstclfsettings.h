/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A setting is a property that is stored in a field of the element, under the
 * object lock. One pair of accessors serves them all. */

#pragma once

#include <gst/gst.h>

#include "clfilters.h"

#define GST_CLF_SETTING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_CONTROLLABLE | \
      GST_PARAM_MUTABLE_PLAYING | G_PARAM_CONSTRUCT)

#define GST_CLF_MAX_CODE G_MAXUINT16

/* Installs `pspec` for the field at `offset` in the instance, which also serves
 * as the property's id. The field is a double, int, unsigned, boolean or enum.
 */
void gst_clf_install_setting (gpointer klass, gsize offset, GParamSpec *pspec);

/* This is the settings' get_property, for a class that overrides it. */
void gst_clf_get_setting (GObject *object, guint offset, GValue *value,
    GParamSpec *pspec);

/* Registers the enum of a setting. Call it once for each name. */
GType gst_clf_enum_type (const gchar *name, const GEnumValue *values);

typedef struct {
  guint min, max;
} GstClfValidRange;

/* Installs valid-min and valid-max for the GstClfValidRange at `offset`. */
void gst_clf_install_valid_range (gpointer klass, gsize offset);
ClfValidRange gst_clf_valid_range (const GstClfValidRange *range);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The base class of the filters that look at a window around each sample. */

#pragma once

#include "gstclffilter.h"

#define GST_TYPE_CLF_WINDOW_FILTER (gst_clf_window_filter_get_type ())

typedef struct {
  GstClfFilter parent;

  /* The object lock guards these. */
  gint radius, radius_x, radius_y;
  ClfShape shape;
  ClfBorder border;
  guint border_value;
  gboolean luma_only, fill_holes, holes_only;
  gdouble min_valid;
  GstClfValidRange valid;
} GstClfWindowFilter;

typedef struct {
  GstClfFilterClass parent;
} GstClfWindowFilterClass;

GType gst_clf_window_filter_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClfWindowFilter, gst_object_unref)

/* Sets the metadata, adds the pad templates and installs the radius properties.
 * A `default_radius` of -1 lets the filter choose one. */
void gst_clf_window_filter_class_describe (gpointer klass, const gchar *name,
    const gchar *description, gint default_radius, gint max_radius);

/* Fills `window` from the properties, with `chosen_radius` for radius=-1.
 * Returns FALSE if the window is a single sample. */
gboolean gst_clf_window_filter_prepare (const GstClfWindowFilter *self,
    guint chosen_radius, ClfWindow *window);

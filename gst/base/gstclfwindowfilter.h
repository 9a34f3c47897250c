/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The base class of the filters that look at a window around each sample. */

#pragma once

#include "gstclffilter.h"

#define GST_TYPE_CLF_WINDOW_FILTER (gst_clf_window_filter_get_type ())
#define GST_CLF_WINDOW_FILTER(object) \
  (G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CLF_WINDOW_FILTER, \
      GstClfWindowFilter))

/* The radii have other limits in each element, so they are properties of the
 * element's class. Its own properties follow them. */
enum {
  GST_CLF_PROP_RADIUS = 1,
  GST_CLF_PROP_RADIUS_X,
  GST_CLF_PROP_RADIUS_Y,
  GST_CLF_FIRST_FREE_PROP
};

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

/* Sets the metadata, adds the pad templates and installs the radius properties,
 * for which the class needs its accessors. A `default_radius` of -1 lets the
 * filter choose one. */
void gst_clf_window_filter_class_describe (gpointer klass, const gchar *name,
    const gchar *description, gint default_radius, gint max_radius);

/* An element's accessors pass on the IDs that they do not know, under the
 * object lock. */
void gst_clf_window_filter_set_radius (GstClfWindowFilter *self, guint id,
    const GValue *value, GParamSpec *pspec);
void gst_clf_window_filter_get_radius (const GstClfWindowFilter *self, guint id,
    GValue *value, GParamSpec *pspec);

/* Fills `window` from the properties, with `chosen_radius` for radius=-1.
 * Returns FALSE if the window is a single sample. */
gboolean gst_clf_window_filter_prepare (const GstClfWindowFilter *self,
    guint chosen_radius, ClfWindow *window);

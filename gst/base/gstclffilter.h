/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The elements' base class. It chooses the device, negotiates, and hands each
 * frame with its settings to a GstClfRunner. */

#pragma once

#include <gst/base/gstbasetransform.h>

#include "gstclfrunner.h"
#include "gstclfsettings.h"

#define GST_TYPE_CLF_FILTER (gst_clf_filter_get_type ())
#define GST_CLF_FILTER(object) \
  (G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CLF_FILTER, GstClfFilter))
#define GST_CLF_FILTER_GET_CLASS(object) \
  (G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CLF_FILTER, GstClfFilterClass))

/* One frame's copy of the properties. */
typedef struct {
  gpointer params; /* These are the filter's library parameters. */
  gboolean neutral;
} GstClfSnapshot;

typedef struct {
  GstBaseTransform parent;

  /* This is NULL while the element is stopped. Changing it takes the object
   * lock and the sink pad's stream lock, and reading it takes either. */
  GstClfRunner *runner;

  /* The object lock guards these. */
  gchar *selector, *device_name;
  gboolean flushing, stopping;
  guint64 frames, uploads;
  guint64 past_downloads; /* These came from earlier runners. */

  /* The sink pad's stream lock guards these. */
  gboolean device_is_automatic;
  GstClfLayout layout;
  gboolean takes_cuda,
      gives_cuda; /* These are the negotiated kinds of memory. */
  GstClockTime interval; /* This is the time since the previous frame. */
  GstClockTime last_time;
  GstClfSnapshot wanted, last_usable;
  gboolean warned_of_settings;
} GstClfFilter;

typedef struct {
  GstBaseTransformClass parent;

  /* Fills `params` from the properties, under the object lock. Returns FALSE if
   * they are neutral. */
  gboolean (*prepare) (GstClfFilter *filter, gpointer params);
  gsize params_size;

  GstClfApplyFunc apply;
} GstClfFilterClass;

GType gst_clf_filter_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClfFilter, gst_object_unref)

/* Sets the element's metadata and adds its pad templates. */
void gst_clf_filter_class_describe (gpointer klass, const gchar *name,
    const gchar *description, gboolean with_bayer);

/* Returns a new reference, or NULL while the element is stopped. */
GstClfRunner *gst_clf_filter_get_runner (GstClfFilter *self);

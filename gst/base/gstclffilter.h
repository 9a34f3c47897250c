/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The elements' base class: the device, negotiation, pools and residency. */

#pragma once

#include <gst/base/gstbasetransform.h>

#include "gstclflayout.h"
#include "memory/gstclfmemory.h"
#include "gstclfsettings.h"

#define GST_TYPE_CLF_FILTER (gst_clf_filter_get_type ())
#define GST_CLF_FILTER(object) \
  (G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CLF_FILTER, GstClfFilter))
#define GST_CLF_FILTER_GET_CLASS(object) \
  (G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CLF_FILTER, GstClfFilterClass))

typedef struct {
  GstBaseTransform parent;

  /* Under the object lock. */
  gchar *selector, *device_name;
  GstClfAllocator *allocator; /* while started */
  guint64 frames, uploads, downloads;

  GMutex stream_lock;
  ClfStream *stream;

  /* The streaming thread's. */
  ClfDevice *device;
  GstClfLayout layout;
  GstClockTime interval; /* from the last frame to this one */
  GstClockTime last_time;
  gboolean neutral;
  gboolean has_kernels; /* for this layout */
  guint frames_unread; /* since the CPU last mapped a result */
} GstClfFilter;

typedef struct {
  GstBaseTransformClass parent;

  /* Copies the settings for the next frame, under the object lock. Returns
   * FALSE if they are neutral. */
  gboolean (*prepare) (GstClfFilter *filter);

  gboolean (*apply) (GstClfFilter *filter, const ClfFrame *src,
      const ClfFrame *dst, GError **error);
} GstClfFilterClass;

GType gst_clf_filter_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClfFilter, gst_object_unref)

void gst_clf_filter_class_describe (gpointer klass, const gchar *name,
    const gchar *description, gboolean with_bayer);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A runner takes an element's frames through one device. It owns all that is
 * tied to that device, so that stopping or moving to another device only
 * replaces one pointer. */

#pragma once

#include "gstclflayout.h"
#include "memory/gstclfmemory.h"

typedef struct GstClfRunner GstClfRunner;

typedef gboolean (*GstClfApplyFunc) (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, gconstpointer params, GError **error);

typedef struct {
  GstClfApplyFunc apply;
  gconstpointer params;
  gboolean neutral; /* The parameters leave the frame as it is. */
  const GstClfLayout *layout; /* This is the negotiated layout. */
  GstBuffer *in;
  GstBuffer *out; /* This is `in` itself if a neutral frame is passed on. */
} GstClfCall;

/* `owner` gets the runner's warnings, and the error of a failed download. */
GstClfRunner *gst_clf_runner_new (ClfDevice *device, GstElement *owner);

/* These functions are thread-safe. */

GstClfRunner *gst_clf_runner_ref (GstClfRunner *self);
void gst_clf_runner_unref (GstClfRunner *self);
ClfDevice *gst_clf_runner_get_device (const GstClfRunner *self);
GstClfAllocator *gst_clf_runner_get_allocator (const GstClfRunner *self);

/* While a runner is flushing, a frame that would wait for a build fails with
 * CLF_ERROR_CANCELLED. */
void gst_clf_runner_set_flushing (GstClfRunner *self, gboolean flushing);

/* Waits for the frames in flight, but not for a build: it returns FALSE while
 * the stream may be waiting for one. */
gboolean gst_clf_runner_read_noise (GstClfRunner *self, gdouble *sigma);

/* These functions are for the streaming thread. */

/* Filters one frame, and says whether it came from host memory. */
gboolean gst_clf_runner_run (GstClfRunner *self, const GstClfCall *call,
    gboolean *uploaded, GError **error);

/* Forgets the frames seen so far. */
void gst_clf_runner_reset (GstClfRunner *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClfRunner, gst_clf_runner_unref)

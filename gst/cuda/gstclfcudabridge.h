/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A bridge is a frame of GPU memory that both CUDA and the filters can use.
 * GStreamer's usual CUDA memory cannot be shared with OpenCL, so a frame is
 * copied to a bridge or from one, which happens on the GPU. */

#pragma once

#include "gstclfcudadriver.h"

typedef struct GstClfCudaBridge GstClfCudaBridge;

/* `context` and `device` are on the same GPU. */
GstClfCudaBridge *gst_clf_cuda_bridge_new (GstCudaContext *context,
    ClfDevice *device, gsize size, GError **error);

/* Returns the bridge in which a filter writes the result for `memory`. With
 * GST_CLF_CUDA_CAN_EXPORT, that is `memory` itself, which must outlive it. */
GstClfCudaBridge *gst_clf_cuda_bridge_new_for_result (GstMemory *memory,
    ClfDevice *device, gsize size, GError **error);

void gst_clf_cuda_bridge_free (GstClfCudaBridge *self);

ClfBuffer *gst_clf_cuda_bridge_get_buffer (const GstClfCudaBridge *self);

/* Waits for the CUDA work that other elements have queued on `memory`. */
gboolean gst_clf_cuda_bridge_wait (GstClfCudaBridge *self, GstMemory *memory,
    GError **error);

/* These copy all of the bridge from or to `data`, which is where `memory` is
 * mapped for CUDA. They wait for the filters before, and for the copy after. */
gboolean gst_clf_cuda_bridge_load (GstClfCudaBridge *self, GstMemory *memory,
    gconstpointer data, GError **error);
gboolean gst_clf_cuda_bridge_store (GstClfCudaBridge *self, GstMemory *memory,
    gpointer data, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClfCudaBridge, gst_clf_cuda_bridge_free)

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is all that the base classes know of CUDA memory. A build without that
 * feature has gstclfnocuda.c behind it. */

#pragma once

#include <gst/video/video.h>

#include "memory/gstclfmemory.h"

/* Negotiation */

/* Returns those of `caps` that CUDA memory can have on a pad. */
GstCaps *gst_clf_cuda_template_caps (GstCaps *caps, GstPadDirection direction);

/* Returns `caps` in system memory, and then in CUDA memory if `device` can
 * share that and `pad`, which the result is for, may offer it. `device` is NULL
 * while the element is stopped. */
GstCaps *gst_clf_cuda_transform_caps (GstCaps *caps, GstPad *pad,
    const ClfDevice *device);

/* Returns whether CUDA memory is the cheaper kind for the peer of `srcpad`. */
gboolean gst_clf_cuda_is_preferred (GstPad *srcpad);

/* Returns the UUID of the GPU on which the element's neighbours use CUDA, or
 * NULL. Free it with g_free(). */
gchar *gst_clf_cuda_find_gpu (GstElement *element);

/* Returns a pool of CUDA memory on the GPU of `allocator`, for the allocation
 * query that the peer has answered. `allocator` counts its downloads and
 * reports its failures. */
GstBufferPool *gst_clf_cuda_pool_new (GstElement *element,
    GstClfAllocator *allocator, GstQuery *query, GError **error);

/* Frames. These set `*buffer` to what holds the first `size` bytes of `memory`
 * on `device`. That is NULL for memory that has to be mapped on the CPU. */

typedef struct GstClfCudaInput GstClfCudaInput;

/* `*input` starts as NULL, and keeps memory from one frame to the next. */
gboolean gst_clf_cuda_open_input (GstClfCudaInput **input, GstMemory *memory,
    ClfDevice *device, gsize size, ClfBuffer **buffer, GError **error);
void gst_clf_cuda_input_free (GstClfCudaInput *input);

gboolean gst_clf_cuda_open_output (GstMemory *memory, ClfDevice *device,
    gsize size, ClfBuffer **buffer, GError **error);

/* Makes what the filter has written fit to be pushed. */
gboolean gst_clf_cuda_close_output (GstMemory *memory, GError **error);

static inline gboolean
gst_clf_caps_are_cuda (const GstCaps *caps, guint index)
{
  const GstCapsFeatures *features = gst_caps_get_features (caps, index);

  return !gst_caps_features_is_any (features) &&
      gst_caps_features_contains (features, "memory:CUDAMemory");
}

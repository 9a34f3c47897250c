/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* CUDA memory for results. A result is written to a bridge, where the next
 * filter reads it. From GStreamer 1.24 on, the memory is that bridge. Before,
 * the result is copied out when another element maps the memory. */

#pragma once

#include "gstclfcuda.h"
#include "gstclfcudabridge.h"

/* `host` counts the downloads, reports the failures and names the device. */
GstCudaAllocator *gst_clf_cuda_allocator_new (GstClfAllocator *host);

/* Returns the buffer in which `device` has the memory's contents, or NULL. */
ClfBuffer *gst_clf_cuda_memory_peek (GstMemory *memory,
    const ClfDevice *device);

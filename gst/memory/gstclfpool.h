/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A video buffer pool whose frames can stay on the device. */

#pragma once

#include <gst/video/video.h>

#include "gstclfmemory.h"

#define GST_TYPE_CLF_POOL (gst_clf_pool_get_type ())
G_DECLARE_FINAL_TYPE (GstClfPool, gst_clf_pool, GST, CLF_POOL,
    GstVideoBufferPool)

/* Returns an unbounded pool for frames of `size` bytes, or NULL for bad caps.
 */
GstBufferPool *gst_clf_pool_new (GstClfAllocator *allocator, GstCaps *caps,
    guint size);

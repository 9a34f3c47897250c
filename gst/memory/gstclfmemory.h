/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstMemory that stays on the device until the CPU maps it. */

#pragma once

#include <gst/gst.h>

#include "clfilters.h"

#define GST_TYPE_CLF_ALLOCATOR (gst_clf_allocator_get_type ())
G_DECLARE_FINAL_TYPE (GstClfAllocator, gst_clf_allocator, GST, CLF_ALLOCATOR,
    GstAllocator)

/* Its memory keeps `device` open but not `owner`, which gets the error of a
 * failed download for as long as it lives. */
GstClfAllocator *gst_clf_allocator_new (ClfDevice *device, GstElement *owner);

/* How many results the CPU has mapped. */
guint64 gst_clf_allocator_get_downloads (GstClfAllocator *allocator);

/* Whether a map has failed, which the owner has then reported. */
gboolean gst_clf_allocator_has_failed (GstClfAllocator *allocator);

/* The bytes behind `memory`, which starts at its offset into them; NULL unless
 * it is from a GstClfAllocator for `device`. */
ClfBuffer *gst_clf_memory_peek (GstMemory *memory, const ClfDevice *device);

/* Says that a filter has written it, so that its next map is a download. */
void gst_clf_memory_mark_result (GstMemory *memory);

/* Says that nobody wants its contents any more. */
void gst_clf_memory_discard (GstMemory *memory);

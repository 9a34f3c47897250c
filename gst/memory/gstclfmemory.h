/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstMemory that stays on the device until the CPU maps it. */

#pragma once

#include <gst/gst.h>

#include "clfilters.h"

#define GST_TYPE_CLF_ALLOCATOR (gst_clf_allocator_get_type ())
G_DECLARE_FINAL_TYPE (GstClfAllocator, gst_clf_allocator, GST, CLF_ALLOCATOR,
    GstAllocator)

/* The allocator's memory keeps `device` open. It does not keep `owner` alive,
 * but while that element lives it posts the error of a failed download. */
GstClfAllocator *gst_clf_allocator_new (ClfDevice *device, GstElement *owner);

ClfDevice *gst_clf_allocator_get_device (GstClfAllocator *allocator);

/* These count the results that the CPU has mapped. */
void gst_clf_allocator_count_download (GstClfAllocator *allocator);
guint64 gst_clf_allocator_get_downloads (GstClfAllocator *allocator);

/* Many elements only warn when a map fails, and go on with a wrong frame. So
 * the element that owns the memory posts the error. */
void gst_clf_allocator_report_failure (GstClfAllocator *self,
    const GError *error);

/* Returns whether a map has failed. The owner has then posted an error. */
gboolean gst_clf_allocator_has_failed (GstClfAllocator *allocator);

/* Returns the buffer that holds `memory`, from `memory->offset` on. Returns
 * NULL for memory of another kind or of another device. */
ClfBuffer *gst_clf_memory_peek (GstMemory *memory, const ClfDevice *device);

/* Notes that a filter has written the memory, so its next map counts as a
 * download. */
void gst_clf_memory_mark_result (GstMemory *memory);

/* Gives up the contents, so that the next map downloads nothing. */
void gst_clf_memory_discard (GstMemory *memory);

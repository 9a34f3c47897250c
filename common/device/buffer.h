/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives a stream access to a ClfBuffer's device memory. */

#pragma once

#include "device/queues.h"

gsize clf_buffer_get_size (const ClfBuffer *buffer);
const ClfDevice *clf_buffer_get_device (const ClfBuffer *buffer);

/* Returns whether kernels on `device` can read the buffer where it is. If not,
 * it has to be staged with clf_buffer_send(). */
gboolean clf_buffer_is_reachable (ClfBuffer *buffer, const ClfDevice *device);

/* These return memory for the compute queue to read, or to overwrite. Once the
 * kernels are queued, clf_buffer_end_access() has to follow a success. */
cl_mem clf_buffer_begin_read (ClfBuffer *buffer, ClfQueues *queues,
    GError **error);
cl_mem clf_buffer_begin_write (ClfBuffer *buffer, ClfQueues *queues,
    GError **error);
gboolean clf_buffer_end_access (ClfBuffer *buffer, ClfQueues *queues,
    gboolean wrote, GError **error);

/* Copies the first `size` bytes to `target` in the background, and makes the
 * compute queue wait for them. */
gboolean clf_buffer_send (ClfBuffer *buffer, ClfQueues *queues, cl_mem target,
    gsize size, GError **error);

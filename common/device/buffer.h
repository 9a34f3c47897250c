/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives a stream access to a ClfBuffer's device memory. */

#pragma once

#include "device/device.h"

gsize clf_buffer_get_size (const ClfBuffer *buffer);
const ClfDevice *clf_buffer_get_device (const ClfBuffer *buffer);

/* Returns whether kernels on `device` can read the buffer where it is. If not,
 * it has to be staged with clf_buffer_send(). */
gboolean clf_buffer_is_reachable (ClfBuffer *buffer, const ClfDevice *device);

/* Returns memory for the compute queue to read. Follow it with
 * clf_buffer_end_read(). */
cl_mem clf_buffer_begin_read (ClfBuffer *buffer, GError **error);
void clf_buffer_end_read (ClfBuffer *buffer);

/* Returns memory for the compute queue to overwrite. */
cl_mem clf_buffer_begin_write (ClfBuffer *buffer, GError **error);

/* Copies the first `size` bytes to `target` on the upload queue, in the
 * background, and makes the compute queue wait for them. */
gboolean clf_buffer_send (ClfBuffer *buffer, cl_mem target, gsize size,
    GError **error);

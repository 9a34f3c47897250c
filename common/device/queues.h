/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each stream has command queues of its own, so that it never stands in line
 * behind another stream's kernels. Each queue is in order. */

#pragma once

#include "device/fence.h"

typedef struct {
  const ClfDevice *device;
  cl_command_queue compute;
  cl_command_queue download; /* for the buffers that `compute` writes */
  ClfFence *fence; /* the latest on `compute` */
} ClfQueues;

/* `queues` starts as zeros. This does nothing if they are open already. */
gboolean clf_queues_open (ClfQueues *queues, const ClfDevice *device,
    GError **error);

/* Waits for the kernels, and releases the queues. */
void clf_queues_close (ClfQueues *queues);

/* Returns a fence behind all the kernels so far. It is borrowed until the next
 * call. */
ClfFence *clf_queues_fence (ClfQueues *queues);

/* Waits for all the kernels so far. */
gboolean clf_queues_finish (ClfQueues *queues, GError **error);

/* Starts a copy from the host on the device's upload queue. Returns a fence
 * behind it. */
ClfFence *clf_upload (const ClfDevice *device, cl_mem target,
    gconstpointer data, gsize size, GError **error);

/* Starts a copy to the host on `queue`. Returns a fence behind it. */
ClfFence *clf_download (const ClfDevice *device, cl_command_queue queue,
    cl_mem source, gpointer data, gsize size, GError **error);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "device/queues.h"

/* A fast bus moves at least this many bytes in a microsecond. */
#define BUS_SPEED 25000

gboolean
clf_queues_open (ClfQueues *queues, const ClfDevice *device, GError **error)
{
  cl_command_queue *wanted[] = { &queues->compute, &queues->download };
  cl_int status = CL_SUCCESS;

  queues->device = device;
  for (guint i = 0; i < G_N_ELEMENTS (wanted) && status == CL_SUCCESS; i++) {
    if (!*wanted[i])
      *wanted[i] =
          clCreateCommandQueue (device->context, device->info.id, 0, &status);
  }
  return clf_check (status, "create a command queue", error);
}

void
clf_queues_close (ClfQueues *queues)
{
  if (queues->compute)
    clf_queues_finish (queues, NULL);
  g_clear_pointer (&queues->fence, clf_fence_unref);
  g_clear_pointer (&queues->compute, clReleaseCommandQueue);
  g_clear_pointer (&queues->download, clReleaseCommandQueue);
}

ClfFence *
clf_queues_fence (ClfQueues *queues)
{
  if (queues->fence && !clf_fence_is_open (queues->fence))
    g_clear_pointer (&queues->fence, clf_fence_unref);
  if (!queues->fence)
    queues->fence = clf_fence_new (queues->device, queues->compute, NULL);
  return queues->fence;
}

gboolean
clf_queues_finish (ClfQueues *queues, GError **error)
{
  return clf_fence_finish (clf_queues_fence (queues), error);
}

/* Submits a transfer that has just been queued with the result `status`. After
 * a failure, the transfer no longer touches the host's memory. */
static ClfFence *
submit (const ClfDevice *device, cl_command_queue queue, cl_int status,
    cl_event event, const gchar *action, GError **error)
{
  if (!clf_check (status, action, error))
    return NULL;

  g_autoptr (ClfFence) fence = clf_fence_new (device, queue, event);
  if (clf_check (clFlush (queue), action, error))
    return g_steal_pointer (&fence);
  clFinish (queue);
  return NULL;
}

ClfFence *
clf_upload (const ClfDevice *device, cl_mem target, gconstpointer data,
    gsize size, GError **error)
{
  cl_event sent = NULL;
  const cl_int status = clEnqueueWriteBuffer (device->upload, target, CL_FALSE,
      0, size, data, 0, NULL, &sent);

  return submit (device, device->upload, status, sent, "upload a frame", error);
}

ClfFence *
clf_download (const ClfDevice *device, cl_command_queue queue, cl_mem source,
    gpointer data, gsize size, GError **error)
{
  cl_event received = NULL;
  const cl_int status = clEnqueueReadBuffer (queue, source, CL_FALSE, 0, size,
      data, 0, NULL, &received);
  ClfFence *fence =
      submit (device, queue, status, received, "download a frame", error);

  /* The shortest sleep would leave such a bus idle for a fifth of the time. */
  if (fence)
    clf_fence_set_spin (fence, (gint64) (size / BUS_SPEED));
  return fence;
}

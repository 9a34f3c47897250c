/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "device/fence.h"

struct ClfFence {
  /* The queue's owner closes the fence before it releases the queue. */
  cl_command_queue queue;
  gboolean polls;
  gint64 spin; /* microseconds */

  GMutex lock; /* held while the fence is being closed */
  gboolean open;
  cl_event event; /* NULL in a closed fence whose queue has been drained */
  gint reached; /* atomic */
};

ClfFence *
clf_fence_new (const ClfDevice *device, cl_command_queue queue, cl_event event)
{
  ClfFence *fence = g_atomic_rc_box_new0 (ClfFence);

  fence->queue = queue;
  fence->polls = !device->info.is_cpu;
  g_mutex_init (&fence->lock);
  fence->open = !event;
  fence->event = event;
  return fence;
}

void
clf_fence_set_spin (ClfFence *fence, gint64 microseconds)
{
  fence->spin = microseconds;
}

static void
clear_fence (gpointer data)
{
  ClfFence *fence = data;

  if (fence->event)
    clReleaseEvent (fence->event);
  g_mutex_clear (&fence->lock);
}

ClfFence *
clf_fence_ref (ClfFence *fence)
{
  return g_atomic_rc_box_acquire (fence);
}

void
clf_fence_unref (ClfFence *fence)
{
  g_atomic_rc_box_release_full (fence, clear_fence);
}

void
clf_fence_replace (ClfFence **place, ClfFence *fence)
{
  g_autoptr (ClfFence) old = *place;

  *place = fence ? clf_fence_ref (fence) : NULL;
}

gboolean
clf_fence_is_open (ClfFence *fence)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);

  return fence->open;
}

/* Returns CL_COMPLETE, a positive state on the way there, or an error. */
static cl_int
event_state (cl_event event)
{
  cl_int state;
  const cl_int status = clGetEventInfo (event,
      CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof (state), &state, NULL);

  return status == CL_SUCCESS ? state : status;
}

gboolean
clf_fence_is_reached (ClfFence *fence)
{
  if (!fence || g_atomic_int_get (&fence->reached))
    return TRUE;
  if (clf_fence_is_open (fence) ||
      (fence->event && event_state (fence->event) != CL_COMPLETE))
    return FALSE;
  g_atomic_int_set (&fence->reached, TRUE);
  return TRUE;
}

gboolean
clf_fence_shares_queue (const ClfFence *fence, const ClfFence *other)
{
  return fence->queue == other->queue;
}

gboolean
clf_fence_close (ClfFence *fence, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);

  if (!fence->open)
    return TRUE;
  fence->open = FALSE;
  if (clf_check (clEnqueueMarkerWithWaitList (fence->queue, 0, NULL,
                     &fence->event),
          "queue a marker", error) &&
      clf_check (clFlush (fence->queue), "submit work", error))
    return TRUE;
  clFinish (fence->queue);
  return FALSE;
}

gboolean
clf_fence_await (ClfFence *fence, cl_command_queue queue, GError **error)
{
  if (!fence || fence->queue == queue)
    return TRUE;
  if (!clf_fence_close (fence, error))
    return FALSE;
  return clf_fence_is_reached (fence) ||
      clf_check (clEnqueueBarrierWithWaitList (queue, 1, &fence->event, NULL),
          "queue a barrier", error);
}

/* GPU drivers keep a core busy in clWaitForEvents(), so this polls instead. The
 * sleeps grow with the wait, and add at most a third to it. */
static void
sleep_until_settled (const ClfFence *fence)
{
  const gint64 start = g_get_monotonic_time ();

  while (event_state (fence->event) > CL_COMPLETE) {
    const gint64 waited = g_get_monotonic_time () - start;
    if (waited < fence->spin)
      g_thread_yield ();
    else
      g_usleep (1 + waited / 3);
  }
}

gboolean
clf_fence_finish (ClfFence *fence, GError **error)
{
  /* A marker is one more command for which a CPU driver's threads must wake. */
  if (fence->polls)
    return clf_fence_wait (fence, error);
  if (!clf_check (clFinish (fence->queue), "wait for the device", error)) {
    clf_fence_wait (fence, NULL);
    return FALSE;
  }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&fence->lock);
  fence->open = FALSE;
  return TRUE;
}

gboolean
clf_fence_wait (ClfFence *fence, GError **error)
{
  if (fence && !clf_fence_close (fence, error))
    return FALSE;
  if (!fence || !fence->event || g_atomic_int_get (&fence->reached))
    return TRUE;
  if (fence->polls)
    sleep_until_settled (fence);

  const cl_int status = clWaitForEvents (1, &fence->event);
  if (status == CL_SUCCESS)
    g_atomic_int_set (&fence->reached, TRUE);
  else
    sleep_until_settled (fence);
  return clf_check (status, "wait for the device", error);
}

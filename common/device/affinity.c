/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "device/affinity.h"

#include <sched.h>

/* A thread may be busy with the application's own kernels. */
#define PATIENCE (200 * G_TIME_SPAN_MILLISECOND)

/* Each thread waits here for all the others, so none can come twice. */
typedef struct {
  GMutex lock;
  GCond all_here;
  guint expected, arrived;
  gint64 deadline;
  gboolean is_cancelled;
} Meeting;

/* With fewer threads than cores, each keeps several to choose from. Otherwise
 * every process would crowd onto the first few. */
static void
keep_own_cores (guint index, guint n_threads)
{
  cpu_set_t cores;

  if (sched_getaffinity (0, sizeof (cores), &cores) != 0)
    return;

  const guint n_shares = MIN (n_threads, (guint) CPU_COUNT (&cores));
  for (guint core = 0, place = 0; core < CPU_SETSIZE; core++) {
    if (CPU_ISSET (core, &cores) && place++ % n_shares != index % n_shares)
      CPU_CLR (core, &cores);
  }
  sched_setaffinity (0, sizeof (cores), &cores);
}

static void CL_CALLBACK
attend (void *args)
{
  Meeting *meeting = *(Meeting **) args;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&meeting->lock);
  const guint index = meeting->arrived++;

  if (meeting->arrived == meeting->expected)
    g_cond_broadcast (&meeting->all_here);
  while (meeting->arrived < meeting->expected && !meeting->is_cancelled) {
    if (!g_cond_wait_until (&meeting->all_here, &meeting->lock,
            meeting->deadline) &&
        meeting->arrived < meeting->expected)
      meeting->is_cancelled = TRUE;
  }
  if (!meeting->is_cancelled)
    keep_own_cores (index, meeting->expected);
}

/* A native kernel is a host function that runs on one of the driver's threads.
 * POCL_AFFINITY would pin them too, but it ignores the process's own mask, and
 * a library cannot safely set a variable. A user who has set it, even to 0, has
 * made the choice already. */
void
clf_spread_driver_threads (const ClfDevice *device)
{
  static gint has_tried;
  static Meeting meeting;
  Meeting *args = &meeting;

  if (device->info.family != CLF_DRIVER_POCL || !device->info.is_cpu ||
      device->info.compute_units < 2 || g_getenv ("POCL_AFFINITY") ||
      !g_atomic_int_compare_and_exchange (&has_tried, FALSE, TRUE))
    return;

  cl_int status;
  cl_command_queue queue = clCreateCommandQueue (device->context,
      device->info.id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status);
  if (status != CL_SUCCESS)
    return;

  meeting.expected = device->info.compute_units;
  meeting.deadline = g_get_monotonic_time () + PATIENCE;
  for (guint i = 0; i < meeting.expected; i++)
    clEnqueueNativeKernel (queue, attend, &args, sizeof (gpointer), 0, NULL,
        NULL, 0, NULL, NULL);
  clFinish (queue);
  clReleaseCommandQueue (queue);
}

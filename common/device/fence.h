/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A fence is a place in a command queue, for which the host or another queue
 * can wait. Its event is made only when somebody needs it, so a run of calls on
 * one queue costs no markers.
 *
 * Fences are thread-safe. A NULL fence counts as reached. */

#pragma once

#include "device/device.h"

typedef struct ClfFence ClfFence;

/* Takes over `event`, whose command the caller has flushed. Without an event
 * the fence is open: it stays behind all that `queue` gets, until it is closed.
 */
ClfFence *clf_fence_new (const ClfDevice *device, cl_command_queue queue,
    cl_event event);

/* Makes a wait for a new fence keep a core busy for so long before it sleeps.
 */
void clf_fence_set_spin (ClfFence *fence, gint64 microseconds);

/* Makes `*place` a reference to `fence`, which may be NULL. */
void clf_fence_replace (ClfFence **place, ClfFence *fence);
ClfFence *clf_fence_ref (ClfFence *fence);
void clf_fence_unref (ClfFence *fence);

gboolean clf_fence_is_open (ClfFence *fence);
gboolean clf_fence_is_reached (ClfFence *fence);
gboolean clf_fence_shares_queue (const ClfFence *fence, const ClfFence *other);

/* Fixes an open fence behind what its queue has now, and submits that work. */
gboolean clf_fence_close (ClfFence *fence, GError **error);

/* Holds back what `queue` gets next until the fence is reached. */
gboolean clf_fence_await (ClfFence *fence, cl_command_queue queue,
    GError **error);

/* Sleeps until the fence is reached. Even after a failure, the work before the
 * fence no longer touches any memory. */
gboolean clf_fence_wait (ClfFence *fence, GError **error);

/* Does the same for the owner of the queue, if nothing is behind the fence. */
gboolean clf_fence_finish (ClfFence *fence, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfFence, clf_fence_unref)

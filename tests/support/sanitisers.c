/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells the sanitisers what they cannot see in an uninstrumented GLib. */

#include <dlfcn.h>
#include <gst/gst.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* Memory that libraries allocate while they load is not a leak. */
__attribute__ ((used,
    section (".preinit_array"))) static void (*before_libraries) (void) =
    __lsan_disable;
__attribute__ ((used,
    section (".init_array"))) static void (*after_libraries) (void) =
    __lsan_enable;
#endif

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>

/* GLib builds its locks and reference counts on futexes and atomics, which
 * ThreadSanitizer cannot see there. These wrappers report them. */
#define REAL(name) ((__typeof__ (&(name))) dlsym (RTLD_NEXT, #name))

/* clang-format off */
#define WRAP(name, parameters, arguments, before, after) \
  void (name) parameters { \
    static _Thread_local __typeof__ (&(name)) real; \
    real = real ? real : REAL (name); \
    before; real arguments; after; \
  }
#define WRAP_RESULT(type, name, parameters, arguments, before, after) \
  type (name) parameters { \
    before; type result = REAL (name) arguments; after; \
    return result; \
  }

WRAP (g_mutex_lock, (GMutex *mutex), (mutex), , __tsan_acquire (mutex))
WRAP (g_mutex_unlock, (GMutex *mutex), (mutex), __tsan_release (mutex), )
WRAP (g_cond_wait, (GCond *cond, GMutex *mutex), (cond, mutex),
    __tsan_release (mutex), __tsan_acquire (mutex))
WRAP_RESULT (gboolean, g_cond_wait_until,
    (GCond *cond, GMutex *mutex, gint64 end), (cond, mutex, end),
    __tsan_release (mutex), __tsan_acquire (mutex))
WRAP (g_async_queue_push, (GAsyncQueue *queue, gpointer data), (queue, data),
    __tsan_release (queue), )
WRAP_RESULT (gpointer, g_async_queue_pop, (GAsyncQueue *queue), (queue),
    , __tsan_acquire (queue))
WRAP_RESULT (gpointer, g_async_queue_timeout_pop,
    (GAsyncQueue *queue, guint64 timeout), (queue, timeout),
    , __tsan_acquire (queue))
WRAP_RESULT (gboolean, g_thread_pool_push,
    (GThreadPool *pool, gpointer data, GError **error), (pool, data, error),
    __tsan_release (data), )
/* clang-format on */

static _Thread_local GDestroyNotify box_clear_func;

static void
clear_box (gpointer box)
{
  __tsan_acquire (box);
  box_clear_func (box);
}

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear_func)
{
  box_clear_func = clear_func;
  __tsan_release (box);
  REAL (g_atomic_rc_box_release_full) (box, clear_box);
}

static void
run_task (gpointer data, gpointer closure)
{
  __tsan_acquire (data);
  ((GFunc *) closure)[0](data, ((gpointer *) closure)[1]);
}

GThreadPool *
g_thread_pool_new (GFunc func, gpointer user_data, gint max_threads,
    gboolean exclusive, GError **error)
{
  const gpointer closure[] = { (gpointer) func, user_data };

  return REAL (g_thread_pool_new) (run_task,
      g_memdup2 (closure, sizeof (closure)), max_threads, exclusive, error);
}
#endif

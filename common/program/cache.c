/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/cache.h"

#include <stdlib.h>
#include <unistd.h>

#include "program/compile.h"
#include "program/helper.h"

/* A build that nobody has asked after for this long is not started. */
#define PATIENCE G_TIME_SPAN_SECOND
#define MAX_EXIT_HANDLERS 256

typedef enum { STATE_WANTED, STATE_BUILDING, STATE_DONE } State;

typedef struct {
  ClfSource source;
  State state;
  gint64 last_wanted;
  cl_program handle;
  GError *error;
} Program;

static GMutex lock;
static GCond built;
static GThreadPool *builder;

/* Held while the builder is inside a driver, and for good once the process
 * exits: compilers crash if their globals are destroyed under them. */
static GMutex driver_lock;

static void
program_free (gpointer data)
{
  Program *program = data;

  if (program->handle)
    clReleaseProgram (program->handle);
  g_clear_error (&program->error);
  g_free (program);
}

void
clf_programs_clear (ClfDevice *device)
{
  g_queue_clear_full (&device->programs, program_free);
}

static Program *
find_or_add (ClfDevice *device, const ClfSource *source, gboolean *added)
{
  GQueue *programs = &device->programs;
  GList *link = programs->head;

  while (link && !clf_source_equal (&((Program *) link->data)->source, source))
    link = link->next;
  *added = link == NULL;
  if (link) {
    g_queue_unlink (programs, link);
    g_queue_push_head_link (programs, link);
    return link->data;
  }

  for (link = programs->tail;
       link && programs->length >= CLF_MAX_CACHED_PROGRAMS;) {
    GList *newer = link->prev;
    if (((Program *) link->data)->state != STATE_BUILDING) {
      program_free (link->data);
      g_queue_delete_link (programs, link);
    }
    link = newer;
  }

  Program *program = g_new0 (Program, 1);
  program->source = *source;
  g_queue_push_head (programs, program);
  return program;
}

static void
park_builder (void)
{
  static gboolean parked;

  if (!parked)
    g_mutex_lock (&driver_lock);
  parked = TRUE;
}

/* What C++ runs thread_local destructors with, where the C library has it. */
extern int __cxa_thread_atexit_impl (void (*) (void *), void *, void *)
    __attribute__ ((weak));

static void
park_builder_first (gpointer unused)
{
  park_builder ();
}

/* A compiler's first build registers exit handlers, which then run before any
 * of ours. Only the exiting thread's own destructors come earlier. */
void
clf_programs_guard_exit (void)
{
  static gboolean guarded;

  if (gettid () == getpid () && !guarded && __cxa_thread_atexit_impl)
    guarded = __cxa_thread_atexit_impl (park_builder_first, NULL, &guarded) ==
        0;
}

/* For an exit from elsewhere, stays ahead of the handlers of earlier builds. */
static void
enter_driver (void)
{
  static guint handlers;

  g_mutex_lock (&driver_lock);
  if (handlers < MAX_EXIT_HANDLERS && atexit (park_builder) == 0)
    handlers++;
}

/* Called with the lock, which it gives up meanwhile. */
static void
build (ClfDevice *device, Program *program, gboolean in_background)
{
  const gsize args_size = program->source.kind->args_size;

  program->state = STATE_BUILDING;
  g_mutex_unlock (&lock);

  g_autofree gchar *text = clf_source_to_text (&program->source);
  if (in_background) {
    clf_helper_build (device, text, args_size);
    enter_driver ();
  }
  program->handle =
      clf_compile_fully (device, text, args_size, &program->error);
  if (in_background)
    g_mutex_unlock (&driver_lock);

  g_mutex_lock (&lock);
  program->state = STATE_DONE;
  g_cond_broadcast (&built);
}

/* Builds the most recently wanted program, and forgets the abandoned ones. */
static void
build_next (gpointer data, gpointer user_data)
{
  ClfDevice *device = data;
  Program *next = NULL;

  g_mutex_lock (&lock);
  for (GList *link = device->programs.head, *older; link; link = older) {
    Program *program = link->data;
    older = link->next;
    if (program->state != STATE_WANTED)
      continue;
    if (g_get_monotonic_time () - program->last_wanted > PATIENCE) {
      program_free (program);
      g_queue_delete_link (&device->programs, link);
    } else if (!next) {
      next = program;
    }
  }
  if (next)
    build (device, next, TRUE);
  if (g_thread_pool_unprocessed (builder) == 0)
    clf_helper_dismiss ();
  g_mutex_unlock (&lock);

  enter_driver ();
  clf_device_unref (device);
  g_mutex_unlock (&driver_lock);
}

static void
wake_builder (ClfDevice *device)
{
  if (!builder)
    builder = g_thread_pool_new (build_next, NULL, 1, FALSE, NULL);
  g_thread_pool_push (builder, device, NULL);
}

cl_program
clf_program_get (ClfDevice *device, const ClfSource *source, gboolean wait,
    GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  gboolean added;
  Program *program = find_or_add (device, source, &added);

  program->last_wanted = g_get_monotonic_time ();
  if (added && !wait)
    wake_builder (clf_device_ref (device));

  while (wait && program->state == STATE_BUILDING) {
    g_cond_wait (&built, &lock);
    program = find_or_add (device, source, &added);
  }
  if (wait && program->state == STATE_WANTED)
    build (device, program, FALSE);
  if (program->state != STATE_DONE)
    return NULL;

  if (!program->handle) {
    /* The cause may pass, so the next to ask tries again. */
    g_propagate_error (error, g_steal_pointer (&program->error));
    g_queue_remove (&device->programs, program);
    program_free (program);
    return NULL;
  }
  clRetainProgram (program->handle);
  return program->handle;
}

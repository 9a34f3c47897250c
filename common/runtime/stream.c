/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/stream.h"

#include "program/builder.h"

#define MAX_WORKER_MEMORY ((gsize) 128 << 20)

static GPtrArray *
program_array_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) clf_program_unref);
}

ClfStream *
clf_stream_new_with_loader (ClfDevice *device, ClfLoadFunc load)
{
  ClfStream *stream = g_new (ClfStream, 1);

  *stream = (ClfStream){
    .device = clf_device_ref (device),
    .capabilities = device->capabilities,
    .load = load,
    .cache = &device->programs,
    .build_deadline_seconds = CLF_HELPER_DEADLINE,
    .general = program_array_new (),
    .specialised = program_array_new (),
    .launched = program_array_new (),
    .launched_before = program_array_new (),
    .states = g_hash_table_new_full (NULL, NULL, NULL, g_free),
    .scratches = g_ptr_array_new (),
    .warnings_given = g_hash_table_new (NULL, NULL),
  };
  return stream;
}

static gboolean
clear_state (gpointer key, gpointer state, gpointer unused)
{
  const ClfStateKind *kind = key;

  if (kind->clear)
    kind->clear (state);
  return TRUE;
}

static void
drop_states (ClfStream *stream)
{
  for (guint i = 0; i < stream->scratches->len; i++)
    clf_mem_clear (&((ClfScratch *) stream->scratches->pdata[i])->mem);
  g_ptr_array_set_size (stream->scratches, 0);
  g_hash_table_foreach_remove (stream->states, clear_state, NULL);
}

void
clf_stream_free (ClfStream *stream)
{
  if (!stream)
    return;
  clf_queues_close (&stream->queues);
  drop_states (stream);
  g_ptr_array_unref (stream->general);
  g_ptr_array_unref (stream->specialised);
  g_ptr_array_unref (stream->launched);
  g_ptr_array_unref (stream->launched_before);
  g_ptr_array_unref (stream->scratches);
  g_hash_table_unref (stream->states);
  g_hash_table_unref (stream->warnings_given);
  clf_fence_replace (&stream->throttled, NULL);
  clf_device_unref (stream->device);
  g_free (stream);
}

void
clf_stream_reset (ClfStream *stream)
{
  g_return_if_fail (stream);
  stream->resets++;
}

void
clf_stream_set_flushing (ClfStream *stream, gboolean flushing)
{
  g_return_if_fail (stream);
  g_atomic_int_set (&stream->flushing, flushing);
  clf_builder_wake ();
}

gboolean
clf_stream_throttle (ClfStream *stream, GError **error)
{
  if (!clf_check_given (stream, "stream", error))
    return FALSE;

  if (!clf_queues_open (&stream->queues, stream->device, error))
    return FALSE;

  stream->queued_taps = 0;
  if (stream->is_idle)
    return TRUE;

  g_autoptr (ClfFence) previous = stream->throttled;
  stream->throttled = clf_fence_ref (clf_queues_fence (&stream->queues));
  return clf_fence_close (stream->throttled, error) &&
      clf_fence_wait (previous, error);
}

void
clf_stream_set_warning_func (ClfStream *stream, ClfMessageFunc func,
    gpointer user_data)
{
  g_return_if_fail (stream);
  stream->warning_func = func;
  stream->warning_data = user_data;
}

void
clf_stream_warn (ClfStream *stream, const gchar *format, ...)
{
  va_list args;

  if (!g_hash_table_add (stream->warnings_given, (gpointer) format))
    return;

  va_start (args, format);
  g_autofree gchar *message = g_strdup_vprintf (format, args);
  va_end (args);

  if (stream->warning_func)
    stream->warning_func (message, stream->warning_data);
  else
    g_warning ("%s", message);
}

void
clf_stream_set_log_func (ClfStream *stream, ClfMessageFunc func,
    gpointer user_data)
{
  g_return_if_fail (stream);
  stream->log_func = func;
  stream->log_data = user_data;
}

void
clf_stream_log (const ClfStream *stream, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *line = g_strdup_vprintf (format, args);
  va_end (args);

  g_debug ("%s", line);
  if (stream->log_func)
    stream->log_func (line, stream->log_data);
}

void
clf_stream_begin_call (ClfStream *stream)
{
  GPtrArray *oldest = stream->launched_before;

  clf_queues_open (&stream->queues, stream->device, &stream->error);
  stream->is_idle = FALSE;
  stream->launched_before = stream->launched;
  stream->launched = oldest;
  g_ptr_array_set_size (stream->launched, 0);
}

gboolean
clf_stream_end_call (ClfStream *stream, GError **error)
{
  g_ptr_array_set_size (stream->general, 0);
  g_ptr_array_set_size (stream->specialised, 0);
  if (!stream->error)
    return TRUE;
  drop_states (stream);
  g_propagate_error (error, g_steal_pointer (&stream->error));
  return FALSE;
}

gpointer
clf_stream_state (ClfStream *stream, const ClfStateKind *kind)
{
  gpointer state = g_hash_table_lookup (stream->states, kind);

  if (!state) {
    state = g_malloc0 (kind->size);
    g_hash_table_insert (stream->states, (gpointer) kind, state);
  }
  return state;
}

cl_mem
clf_stream_scratch (ClfStream *stream, ClfScratch *scratch, gsize size)
{
  if (stream->error)
    return NULL;
  if (!scratch->mem)
    g_ptr_array_add (stream->scratches, scratch);
  if (!scratch->mem || scratch->size < size) {
    clf_mem_clear (&scratch->mem);
    scratch->size = size;
    scratch->mem = clf_device_allocate (stream->device, stream->queues.compute,
        MAX (size, 1), &stream->error);
  }
  return scratch->mem;
}

guint
clf_stream_remember (const ClfStream *stream, ClfHistory *history,
    guint64 layout)
{
  if (history->layout != layout || history->resets != stream->resets)
    *history = (ClfHistory){ .layout = layout, .resets = stream->resets };
  /* The count must not wrap to zero, and filters rely on its parity. */
  if (history->frames == G_MAXINT)
    history->frames = G_MAXINT / 2;
  return history->frames++;
}

static const ClfProgram *
hold_program (ClfStream *stream, const ClfSource *source, gboolean specialised)
{
  ClfProgram *program =
      stream->error ? NULL : stream->load (stream, source, specialised);

  /* Another stream may push it out of the cache before this call ends. */
  if (program)
    g_ptr_array_add (specialised ? stream->specialised : stream->general,
        program);
  return program;
}

const ClfProgram *
clf_stream_require (ClfStream *stream, const ClfSource *source)
{
  return hold_program (stream, source, FALSE);
}

const ClfProgram *
clf_stream_prefer (ClfStream *stream, const ClfSource *source)
{
  if (stream->capabilities.specialise == CLF_SPECIALISE_NEVER)
    return NULL;
  return hold_program (stream, source, TRUE);
}

void
clf_stream_launch (ClfStream *stream, const ClfProgram *program,
    const gchar *name, const cl_mem *buffers, gconstpointer args,
    const gsize *groups)
{
  if (stream->error || !program || groups[0] * groups[1] * groups[2] == 0)
    return;
  if (!g_ptr_array_find (stream->launched, program, NULL)) {
    g_ptr_array_add (stream->launched,
        clf_program_ref ((ClfProgram *) program));
    if (!g_ptr_array_find (stream->launched_before, program, NULL))
      clf_stream_log (stream, "Running %s%s", clf_program_get_name (program),
          g_ptr_array_find (stream->specialised, program, NULL)
              ? " (specialised)"
              : "");
  }
  clf_program_launch (program, name, stream->queues.compute, buffers, args,
      groups, &stream->error);
}

void
clf_stream_pace (ClfStream *stream, gdouble taps)
{
  if (!stream->error && stream->queued_taps > 0 &&
      stream->queued_taps + taps > stream->capabilities.taps_per_launch)
    clf_stream_throttle (stream, &stream->error);
  stream->queued_taps += taps;
}

gboolean
clf_stream_launched (const ClfStream *stream, const gchar *file)
{
  for (guint i = 0; i < stream->launched->len; i++) {
    if (g_str_equal (clf_program_get_name (stream->launched->pdata[i]), file))
      return TRUE;
  }
  return FALSE;
}

guint
clf_stream_plan_workers (ClfStream *stream, gsize worker_bytes, cl_mem *memory,
    cl_mem *counter)
{
  static const ClfStateKind kind = { 2 * sizeof (ClfScratch) };
  ClfScratch *scratch = clf_stream_state (stream, &kind);
  /* A driver may give one thread several workers, so there are spares. */
  const gsize wanted = (gsize) stream->device->info.compute_units * 2;
  const gsize workers =
      CLAMP (MAX_WORKER_MEMORY / MAX (worker_bytes, 1), 1, wanted);

  *memory = clf_stream_scratch (stream, &scratch[0], workers * worker_bytes);
  *counter = clf_stream_scratch (stream, &scratch[1], sizeof (cl_uint));
  return (guint) workers;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/stream.h"

#include <string.h>

#include "program/cache.h"

/* More than any one frame uses, so a frame's kernels outlive it. */
#define MAX_PROGRAMS 32
#define MAX_SLAB_BYTES ((gsize) 128 << 20)

typedef struct {
  ClfSource source;
  ClfKernels kernels;
} Instance;

ClfStream *
clf_stream_new (ClfDevice *device)
{
  ClfStream *stream = g_new0 (ClfStream, 1);

  stream->device = clf_device_ref (device);
  stream->capabilities = device->capabilities;
  return stream;
}

static void
instance_free (gpointer data)
{
  Instance *instance = data;

  clf_kernels_clear (&instance->kernels);
  g_free (instance);
}

void
clf_stream_free (ClfStream *stream)
{
  clf_device_finish (stream->device, NULL);
  g_queue_clear_full (&stream->programs, instance_free);
  for (guint slot = 0; slot < CLF_N_SCRATCH; slot++)
    clf_mem_clear (&stream->scratch[slot].mem);
  for (guint slot = 0; slot < 2; slot++) {
    clf_event_clear (&stream->input_done[slot]);
    g_clear_pointer (&stream->pinned[slot], clf_buffer_free);
  }
  clf_event_clear (&stream->previous_frame);
  clf_device_unref (stream->device);
  g_free (stream);
}

void
clf_stream_reset (ClfStream *stream)
{
  memset (stream->history, 0, sizeof (stream->history));
}

gboolean
clf_stream_throttle (ClfStream *stream, GError **error)
{
  cl_event previous = g_steal_pointer (&stream->previous_frame);
  const gboolean ok = clf_queue_mark (stream->device->compute,
                          &stream->previous_frame, error) &&
      clf_device_wait (stream->device, &previous, error);

  clf_event_clear (&previous);
  return ok;
}

static const ClfKernels *
get_kernels (ClfStream *stream, const ClfSource *source, gboolean wait)
{
  if (stream->error)
    return NULL;

  for (GList *link = stream->programs.head; link; link = link->next) {
    Instance *instance = link->data;
    if (clf_source_equal (&instance->source, source)) {
      g_queue_unlink (&stream->programs, link);
      g_queue_push_head_link (&stream->programs, link);
      return &instance->kernels;
    }
  }

  cl_program program =
      clf_program_get (stream->device, source, wait, &stream->error);
  if (!program)
    return NULL;

  Instance *instance = g_new0 (Instance, 1);
  instance->source = *source;
  clf_kernels_init (&instance->kernels, stream->device, program,
      source->kind->args_size, &stream->error);
  clReleaseProgram (program);
  if (stream->error) {
    instance_free (instance);
    return NULL;
  }
  if (stream->programs.length == MAX_PROGRAMS)
    instance_free (g_queue_pop_tail (&stream->programs));
  g_queue_push_head (&stream->programs, instance);
  return &instance->kernels;
}

const ClfKernels *
clf_stream_require (ClfStream *stream, const ClfSource *source)
{
  return get_kernels (stream, source, TRUE);
}

const ClfKernels *
clf_stream_prefer (ClfStream *stream, const ClfSource *source)
{
  if (stream->capabilities.specialise == CLF_SPECIALISE_NEVER)
    return NULL;
  return get_kernels (stream, source,
      stream->capabilities.specialise == CLF_SPECIALISE_AT_ONCE);
}

cl_mem
clf_stream_scratch (ClfStream *stream, ClfScratch slot, gsize size)
{
  if (stream->error)
    return NULL;
  if (!stream->scratch[slot].mem || stream->scratch[slot].size < size) {
    clf_mem_clear (&stream->scratch[slot].mem);
    stream->scratch[slot].size = size;
    stream->scratch[slot].mem =
        clf_device_allocate (stream->device, MAX (size, 1), &stream->error);
  }
  return stream->scratch[slot].mem;
}

void
clf_stream_launch (ClfStream *stream, const ClfKernels *kernels,
    const gchar *name, const cl_mem *buffers, gconstpointer args,
    const gsize *groups)
{
  if (!stream->error && groups[0] * groups[1] * groups[2] > 0)
    clf_kernels_launch (kernels, name, stream->device->compute, buffers, args,
        groups, &stream->error);
}

guint
clf_stream_hire (ClfStream *stream, gsize slab_bytes, cl_mem *slabs,
    cl_mem *tickets)
{
  /* A driver may hand one thread several workers, so hire spares. */
  const gsize wanted = (gsize) stream->device->info.compute_units * 2;
  const gsize workers = CLAMP (MAX_SLAB_BYTES / MAX (slab_bytes, 1), 1, wanted);

  *slabs = clf_stream_scratch (stream, CLF_SCRATCH_WORK, workers * slab_bytes);
  *tickets = clf_stream_scratch (stream, CLF_SCRATCH_TICKETS, sizeof (cl_uint));
  return (guint) workers;
}

guint
clf_stream_remember (ClfStream *stream, ClfHistoryKind kind, guint field,
    guint64 layout)
{
  ClfHistory *history = &stream->history[kind][field];

  if (history->layout != layout)
    *history = (ClfHistory){ .layout = layout };
  /* On overflow, keep the parity and stay far from zero. */
  if (history->frames == G_MAXINT)
    history->frames = G_MAXINT / 2;
  return history->frames++;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/transfer.h"

#include "device/buffer.h"
#include "runtime/validate.h"
#include "device/parallel-copy.h"

/* Two slots take turns, so that an upload overlaps the last frame's kernels. */
typedef struct {
  ClfScratch scratch;
  ClfBuffer *pinned; /* Pageable frames pass through this on their way up. */
  ClfFence *last_read; /* The kernels that used the slot end with this. */
} InputSlot;

typedef struct {
  InputSlot inputs[2];
  guint frames;
  ClfScratch outputs[2];
} Staging;

static void
staging_clear (gpointer data)
{
  Staging *staging = data;

  for (guint i = 0; i < G_N_ELEMENTS (staging->inputs); i++) {
    clf_fence_replace (&staging->inputs[i].last_read, NULL);
    clf_buffer_free (staging->inputs[i].pinned);
  }
}

static const ClfStateKind staging_kind = { sizeof (Staging), staging_clear };

/* Returns where to put an error without overwriting an earlier one. */
static GError **
first_error (ClfStream *stream)
{
  return stream->error ? NULL : &stream->error;
}

static gboolean
is_wrappable (const ClfFrame *frame, const ClfStream *stream)
{
  /* Intel's GPUs would copy anything else into new memory, for every frame. */
  if (!stream->device->info.is_cpu)
    return ((guintptr) frame->data | frame->size) % 64 == 0;
  /* The kernels' widest aligned loads need this much. */
  return (guintptr) frame->data % (stream->capabilities.cpu_shape ? 4 : 16) ==
      0;
}

/* Lets the kernels use the caller's memory where it is, if the device can. */
static gboolean
try_wrap (ClfTransfer *transfer, ClfStream *stream, cl_mem_flags access)
{
  ClfDevice *device = stream->device;
  ClfFrame *frame = &transfer->frame;

  if (!device->capabilities.shares_memory || !is_wrappable (frame, stream))
    return FALSE;

  /* OpenCL leaves it undefined to wrap the same memory twice, which two filters
   * behind a tee would do. */
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->wrapped_lock);
  for (const GSList *link = device->wrapped_frames; link; link = link->next) {
    if (clf_frames_overlap (frame, link->data))
      return FALSE;
  }

  cl_int status;
  transfer->mem = clCreateBuffer (device->context, access | CL_MEM_USE_HOST_PTR,
      frame->size, frame->data, &status);
  transfer->wrapped = status == CL_SUCCESS;
  if (transfer->wrapped)
    device->wrapped_frames = g_slist_prepend (device->wrapped_frames, frame);
  return transfer->wrapped;
}

static void
unwrap (ClfTransfer *transfer, ClfDevice *device)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->wrapped_lock);

  clf_mem_clear (&transfer->mem);
  device->wrapped_frames =
      g_slist_remove (device->wrapped_frames, &transfer->frame);
}

static InputSlot *
claim_input_slot (ClfTransfer *transfer, ClfStream *stream)
{
  Staging *staging = clf_stream_state (stream, &staging_kind);
  InputSlot *slot = &staging->inputs[staging->frames++ % 2];
  const gboolean grows = slot->scratch.size < transfer->frame.size;

  transfer->last_read = &slot->last_read;
  transfer->mem =
      clf_stream_scratch (stream, &slot->scratch, transfer->frame.size);
  if (!transfer->mem)
    return NULL;
  /* The compute queue has yet to zero new memory. */
  if (grows)
    clf_fence_replace (&slot->last_read, clf_queues_fence (&stream->queues));
  return clf_fence_wait (slot->last_read, &stream->error) ? slot : NULL;
}

static void
upload (const ClfTransfer *transfer, ClfStream *stream, gconstpointer data)
{
  g_autoptr (ClfFence) sent = clf_upload (stream->device, transfer->mem, data,
      transfer->frame.size, &stream->error);

  clf_fence_wait (sent, first_error (stream));
}

/* Drivers copy pageable memory to pinned memory too, but on one thread, and the
 * caller would have to wait for the upload. */
static void
upload_through_pinned (const ClfTransfer *transfer, ClfStream *stream,
    ClfBuffer **pinned)
{
  const gsize size = transfer->frame.size;

  if (*pinned && clf_buffer_get_size (*pinned) < size)
    g_clear_pointer (pinned, clf_buffer_free);
  if (!*pinned)
    *pinned = clf_buffer_new (stream->device, size);

  gpointer data = clf_buffer_map (*pinned, TRUE, &stream->error);
  if (!data)
    return;
  clf_parallel_copy (data, transfer->frame.data, size);
  clf_buffer_unmap (*pinned, TRUE);
  clf_buffer_send (*pinned, &stream->queues, transfer->mem, size,
      &stream->error);
}

void
clf_transfer_begin_input (ClfTransfer *transfer, ClfStream *stream)
{
  ClfBuffer *buffer = transfer->frame.buffer;

  if (stream->error)
    return;
  if (buffer && clf_buffer_is_reachable (buffer, stream->device)) {
    transfer->mem =
        clf_buffer_begin_read (buffer, &stream->queues, &stream->error);
    return;
  }
  /* Intel's driver only wraps a read-only mapping, such as a camera's or a
   * decoder's, if the host promises not to write through it. */
  if (!buffer &&
      try_wrap (transfer, stream, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
    return;

  InputSlot *slot = claim_input_slot (transfer, stream);
  if (!slot)
    return;

  if (!buffer && !stream->device->capabilities.shares_memory) {
    upload_through_pinned (transfer, stream, &slot->pinned);
  } else if (!buffer) {
    upload (transfer, stream, transfer->frame.data);
  } else if (clf_buffer_get_device (buffer) == stream->device) {
    clf_buffer_send (buffer, &stream->queues, transfer->mem,
        transfer->frame.size, &stream->error);
  } else {
    gconstpointer data = clf_buffer_map (buffer, FALSE, &stream->error);
    if (data) {
      upload (transfer, stream, data);
      clf_buffer_unmap (buffer, FALSE);
    }
  }
}

static gboolean
has_gaps (const ClfFrame *frame)
{
  gsize samples = 0;

  for (guint i = 0; i < frame->n_planes; i++)
    samples += (gsize) frame->planes[i].width * frame->planes[i].height;
  return samples * clf_sample_bytes (&frame->format) != frame->size;
}

void
clf_transfer_begin_output (ClfTransfer *transfer, ClfStream *stream,
    guint index)
{
  const ClfFrame *frame = &transfer->frame;

  if (stream->error)
    return;
  if (frame->buffer) {
    if (clf_buffer_get_device (frame->buffer) == stream->device)
      transfer->mem = clf_buffer_begin_write (frame->buffer, &stream->queues,
          &stream->error);
    else
      (void) clf_invalid (&stream->error,
          "The output buffer belongs to another device than the stream");
    return;
  }
  if (try_wrap (transfer, stream, CL_MEM_READ_WRITE))
    return;

  Staging *staging = clf_stream_state (stream, &staging_kind);
  transfer->mem =
      clf_stream_scratch (stream, &staging->outputs[index], frame->size);
  /* What lies between the rows is the caller's, and comes back as it was. */
  if (transfer->mem && has_gaps (frame))
    clf_check (clEnqueueWriteBuffer (stream->queues.compute, transfer->mem,
                   CL_FALSE, 0, frame->size, frame->data, 0, NULL, NULL),
        "upload a frame", &stream->error);
}

/* Returns whether the queue still has to read the caller's own memory. */
static gboolean
end_input (ClfTransfer *transfer, ClfStream *stream)
{
  if (transfer->last_read)
    clf_fence_replace (transfer->last_read, clf_queues_fence (&stream->queues));
  else if (transfer->mem && !transfer->wrapped)
    clf_buffer_end_access (transfer->frame.buffer, &stream->queues, FALSE,
        first_error (stream));
  return transfer->wrapped;
}

/* Returns whether the queue still has to write the caller's own memory. */
static gboolean
end_output (ClfTransfer *transfer, ClfStream *stream)
{
  const ClfFrame *frame = &transfer->frame;

  if (!transfer->mem)
    return FALSE;
  if (frame->buffer) {
    clf_buffer_end_access (frame->buffer, &stream->queues, TRUE,
        first_error (stream));
    return FALSE;
  }
  if (!stream->error && !(transfer->wrapped && stream->device->is_coherent))
    clf_check (clEnqueueReadBuffer (stream->queues.compute, transfer->mem,
                   CL_FALSE, 0, frame->size, frame->data, 0, NULL, NULL),
        "download a frame", &stream->error);
  return TRUE;
}

/* Each wait costs a round trip to the driver's threads, so all the frames share
 * one. */
void
clf_transfers_end (ClfTransfer *transfers, guint count, ClfStream *stream)
{
  gboolean must_wait = end_input (&transfers[0], stream);

  for (guint i = 1; i < count; i++)
    must_wait |= end_output (&transfers[i], stream);
  if (must_wait)
    stream->is_idle = clf_queues_finish (&stream->queues, first_error (stream));
  for (guint i = 0; i < count; i++) {
    if (transfers[i].wrapped)
      unwrap (&transfers[i], stream->device);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/transfer.h"

#include "opencl/buffer.h"
#include "runtime/validate.h"
#include "runtime/parallel-copy.h"

/* Below this, waking threads costs more than it saves. */
#define PARALLEL_BYTES (4 << 20)

/* Kernels take the start of their memory to be this well aligned. */
#define ALIGNMENT(capabilities) ((capabilities).cpu_shape ? 4 : 16)

/* Where to put an error without overwriting an earlier one. */
static GError **
first_error (ClfStream *stream)
{
  return stream->error ? NULL : &stream->error;
}

static gboolean
try_wrap (ClfTransfer *transfer, ClfStream *stream, cl_mem_flags access)
{
  const ClfDevice *device = stream->device;
  cl_int status;

  if (!device->shares_memory ||
      (guintptr) transfer->frame.data % ALIGNMENT (stream->capabilities))
    return FALSE;
  transfer->mem = clCreateBuffer (device->context, access | CL_MEM_USE_HOST_PTR,
      transfer->frame.size, transfer->frame.data, &status);
  transfer->wrapped =
      clf_check (status, "use a frame's memory", &stream->error);
  return TRUE;
}

/* Two slots take turns, so that an upload overlaps the last frame's kernels. */
static gboolean
claim_input_slot (ClfTransfer *transfer, ClfStream *stream)
{
  const guint slot = stream->next_input++ % 2;
  cl_mem before = stream->scratch[CLF_SCRATCH_INPUT + slot].mem;
  const gsize size_before = stream->scratch[CLF_SCRATCH_INPUT + slot].size;

  transfer->staged = &stream->input_done[slot];
  transfer->mem = clf_stream_scratch (stream, CLF_SCRATCH_INPUT + slot,
      transfer->frame.size);
  if (!transfer->mem)
    return FALSE;
  /* New memory is still to be zeroed, on the compute queue. */
  if ((!before || size_before < transfer->frame.size) &&
      !clf_queue_mark (stream->device->compute, transfer->staged,
          &stream->error))
    return FALSE;
  return clf_device_wait (stream->device, transfer->staged, &stream->error);
}

static void
upload (const ClfTransfer *transfer, ClfStream *stream, gconstpointer data)
{
  const ClfDevice *device = stream->device;
  cl_event sent = NULL;

  if (!clf_check (clEnqueueWriteBuffer (device->upload, transfer->mem, CL_FALSE,
                      0, transfer->frame.size, data, 0, NULL, &sent),
          "upload a frame", &stream->error))
    return;
  if (!clf_check (clFlush (device->upload), "upload a frame", &stream->error))
    clFinish (device->upload);
  clf_device_wait (device, &sent, first_error (stream));
}

/* Drivers pin pageable memory by copying it, but with one thread. */
static void
upload_through_pinned (const ClfTransfer *transfer, ClfStream *stream)
{
  ClfBuffer **pinned = &stream->pinned[stream->next_input % 2];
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
  clf_buffer_send (*pinned, transfer->mem, size, &stream->error);
}

void
clf_transfer_begin_input (ClfTransfer *transfer, ClfStream *stream)
{
  ClfBuffer *buffer = transfer->frame.buffer;

  if (buffer && clf_buffer_is_reachable (buffer, stream->device)) {
    transfer->mem = clf_buffer_begin_read (buffer, &stream->error);
    return;
  }
  if ((!buffer && try_wrap (transfer, stream, CL_MEM_READ_ONLY)) ||
      !claim_input_slot (transfer, stream))
    return;

  if (!buffer && transfer->frame.size >= PARALLEL_BYTES &&
      !stream->device->shares_memory) {
    upload_through_pinned (transfer, stream);
  } else if (!buffer) {
    upload (transfer, stream, transfer->frame.data);
  } else if (clf_buffer_get_device (buffer) == stream->device) {
    clf_buffer_send (buffer, transfer->mem, transfer->frame.size,
        &stream->error);
  } else {
    gconstpointer data = clf_buffer_map (buffer, FALSE, &stream->error);
    if (data) {
      upload (transfer, stream, data);
      clf_buffer_unmap (buffer, FALSE);
    }
  }
}

void
clf_transfer_end_input (ClfTransfer *transfer, ClfStream *stream)
{
  if (transfer->wrapped) {
    clf_device_finish (stream->device, first_error (stream));
    clf_mem_clear (&transfer->mem);
  } else if (transfer->staged) {
    clf_queue_mark (stream->device->compute, transfer->staged,
        first_error (stream));
  } else if (transfer->mem) {
    clf_buffer_end_read (transfer->frame.buffer);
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
      transfer->mem = clf_buffer_begin_write (frame->buffer, &stream->error);
    else
      (void) clf_invalid (&stream->error,
          "The output buffer belongs to another device than the stream");
    return;
  }
  if (try_wrap (transfer, stream, CL_MEM_READ_WRITE))
    return;

  /* What lies between the rows is the caller's, and comes back as it was. */
  transfer->mem =
      clf_stream_scratch (stream, CLF_SCRATCH_OUTPUT + index, frame->size);
  if (transfer->mem && has_gaps (frame))
    clf_check (clEnqueueWriteBuffer (stream->device->compute, transfer->mem,
                   CL_FALSE, 0, frame->size, frame->data, 0, NULL, NULL),
        "upload a frame", &stream->error);
}

void
clf_transfer_end_output (ClfTransfer *transfer, ClfStream *stream)
{
  const ClfFrame *frame = &transfer->frame;

  if (frame->buffer || !transfer->mem)
    return;
  if (!stream->error)
    clf_check (clEnqueueReadBuffer (stream->device->compute, transfer->mem,
                   CL_FALSE, 0, frame->size, frame->data, 0, NULL, NULL),
        "download a frame", &stream->error);
  clf_device_finish (stream->device, first_error (stream));
  if (transfer->wrapped)
    clf_mem_clear (&transfer->mem);
}

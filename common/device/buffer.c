/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* On a device that shares the host's memory both sides are the same bytes.
 * Unless it is known to be coherent, the transfers are still queued: OpenCL
 * defines them as the way to hand such memory over, and drivers copy nothing
 * for them. */

#include "device/buffer.h"

#include <string.h>
#include <sys/mman.h>

#include "device/import.h"

/* Intel's GPUs use host memory in place only if its size is a multiple of this.
 * The pages of the host side have room for it. */
#define CACHE_LINE 64

struct ClfBuffer {
  ClfDevice *device;
  gsize size;

  GMutex lock;
  cl_mem mem;
  cl_mem pinned; /* what `host` maps, unless memory is shared */
  guint8 *host;
  gboolean host_is_stale;
  gboolean host_is_coming; /* `download` will bring it up to date. */
  gboolean device_is_current;
  guint writers; /* open write maps */
  gboolean imported;

  ClfFence *upload, *download;
  ClfFence *written; /* behind the kernels that last wrote `mem` */
  GPtrArray *reads; /* fences behind those that have read it since */
  cl_command_queue download_queue; /* of the stream that wrote it */
};

ClfBuffer *
clf_buffer_new (ClfDevice *device, gsize size)
{
  g_return_val_if_fail (device, NULL);

  ClfBuffer *buffer = g_new0 (ClfBuffer, 1);

  buffer->device = clf_device_ref (device);
  buffer->size = MAX (size, 1);
  g_mutex_init (&buffer->lock);
  buffer->reads =
      g_ptr_array_new_with_free_func ((GDestroyNotify) clf_fence_unref);
  return buffer;
}

ClfBuffer *
clf_buffer_import (ClfDevice *device, ClfHandleType type, gint fd, gsize size,
    GError **error)
{
  cl_mem mem = clf_import_memory (device, type, fd, size, error);

  if (!mem)
    return NULL;

  ClfBuffer *buffer = clf_buffer_new (device, size);
  buffer->mem = mem;
  buffer->imported = buffer->device_is_current = buffer->host_is_stale = TRUE;
  return buffer;
}

/* The caller may be about to free the memory, so this goes on after a failure.
 */
static gboolean
wait_until_idle (ClfBuffer *buffer, gboolean kernels_too, GError **error)
{
  gboolean ok = clf_fence_wait (buffer->upload, error);

  ok &= clf_fence_wait (buffer->download, ok ? error : NULL);
  if (kernels_too) {
    ok &= clf_fence_wait (buffer->written, ok ? error : NULL);
    for (guint i = 0; i < buffer->reads->len; i++)
      ok &= clf_fence_wait (buffer->reads->pdata[i], ok ? error : NULL);
  }
  return ok;
}

/* Waits until the device no longer touches the host side. */
static gboolean
reclaim_host (ClfBuffer *buffer, GError **error)
{
  return wait_until_idle (buffer, buffer->device->capabilities.shares_memory,
      error);
}

void
clf_buffer_free (ClfBuffer *buffer)
{
  if (!buffer)
    return;
  wait_until_idle (buffer,
      buffer->imported || buffer->device->capabilities.shares_memory, NULL);
  clf_fence_replace (&buffer->upload, NULL);
  clf_fence_replace (&buffer->download, NULL);
  clf_fence_replace (&buffer->written, NULL);
  g_ptr_array_unref (buffer->reads);
  g_clear_pointer (&buffer->download_queue, clReleaseCommandQueue);
  clf_mem_clear (&buffer->mem);
  if (buffer->pinned) {
    clEnqueueUnmapMemObject (buffer->device->upload, buffer->pinned,
        buffer->host, 0, NULL, NULL);
    clFlush (buffer->device->upload);
    clf_mem_clear (&buffer->pinned);
  } else if (buffer->host) {
    munmap (buffer->host, buffer->size);
  }
  clf_device_unref (buffer->device);
  g_mutex_clear (&buffer->lock);
  g_free (buffer);
}

gsize
clf_buffer_get_size (const ClfBuffer *buffer)
{
  return buffer->size;
}

const ClfDevice *
clf_buffer_get_device (const ClfBuffer *buffer)
{
  return buffer->device;
}

static gboolean
ensure_host (ClfBuffer *buffer, GError **error)
{
  const ClfDevice *device = buffer->device;
  cl_int status = CL_INVALID_BUFFER_SIZE;

  if (buffer->host)
    return TRUE;
  if (buffer->size > device->info.max_allocation)
    return clf_check (status, "allocate a frame", error);
  if (device->capabilities.shares_memory) {
    /* GLib's aligned allocator would abort when memory runs out. */
    gpointer pages = mmap (NULL, buffer->size, PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
      return clf_check (CL_OUT_OF_HOST_MEMORY, "allocate a frame", error);
    buffer->host = pages;
    return TRUE;
  }

  buffer->pinned = clCreateBuffer (device->context, CL_MEM_ALLOC_HOST_PTR,
      buffer->size, NULL, &status);
  if (status == CL_SUCCESS)
    buffer->host = clEnqueueMapBuffer (device->upload, buffer->pinned, CL_TRUE,
        CL_MAP_READ | CL_MAP_WRITE, 0, buffer->size, 0, NULL, NULL, &status);
  if (!clf_check (status, "allocate pinned memory", error) || !buffer->host) {
    clf_mem_clear (&buffer->pinned);
    return FALSE;
  }
  if (!buffer->host_is_stale)
    memset (buffer->host, 0, buffer->size);
  return TRUE;
}

static gboolean
ensure_mem (ClfBuffer *buffer, cl_command_queue queue, GError **error)
{
  cl_int status;

  if (buffer->mem)
    return TRUE;
  if (!buffer->device->capabilities.shares_memory) {
    buffer->mem =
        clf_device_allocate (buffer->device, queue, buffer->size, error);
    return buffer->mem != NULL;
  }
  if (!ensure_host (buffer, error))
    return FALSE;
  buffer->mem = clCreateBuffer (buffer->device->context, CL_MEM_USE_HOST_PTR,
      (buffer->size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE, buffer->host,
      &status);
  return clf_check (status, "allocate a frame", error);
}

/* Only imported memory needs these two around each use. */
static gboolean
acquire (const ClfBuffer *buffer, cl_command_queue queue, GError **error)
{
  return !buffer->imported ||
      clf_import_acquire (buffer->device, queue, buffer->mem, error);
}

static gboolean
release (const ClfBuffer *buffer, cl_command_queue queue, GError **error)
{
  return !buffer->imported ||
      clf_import_release (buffer->device, queue, buffer->mem, error);
}

static gboolean
start_download (ClfBuffer *buffer, GError **error)
{
  /* No stream may have written an imported buffer. */
  cl_command_queue queue = buffer->download_queue ? buffer->download_queue
                                                  : buffer->device->upload;

  if (!buffer->host_is_stale || buffer->host_is_coming)
    return TRUE;
  if (buffer->device->is_coherent) {
    clf_fence_replace (&buffer->download, buffer->written);
    return TRUE;
  }
  if (!ensure_host (buffer, error) ||
      !clf_fence_await (buffer->written, queue, error) ||
      !acquire (buffer, queue, error))
    return FALSE;

  g_autoptr (ClfFence) received = clf_download (buffer->device, queue,
      buffer->mem, buffer->host, buffer->size, error);
  if (!received)
    return FALSE;
  clf_fence_replace (&buffer->download, received);
  buffer->host_is_coming = TRUE;
  return release (buffer, queue, error);
}

static gboolean
start_upload (ClfBuffer *buffer, cl_mem target, gsize size, GError **error)
{
  /* A download that was discarded may still be writing to the host side. */
  if (!ensure_host (buffer, error) || !clf_fence_wait (buffer->download, error))
    return FALSE;
  if (buffer->device->is_coherent && target == buffer->mem)
    return TRUE;

  g_autoptr (ClfFence)
      sent = clf_upload (buffer->device, target, buffer->host, size, error);
  if (sent)
    clf_fence_replace (&buffer->upload, sent);
  return sent != NULL;
}

gpointer
clf_buffer_map (ClfBuffer *buffer, gboolean write, GError **error)
{
  if (!clf_check_given (buffer, "buffer", error))
    return NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  /* A write may be partial, so it needs the contents too. */
  const gboolean ok = ensure_host (buffer, error) &&
      start_download (buffer, error) &&
      clf_fence_wait (buffer->download, error);
  buffer->host_is_coming = FALSE;
  if (!ok)
    return NULL;
  buffer->host_is_stale = FALSE;
  if (write) {
    if (!reclaim_host (buffer, error))
      return NULL;
    buffer->device_is_current = FALSE;
    buffer->writers++;
  }
  return buffer->host;
}

void
clf_buffer_unmap (ClfBuffer *buffer, gboolean write)
{
  g_return_if_fail (buffer);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  if (write)
    buffer->writers--;
}

static gboolean
make_device_current (ClfBuffer *buffer, GError **error)
{
  cl_command_queue queue = buffer->device->upload;

  return buffer->device_is_current ||
      (ensure_mem (buffer, queue, error) &&
          wait_until_idle (buffer, TRUE, error) &&
          acquire (buffer, queue, error) &&
          start_upload (buffer, buffer->mem, buffer->size, error) &&
          release (buffer, queue, error));
}

gboolean
clf_buffer_upload (ClfBuffer *buffer, GError **error)
{
  if (!clf_check_given (buffer, "buffer", error))
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  if (!make_device_current (buffer, error))
    return FALSE;
  buffer->device_is_current = buffer->writers == 0;
  return TRUE;
}

gboolean
clf_buffer_hand_back (ClfBuffer *buffer, GError **error)
{
  if (!clf_check_given (buffer, "buffer", error))
    return FALSE;
  if (!buffer->imported)
    return clf_invalid (error, "The buffer was not imported");

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  if (!make_device_current (buffer, error) ||
      !wait_until_idle (buffer, TRUE, error))
    return FALSE;
  buffer->host_is_coming = FALSE;
  buffer->host_is_stale = buffer->device_is_current = TRUE;
  return TRUE;
}

gboolean
clf_buffer_prefetch (ClfBuffer *buffer, GError **error)
{
  if (!clf_check_given (buffer, "buffer", error))
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  return start_download (buffer, error);
}

void
clf_buffer_discard (ClfBuffer *buffer)
{
  g_return_if_fail (buffer);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  buffer->host_is_stale = FALSE;
  buffer->device_is_current = FALSE;
}

gboolean
clf_buffer_is_on_device (ClfBuffer *buffer, const ClfDevice *device)
{
  g_return_val_if_fail (buffer, FALSE);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  return buffer->device == device && buffer->device_is_current;
}

gboolean
clf_buffer_is_reachable (ClfBuffer *buffer, const ClfDevice *device)
{
  return clf_buffer_is_on_device (buffer, device) ||
      (buffer->device == device && device->capabilities.shares_memory);
}

cl_mem
clf_buffer_begin_read (ClfBuffer *buffer, ClfQueues *queues, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  return make_device_current (buffer, error) &&
          clf_fence_await (buffer->upload, queues->compute, error) &&
          clf_fence_await (buffer->written, queues->compute, error) &&
          acquire (buffer, queues->compute, error)
      ? buffer->mem
      : NULL;
}

cl_mem
clf_buffer_begin_write (ClfBuffer *buffer, ClfQueues *queues, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);
  gboolean ok = ensure_mem (buffer, queues->compute, error) &&
      clf_fence_await (buffer->upload, queues->compute, error) &&
      clf_fence_await (buffer->download, queues->compute, error) &&
      clf_fence_await (buffer->written, queues->compute, error);

  for (guint i = 0; i < buffer->reads->len && ok; i++)
    ok = clf_fence_await (buffer->reads->pdata[i], queues->compute, error);
  if (!ok || !acquire (buffer, queues->compute, error))
    return NULL;

  /* The buffer may be mapped after the stream is gone. */
  if (buffer->download_queue != queues->download) {
    g_clear_pointer (&buffer->download_queue, clReleaseCommandQueue);
    clRetainCommandQueue (buffer->download_queue = queues->download);
  }
  buffer->host_is_coming = FALSE;
  buffer->host_is_stale = buffer->device_is_current = TRUE;
  return buffer->mem;
}

gboolean
clf_buffer_end_access (ClfBuffer *buffer, ClfQueues *queues, gboolean wrote,
    GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);
  const gboolean ok = release (buffer, queues->compute, error);
  ClfFence *fence = clf_queues_fence (queues);

  /* The new fence stands for those that it has waited for, too. */
  for (guint i = buffer->reads->len; i-- > 0;) {
    ClfFence *read = buffer->reads->pdata[i];
    if (wrote || clf_fence_shares_queue (read, fence) ||
        clf_fence_is_reached (read))
      g_ptr_array_remove_index_fast (buffer->reads, i);
  }
  if (wrote)
    clf_fence_replace (&buffer->written, fence);
  else
    g_ptr_array_add (buffer->reads, clf_fence_ref (fence));
  return ok;
}

gboolean
clf_buffer_send (ClfBuffer *buffer, ClfQueues *queues, cl_mem target,
    gsize size, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  return start_upload (buffer, target, size, error) &&
      clf_fence_await (buffer->upload, queues->compute, error);
}

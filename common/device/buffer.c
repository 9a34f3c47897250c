/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* On a device that shares the host's memory both sides are the same bytes.
 * The transfers are still queued: OpenCL defines them as the way to hand such
 * memory over, and drivers copy nothing for them. */

#include "device/buffer.h"

#include <string.h>
#include <sys/mman.h>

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
  gboolean kernels_pending; /* on `mem`, since the host last waited */
  cl_event upload, download; /* the latest that nobody has waited for */
};

ClfBuffer *
clf_buffer_new (ClfDevice *device, gsize size)
{
  g_return_val_if_fail (device, NULL);

  ClfBuffer *buffer = g_new0 (ClfBuffer, 1);

  buffer->device = clf_device_ref (device);
  buffer->size = MAX (size, 1);
  g_mutex_init (&buffer->lock);
  return buffer;
}

/* Waits until the device no longer touches the host side. */
static gboolean
reclaim_host (ClfBuffer *buffer, GError **error)
{
  const ClfDevice *device = buffer->device;

  if (!clf_device_wait (device, &buffer->upload, error) ||
      !clf_device_wait (device, &buffer->download, error))
    return FALSE;
  if (device->capabilities.shares_memory && buffer->kernels_pending &&
      !clf_device_finish (device, error))
    return FALSE;
  buffer->kernels_pending &= !device->capabilities.shares_memory;
  return TRUE;
}

void
clf_buffer_free (ClfBuffer *buffer)
{
  if (!buffer)
    return;
  reclaim_host (buffer, NULL);
  clf_event_clear (&buffer->download);
  clf_mem_clear (&buffer->mem);
  if (buffer->pinned) {
    clEnqueueUnmapMemObject (buffer->device->download, buffer->pinned,
        buffer->host, 0, NULL, NULL);
    clFlush (buffer->device->download);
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
    buffer->host = clEnqueueMapBuffer (device->download, buffer->pinned,
        CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, buffer->size, 0, NULL, NULL,
        &status);
  if (!clf_check (status, "allocate pinned memory", error) || !buffer->host) {
    clf_mem_clear (&buffer->pinned);
    return FALSE;
  }
  if (!buffer->host_is_stale)
    memset (buffer->host, 0, buffer->size);
  return TRUE;
}

static gboolean
ensure_mem (ClfBuffer *buffer, GError **error)
{
  cl_int status;

  if (buffer->mem)
    return TRUE;
  if (!buffer->device->capabilities.shares_memory) {
    buffer->mem = clf_device_allocate (buffer->device, buffer->size, error);
    buffer->kernels_pending = TRUE;
    return buffer->mem != NULL;
  }
  if (!ensure_host (buffer, error))
    return FALSE;
  buffer->mem = clCreateBuffer (buffer->device->context, CL_MEM_USE_HOST_PTR,
      (buffer->size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE, buffer->host,
      &status);
  return clf_check (status, "allocate a frame", error);
}

/* Makes `queue` wait for the kernels queued so far. */
static gboolean
await_kernels (const ClfDevice *device, cl_command_queue queue, GError **error)
{
  cl_event done = NULL;
  const gboolean ok = clf_queue_mark (device->compute, &done, error) &&
      clf_queue_await (queue, &done, error);

  clf_event_clear (&done);
  return ok;
}

static gboolean
start_download (ClfBuffer *buffer, GError **error)
{
  const ClfDevice *device = buffer->device;

  if (!buffer->host_is_stale || buffer->host_is_coming)
    return TRUE;

  cl_event received = NULL;
  if (!ensure_host (buffer, error) ||
      !await_kernels (device, device->download, error) ||
      !clf_check (clEnqueueReadBuffer (device->download, buffer->mem, CL_FALSE,
                      0, buffer->size, buffer->host, 0, NULL, &received),
          "download a frame", error))
    return FALSE;
  clf_event_clear (&buffer->download);
  buffer->download = received;
  buffer->host_is_coming = TRUE;
  /* Whoever waits for the download has then waited for the kernels too. */
  buffer->kernels_pending &= !device->capabilities.shares_memory;
  return clf_check (clFlush (device->download), "download a frame", error);
}

static gboolean
start_upload (ClfBuffer *buffer, cl_mem target, gsize size, GError **error)
{
  const ClfDevice *device = buffer->device;

  /* A download that was discarded may still be writing to the host side. */
  if (!ensure_host (buffer, error) ||
      !clf_queue_await (device->upload, &buffer->download, error))
    return FALSE;

  cl_event sent = NULL;
  if (!clf_check (clEnqueueWriteBuffer (device->upload, target, CL_FALSE, 0,
                      size, buffer->host, 0, NULL, &sent),
          "upload a frame", error))
    return FALSE;
  clf_event_clear (&buffer->upload);
  buffer->upload = sent;
  return clf_check (clFlush (device->upload), "upload a frame", error) &&
      clf_queue_await (device->compute, &buffer->upload, error);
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
      clf_device_wait (buffer->device, &buffer->download, error);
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
  const ClfDevice *device = buffer->device;

  if (buffer->device_is_current)
    return TRUE;
  return ensure_mem (buffer, error) &&
      (!buffer->kernels_pending ||
          await_kernels (device, device->upload, error)) &&
      start_upload (buffer, buffer->mem, buffer->size, error);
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
clf_buffer_begin_read (ClfBuffer *buffer, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  return make_device_current (buffer, error) ? buffer->mem : NULL;
}

void
clf_buffer_end_read (ClfBuffer *buffer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  buffer->kernels_pending = TRUE;
}

cl_mem
clf_buffer_begin_write (ClfBuffer *buffer, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);
  cl_command_queue compute = buffer->device->compute;

  if (!ensure_mem (buffer, error) ||
      !clf_queue_await (compute, &buffer->download, error))
    return NULL;
  buffer->host_is_coming = FALSE;
  buffer->host_is_stale = buffer->device_is_current = buffer->kernels_pending =
      TRUE;
  return buffer->mem;
}

gboolean
clf_buffer_send (ClfBuffer *buffer, cl_mem target, gsize size, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&buffer->lock);

  return start_upload (buffer, target, size, error);
}

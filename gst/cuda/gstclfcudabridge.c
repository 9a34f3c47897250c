/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfcudabridge.h"

#include <fcntl.h>

#define cuda gst_clf_cuda_driver ()

/* A GPU takes about this many microseconds to turn from OpenCL to CUDA. */
#define CONTEXT_SWITCH 150

struct GstClfCudaBridge {
  GstCudaContext *context;
  gsize size, reserved_size;
  CUdeviceptr address;
  gboolean is_mapped;
  ClfBuffer *buffer;
  CUstream stream; /* This serves memory that has no stream of its own. */
  CUevent finished;
};

static gboolean
push_context (const GstClfCudaBridge *self, GError **error)
{
  return gst_clf_cuda_check (
      CuCtxPushCurrent (gst_cuda_context_get_handle (self->context)),
      "use the CUDA context", error);
}

/* Maps new memory at `self->address`, and exports it as `*fd`. */
static CUresult
allocate (GstClfCudaBridge *self, gint *fd)
{
  const CUmemAllocationProp properties =
      gst_clf_cuda_exportable (self->context);
  const CUmemAccessDesc access = { properties.location,
    CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
  CUmemGenericAllocationHandle handle;
  size_t page;

  CUresult result = cuda->cuMemGetAllocationGranularity (&page, &properties,
      CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  if (result != CUDA_SUCCESS)
    return result;
  const gsize size = self->reserved_size = GST_ROUND_UP_N (self->size, page);
  result = cuda->cuMemAddressReserve (&self->address, size, 0, 0, 0);
  if (result == CUDA_SUCCESS)
    result = cuda->cuMemCreate (&handle, size, &properties, 0);
  if (result != CUDA_SUCCESS)
    return result;

  result = cuda->cuMemMap (self->address, size, 0, handle, 0);
  self->is_mapped = result == CUDA_SUCCESS;
  if (result == CUDA_SUCCESS)
    result = cuda->cuMemSetAccess (self->address, size, &access, 1);
  if (result == CUDA_SUCCESS)
    result = cuda->cuMemExportToShareableHandle (fd, handle,
        properties.requestedHandleTypes, 0);
  /* The mapping keeps the memory alive. */
  cuda->cuMemRelease (handle);
  return result;
}

/* Returns a bridge that has no memory yet. */
static GstClfCudaBridge *
empty_bridge_new (GstCudaContext *context, gsize size, GError **error)
{
  g_autoptr (GstClfCudaBridge) self = g_new0 (GstClfCudaBridge, 1);

  self->context = gst_object_ref (context);
  self->size = size;
  if (!push_context (self, error))
    return NULL;

  /* This kind of stream waits for CUDA's default one, on which GStreamer 1.22
   * leaves its copies of memory running. */
  CUresult result = CuStreamCreate (&self->stream, CU_STREAM_DEFAULT);
  if (result == CUDA_SUCCESS)
    result = cuda->cuEventCreate (&self->finished, CU_EVENT_DISABLE_TIMING);
  gst_cuda_context_pop (NULL);
  return gst_clf_cuda_check (result, "make a CUDA stream", error)
      ? g_steal_pointer (&self)
      : NULL;
}

GstClfCudaBridge *
gst_clf_cuda_bridge_new (GstCudaContext *context, ClfDevice *device, gsize size,
    GError **error)
{
  g_autoptr (GstClfCudaBridge) self = empty_bridge_new (context, size, error);
  gint fd = -1;

  if (!self || !push_context (self, error))
    return NULL;

  const CUresult result = allocate (self, &fd);
  gst_cuda_context_pop (NULL);
  if (gst_clf_cuda_check (result, "allocate memory to share with OpenCL",
          error))
    self->buffer = clf_buffer_import (device, CLF_HANDLE_OPAQUE_FD, fd,
        self->reserved_size, error);
  return self->buffer ? g_steal_pointer (&self) : NULL;
}

GstClfCudaBridge *
gst_clf_cuda_bridge_new_for_result (GstMemory *memory, ClfDevice *device,
    gsize size, GError **error)
{
  GstCudaContext *context = GST_CUDA_MEMORY_CAST (memory)->context;

#if GST_CLF_CUDA_CAN_EXPORT
  g_autoptr (GstClfCudaBridge) self = empty_bridge_new (context, size, error);
  gint fd;

  if (!self)
    return NULL;
  /* The memory keeps this descriptor, and OpenCL takes over a copy. */
  if (gst_cuda_memory_export (GST_CUDA_MEMORY_CAST (memory), &fd))
    self->buffer = clf_buffer_import (device, CLF_HANDLE_OPAQUE_FD,
        fcntl (fd, F_DUPFD_CLOEXEC, 0), memory->maxsize, error);
  else
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "Could not share a frame of CUDA memory with OpenCL");
  return self->buffer ? g_steal_pointer (&self) : NULL;
#else
  return gst_clf_cuda_bridge_new (context, device, size, error);
#endif
}

void
gst_clf_cuda_bridge_free (GstClfCudaBridge *self)
{
  clf_buffer_free (self->buffer);
  if (push_context (self, NULL)) {
    if (self->is_mapped)
      cuda->cuMemUnmap (self->address, self->reserved_size);
    if (self->address)
      cuda->cuMemAddressFree (self->address, self->reserved_size);
    g_clear_pointer (&self->finished, cuda->cuEventDestroy_v2);
    g_clear_pointer (&self->stream, CuStreamDestroy);
    gst_cuda_context_pop (NULL);
  }
  gst_object_unref (self->context);
  g_free (self);
}

ClfBuffer *
gst_clf_cuda_bridge_get_buffer (const GstClfCudaBridge *self)
{
  return self->buffer;
}

/* Returns the stream on which elements work on `memory`. NULL is the default
 * stream. */
static CUstream
stream_of (GstMemory *memory)
{
#if GST_CLF_CUDA_HAS_STREAMS
  return gst_cuda_stream_get_handle (
      gst_cuda_memory_get_stream (GST_CUDA_MEMORY_CAST (memory)));
#else
  return NULL;
#endif
}

/* The driver's own waits keep a core busy, or else wake up late. */
static CUresult
sleep_until_reached (CUevent event)
{
  const gint64 start = g_get_monotonic_time ();
  CUresult result;

  while ((result = cuda->cuEventQuery (event)) == CUDA_ERROR_NOT_READY)
    g_usleep (CONTEXT_SWITCH + (g_get_monotonic_time () - start) / 2);
  return result;
}

/* Waits for all that `stream` holds now. */
static CUresult
finish (GstClfCudaBridge *self, CUstream stream)
{
  CUresult result = cuda->cuEventRecord (self->finished, stream);

  if (result == CUDA_SUCCESS)
    result = sleep_until_reached (self->finished);
  /* The caller may be about to free the memory. */
  if (result != CUDA_SUCCESS)
    CuStreamSynchronize (stream);
  return result;
}

gboolean
gst_clf_cuda_bridge_wait (GstClfCudaBridge *self, GstMemory *memory,
    GError **error)
{
  if (!push_context (self, error))
    return FALSE;

  /* An event on an idle stream would still make the GPU turn to CUDA. */
  CUresult result = cuda->cuStreamQuery (stream_of (memory));
  if (result == CUDA_ERROR_NOT_READY)
    result = finish (self, stream_of (memory));
  gst_cuda_context_pop (NULL);
  return gst_clf_cuda_check (result, "wait for the users of a frame", error);
}

static gboolean
copy (GstClfCudaBridge *self, CUdeviceptr to, CUdeviceptr from,
    GstMemory *memory, GError **error)
{
  /* Either stream puts the copy behind other elements' work on the memory. The
   * default stream itself would also wait for all other streams. */
  CUstream stream = stream_of (memory) ? stream_of (memory) : self->stream;

  if (!clf_buffer_hand_back (self->buffer, error) ||
      !push_context (self, error))
    return FALSE;

  CUresult result = cuda->cuMemcpyDtoDAsync_v2 (to, from, self->size, stream);
  if (result == CUDA_SUCCESS)
    result = finish (self, stream);
  gst_cuda_context_pop (NULL);
  return gst_clf_cuda_check (result, "copy a frame on the GPU", error);
}

gboolean
gst_clf_cuda_bridge_load (GstClfCudaBridge *self, GstMemory *memory,
    gconstpointer data, GError **error)
{
  return copy (self, self->address, (CUdeviceptr) data, memory, error);
}

gboolean
gst_clf_cuda_bridge_store (GstClfCudaBridge *self, GstMemory *memory,
    gpointer data, GError **error)
{
  return copy (self, (CUdeviceptr) data, self->address, memory, error);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfcudabridge.h"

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
  CUevent copied;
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
  const CUmemAllocationProp properties = { CU_MEM_ALLOCATION_TYPE_PINNED,
    CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    { CU_MEM_LOCATION_TYPE_DEVICE,
        gst_clf_cuda_ordinal_of_context (self->context) } };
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

GstClfCudaBridge *
gst_clf_cuda_bridge_new (GstCudaContext *context, ClfDevice *device, gsize size,
    GError **error)
{
  g_autoptr (GstClfCudaBridge) self = g_new0 (GstClfCudaBridge, 1);
  gint fd = -1;

  self->context = gst_object_ref (context);
  self->size = size;
  if (!push_context (self, error))
    return NULL;

  CUresult result = CuStreamCreate (&self->stream, CU_STREAM_NON_BLOCKING);
  if (result == CUDA_SUCCESS)
    result = cuda->cuEventCreate (&self->copied, CU_EVENT_DISABLE_TIMING);
  if (result == CUDA_SUCCESS)
    result = allocate (self, &fd);
  gst_cuda_context_pop (NULL);

  if (gst_clf_cuda_check (result, "allocate memory to share with OpenCL",
          error))
    self->buffer = clf_buffer_import (device, CLF_HANDLE_OPAQUE_FD, fd,
        self->reserved_size, error);
  return self->buffer ? g_steal_pointer (&self) : NULL;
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
    g_clear_pointer (&self->copied, cuda->cuEventDestroy_v2);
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

/* The memory's own stream puts the copy behind other elements' work on it. */
static CUstream
stream_for (const GstClfCudaBridge *self, GstMemory *memory)
{
#if GST_CLF_CUDA_HAS_STREAMS
  GstCudaStream *stream =
      gst_cuda_memory_get_stream (GST_CUDA_MEMORY_CAST (memory));

  if (stream)
    return gst_cuda_stream_get_handle (stream);
#endif
  return self->stream;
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

static gboolean
copy (GstClfCudaBridge *self, CUdeviceptr to, CUdeviceptr from, CUstream stream,
    GError **error)
{
  if (!clf_buffer_hand_back (self->buffer, error) ||
      !push_context (self, error))
    return FALSE;

  CUresult result = cuda->cuMemcpyDtoDAsync_v2 (to, from, self->size, stream);
  if (result == CUDA_SUCCESS)
    result = cuda->cuEventRecord (self->copied, stream);
  if (result == CUDA_SUCCESS)
    result = sleep_until_reached (self->copied);
  /* The caller may be about to free the memory. */
  if (result != CUDA_SUCCESS)
    CuStreamSynchronize (stream);
  gst_cuda_context_pop (NULL);
  return gst_clf_cuda_check (result, "copy a frame on the GPU", error);
}

gboolean
gst_clf_cuda_bridge_load (GstClfCudaBridge *self, GstMemory *memory,
    gconstpointer data, GError **error)
{
  return copy (self, self->address, (CUdeviceptr) data,
      stream_for (self, memory), error);
}

gboolean
gst_clf_cuda_bridge_store (GstClfCudaBridge *self, GstMemory *memory,
    gpointer data, GError **error)
{
  return copy (self, (CUdeviceptr) data, self->address,
      stream_for (self, memory), error);
}

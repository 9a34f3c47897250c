/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfcudamemory.h"

typedef struct {
  GstCudaAllocator parent;
  GstMemoryMapFunction parent_map;
  GstClfAllocator *host;
} GstClfCudaAllocator;

typedef GstCudaAllocatorClass GstClfCudaAllocatorClass;

/* GStreamer allocates the memory's struct, so this hangs on it as qdata. */
typedef struct {
  GstMemory *memory;
  GstClfCudaBridge *bridge;
  GMutex lock;
  gboolean memory_is_stale, bridge_is_stale;
  gboolean cuda_uses_bridge; /* An element's work can outlast its map. */
  gboolean unread; /* The CPU has not mapped this result. */
} Result;

GType gst_clf_cuda_allocator_get_type (void);
G_DEFINE_FINAL_TYPE (GstClfCudaAllocator, gst_clf_cuda_allocator,
    GST_TYPE_CUDA_ALLOCATOR)

static GQuark result_quark;

static gboolean
wait_for_cuda (Result *result, GError **error)
{
  if (result->cuda_uses_bridge &&
      !gst_clf_cuda_bridge_wait (result->bridge, result->memory, error))
    return FALSE;
  result->cuda_uses_bridge = FALSE;
  return TRUE;
}

static void
result_free (gpointer data)
{
  Result *result = data;

  wait_for_cuda (result, NULL);
  gst_clf_cuda_bridge_free (result->bridge);
  g_mutex_clear (&result->lock);
  g_free (result);
}

static Result *
result_of (GstMemory *memory)
{
  return gst_mini_object_get_qdata (GST_MINI_OBJECT (memory), result_quark);
}

static gboolean
wait_for_filters (const Result *result, GError **error)
{
  return clf_buffer_hand_back (gst_clf_cuda_bridge_get_buffer (result->bridge),
      error);
}

static gboolean
prepare_map (GstClfCudaAllocator *self, Result *result, GstMapFlags flags,
    GError **error)
{
  GstMemory *memory = result->memory;

  if (GST_CLF_CUDA_CAN_EXPORT) {
    result->cuda_uses_bridge |= (flags & GST_MAP_CUDA) != 0;
    /* A later filter may still be reading the result. */
    return !(flags & GST_MAP_WRITE) || wait_for_filters (result, error);
  }
  if (!result->memory_is_stale)
    return TRUE;

  /* With nothing to upload, this map only returns the address. */
  gpointer data =
      self->parent_map (memory, memory->maxsize, GST_MAP_READ | GST_MAP_CUDA);
  return gst_clf_cuda_bridge_store (result->bridge, memory, data, error);
}

static gpointer
map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  GstClfCudaAllocator *self = (GstClfCudaAllocator *) memory->allocator;
  Result *result = result_of (memory);
  g_autoptr (GError) error = NULL;

  if (!result)
    return self->parent_map (memory, maxsize, flags);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&result->lock);
  if (!prepare_map (self, result, flags, &error)) {
    gst_clf_allocator_report_failure (self->host, error);
    return NULL;
  }
  result->memory_is_stale = FALSE;
  result->bridge_is_stale |= (flags & GST_MAP_WRITE) != 0;
  if (result->unread && !(flags & GST_MAP_CUDA)) {
    gst_clf_allocator_count_download (self->host);
    result->unread = FALSE;
  }
  return self->parent_map (memory, maxsize, flags);
}

static void
gst_clf_cuda_allocator_finalize (GObject *object)
{
  gst_object_unref (((GstClfCudaAllocator *) object)->host);
  G_OBJECT_CLASS (gst_clf_cuda_allocator_parent_class)->finalize (object);
}

static void
gst_clf_cuda_allocator_class_init (GstClfCudaAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_clf_cuda_allocator_finalize;
  result_quark = g_quark_from_static_string ("GstClfCudaResult");
}

static void
gst_clf_cuda_allocator_init (GstClfCudaAllocator *self)
{
  self->parent_map = GST_ALLOCATOR (self)->mem_map;
  GST_ALLOCATOR (self)->mem_map = map;
}

GstCudaAllocator *
gst_clf_cuda_allocator_new (GstClfAllocator *host)
{
  GstClfCudaAllocator *self =
      gst_object_ref_sink (g_object_new (gst_clf_cuda_allocator_get_type (),
          NULL));

  self->host = gst_object_ref (host);
  return &self->parent;
}

static gboolean
belongs_to (GstMemory *memory, const ClfDevice *device)
{
  return G_TYPE_CHECK_INSTANCE_TYPE (memory->allocator,
             gst_clf_cuda_allocator_get_type ()) &&
      gst_clf_allocator_get_device (((GstClfCudaAllocator *) memory->allocator)
                                        ->host) == device;
}

ClfBuffer *
gst_clf_cuda_memory_peek (GstMemory *memory, const ClfDevice *device)
{
  Result *result = belongs_to (memory, device) ? result_of (memory) : NULL;

  if (!result)
    return NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&result->lock);
  return result->bridge_is_stale
      ? NULL
      : gst_clf_cuda_bridge_get_buffer (result->bridge);
}

gboolean
gst_clf_cuda_open_output (GstMemory *memory, ClfDevice *device, gsize size,
    ClfBuffer **buffer, GError **error)
{
  *buffer = NULL;
  if (!belongs_to (memory, device))
    return TRUE;

  /* A pool's frames all have one size, and nobody else has this one yet. */
  Result *result = result_of (memory);
  if (!result) {
    GstClfCudaBridge *bridge =
        gst_clf_cuda_bridge_new_for_result (memory, device, size, error);
    if (!bridge)
      return FALSE;
    result = g_new0 (Result, 1);
    result->memory = memory;
    result->bridge = bridge;
    g_mutex_init (&result->lock);
    gst_mini_object_set_qdata (GST_MINI_OBJECT (memory), result_quark, result,
        result_free);
  }
  if (!wait_for_cuda (result, error))
    return FALSE;

  /* GStreamer's copy in host memory holds the last frame, perhaps drawn on. */
  GST_MEMORY_FLAG_UNSET (memory, GST_CUDA_MEMORY_TRANSFER_NEED_UPLOAD);
  GST_MINI_OBJECT_FLAG_SET (memory, GST_CUDA_MEMORY_TRANSFER_NEED_DOWNLOAD);
  result->memory_is_stale = result->unread = TRUE;
  result->bridge_is_stale = FALSE;
  *buffer = gst_clf_cuda_bridge_get_buffer (result->bridge);
  return TRUE;
}

/* This cannot be left to a map. From 1.24 on, NVIDIA's encoders map each memory
 * once, and read all later frames at that address. */
gboolean
gst_clf_cuda_close_output (GstMemory *memory, GError **error)
{
  const Result *result = GST_CLF_CUDA_CAN_EXPORT && gst_is_cuda_memory (memory)
      ? result_of (memory)
      : NULL;

  return !result || wait_for_filters (result, error);
}

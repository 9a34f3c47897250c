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
  GstClfCudaBridge *bridge;
  GMutex lock;
  gboolean memory_is_stale, bridge_is_stale;
  gboolean unread; /* The CPU has not mapped this result. */
} Result;

GType gst_clf_cuda_allocator_get_type (void);
G_DEFINE_FINAL_TYPE (GstClfCudaAllocator, gst_clf_cuda_allocator,
    GST_TYPE_CUDA_ALLOCATOR)

static GQuark result_quark;

static void
result_free (gpointer data)
{
  Result *result = data;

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
store_result (GstClfCudaAllocator *self, GstMemory *memory, Result *result)
{
  g_autoptr (GError) error = NULL;
  gpointer data =
      self->parent_map (memory, memory->maxsize, GST_MAP_WRITE | GST_MAP_CUDA);

  if (!data)
    return FALSE;
  if (gst_clf_cuda_bridge_store (result->bridge, memory, data, &error))
    return TRUE;
  gst_clf_allocator_report_failure (self->host, error);
  return FALSE;
}

static gpointer
map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  GstClfCudaAllocator *self = (GstClfCudaAllocator *) memory->allocator;
  Result *result = result_of (memory);

  if (!result)
    return self->parent_map (memory, maxsize, flags);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&result->lock);
  if (result->memory_is_stale && !store_result (self, memory, result))
    return NULL;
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
        gst_clf_cuda_bridge_new (GST_CUDA_MEMORY_CAST (memory)->context, device,
            size, error);
    if (!bridge)
      return FALSE;
    result = g_new0 (Result, 1);
    result->bridge = bridge;
    g_mutex_init (&result->lock);
    gst_mini_object_set_qdata (GST_MINI_OBJECT (memory), result_quark, result,
        result_free);
  }
  result->memory_is_stale = result->unread = TRUE;
  result->bridge_is_stale = FALSE;
  *buffer = gst_clf_cuda_bridge_get_buffer (result->bridge);
  return TRUE;
}

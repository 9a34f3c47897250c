/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A pool of CUDA memory for results, in the pipeline's CUDA context. */

#include "base/gstclfcontext.h"
#include "gstclfcudamemory.h"

typedef struct {
  GstBufferPool parent;
  GstClfAllocator *host;
  GstCudaAllocator *allocator;
  GstCudaContext *context;
  GstMiniObject *stream; /* This is a GstCudaStream, or NULL. */
  GstVideoInfo info;
} GstClfCudaPool;

typedef GstBufferPoolClass GstClfCudaPoolClass;

GType gst_clf_cuda_pool_get_type (void);
G_DEFINE_FINAL_TYPE (GstClfCudaPool, gst_clf_cuda_pool, GST_TYPE_BUFFER_POOL)

static GstMemory *
allocate (GstClfCudaPool *self, GError **error)
{
#if GST_CLF_CUDA_CAN_EXPORT
  /* gst_cuda_allocator_alloc_wrapped() would pass a bridge off as CUDA's usual
   * memory, and cudaipcsink would fail on it. */
  const CUmemAllocationProp kind = gst_clf_cuda_exportable (self->context);
  GstMemory *memory = gst_cuda_allocator_virtual_alloc (self->allocator,
      self->context, (GstCudaStream *) self->stream, &self->info, &kind,
      CU_MEM_ALLOC_GRANULARITY_MINIMUM);
#else
  GstMemory *memory =
      gst_cuda_allocator_alloc (self->allocator, self->context, &self->info);
#endif

  if (!memory)
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "Could not allocate a frame of CUDA memory");
  return memory;
}

static GstFlowReturn
gst_clf_cuda_pool_alloc_buffer (GstBufferPool *pool, GstBuffer **buffer,
    GstBufferPoolAcquireParams *params)
{
  GstClfCudaPool *self = (GstClfCudaPool *) pool;
  g_autoptr (GError) error = NULL;
  GstMemory *memory = allocate (self, &error);

  if (!memory) {
    gst_clf_allocator_report_failure (self->host, error);
    return GST_FLOW_ERROR;
  }

  GstVideoInfo *info = &GST_CUDA_MEMORY_CAST (memory)->info;
  *buffer = gst_buffer_new ();
  gst_buffer_append_memory (*buffer, memory);
  gst_buffer_add_video_meta_full (*buffer, GST_VIDEO_FRAME_FLAG_NONE,
      GST_VIDEO_INFO_FORMAT (info), info->width, info->height,
      GST_VIDEO_INFO_N_PLANES (info), info->offset, info->stride);
  return GST_FLOW_OK;
}

static void
gst_clf_cuda_pool_finalize (GObject *object)
{
  GstClfCudaPool *self = (GstClfCudaPool *) object;

  gst_clear_mini_object (&self->stream);
  gst_clear_object (&self->context);
  gst_object_unref (self->allocator);
  gst_object_unref (self->host);
  G_OBJECT_CLASS (gst_clf_cuda_pool_parent_class)->finalize (object);
}

static void
gst_clf_cuda_pool_class_init (GstClfCudaPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_clf_cuda_pool_finalize;
  klass->alloc_buffer = gst_clf_cuda_pool_alloc_buffer;
}

static void
gst_clf_cuda_pool_init (GstClfCudaPool *self)
{
}

/* The next element works in the context and the stream of the pool that it
 * offers. */
static void
follow_offered_pool (GstClfCudaPool *self, GstQuery *query, gint ordinal)
{
  g_autoptr (GstBufferPool) pool = NULL;

  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  if (!GST_IS_CUDA_BUFFER_POOL (pool) ||
      gst_clf_cuda_ordinal_of_context (GST_CUDA_BUFFER_POOL (pool)->context) !=
          ordinal)
    return;
  self->context = gst_object_ref (GST_CUDA_BUFFER_POOL (pool)->context);
#if GST_CLF_CUDA_HAS_STREAMS
  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  self->stream =
      (GstMiniObject *) gst_buffer_pool_config_get_cuda_stream (config);
#endif
}

/* Returns the pipeline's context for the GPU, or a new one that it shares. */
static GstCudaContext *
ensure_context (GstElement *element, gint ordinal)
{
  g_autoptr (GstContext)
      found = gst_clf_context_find (element, GST_CUDA_CONTEXT_TYPE);
  GstCudaContext *context = NULL;

  if (gst_cuda_handle_set_context (element, found, ordinal, &context))
    return context;
  context = gst_cuda_context_new (ordinal);
  if (context)
    gst_clf_context_share (element, gst_context_new_cuda_context (context));
  return context;
}

GstBufferPool *
gst_clf_cuda_pool_new (GstElement *element, GstClfAllocator *allocator,
    GstQuery *query, GError **error)
{
  const ClfDevice *device = gst_clf_allocator_get_device (allocator);
  const gint ordinal = gst_clf_cuda_ordinal_of_device (device);
  g_autoptr (GstBufferPool) pool =
      gst_object_ref_sink (g_object_new (gst_clf_cuda_pool_get_type (), NULL));
  GstClfCudaPool *self = (GstClfCudaPool *) pool;
  GstCaps *caps;

  self->host = gst_object_ref (allocator);
  self->allocator = gst_clf_cuda_allocator_new (allocator);
  follow_offered_pool (self, query, ordinal);
  if (!self->context && ordinal >= 0)
    self->context = ensure_context (element, ordinal);
  if (!self->context) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
        "Could not make a CUDA context on %s", clf_device_get_name (device));
    return NULL;
  }

  /* The driver chooses the pitch, so only a frame tells the size. */
  gst_query_parse_allocation (query, &caps, NULL);
  gst_video_info_from_caps (&self->info, caps);
  g_autoptr (GstMemory) frame = allocate (self, error);
  if (!frame)
    return NULL;
  /* GStreamer transfers only as much of each row as it was asked for. At an odd
   * height, 1.22 starts the last plane of I420 in the middle of a row. */
  self->info.stride[0] = GST_CUDA_MEMORY_CAST (frame)->info.stride[0];

  GstStructure *config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, caps, frame->size, 0, 0);
  gst_buffer_pool_set_config (pool, config);
  return g_steal_pointer (&pool);
}

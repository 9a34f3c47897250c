/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfpool.h"

struct _GstClfPool {
  GstVideoBufferPool parent;
  GstAllocator *allocator;
};

G_DEFINE_FINAL_TYPE (GstClfPool, gst_clf_pool, GST_TYPE_VIDEO_BUFFER_POOL)

/* The pool keeps its allocator, whichever one the configuration names. */
static gboolean
gst_clf_pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  GstAllocationParams params;

  gst_buffer_pool_config_get_allocator (config, NULL, &params);
  gst_buffer_pool_config_set_allocator (config, GST_CLF_POOL (pool)->allocator,
      &params);
  return GST_BUFFER_POOL_CLASS (gst_clf_pool_parent_class)
      ->set_config (pool, config);
}

/* The old contents are discarded here rather than when the buffer returns to
 * the pool, because another buffer may still share its memory then. */
static GstFlowReturn
gst_clf_pool_acquire_buffer (GstBufferPool *pool, GstBuffer **buffer,
    GstBufferPoolAcquireParams *params)
{
  const GstFlowReturn flow = GST_BUFFER_POOL_CLASS (gst_clf_pool_parent_class)
                                 ->acquire_buffer (pool, buffer, params);

  if (flow == GST_FLOW_OK)
    gst_clf_memory_discard (gst_buffer_peek_memory (*buffer, 0));
  return flow;
}

static void
gst_clf_pool_finalize (GObject *object)
{
  gst_object_unref (GST_CLF_POOL (object)->allocator);
  G_OBJECT_CLASS (gst_clf_pool_parent_class)->finalize (object);
}

static void
gst_clf_pool_class_init (GstClfPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_clf_pool_finalize;
  GST_BUFFER_POOL_CLASS (klass)->set_config = gst_clf_pool_set_config;
  GST_BUFFER_POOL_CLASS (klass)->acquire_buffer = gst_clf_pool_acquire_buffer;
}

static void
gst_clf_pool_init (GstClfPool *self)
{
}

GstBufferPool *
gst_clf_pool_new (GstClfAllocator *allocator, GstCaps *caps, guint size)
{
  GstBufferPool *pool =
      gst_object_ref_sink (g_object_new (GST_TYPE_CLF_POOL, NULL));
  GstStructure *config = gst_buffer_pool_get_config (pool);

  GST_CLF_POOL (pool)->allocator = gst_object_ref (allocator);
  gst_buffer_pool_config_set_params (config, caps, size, 0, 0);
  if (!gst_buffer_pool_set_config (pool, config))
    gst_clear_object (&pool);
  return pool;
}

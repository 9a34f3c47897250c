/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Agrees with the neighbours on caps, on the kind of memory, and on pools. */

#include "cuda/gstclfcuda.h"
#include "gstclfcontext.h"
#include "gstclffilter-private.h"
#include "memory/gstclfpool.h"

/* With one buffer, the source would wait for each upload before it went on. */
#define MIN_INPUT_BUFFERS 2

GstCaps *
gst_clf_filter_transform_caps (GstBaseTransform *transform,
    GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstClfRunner)
      runner = gst_clf_filter_get_runner (GST_CLF_FILTER (transform));
  g_autoptr (GstCaps) result = gst_clf_cuda_transform_caps (caps,
      direction == GST_PAD_SRC ? transform->sinkpad : transform->srcpad,
      runner ? gst_clf_runner_get_device (runner) : NULL);

  return filter
      ? gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST)
      : g_steal_pointer (&result);
}

/* The choices differ only in their kind of memory. */
GstCaps *
gst_clf_filter_fixate_caps (GstBaseTransform *transform,
    GstPadDirection direction, GstCaps *caps, GstCaps *choices)
{
  g_autoptr (GstCaps) all = choices;
  guint index = gst_caps_get_size (all) - 1;
  const gboolean cuda = index > 0 &&
      gst_clf_cuda_is_preferred (transform->srcpad);

  while (index > 0 && gst_clf_caps_are_cuda (all, index) != cuda)
    index--;
  return gst_caps_fixate (gst_caps_copy_nth (all, index));
}

/* Upstream only reports that negotiation failed, so this names the cause. */
gboolean
gst_clf_filter_accept_caps (GstBaseTransform *transform,
    GstPadDirection direction, GstCaps *caps)
{
  const GstBaseTransformClass *base =
      g_type_class_peek (GST_TYPE_BASE_TRANSFORM);
  g_autoptr (GError) error = NULL;

  if (base->accept_caps (transform, direction, caps))
    return TRUE;
  if (gst_caps_is_fixed (caps) && !gst_clf_layout_check_size (caps, &error))
    GST_ELEMENT_WARNING (transform, STREAM, FORMAT, ("%s", error->message),
        (NULL));
  return FALSE;
}

/* An element on "auto" joins a decoder or an encoder on its GPU. */
static void
follow_cuda (GstClfFilter *self)
{
  if (!self->device_is_automatic || g_getenv ("GST_CLFILTERS_DEVICE"))
    return;

  g_autofree gchar *uuid = gst_clf_cuda_find_gpu (GST_ELEMENT (self));
  g_autoptr (ClfDevice) device = uuid ? clf_device_open (uuid, NULL) : NULL;
  if (device && device != gst_clf_runner_get_device (self->runner))
    gst_clf_filter_use_device (self, device);
}

gboolean
gst_clf_filter_set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  g_autoptr (GError) error = NULL;
  GstClfLayout layout;

  /* Refused caps leave the old layout, because the base class does not call
   * this again when the old caps return. */
  if (!gst_clf_layout_from_caps (&layout, in, &error)) {
    gst_clf_filter_post_error (self, error);
    return FALSE;
  }
  self->layout = layout;
  self->takes_cuda = gst_clf_caps_are_cuda (in, 0);
  self->gives_cuda = gst_clf_caps_are_cuda (out, 0);
  follow_cuda (self);
  gst_clf_filter_forget_history (self);
  return TRUE;
}

/* Makes `pool` the only one in an allocation query, and takes it over. */
static gboolean
offer_pool (GstQuery *query, GstBufferPool *pool, guint min_buffers)
{
  guint size;

  if (!pool)
    return FALSE;

  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_get_params (config, NULL, &size, NULL, NULL);
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  gst_query_add_allocation_pool (query, pool, size, min_buffers, 0);
  gst_object_unref (pool);
  return TRUE;
}

gboolean
gst_clf_filter_propose_allocation (GstBaseTransform *transform,
    GstQuery *decide_query, GstQuery *query)
{
  GstClfAllocator *allocator =
      gst_clf_runner_get_allocator (GST_CLF_FILTER (transform)->runner);
  GstClfLayout layout;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (!caps || !gst_clf_layout_from_caps (&layout, caps, NULL))
    return FALSE;
  if (!layout.bayer_depth)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  /* Whoever gives CUDA memory has a pool for it. videocrop cannot touch that
   * memory, and needs somebody to carry out its meta. */
  if (gst_clf_caps_are_cuda (caps, 0)) {
    gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return TRUE;
  }
  return offer_pool (query,
      gst_clf_pool_new (allocator, caps, layout.info.size), MIN_INPUT_BUFFERS);
}

/* Results go to our own pool, so that they can stay on the device. In system
 * memory they have the default layout, as many elements ignore GstVideoMeta. */
gboolean
gst_clf_filter_decide_allocation (GstBaseTransform *transform, GstQuery *query)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  GstClfAllocator *allocator = gst_clf_runner_get_allocator (self->runner);
  g_autoptr (GError) error = NULL;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  GstBufferPool *pool = self->gives_cuda
      ? gst_clf_cuda_pool_new (GST_ELEMENT (self), allocator, query, &error)
      : gst_clf_pool_new (allocator, caps, self->layout.info.size);
  if (error)
    gst_clf_filter_post_error (self, error);
  return offer_pool (query, pool, 0);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstVideoFilter would map both frames on the CPU, so this builds on
 * GstBaseTransform. */

#include "gstclffilter.h"

#include "gstclfcontext.h"
#include "memory/gstclfpool.h"

GST_DEBUG_CATEGORY_STATIC (gst_clf_filter_debug);
#define GST_CAT_DEFAULT gst_clf_filter_debug

/* A consumer behind a queue maps a result this many frames later at most. */
#define PREFETCH_PATIENCE 8
#define ASSUMED_INTERVAL (GST_SECOND / 30)

enum { PROP_DEVICE = 1, PROP_DEVICE_NAME, PROP_STATS };

G_DEFINE_ABSTRACT_TYPE (GstClfFilter, gst_clf_filter, GST_TYPE_BASE_TRANSFORM)
#define PARENT GST_BASE_TRANSFORM_CLASS (gst_clf_filter_parent_class)

static void
post_error (GstClfFilter *self, const GError *error)
{
  if (error->code == CLF_ERROR_NO_DEVICE)
    GST_ELEMENT_ERROR (self, RESOURCE, NOT_FOUND, ("%s", error->message),
        (NULL));
  else if (error->code == CLF_ERROR_INVALID)
    GST_ELEMENT_ERROR (self, STREAM, FORMAT, ("%s", error->message), (NULL));
  else
    GST_ELEMENT_ERROR (self, RESOURCE, FAILED, ("%s", error->message), (NULL));
}

static void
forget_history (GstClfFilter *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stream_lock);

  if (self->stream)
    clf_stream_reset (self->stream);
  self->last_time = GST_CLOCK_TIME_NONE;
}

static gboolean
gst_clf_filter_start (GstBaseTransform *transform)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  g_autofree gchar *selector = NULL;
  g_autoptr (GError) error = NULL;

  g_object_get (self, "device", &selector, NULL);
  self->device =
      gst_clf_context_open_device (GST_ELEMENT (self), selector, &error);
  if (!self->device) {
    post_error (self, error);
    return FALSE;
  }
  GST_INFO_OBJECT (self, "using %s", clf_device_get_name (self->device));

  g_mutex_lock (&self->stream_lock);
  self->stream = clf_stream_new (self->device);
  g_mutex_unlock (&self->stream_lock);
  self->frames_unread = PREFETCH_PATIENCE;

  GST_OBJECT_LOCK (self);
  self->allocator = gst_clf_allocator_new (self->device, GST_ELEMENT (self));
  self->frames = self->uploads = self->downloads = 0;
  g_free (self->device_name);
  self->device_name = g_strdup (clf_device_get_name (self->device));
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "device-name");
  return TRUE;
}

static gboolean
gst_clf_filter_stop (GstBaseTransform *transform)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);

  GST_OBJECT_LOCK (self);
  g_autoptr (GstClfAllocator) allocator = g_steal_pointer (&self->allocator);
  if (allocator)
    self->downloads = gst_clf_allocator_get_downloads (allocator);
  GST_OBJECT_UNLOCK (self);

  g_mutex_lock (&self->stream_lock);
  g_clear_pointer (&self->stream, clf_stream_free);
  g_mutex_unlock (&self->stream_lock);
  g_clear_pointer (&self->device, clf_device_unref);
  return TRUE;
}

static gboolean
gst_clf_filter_set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  g_autoptr (GError) error = NULL;

  if (!gst_clf_layout_from_caps (&self->layout, in, &error)) {
    post_error (self, error);
    return FALSE;
  }
  self->has_kernels = FALSE;
  forget_history (self);
  return TRUE;
}

/* Puts a new pool first in an allocation query. */
static gboolean
offer_pool (GstClfFilter *self, GstQuery *query, GstClfLayout *layout)
{
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (!caps || !gst_clf_layout_from_caps (layout, caps, NULL))
    return FALSE;

  g_autoptr (GstBufferPool)
      pool = gst_clf_pool_new (self->allocator, caps, layout->info.size);
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  gst_query_add_allocation_pool (query, pool, layout->info.size, 0, 0);
  return pool != NULL;
}

static gboolean
gst_clf_filter_propose_allocation (GstBaseTransform *transform,
    GstQuery *decide_query, GstQuery *query)
{
  GstClfLayout layout;

  if (!offer_pool (GST_CLF_FILTER (transform), query, &layout))
    return FALSE;
  if (!layout.bayer_depth)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

/* Always our own pool, and the default layout: many ignore GstVideoMeta. */
static gboolean
gst_clf_filter_decide_allocation (GstBaseTransform *transform, GstQuery *query)
{
  GstClfLayout layout;

  return offer_pool (GST_CLF_FILTER (transform), query, &layout);
}

static gboolean
gst_clf_filter_query (GstBaseTransform *transform, GstPadDirection direction,
    GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT &&
      gst_clf_context_answer (GST_ELEMENT (transform), query))
    return TRUE;
  return PARENT->query (transform, direction, query);
}

static gboolean
gst_clf_filter_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    forget_history (GST_CLF_FILTER (transform));
  return PARENT->sink_event (transform, event);
}

/* Every pixel stays where it is, so whatever describes the picture holds. */
static gboolean
gst_clf_filter_transform_meta (GstBaseTransform *transform, GstBuffer *out,
    GstMeta *meta, GstBuffer *in)
{
  return meta->info->api != GST_VIDEO_META_API_TYPE;
}

static void
follow_time (GstClfFilter *self, GstBuffer *buffer)
{
  const GstVideoInfo *info = &self->layout.info;
  const GstSegment *segment = &self->parent.segment;
  const GstClockTime time = segment->format == GST_FORMAT_TIME
      ? gst_segment_to_stream_time (segment, GST_FORMAT_TIME,
            GST_BUFFER_PTS (buffer))
      : GST_BUFFER_PTS (buffer);

  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (self), time);

  if (GST_CLOCK_TIME_IS_VALID (time) &&
      GST_CLOCK_TIME_IS_VALID (self->last_time) && time != self->last_time)
    self->interval = ABS (GST_CLOCK_DIFF (self->last_time, time));
  else
    self->interval = info->fps_n > 0
        ? gst_util_uint64_scale_int (GST_SECOND, info->fps_d, info->fps_n)
        : ASSUMED_INTERVAL;
  self->last_time = time;
}

/* Neutral settings pass the buffer on, unless its layout is one that the next
 * element has not agreed to. */
static GstFlowReturn
gst_clf_filter_prepare_output_buffer (GstBaseTransform *transform,
    GstBuffer *in, GstBuffer **out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  const GstClfLayout actual = gst_clf_layout_of_buffer (&self->layout, in);

  follow_time (self, in);
  GST_OBJECT_LOCK (self);
  self->neutral = !GST_CLF_FILTER_GET_CLASS (self)->prepare (self);
  GST_OBJECT_UNLOCK (self);

  if (self->neutral && gst_clf_layout_is_equal (&actual, &self->layout)) {
    *out = in;
    return GST_FLOW_OK;
  }
  return PARENT->prepare_output_buffer (transform, in, out);
}

/* Points `frame` at the buffer's device memory, if it has any. */
static gboolean
attach (GstClfFilter *self, ClfFrame *frame, GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);

  frame->buffer = gst_buffer_n_memory (buffer) == 1
      ? gst_clf_memory_peek (memory, self->device)
      : NULL;
  for (guint i = 0; frame->buffer && i < frame->n_planes; i++)
    frame->planes[i].offset += memory->offset;
  return frame->buffer != NULL;
}

static gboolean
copy_frame (GstClfFilter *self, ClfFrame *src, ClfFrame *dst, GError **error)
{
  for (guint i = 0; i < src->n_planes; i++)
    src->planes[i].role = dst->planes[i].role = CLF_ROLE_COPY;
  return clf_minmax (self->stream, src, dst, &(const ClfMinmaxParams){ 0 },
      error);
}

/* Filters into a frame that nobody sees, so that leaving a neutral setting
 * does not have to wait for a compiler. */
static gboolean
build_kernels (GstClfFilter *self, const ClfFrame *src, GError **error)
{
  ClfFrame unseen = gst_clf_layout_to_frame (&self->layout, 0);
  g_autoptr (ClfBuffer)
      buffer = unseen.buffer = clf_buffer_new (self->device, unseen.size);

  return GST_CLF_FILTER_GET_CLASS (self)->apply (self, src, &unseen, error);
}

static gboolean
run (GstClfFilter *self, ClfFrame *src, GstBuffer *out, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stream_lock);

  if (self->neutral && !self->has_kernels && !build_kernels (self, src, error))
    return FALSE;
  self->has_kernels = TRUE;
  if (self->neutral)
    clf_stream_reset (self->stream);
  if (!out)
    return TRUE;

  ClfFrame dst = gst_clf_layout_to_frame (&self->layout, 0);
  attach (self, &dst, out);
  gst_clf_memory_mark_result (gst_buffer_peek_memory (out, 0));
  return (self->neutral ? copy_frame (self, src, &dst, error)
                        : GST_CLF_FILTER_GET_CLASS (self)->apply (self, src,
                              &dst, error)) &&
      (self->frames_unread >= PREFETCH_PATIENCE ||
          clf_buffer_prefetch (dst.buffer, error)) &&
      clf_stream_throttle (self->stream, error);
}

static void
count_frame (GstClfFilter *self, gboolean uploaded)
{
  const guint64 downloads = gst_clf_allocator_get_downloads (self->allocator);

  GST_OBJECT_LOCK (self);
  self->frames_unread = downloads > self->downloads
      ? 0
      : MIN (self->frames_unread + 1, PREFETCH_PATIENCE);
  self->downloads = downloads;
  self->uploads += uploaded;
  self->frames++;
  GST_OBJECT_UNLOCK (self);
}

static GstFlowReturn
gst_clf_filter_transform (GstBaseTransform *transform, GstBuffer *in,
    GstBuffer *out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  const GstClfLayout layout = gst_clf_layout_of_buffer (&self->layout, in);
  ClfFrame src = gst_clf_layout_to_frame (&layout, GST_BUFFER_FLAGS (in));
  GstMapInfo map = GST_MAP_INFO_INIT;
  g_autoptr (GError) error = NULL;

  if (gst_clf_allocator_has_failed (self->allocator))
    return GST_FLOW_ERROR;
  if (gst_buffer_get_size (in) < src.size) {
    GST_ELEMENT_ERROR (self, STREAM, FORMAT,
        ("The buffer is too short: it holds %" G_GSIZE_FORMAT
         " bytes, but its frame needs %" G_GSIZE_FORMAT,
            gst_buffer_get_size (in), src.size),
        (NULL));
    return GST_FLOW_ERROR;
  }

  const gboolean needs_samples = out != in || !self->has_kernels;
  if (!attach (self, &src, in) && needs_samples) {
    if (!gst_buffer_map (in, &map, GST_MAP_READ)) {
      GST_ELEMENT_ERROR (self, RESOURCE, READ,
          ("Could not map the input frame"), (NULL));
      return GST_FLOW_ERROR;
    }
    src.data = map.data;
  }

  count_frame (self,
      out != in &&
          !(src.buffer && clf_buffer_is_on_device (src.buffer, self->device)));
  const gboolean ok = run (self, &src, out != in ? out : NULL, &error);
  if (src.data)
    gst_buffer_unmap (in, &map);
  if (!ok)
    post_error (self, error);
  return ok ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static void
gst_clf_filter_set_property (GObject *object, guint id, const GValue *value,
    GParamSpec *pspec)
{
  GstClfFilter *self = GST_CLF_FILTER (object);
  const gchar *selector = g_value_get_string (value);

  GST_OBJECT_LOCK (self);
  g_free (self->selector);
  self->selector = g_strdup (selector ? selector : "auto");
  GST_OBJECT_UNLOCK (self);
}

static void
gst_clf_filter_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  GstClfFilter *self = GST_CLF_FILTER (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_STATS) {
    const guint64 downloads = self->allocator
        ? gst_clf_allocator_get_downloads (self->allocator)
        : self->downloads;
    g_value_take_boxed (value,
        gst_structure_new ("stats", "frames", G_TYPE_UINT64, self->frames,
            "uploads", G_TYPE_UINT64, self->uploads, "downloads", G_TYPE_UINT64,
            downloads, NULL));
  } else {
    g_value_set_string (value,
        id == PROP_DEVICE ? self->selector : self->device_name);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_clf_filter_finalize (GObject *object)
{
  GstClfFilter *self = GST_CLF_FILTER (object);

  g_free (self->selector);
  g_free (self->device_name);
  g_mutex_clear (&self->stream_lock);
  G_OBJECT_CLASS (gst_clf_filter_parent_class)->finalize (object);
}

static void
gst_clf_filter_class_init (GstClfFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_clf_filter_set_property;
  object_class->get_property = gst_clf_filter_get_property;
  object_class->finalize = gst_clf_filter_finalize;
  transform_class->start = gst_clf_filter_start;
  transform_class->stop = gst_clf_filter_stop;
  transform_class->set_caps = gst_clf_filter_set_caps;
  transform_class->propose_allocation = gst_clf_filter_propose_allocation;
  transform_class->decide_allocation = gst_clf_filter_decide_allocation;
  transform_class->query = gst_clf_filter_query;
  transform_class->sink_event = gst_clf_filter_sink_event;
  transform_class->transform_meta = gst_clf_filter_transform_meta;
  transform_class->prepare_output_buffer = gst_clf_filter_prepare_output_buffer;
  transform_class->transform = gst_clf_filter_transform;

  g_object_class_install_property (object_class, PROP_DEVICE,
      g_param_spec_string ("device", "Device",
          "The OpenCL device: auto, gpu, cpu, an index or part of a name",
          "auto",
          G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | G_PARAM_CONSTRUCT |
              GST_PARAM_MUTABLE_READY));
  g_object_class_install_property (object_class, PROP_DEVICE_NAME,
      g_param_spec_string ("device-name", "Device name",
          "The name of the device in use", NULL,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (object_class, PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "Counts of frames, of uploads from host memory and of downloads to "
          "it",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  GST_DEBUG_CATEGORY_INIT (GST_CAT_DEFAULT, "clfilter", 0, "OpenCL filters");
  gst_type_mark_as_plugin_api (GST_TYPE_CLF_FILTER, 0);
}

static void
gst_clf_filter_init (GstClfFilter *self)
{
  g_mutex_init (&self->stream_lock);
  gst_base_transform_set_qos_enabled (&self->parent, TRUE);
  gst_base_transform_set_gap_aware (&self->parent, TRUE);
}

void
gst_clf_filter_class_describe (gpointer klass, const gchar *name,
    const gchar *description, gboolean with_bayer)
{
  g_autoptr (GstCaps) caps = gst_clf_layout_all_caps (with_bayer);

  gst_element_class_set_static_metadata (klass, name, "Filter/Effect/Video",
      description, "The gst-clfilters maintainers");
  gst_element_class_add_pad_template (klass,
      gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (klass,
      gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstVideoFilter would map both frames on the CPU, so this class builds on
 * GstBaseTransform. */

#include "gstclffilter.h"

#include <string.h>

#include "gstclfcontext.h"
#include "memory/gstclfpool.h"

GST_DEBUG_CATEGORY_STATIC (gst_clf_filter_debug);
#define GST_CAT_DEFAULT gst_clf_filter_debug

/* This stands in for the frame rate of a stream that has no timing. */
#define ASSUMED_INTERVAL (GST_SECOND / 30)

enum { PROP_DEVICE = 1, PROP_DEVICE_NAME, PROP_STATS };

G_DEFINE_ABSTRACT_TYPE (GstClfFilter, gst_clf_filter, GST_TYPE_BASE_TRANSFORM)
#define PARENT GST_BASE_TRANSFORM_CLASS (gst_clf_filter_parent_class)

static void
post_error (GstClfFilter *self, const GError *error)
{
  if (error->domain == GST_RESOURCE_ERROR)
    GST_ELEMENT_ERROR (self, RESOURCE, READ, ("%s", error->message), (NULL));
  else if (error->code == CLF_ERROR_NO_DEVICE)
    GST_ELEMENT_ERROR (self, RESOURCE, NOT_FOUND, ("%s", error->message),
        (NULL));
  else if (error->code == CLF_ERROR_INVALID)
    GST_ELEMENT_ERROR (self, STREAM, FORMAT, ("%s", error->message), (NULL));
  else
    GST_ELEMENT_ERROR (self, RESOURCE, FAILED, ("%s", error->message), (NULL));
}

GstClfRunner *
gst_clf_filter_get_runner (GstClfFilter *self)
{
  g_autoptr (GMutexLocker)
      locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  return self->runner ? gst_clf_runner_ref (self->runner) : NULL;
}

/* The caller holds the object lock. */
static guint64
count_downloads (const GstClfFilter *self)
{
  if (!self->runner)
    return self->past_downloads;
  return self->past_downloads +
      gst_clf_allocator_get_downloads (
          gst_clf_runner_get_allocator (self->runner));
}

/* Moves the element to `device`, or stops it if that is NULL. */
static void
use_device (GstClfFilter *self, ClfDevice *device)
{
  GstClfRunner *runner =
      device ? gst_clf_runner_new (device, GST_ELEMENT (self)) : NULL;

  /* Serialised queries arrive on an inactive pad too, so one may be running. */
  GST_PAD_STREAM_LOCK (self->parent.sinkpad);
  GST_OBJECT_LOCK (self);
  g_autoptr (GstClfRunner) previous = self->runner;
  self->past_downloads = count_downloads (self);
  self->runner = runner;
  if (device) {
    g_free (self->device_name);
    self->device_name = g_strdup (clf_device_get_name (device));
  }
  GST_OBJECT_UNLOCK (self);
  GST_PAD_STREAM_UNLOCK (self->parent.sinkpad);

  if (device) {
    GST_INFO_OBJECT (self, "using %s", clf_device_get_name (device));
    g_object_notify (G_OBJECT (self), "device-name");
  }
}

static gboolean
gst_clf_filter_start (GstBaseTransform *transform)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  g_autofree gchar *selector = NULL;
  g_autoptr (GError) error = NULL;

  g_object_get (self, "device", &selector, NULL);
  g_autoptr (ClfDevice) device =
      gst_clf_context_open_device (GST_ELEMENT (self), selector, &error);
  if (!device) {
    post_error (self, error);
    return FALSE;
  }

  GST_OBJECT_LOCK (self);
  self->frames = self->uploads = self->past_downloads = 0;
  GST_OBJECT_UNLOCK (self);
  use_device (self, device);
  return TRUE;
}

static gboolean
gst_clf_filter_stop (GstBaseTransform *transform)
{
  use_device (GST_CLF_FILTER (transform), NULL);
  return TRUE;
}

static void
forget_history (GstClfFilter *self)
{
  if (self->runner)
    gst_clf_runner_reset (self->runner);
  self->last_time = GST_CLOCK_TIME_NONE;
}

static gboolean
gst_clf_filter_set_caps (GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  g_autoptr (GError) error = NULL;
  GstClfLayout layout;

  /* Refused caps leave the old layout, because the base class does not call
   * this again when the old caps return. */
  if (!gst_clf_layout_from_caps (&layout, in, &error)) {
    post_error (self, error);
    return FALSE;
  }
  self->layout = layout;
  forget_history (self);
  return TRUE;
}

/* Makes a new pool the only one in an allocation query. */
static gboolean
offer_pool (GstClfFilter *self, GstQuery *query, GstClfLayout *layout)
{
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (!caps || !gst_clf_layout_from_caps (layout, caps, NULL))
    return FALSE;

  g_autoptr (GstBufferPool)
      pool = gst_clf_pool_new (gst_clf_runner_get_allocator (self->runner),
          caps, layout->info.size);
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

/* Results go to our own pool, so that they can stay on the device. They have
 * the default layout, because many elements ignore GstVideoMeta. */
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
  /* A queue upstream may still ask after this element has stopped. */
  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION &&
      direction == GST_PAD_SINK && !GST_CLF_FILTER (transform)->runner)
    return FALSE;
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

/* The filters move no pixel, so the metas that describe the picture still hold.
 * The base class leaves out those that describe the input's memory. */
static gboolean
gst_clf_filter_transform_meta (GstBaseTransform *transform, GstBuffer *out,
    GstMeta *meta, GstBuffer *in)
{
  if (meta->info->api != GST_VIDEO_CROP_META_API_TYPE)
    return TRUE;
  gst_clf_layout_copy_crop (&GST_CLF_FILTER (transform)->layout, in, out);
  return FALSE;
}

/* Updates the controlled properties, and the interval between frames. */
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

/* Such a buffer stands for a stretch of time without a frame. */
static gboolean
is_empty_gap (GstBuffer *buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) &&
      gst_buffer_get_size (buffer) == 0;
}

static GstFlowReturn
gst_clf_filter_prepare_output_buffer (GstBaseTransform *transform,
    GstBuffer *in, GstBuffer **out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);

  if (is_empty_gap (in)) {
    *out = in;
    return GST_FLOW_OK;
  }

  follow_time (self, in);
  GST_OBJECT_LOCK (self);
  self->wanted.neutral =
      !GST_CLF_FILTER_GET_CLASS (self)->prepare (self, self->wanted.params);
  GST_OBJECT_UNLOCK (self);

  /* Neutral settings pass the buffer on, unless its layout is one that the next
   * element has not agreed to. */
  const GstClfLayout actual = gst_clf_layout_of_buffer (&self->layout, in);
  if (self->wanted.neutral &&
      gst_clf_layout_is_equal (&actual, &self->layout)) {
    *out = in;
    return GST_FLOW_OK;
  }
  return PARENT->prepare_output_buffer (transform, in, out);
}

static gboolean
filter_frame (GstClfFilter *self, const GstClfSnapshot *settings, GstBuffer *in,
    GstBuffer *out, GError **error)
{
  const GstClfCall call = {
    .apply = GST_CLF_FILTER_GET_CLASS (self)->apply,
    .params = settings->params,
    .neutral = settings->neutral || out == in,
    .layout = &self->layout,
    .in = in,
    .out = out,
  };
  gboolean uploaded;

  if (!gst_clf_runner_run (self->runner, &call, &uploaded, error))
    return FALSE;
  if (!call.neutral)
    GST_BUFFER_FLAG_UNSET (out, GST_BUFFER_FLAG_GAP);

  GST_OBJECT_LOCK (self);
  self->frames++;
  self->uploads += uploaded;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

/* An application sets properties one at a time, so a frame can meet a
 * combination that makes no sense, such as valid-min above valid-max. */
static gboolean
filter_with_usable_settings (GstClfFilter *self, GstBuffer *in, GstBuffer *out,
    GError **error)
{
  g_autoptr (GError) refusal = NULL;

  if (filter_frame (self, &self->wanted, in, out, &refusal)) {
    /* Only the first frame checks the parameters of neutral settings. */
    if (!self->wanted.neutral || self->frames == 1)
      memcpy (self->last_usable.params, self->wanted.params,
          GST_CLF_FILTER_GET_CLASS (self)->params_size);
    self->last_usable.neutral = self->wanted.neutral;
    self->warned_of_settings = FALSE;
    return TRUE;
  }
  if (self->frames == 0 ||
      !g_error_matches (refusal, CLF_ERROR, CLF_ERROR_INVALID)) {
    g_propagate_error (error, g_steal_pointer (&refusal));
    return FALSE;
  }

  if (!filter_frame (self, &self->last_usable, in, out, error))
    return FALSE;
  if (!self->warned_of_settings)
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
        ("%s. The last usable settings stay in effect", refusal->message),
        (NULL));
  self->warned_of_settings = TRUE;
  return TRUE;
}

static GstFlowReturn
gst_clf_filter_transform (GstBaseTransform *transform, GstBuffer *in,
    GstBuffer *out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  g_autoptr (GError) error = NULL;

  /* The allocator has posted its own error. */
  if (gst_clf_allocator_has_failed (
          gst_clf_runner_get_allocator (self->runner)))
    return GST_FLOW_ERROR;
  if (is_empty_gap (in) || filter_with_usable_settings (self, in, out, &error))
    return GST_FLOW_OK;
  post_error (self, error);
  return GST_FLOW_ERROR;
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
    g_value_take_boxed (value,
        gst_structure_new ("stats", "frames", G_TYPE_UINT64, self->frames,
            "uploads", G_TYPE_UINT64, self->uploads, "downloads", G_TYPE_UINT64,
            count_downloads (self), NULL));
  } else {
    g_value_set_string (value,
        id == PROP_DEVICE ? self->selector : self->device_name);
  }
  GST_OBJECT_UNLOCK (self);
}

static void
gst_clf_filter_constructed (GObject *object)
{
  GstClfFilter *self = GST_CLF_FILTER (object);
  const gsize size = GST_CLF_FILTER_GET_CLASS (self)->params_size;

  G_OBJECT_CLASS (gst_clf_filter_parent_class)->constructed (object);
  self->wanted.params = g_malloc0 (size);
  self->last_usable.params = g_malloc0 (size);
}

static void
gst_clf_filter_finalize (GObject *object)
{
  GstClfFilter *self = GST_CLF_FILTER (object);

  g_free (self->selector);
  g_free (self->device_name);
  g_free (self->wanted.params);
  g_free (self->last_usable.params);
  G_OBJECT_CLASS (gst_clf_filter_parent_class)->finalize (object);
}

static void
gst_clf_filter_class_init (GstClfFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_clf_filter_set_property;
  object_class->get_property = gst_clf_filter_get_property;
  object_class->constructed = gst_clf_filter_constructed;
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

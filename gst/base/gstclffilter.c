/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GstVideoFilter would map both frames on the CPU, so this class builds on
 * GstBaseTransform. */

#include "gstclffilter.h"

#include "cuda/gstclfcuda.h"
#include "gstclfcontext.h"
#include "gstclffilter-private.h"

GST_DEBUG_CATEGORY (gst_clf_filter_debug);
#define GST_CAT_DEFAULT gst_clf_filter_debug

enum { PROP_DEVICE = 1, PROP_DEVICE_NAME, PROP_STATS };

G_DEFINE_ABSTRACT_TYPE (GstClfFilter, gst_clf_filter, GST_TYPE_BASE_TRANSFORM)
#define PARENT GST_BASE_TRANSFORM_CLASS (gst_clf_filter_parent_class)

void
gst_clf_filter_post_error (GstClfFilter *self, const GError *error)
{
  if (error->domain == GST_RESOURCE_ERROR)
    gst_element_message_full (GST_ELEMENT (self), GST_MESSAGE_ERROR,
        error->domain, error->code, g_strdup (error->message), NULL, __FILE__,
        GST_FUNCTION, __LINE__);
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

/* Neither a flush nor a stop waits for a build. The caller holds the object
 * lock. */
static void
update_flushing (GstClfFilter *self)
{
  if (self->runner)
    gst_clf_runner_set_flushing (self->runner,
        self->flushing || self->stopping);
}

void
gst_clf_filter_use_device (GstClfFilter *self, ClfDevice *device)
{
  GstClfRunner *runner =
      device ? gst_clf_runner_new (device, GST_ELEMENT (self)) : NULL;

  /* Serialised queries arrive on an inactive pad too, so one may be running. */
  GST_PAD_STREAM_LOCK (self->parent.sinkpad);
  GST_OBJECT_LOCK (self);
  g_autoptr (GstClfRunner) previous = self->runner;
  self->past_downloads = count_downloads (self);
  self->runner = runner;
  update_flushing (self);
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
  g_autoptr (ClfDevice)
      device = gst_clf_context_open_device (GST_ELEMENT (self), selector,
          &self->device_is_automatic, &error);
  if (!device) {
    gst_clf_filter_post_error (self, error);
    return FALSE;
  }

  GST_OBJECT_LOCK (self);
  self->frames = self->uploads = self->past_downloads = 0;
  self->flushing = self->stopping = FALSE;
  GST_OBJECT_UNLOCK (self);
  gst_clf_filter_use_device (self, device);
  return TRUE;
}

static gboolean
gst_clf_filter_stop (GstBaseTransform *transform)
{
  gst_clf_filter_use_device (GST_CLF_FILTER (transform), NULL);
  return TRUE;
}

static GstStateChangeReturn
gst_clf_filter_change_state (GstElement *element, GstStateChange transition)
{
  GstClfFilter *self = GST_CLF_FILTER (element);

  /* The base class waits for the streaming thread before it calls stop(). */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    GST_OBJECT_LOCK (self);
    self->stopping = TRUE;
    update_flushing (self);
    GST_OBJECT_UNLOCK (self);
  }
  return GST_ELEMENT_CLASS (PARENT)->change_state (element, transition);
}

void
gst_clf_filter_forget_history (GstClfFilter *self)
{
  if (self->runner)
    gst_clf_runner_reset (self->runner);
  self->last_time = GST_CLOCK_TIME_NONE;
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
  GstClfFilter *self = GST_CLF_FILTER (transform);
  const GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
    GST_OBJECT_LOCK (self);
    self->flushing = type == GST_EVENT_FLUSH_START;
    update_flushing (self);
    GST_OBJECT_UNLOCK (self);
  }
  if (type == GST_EVENT_FLUSH_STOP)
    gst_clf_filter_forget_history (self);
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
  GST_ELEMENT_CLASS (klass)->change_state = gst_clf_filter_change_state;
  transform_class->start = gst_clf_filter_start;
  transform_class->stop = gst_clf_filter_stop;
  transform_class->transform_caps = gst_clf_filter_transform_caps;
  transform_class->fixate_caps = gst_clf_filter_fixate_caps;
  transform_class->accept_caps = gst_clf_filter_accept_caps;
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

static void
add_pad_template (gpointer klass, const gchar *name, GstPadDirection direction,
    GstCaps *system)
{
  g_autoptr (GstCaps) caps = gst_caps_copy (system);

  gst_caps_append (caps, gst_clf_cuda_template_caps (system, direction));
  gst_element_class_add_pad_template (klass,
      gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
}

void
gst_clf_filter_class_describe (gpointer klass, const gchar *name,
    const gchar *description, gboolean with_bayer)
{
  g_autoptr (GstCaps) caps = gst_clf_layout_all_caps (with_bayer);

  gst_element_class_set_static_metadata (klass, name, "Filter/Effect/Video",
      description, "The gst-clfilters maintainers");
  add_pad_template (klass, "sink", GST_PAD_SINK, caps);
  add_pad_template (klass, "src", GST_PAD_SRC, caps);
}

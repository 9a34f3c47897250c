/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes each frame through the element, and keeps the stream going when its
 * settings or its device fail. */

#include "gstclffilter-private.h"

#include <string.h>

#include "gstclfcontext.h"

/* This stands in for the frame rate of a stream that has no timing. */
#define ASSUMED_INTERVAL (GST_SECOND / 30)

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

/* Returns whether the buffer is what the next element has agreed to. CUDA
 * memory may have any strides. */
static gboolean
can_pass_on (const GstClfFilter *self, GstBuffer *in)
{
  const GstClfLayout actual = gst_clf_layout_of_buffer (&self->layout, in);

  if (self->takes_cuda != self->gives_cuda)
    return FALSE;
  return self->gives_cuda ? !gst_buffer_get_video_crop_meta (in)
                          : gst_clf_layout_is_equal (&actual, &self->layout);
}

GstFlowReturn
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

  if (self->wanted.neutral && can_pass_on (self, in)) {
    *out = in;
    return GST_FLOW_OK;
  }
  const GstBaseTransformClass *base =
      g_type_class_peek (GST_TYPE_BASE_TRANSFORM);
  return base->prepare_output_buffer (transform, in, out);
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

/* The library now ranks the failed device last, so "auto" gives the next best.
 * Returns FALSE if that one is among the `failed` too. */
static gboolean
move_to_next_device (GstClfFilter *self, GPtrArray *failed, const GError *cause)
{
  g_ptr_array_add (failed,
      clf_device_ref (gst_clf_runner_get_device (self->runner)));

  g_autoptr (ClfDevice) next = clf_device_open ("auto", NULL);
  if (!next || g_ptr_array_find (failed, next, NULL))
    return FALSE;

  GST_ELEMENT_WARNING (self, RESOURCE, FAILED,
      ("Moving to device %u, %s. %s", clf_device_get_index (next),
          clf_device_get_name (next), cause->message),
      (NULL));
  gst_clf_filter_use_device (self, next);
  gst_clf_context_announce (GST_ELEMENT (self), next);
  /* The pools on both sides still allocate on the old device. */
  gst_base_transform_reconfigure_src (&self->parent);
  gst_base_transform_reconfigure_sink (&self->parent);
  return TRUE;
}

static gboolean
filter_on_working_device (GstClfFilter *self, GstBuffer *in, GstBuffer *out,
    GError **error)
{
  g_autoptr (GPtrArray) failed =
      g_ptr_array_new_with_free_func ((GDestroyNotify) clf_device_unref);

  while (!filter_with_usable_settings (self, in, out, error)) {
    if (!self->device_is_automatic ||
        !g_error_matches (*error, CLF_ERROR, CLF_ERROR_DRIVER) ||
        !move_to_next_device (self, failed, *error))
      return FALSE;
    g_clear_error (error);
  }
  return TRUE;
}

GstFlowReturn
gst_clf_filter_transform (GstBaseTransform *transform, GstBuffer *in,
    GstBuffer *out)
{
  GstClfFilter *self = GST_CLF_FILTER (transform);
  g_autoptr (GError) error = NULL;

  /* The allocator has posted its own error. */
  if (gst_clf_allocator_has_failed (
          gst_clf_runner_get_allocator (self->runner)))
    return GST_FLOW_ERROR;
  if (is_empty_gap (in) || filter_on_working_device (self, in, out, &error))
    return GST_FLOW_OK;
  if (g_error_matches (error, CLF_ERROR, CLF_ERROR_CANCELLED))
    return GST_FLOW_FLUSHING;
  gst_clf_filter_post_error (self, error);
  return GST_FLOW_ERROR;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-fixedpattern
 *
 * Finds a sensor's column stripes, stuck columns and hot or dead pixels in the
 * video, and removes them. It belongs right after the camera.
 *
 * |[
 * gst-launch-1.0 v4l2src ! video/x-raw,format=GRAY16_LE ! fixedpattern ! \
 *     histeq method=clahe ! videoconvert ! autovideosink
 * ]|
 */

#include "gstclfelements.h"
#include "base/gstclffilter.h"

G_DECLARE_FINAL_TYPE (GstClfFixedPattern, gst_clf_fixed_pattern, GST,
    CLF_FIXED_PATTERN, GstClfFilter)

struct _GstClfFixedPattern {
  GstClfFilter parent;
  gboolean stripes, defects;
};

enum { PROP_STRIPES = 1, PROP_DEFECTS };

G_DEFINE_FINAL_TYPE (GstClfFixedPattern, gst_clf_fixed_pattern,
    GST_TYPE_CLF_FILTER)
GST_ELEMENT_REGISTER_DEFINE (fixedpattern, "fixedpattern", GST_RANK_NONE,
    gst_clf_fixed_pattern_get_type ());

static gboolean
gst_clf_fixed_pattern_prepare (GstClfFilter *filter, gpointer data)
{
  const GstClfFixedPattern *self = GST_CLF_FIXED_PATTERN (filter);
  ClfFixedPatternParams *params = data;

  params->keep_stripes = !self->stripes;
  params->keep_defects = !self->defects;
  return self->stripes || self->defects;
}

static gboolean
gst_clf_fixed_pattern_apply (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, gconstpointer params, GError **error)
{
  return clf_fixed_pattern (stream, src, dst, params, error);
}

static void
gst_clf_fixed_pattern_set_property (GObject *object, guint id,
    const GValue *value, GParamSpec *pspec)
{
  GstClfFixedPattern *self = GST_CLF_FIXED_PATTERN (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_STRIPES:
      self->stripes = g_value_get_boolean (value);
      break;
    case PROP_DEFECTS:
      self->defects = g_value_get_boolean (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_fixed_pattern_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  const GstClfFixedPattern *self = GST_CLF_FIXED_PATTERN (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_STRIPES:
      g_value_set_boolean (value, self->stripes);
      break;
    case PROP_DEFECTS:
      g_value_set_boolean (value, self->defects);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_fixed_pattern_class_init (GstClfFixedPatternClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_clf_fixed_pattern_set_property;
  object_class->get_property = gst_clf_fixed_pattern_get_property;
  klass->parent_class.prepare = gst_clf_fixed_pattern_prepare;
  klass->parent_class.params_size = sizeof (ClfFixedPatternParams);
  klass->parent_class.apply = gst_clf_fixed_pattern_apply;
  gst_clf_filter_class_describe (klass, "OpenCL fixed-pattern remover",
      "Removes a sensor's column stripes, stuck columns and hot pixels", TRUE);
  g_object_class_install_property (object_class, PROP_STRIPES,
      g_param_spec_boolean ("stripes", "Stripes",
          "Remove the offset that the sensor adds to each column", TRUE,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_DEFECTS,
      g_param_spec_boolean ("defects", "Defects",
          "Repair hot and dead pixels, pairs of them, and stuck columns", TRUE,
          GST_CLF_SETTING));
}

static void
gst_clf_fixed_pattern_init (GstClfFixedPattern *self)
{
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-bilateral
 *
 * Smooths without blurring edges: a neighbour counts for less the further away
 * it is and the more it differs. By default it follows the measured noise.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! bilateral sigma-range=20 ! autovideosink
 * ]|
 */

#include <math.h>

#include "gstclfelements.h"
#include "base/gstclfwindowfilter.h"

G_DECLARE_FINAL_TYPE (GstClfBilateral, gst_clf_bilateral, GST, CLF_BILATERAL,
    GstClfWindowFilter)

struct _GstClfBilateral {
  GstClfWindowFilter parent;
  gdouble sigma_space, sigma_range;
  guint iterations;
};

enum {
  PROP_SIGMA_SPACE = GST_CLF_FIRST_FREE_PROP,
  PROP_SIGMA_RANGE,
  PROP_ITERATIONS
};

G_DEFINE_FINAL_TYPE (GstClfBilateral, gst_clf_bilateral,
    GST_TYPE_CLF_WINDOW_FILTER)
GST_ELEMENT_REGISTER_DEFINE (bilateral, "bilateral", GST_RANK_NONE,
    gst_clf_bilateral_get_type ());

static gboolean
gst_clf_bilateral_prepare (GstClfFilter *filter, gpointer data)
{
  const GstClfBilateral *self = GST_CLF_BILATERAL (filter);
  ClfBilateralParams *params = data;
  const guint radius =
      (guint) fmin (CLF_MAX_BILATERAL_RADIUS, ceil (2 * self->sigma_space));

  params->sigma_space = self->sigma_space;
  params->sigma_range = self->sigma_range;
  params->iterations = self->iterations;
  return gst_clf_window_filter_prepare (&self->parent, radius,
             &params->window) &&
      self->sigma_space > 0;
}

static gboolean
gst_clf_bilateral_apply (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, gconstpointer params, GError **error)
{
  return clf_bilateral (stream, src, dst, params, error);
}

static void
gst_clf_bilateral_set_property (GObject *object, guint id, const GValue *value,
    GParamSpec *pspec)
{
  GstClfBilateral *self = GST_CLF_BILATERAL (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_SIGMA_SPACE:
      self->sigma_space = g_value_get_double (value);
      break;
    case PROP_SIGMA_RANGE:
      self->sigma_range = g_value_get_double (value);
      break;
    case PROP_ITERATIONS:
      self->iterations = g_value_get_uint (value);
      break;
    default:
      gst_clf_window_filter_set_radius (&self->parent, id, value, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_bilateral_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  const GstClfBilateral *self = GST_CLF_BILATERAL (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_SIGMA_SPACE:
      g_value_set_double (value, self->sigma_space);
      break;
    case PROP_SIGMA_RANGE:
      g_value_set_double (value, self->sigma_range);
      break;
    case PROP_ITERATIONS:
      g_value_set_uint (value, self->iterations);
      break;
    default:
      gst_clf_window_filter_get_radius (&self->parent, id, value, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_bilateral_class_init (GstClfBilateralClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_clf_bilateral_set_property;
  object_class->get_property = gst_clf_bilateral_get_property;
  klass->parent_class.parent.prepare = gst_clf_bilateral_prepare;
  klass->parent_class.parent.params_size = sizeof (ClfBilateralParams);
  klass->parent_class.parent.apply = gst_clf_bilateral_apply;
  gst_clf_window_filter_class_describe (klass, "OpenCL bilateral filter",
      "Smooths noise and keeps edges", -1, CLF_MAX_BILATERAL_RADIUS);
  g_object_class_install_property (object_class, PROP_SIGMA_SPACE,
      g_param_spec_double ("sigma-space", "Spatial sigma",
          "How far the smoothing reaches, in pixels (0 = passthrough)", 0, 1e4,
          2, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_SIGMA_RANGE,
      g_param_spec_double ("sigma-range", "Range sigma",
          "The differences that are smoothed, in sample units (0 = follow the "
          "measured noise)",
          0, 1e9, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_ITERATIONS,
      g_param_spec_uint ("iterations", "Iterations",
          "How many times the filter is applied", 1, CLF_MAX_ITERATIONS, 1,
          GST_CLF_SETTING));
}

static void
gst_clf_bilateral_init (GstClfBilateral *self)
{
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-medianfilter
 *
 * Replaces each sample with the exact median, or another percentile, of the
 * window around it.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! medianfilter radius=2 ! autovideosink
 * ]|
 */

#include "gstclfelements.h"
#include "base/gstclfwindowfilter.h"

G_DECLARE_FINAL_TYPE (GstClfMedian, gst_clf_median, GST, CLF_MEDIAN,
    GstClfWindowFilter)

struct _GstClfMedian {
  GstClfWindowFilter parent;
  gdouble percentile;
  guint threshold;
  gboolean isolated;
};

enum {
  PROP_PERCENTILE = GST_CLF_FIRST_FREE_PROP,
  PROP_THRESHOLD,
  PROP_ISOLATED
};

G_DEFINE_FINAL_TYPE (GstClfMedian, gst_clf_median, GST_TYPE_CLF_WINDOW_FILTER)
GST_ELEMENT_REGISTER_DEFINE (medianfilter, "medianfilter", GST_RANK_NONE,
    gst_clf_median_get_type ());

static gboolean
gst_clf_median_prepare (GstClfFilter *filter, gpointer data)
{
  const GstClfMedian *self = GST_CLF_MEDIAN (filter);
  ClfMedianParams *params = data;

  params->percentile = self->percentile > 0 ? self->percentile
                                            : CLF_PERCENTILE_LOWEST;
  params->threshold = self->threshold;
  params->isolated = self->isolated;
  return gst_clf_window_filter_prepare (&self->parent, 0, &params->window);
}

static gboolean
gst_clf_median_apply (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, gconstpointer params, GError **error)
{
  return clf_median (stream, src, dst, params, error);
}

static void
gst_clf_median_set_property (GObject *object, guint id, const GValue *value,
    GParamSpec *pspec)
{
  GstClfMedian *self = GST_CLF_MEDIAN (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_PERCENTILE:
      self->percentile = g_value_get_double (value);
      break;
    case PROP_THRESHOLD:
      self->threshold = g_value_get_uint (value);
      break;
    case PROP_ISOLATED:
      self->isolated = g_value_get_boolean (value);
      break;
    default:
      gst_clf_window_filter_set_radius (&self->parent, id, value, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_median_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  const GstClfMedian *self = GST_CLF_MEDIAN (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_PERCENTILE:
      g_value_set_double (value, self->percentile);
      break;
    case PROP_THRESHOLD:
      g_value_set_uint (value, self->threshold);
      break;
    case PROP_ISOLATED:
      g_value_set_boolean (value, self->isolated);
      break;
    default:
      gst_clf_window_filter_get_radius (&self->parent, id, value, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_median_class_init (GstClfMedianClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_clf_median_set_property;
  object_class->get_property = gst_clf_median_get_property;
  klass->parent_class.parent.prepare = gst_clf_median_prepare;
  klass->parent_class.parent.params_size = sizeof (ClfMedianParams);
  klass->parent_class.parent.apply = gst_clf_median_apply;
  gst_clf_window_filter_class_describe (klass, "OpenCL median filter",
      "Replaces each sample with the median or a percentile of its window", 1,
      CLF_MAX_MEDIAN_RADIUS);
  g_object_class_install_property (object_class, PROP_PERCENTILE,
      g_param_spec_double ("percentile", "Percentile",
          "The rank to take, in percent of the window's samples", 0, 100, 50,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_THRESHOLD,
      g_param_spec_uint ("threshold", "Threshold",
          "Replace only samples that differ from the result by more than this, "
          "in sample units",
          0, GST_CLF_MAX_CODE, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_ISOLATED,
      g_param_spec_boolean ("isolated", "Isolated",
          "Replace only samples that stand out alone from all their neighbours "
          "by more than the threshold, as hot and dead pixels do",
          FALSE, GST_CLF_SETTING));
}

static void
gst_clf_median_init (GstClfMedian *self)
{
}

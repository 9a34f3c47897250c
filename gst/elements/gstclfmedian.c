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
gst_clf_median_class_init (GstClfMedianClass *klass)
{
  klass->parent_class.parent.prepare = gst_clf_median_prepare;
  klass->parent_class.parent.params_size = sizeof (ClfMedianParams);
  klass->parent_class.parent.apply = gst_clf_median_apply;
  gst_clf_window_filter_class_describe (klass, "OpenCL median filter",
      "Replaces each sample with the median or a percentile of its window", 1,
      CLF_MAX_MEDIAN_RADIUS);
  gst_clf_install_setting (klass, offsetof (GstClfMedian, percentile),
      g_param_spec_double ("percentile", "Percentile",
          "The rank to take, in percent of the window's samples", 0, 100, 50,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, offsetof (GstClfMedian, threshold),
      g_param_spec_uint ("threshold", "Threshold",
          "Replace only samples that differ from the result by more than this, "
          "in sample units",
          0, GST_CLF_MAX_CODE, 0, GST_CLF_SETTING));
  gst_clf_install_setting (klass, offsetof (GstClfMedian, isolated),
      g_param_spec_boolean ("isolated", "Isolated",
          "Replace only samples that stand out alone from all their neighbours "
          "by more than the threshold, as hot and dead pixels do",
          FALSE, GST_CLF_SETTING));
}

static void
gst_clf_median_init (GstClfMedian *self)
{
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-minmaxfilter
 *
 * Takes the minimum or maximum of the window around each sample, or one of the
 * morphological operations that are made of them.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! minmaxfilter mode=close ! autovideosink
 * ]|
 */

#include "gstclfelements.h"
#include "base/gstclfwindowfilter.h"

G_DECLARE_FINAL_TYPE (GstClfMinmax, gst_clf_minmax, GST, CLF_MINMAX,
    GstClfWindowFilter)

struct _GstClfMinmax {
  GstClfWindowFilter parent;
  ClfMinmaxMode mode;
  guint threshold;
};

enum { PROP_MODE = GST_CLF_FIRST_FREE_PROP, PROP_THRESHOLD };

G_DEFINE_FINAL_TYPE (GstClfMinmax, gst_clf_minmax, GST_TYPE_CLF_WINDOW_FILTER)
GST_ELEMENT_REGISTER_DEFINE (minmaxfilter, "minmaxfilter", GST_RANK_NONE,
    gst_clf_minmax_get_type ());

static const GEnumValue modes[] = {
  { CLF_MINMAX_MIN, "The minimum (erosion)", "min" },
  { CLF_MINMAX_MAX, "The maximum (dilation)", "max" },
  { CLF_MINMAX_RANGE, "The maximum less the minimum", "range" },
  { CLF_MINMAX_OPEN, "The minimum, then the maximum", "open" },
  { CLF_MINMAX_CLOSE, "The maximum, then the minimum", "close" },
  { CLF_MINMAX_TOPHAT, "The input less its opening", "tophat" },
  { CLF_MINMAX_BLACKHAT, "The closing less the input", "blackhat" },
  { CLF_MINMAX_SNAP, "The nearer side of an edge, for flying pixels", "snap" },
  { 0 },
};

static gboolean
gst_clf_minmax_prepare (GstClfFilter *filter, gpointer data)
{
  const GstClfMinmax *self = GST_CLF_MINMAX (filter);
  ClfMinmaxParams *params = data;

  params->mode = self->mode;
  params->threshold = self->threshold;
  return gst_clf_window_filter_prepare (&self->parent, 0, &params->window);
}

static gboolean
gst_clf_minmax_apply (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, gconstpointer params, GError **error)
{
  return clf_minmax (stream, src, dst, params, error);
}

static void
gst_clf_minmax_set_property (GObject *object, guint id, const GValue *value,
    GParamSpec *pspec)
{
  GstClfMinmax *self = GST_CLF_MINMAX (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_MODE:
      self->mode = g_value_get_enum (value);
      break;
    case PROP_THRESHOLD:
      self->threshold = g_value_get_uint (value);
      break;
    default:
      gst_clf_window_filter_set_radius (&self->parent, id, value, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_minmax_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  const GstClfMinmax *self = GST_CLF_MINMAX (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_MODE:
      g_value_set_enum (value, self->mode);
      break;
    case PROP_THRESHOLD:
      g_value_set_uint (value, self->threshold);
      break;
    default:
      gst_clf_window_filter_get_radius (&self->parent, id, value, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_minmax_class_init (GstClfMinmaxClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_clf_minmax_set_property;
  object_class->get_property = gst_clf_minmax_get_property;
  klass->parent_class.parent.prepare = gst_clf_minmax_prepare;
  klass->parent_class.parent.params_size = sizeof (ClfMinmaxParams);
  klass->parent_class.parent.apply = gst_clf_minmax_apply;
  gst_clf_window_filter_class_describe (klass,
      "OpenCL minimum and maximum filter",
      "Erodes, dilates, opens or closes, or takes a difference of those", 1,
      CLF_MAX_MINMAX_RADIUS);
  g_object_class_install_property (object_class, PROP_MODE,
      g_param_spec_enum ("mode", "Mode", "What to make of the window",
          gst_clf_enum_type ("GstClfMinmaxMode", modes), CLF_MINMAX_MIN,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_THRESHOLD,
      g_param_spec_uint ("threshold", "Threshold",
          "Snap only edges with a step higher than this, in sample units", 0,
          GST_CLF_MAX_CODE, 0, GST_CLF_SETTING));
}

static void
gst_clf_minmax_init (GstClfMinmax *self)
{
}

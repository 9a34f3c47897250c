/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-histeq
 *
 * Equalises the histogram of luma, over the whole frame or tile by tile
 * (CLAHE).
 *
 * |[
 * gst-launch-1.0 videotestsrc ! histeq method=clahe ! autovideosink
 * ]|
 */

#include <math.h>

#include "gstclfelements.h"
#include "base/gstclffilter.h"

G_DECLARE_FINAL_TYPE (GstClfHisteq, gst_clf_histeq, GST, CLF_HISTEQ,
    GstClfFilter)

struct _GstClfHisteq {
  GstClfFilter parent;
  ClfHisteqMethod method;
  ClfMapping mapping;
  ClfChroma chroma;
  gdouble clip_limit, linearity, strength, smoothing;
  guint tiles_x, tiles_y;
  ClfRegion region;
  GstClfValidRange valid;
};

G_DEFINE_FINAL_TYPE (GstClfHisteq, gst_clf_histeq, GST_TYPE_CLF_FILTER)
GST_ELEMENT_REGISTER_DEFINE (histeq, "histeq", GST_RANK_NONE,
    gst_clf_histeq_get_type ());

#define FIELD(name) offsetof (GstClfHisteq, name)

static const GEnumValue methods[] = {
  { CLF_HISTEQ_GLOBAL, "One mapping for the whole frame", "global" },
  { CLF_HISTEQ_CLAHE, "A contrast-limited mapping for each tile", "clahe" },
  { 0 },
};

static const GEnumValue mappings[] = {
  { CLF_MAPPING_STRETCH, "The darkest level becomes black", "stretch" },
  { CLF_MAPPING_CDF, "The plain cumulative distribution", "cdf" },
  { 0 },
};

static const GEnumValue chromas[] = {
  { CLF_CHROMA_KEEP, "Chroma stays, so brightened colours turn pale", "keep" },
  { CLF_CHROMA_SCALE, "Chroma follows luma, so hue and saturation stay",
      "scale" },
  { 0 },
};

static gboolean
gst_clf_histeq_prepare (GstClfFilter *filter, gpointer data)
{
  const GstClfHisteq *self = GST_CLF_HISTEQ (filter);
  ClfHisteqParams *params = data;
  const gdouble seconds = (gdouble) filter->interval / GST_SECOND;

  *params = (ClfHisteqParams){
    .method = self->method,
    .mapping = self->mapping,
    .clip_limit = self->clip_limit == 0 ? CLF_CLIP_LIMIT_NONE
                                        : fmax (self->clip_limit, 0),
    .tiles_x = self->tiles_x,
    .tiles_y = self->tiles_y,
    .input_weight = 1 - self->strength,
    .history_weight = self->smoothing > 0 ? exp (-seconds / self->smoothing)
                                          : 0,
    .region = self->region,
    .valid = gst_clf_valid_range (&self->valid),
    .linearity = self->linearity,
    .chroma = self->chroma,
  };
  return self->strength > 0;
}

static gboolean
gst_clf_histeq_apply (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, gconstpointer params, GError **error)
{
  return clf_histeq (stream, src, dst, params, error);
}

static void
install_region (GstClfHisteqClass *klass)
{
  gst_clf_install_setting (klass, FIELD (region.x),
      g_param_spec_uint ("roi-x", "Region left",
          "Global method: the left edge of where the histogram is taken, in "
          "pixels",
          0, CLF_MAX_SIZE, 0, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (region.y),
      g_param_spec_uint ("roi-y", "Region top",
          "Global method: the top edge of where the histogram is taken, in "
          "pixels",
          0, CLF_MAX_SIZE, 0, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (region.width),
      g_param_spec_uint ("roi-width", "Region width",
          "The width of that region, in pixels (0 = to the frame's edge)", 0,
          CLF_MAX_SIZE, 0, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (region.height),
      g_param_spec_uint ("roi-height", "Region height",
          "The height of that region, in pixels (0 = to the frame's edge)", 0,
          CLF_MAX_SIZE, 0, GST_CLF_SETTING));
}

static void
gst_clf_histeq_class_init (GstClfHisteqClass *klass)
{
  klass->parent_class.prepare = gst_clf_histeq_prepare;
  klass->parent_class.params_size = sizeof (ClfHisteqParams);
  klass->parent_class.apply = gst_clf_histeq_apply;
  gst_clf_filter_class_describe (klass, "OpenCL histogram equaliser",
      "Spreads luma over the output range, globally or tile by tile", FALSE);
  gst_clf_install_setting (klass, FIELD (method),
      g_param_spec_enum ("method", "Method",
          "Where a pixel's mapping comes from",
          gst_clf_enum_type ("GstClfHisteqMethod", methods), CLF_HISTEQ_GLOBAL,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (mapping),
      g_param_spec_enum ("mapping", "Mapping",
          "Global method: how counts become levels",
          gst_clf_enum_type ("GstClfMapping", mappings), CLF_MAPPING_STRETCH,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (clip_limit),
      g_param_spec_double ("clip-limit", "Clip limit",
          "The most that a bin may hold, in multiples of the mean bin (0 = no "
          "limit, -1 = none for global and 2 for clahe)",
          -1, GST_CLF_MAX_CODE, -1, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (tiles_x),
      g_param_spec_uint ("tiles-x", "Tiles across",
          "CLAHE: the grid's width, in tiles", 1, CLF_MAX_TILES, 8,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (tiles_y),
      g_param_spec_uint ("tiles-y", "Tiles down",
          "CLAHE: the grid's height, in tiles", 1, CLF_MAX_TILES, 8,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (linearity),
      g_param_spec_double ("linearity", "Linearity",
          "The share of a plain stretch in the mapping, which keeps the shape "
          "of small, bright subjects",
          0, 1, 0, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (chroma),
      g_param_spec_enum ("chroma", "Chroma",
          "YUV and RGB: what becomes of colour as luma changes",
          gst_clf_enum_type ("GstClfChroma", chromas), CLF_CHROMA_KEEP,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (strength),
      g_param_spec_double ("strength", "Strength",
          "The share of the result in the output (0 = passthrough)", 0, 1, 1,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (smoothing),
      g_param_spec_double ("smoothing", "Smoothing",
          "The time constant with which the mapping follows the scene, in "
          "seconds",
          0, 3600, 0, GST_CLF_SETTING));
  install_region (klass);
  gst_clf_install_valid_range (klass, FIELD (valid));
}

static void
gst_clf_histeq_init (GstClfHisteq *self)
{
}

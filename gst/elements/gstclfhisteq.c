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
  gdouble clip_limit, linearity, keep_lit, strength, smoothing;
  guint tiles_x, tiles_y;
  ClfRegion region;
  GstClfValidRange valid;
};

enum {
  PROP_ROI_X = 1,
  PROP_ROI_Y,
  PROP_ROI_WIDTH,
  PROP_ROI_HEIGHT,
  PROP_METHOD,
  PROP_MAPPING,
  PROP_CLIP_LIMIT,
  PROP_TILES_X,
  PROP_TILES_Y,
  PROP_LINEARITY,
  PROP_KEEP_LIT,
  PROP_CHROMA,
  PROP_STRENGTH,
  PROP_SMOOTHING,
  PROP_VALID_MIN,
  PROP_VALID_MAX
};

G_DEFINE_FINAL_TYPE (GstClfHisteq, gst_clf_histeq, GST_TYPE_CLF_FILTER)
GST_ELEMENT_REGISTER_DEFINE (histeq, "histeq", GST_RANK_NONE,
    gst_clf_histeq_get_type ());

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

static ClfHdr
hdr_of (const GstVideoInfo *info)
{
  switch (info->colorimetry.transfer) {
    case GST_VIDEO_TRANSFER_SMPTE2084:
      return CLF_HDR_PQ;
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
      return CLF_HDR_HLG;
    default:
      return CLF_HDR_NONE;
  }
}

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
    .keep_lit = self->keep_lit,
    .hdr = hdr_of (&filter->layout.info),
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
install_region (GObjectClass *object_class)
{
  g_object_class_install_property (object_class, PROP_ROI_X,
      g_param_spec_uint ("roi-x", "Region left",
          "Global method: the left edge of where the histogram is taken, in "
          "pixels",
          0, CLF_MAX_SIZE, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_ROI_Y,
      g_param_spec_uint ("roi-y", "Region top",
          "Global method: the top edge of where the histogram is taken, in "
          "pixels",
          0, CLF_MAX_SIZE, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_ROI_WIDTH,
      g_param_spec_uint ("roi-width", "Region width",
          "The width of that region, in pixels (0 = to the frame's edge)", 0,
          CLF_MAX_SIZE, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_ROI_HEIGHT,
      g_param_spec_uint ("roi-height", "Region height",
          "The height of that region, in pixels (0 = to the frame's edge)", 0,
          CLF_MAX_SIZE, 0, GST_CLF_SETTING));
}

static void
gst_clf_histeq_set_property (GObject *object, guint id, const GValue *value,
    GParamSpec *pspec)
{
  GstClfHisteq *self = GST_CLF_HISTEQ (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_ROI_X:
      self->region.x = g_value_get_uint (value);
      break;
    case PROP_ROI_Y:
      self->region.y = g_value_get_uint (value);
      break;
    case PROP_ROI_WIDTH:
      self->region.width = g_value_get_uint (value);
      break;
    case PROP_ROI_HEIGHT:
      self->region.height = g_value_get_uint (value);
      break;
    case PROP_METHOD:
      self->method = g_value_get_enum (value);
      break;
    case PROP_MAPPING:
      self->mapping = g_value_get_enum (value);
      break;
    case PROP_CLIP_LIMIT:
      self->clip_limit = g_value_get_double (value);
      break;
    case PROP_TILES_X:
      self->tiles_x = g_value_get_uint (value);
      break;
    case PROP_TILES_Y:
      self->tiles_y = g_value_get_uint (value);
      break;
    case PROP_LINEARITY:
      self->linearity = g_value_get_double (value);
      break;
    case PROP_KEEP_LIT:
      self->keep_lit = g_value_get_double (value);
      break;
    case PROP_CHROMA:
      self->chroma = g_value_get_enum (value);
      break;
    case PROP_STRENGTH:
      self->strength = g_value_get_double (value);
      break;
    case PROP_SMOOTHING:
      self->smoothing = g_value_get_double (value);
      break;
    case PROP_VALID_MIN:
      self->valid.min = g_value_get_uint (value);
      break;
    case PROP_VALID_MAX:
      self->valid.max = g_value_get_uint (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_histeq_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  const GstClfHisteq *self = GST_CLF_HISTEQ (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_ROI_X:
      g_value_set_uint (value, self->region.x);
      break;
    case PROP_ROI_Y:
      g_value_set_uint (value, self->region.y);
      break;
    case PROP_ROI_WIDTH:
      g_value_set_uint (value, self->region.width);
      break;
    case PROP_ROI_HEIGHT:
      g_value_set_uint (value, self->region.height);
      break;
    case PROP_METHOD:
      g_value_set_enum (value, self->method);
      break;
    case PROP_MAPPING:
      g_value_set_enum (value, self->mapping);
      break;
    case PROP_CLIP_LIMIT:
      g_value_set_double (value, self->clip_limit);
      break;
    case PROP_TILES_X:
      g_value_set_uint (value, self->tiles_x);
      break;
    case PROP_TILES_Y:
      g_value_set_uint (value, self->tiles_y);
      break;
    case PROP_LINEARITY:
      g_value_set_double (value, self->linearity);
      break;
    case PROP_KEEP_LIT:
      g_value_set_double (value, self->keep_lit);
      break;
    case PROP_CHROMA:
      g_value_set_enum (value, self->chroma);
      break;
    case PROP_STRENGTH:
      g_value_set_double (value, self->strength);
      break;
    case PROP_SMOOTHING:
      g_value_set_double (value, self->smoothing);
      break;
    case PROP_VALID_MIN:
      g_value_set_uint (value, self->valid.min);
      break;
    case PROP_VALID_MAX:
      g_value_set_uint (value, self->valid.max);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_histeq_class_init (GstClfHisteqClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_clf_histeq_set_property;
  object_class->get_property = gst_clf_histeq_get_property;
  klass->parent_class.prepare = gst_clf_histeq_prepare;
  klass->parent_class.params_size = sizeof (ClfHisteqParams);
  klass->parent_class.apply = gst_clf_histeq_apply;
  gst_clf_filter_class_describe (klass, "OpenCL histogram equaliser",
      "Spreads luma over the output range, globally or tile by tile", FALSE);
  g_object_class_install_property (object_class, PROP_METHOD,
      g_param_spec_enum ("method", "Method",
          "Where a pixel's mapping comes from",
          gst_clf_enum_type ("GstClfHisteqMethod", methods), CLF_HISTEQ_GLOBAL,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_MAPPING,
      g_param_spec_enum ("mapping", "Mapping",
          "Global method: how counts become levels",
          gst_clf_enum_type ("GstClfMapping", mappings), CLF_MAPPING_STRETCH,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_CLIP_LIMIT,
      g_param_spec_double ("clip-limit", "Clip limit",
          "The most that a bin may hold, in multiples of the mean bin (0 = no "
          "limit, -1 = none for global and 2 for clahe)",
          -1, GST_CLF_MAX_CODE, -1, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_TILES_X,
      g_param_spec_uint ("tiles-x", "Tiles across",
          "CLAHE: the grid's width, in tiles", 1, CLF_MAX_TILES, 8,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_TILES_Y,
      g_param_spec_uint ("tiles-y", "Tiles down",
          "CLAHE: the grid's height, in tiles", 1, CLF_MAX_TILES, 8,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_LINEARITY,
      g_param_spec_double ("linearity", "Linearity",
          "The share of a plain stretch in the mapping, which keeps the shape "
          "of small, bright subjects",
          0, 1, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_KEEP_LIT,
      g_param_spec_double ("keep-lit", "Keep lit",
          "How far the mapping gives way to one that lifts only the shadows, "
          "once a part of the picture is lit",
          0, 1, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_CHROMA,
      g_param_spec_enum ("chroma", "Chroma",
          "YUV and RGB: what becomes of colour as luma changes",
          gst_clf_enum_type ("GstClfChroma", chromas), CLF_CHROMA_KEEP,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_STRENGTH,
      g_param_spec_double ("strength", "Strength",
          "The share of the result in the output (0 = passthrough)", 0, 1, 1,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_SMOOTHING,
      g_param_spec_double ("smoothing", "Smoothing",
          "The time constant with which the mapping follows the scene, in "
          "seconds",
          0, 3600, 0, GST_CLF_SETTING));
  install_region (object_class);
  gst_clf_install_valid_range (object_class, PROP_VALID_MIN, PROP_VALID_MAX);
}

static void
gst_clf_histeq_init (GstClfHisteq *self)
{
}

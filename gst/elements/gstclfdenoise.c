/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cameradenoise
 *
 * Measures a camera's noise and removes it, by averaging past frames along the
 * motion and by filtering spatially where that cannot be followed.
 *
 * |[
 * gst-launch-1.0 v4l2src ! cameradenoise ! videoconvert ! autovideosink
 * ]|
 */

#include "gstclfelements.h"
#include "base/gstclffilter.h"

G_DECLARE_FINAL_TYPE (GstClfDenoise, gst_clf_denoise, GST, CLF_DENOISE,
    GstClfFilter)

struct _GstClfDenoise {
  GstClfFilter parent;
  gdouble strength, chroma_strength, sigma;
  ClfDenoiseQuality quality;
  GstClfValidRange valid;
  gdouble noise; /* This is the latest reading, under the object lock. */
};

enum {
  PROP_STRENGTH = 1,
  PROP_CHROMA_STRENGTH,
  PROP_QUALITY,
  PROP_SIGMA,
  PROP_VALID_MIN,
  PROP_VALID_MAX,
  PROP_NOISE
};

G_DEFINE_FINAL_TYPE (GstClfDenoise, gst_clf_denoise, GST_TYPE_CLF_FILTER)
GST_ELEMENT_REGISTER_DEFINE (cameradenoise, "cameradenoise", GST_RANK_NONE,
    gst_clf_denoise_get_type ());

static gboolean
gst_clf_denoise_prepare (GstClfFilter *filter, gpointer data)
{
  const GstClfDenoise *self = GST_CLF_DENOISE (filter);
  ClfDenoiseParams *params = data;
  const gdouble chroma = self->chroma_strength < 0 ? self->strength
                                                   : self->chroma_strength;

  params->strength = self->strength > 0 ? self->strength : CLF_STRENGTH_NONE;
  params->chroma_strength = chroma > 0 ? chroma : CLF_STRENGTH_NONE;
  params->sigma = self->sigma;
  params->valid = gst_clf_valid_range (&self->valid);
  params->quality = self->quality;
  return self->strength > 0 || chroma > 0;
}

static gboolean
gst_clf_denoise_apply (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, gconstpointer params, GError **error)
{
  return clf_denoise (stream, src, dst, params, error);
}

/* The noise is read back only on request, so that no frame waits for it. */
static void
update_noise (GstClfDenoise *self)
{
  g_autoptr (GstClfRunner) runner = gst_clf_filter_get_runner (&self->parent);
  gdouble sigma;

  if (runner && gst_clf_runner_read_noise (runner, &sigma)) {
    GST_OBJECT_LOCK (self);
    self->noise = sigma;
    GST_OBJECT_UNLOCK (self);
  }
}

/* An application can still read the noise after the stream has ended. */
static gboolean
gst_clf_denoise_stop (GstBaseTransform *transform)
{
  update_noise (GST_CLF_DENOISE (transform));
  return GST_BASE_TRANSFORM_CLASS (gst_clf_denoise_parent_class)
      ->stop (transform);
}

static void
gst_clf_denoise_set_property (GObject *object, guint id, const GValue *value,
    GParamSpec *pspec)
{
  GstClfDenoise *self = GST_CLF_DENOISE (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_STRENGTH:
      self->strength = g_value_get_double (value);
      break;
    case PROP_CHROMA_STRENGTH:
      self->chroma_strength = g_value_get_double (value);
      break;
    case PROP_QUALITY:
      self->quality = g_value_get_enum (value);
      break;
    case PROP_SIGMA:
      self->sigma = g_value_get_double (value);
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
gst_clf_denoise_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  GstClfDenoise *self = GST_CLF_DENOISE (object);

  if (id == PROP_NOISE)
    update_noise (self);
  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_STRENGTH:
      g_value_set_double (value, self->strength);
      break;
    case PROP_CHROMA_STRENGTH:
      g_value_set_double (value, self->chroma_strength);
      break;
    case PROP_QUALITY:
      g_value_set_enum (value, self->quality);
      break;
    case PROP_SIGMA:
      g_value_set_double (value, self->sigma);
      break;
    case PROP_VALID_MIN:
      g_value_set_uint (value, self->valid.min);
      break;
    case PROP_VALID_MAX:
      g_value_set_uint (value, self->valid.max);
      break;
    case PROP_NOISE:
      g_value_set_double (value, self->noise);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
  }
  GST_OBJECT_UNLOCK (object);
}

static void
gst_clf_denoise_class_init (GstClfDenoiseClass *klass)
{
  static const GEnumValue qualities[] = {
    { CLF_DENOISE_AUTO, "Best on a discrete GPU, otherwise fast", "auto" },
    { CLF_DENOISE_FAST, "Less work for each frame", "fast" },
    { CLF_DENOISE_BEST, "The cleanest result", "best" },
    { 0, NULL, NULL },
  };
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_clf_denoise_set_property;
  object_class->get_property = gst_clf_denoise_get_property;
  klass->parent_class.prepare = gst_clf_denoise_prepare;
  klass->parent_class.params_size = sizeof (ClfDenoiseParams);
  klass->parent_class.apply = gst_clf_denoise_apply;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_clf_denoise_stop;
  gst_clf_filter_class_describe (klass, "OpenCL camera denoiser",
      "Removes the measured noise along motion, with no added latency", TRUE);
  g_object_class_install_property (object_class, PROP_STRENGTH,
      g_param_spec_double ("strength", "Strength",
          "The noise to remove, in multiples of the measured noise (0 = "
          "none)",
          0, CLF_MAX_DENOISE_STRENGTH, 1, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_CHROMA_STRENGTH,
      g_param_spec_double ("chroma-strength", "Chroma strength",
          "The strength for noise in the colours (-1 = as strength)", -1,
          CLF_MAX_DENOISE_STRENGTH, -1, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_QUALITY,
      g_param_spec_enum ("quality", "Quality",
          "How much work to spend on a frame",
          gst_clf_enum_type ("GstClfDenoiseQuality", qualities),
          CLF_DENOISE_AUTO, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_SIGMA,
      g_param_spec_double ("sigma", "Sigma",
          "The sigma of white noise, in sample units (0 = measure the noise)",
          0, CLF_MAX_DENOISE_SIGMA, 0, GST_CLF_SETTING));
  gst_clf_install_valid_range (object_class, PROP_VALID_MIN, PROP_VALID_MAX);

  g_object_class_install_property (object_class, PROP_NOISE,
      g_param_spec_double ("noise", "Noise",
          "The measured sigma of the luma noise, in sample units", 0,
          G_MAXDOUBLE, 0, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gst_clf_denoise_init (GstClfDenoise *self)
{
}

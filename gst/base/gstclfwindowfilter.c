/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfwindowfilter.h"

enum {
  PROP_SHAPE = 1,
  PROP_BORDER,
  PROP_BORDER_VALUE,
  PROP_LUMA_ONLY,
  PROP_FILL_HOLES,
  PROP_HOLES_ONLY,
  PROP_MIN_VALID,
  PROP_VALID_MIN,
  PROP_VALID_MAX
};

G_DEFINE_ABSTRACT_TYPE (GstClfWindowFilter, gst_clf_window_filter,
    GST_TYPE_CLF_FILTER)

static const GEnumValue shapes[] = {
  { CLF_SHAPE_BOX, "The whole rectangle", "box" },
  { CLF_SHAPE_CROSS, "The centre row and column", "cross" },
  { CLF_SHAPE_DISK, "The inscribed ellipse", "disk" },
  { 0 },
};

static const GEnumValue borders[] = {
  { CLF_BORDER_REPLICATE, "Repeat the edge", "replicate" },
  { CLF_BORDER_MIRROR, "Reflect about the edge, without repeating it",
      "mirror" },
  { CLF_BORDER_CONSTANT, "Use border-value", "constant" },
  { 0 },
};

static void
gst_clf_window_filter_set_property (GObject *object, guint id,
    const GValue *value, GParamSpec *pspec)
{
  GstClfWindowFilter *self = GST_CLF_WINDOW_FILTER (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_SHAPE:
      self->shape = g_value_get_enum (value);
      break;
    case PROP_BORDER:
      self->border = g_value_get_enum (value);
      break;
    case PROP_BORDER_VALUE:
      self->border_value = g_value_get_uint (value);
      break;
    case PROP_LUMA_ONLY:
      self->luma_only = g_value_get_boolean (value);
      break;
    case PROP_FILL_HOLES:
      self->fill_holes = g_value_get_boolean (value);
      break;
    case PROP_HOLES_ONLY:
      self->holes_only = g_value_get_boolean (value);
      break;
    case PROP_MIN_VALID:
      self->min_valid = g_value_get_double (value);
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
gst_clf_window_filter_get_property (GObject *object, guint id, GValue *value,
    GParamSpec *pspec)
{
  const GstClfWindowFilter *self = GST_CLF_WINDOW_FILTER (object);

  GST_OBJECT_LOCK (object);
  switch (id) {
    case PROP_SHAPE:
      g_value_set_enum (value, self->shape);
      break;
    case PROP_BORDER:
      g_value_set_enum (value, self->border);
      break;
    case PROP_BORDER_VALUE:
      g_value_set_uint (value, self->border_value);
      break;
    case PROP_LUMA_ONLY:
      g_value_set_boolean (value, self->luma_only);
      break;
    case PROP_FILL_HOLES:
      g_value_set_boolean (value, self->fill_holes);
      break;
    case PROP_HOLES_ONLY:
      g_value_set_boolean (value, self->holes_only);
      break;
    case PROP_MIN_VALID:
      g_value_set_double (value, self->min_valid);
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
gst_clf_window_filter_class_init (GstClfWindowFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_clf_window_filter_set_property;
  object_class->get_property = gst_clf_window_filter_get_property;
  g_object_class_install_property (object_class, PROP_SHAPE,
      g_param_spec_enum ("shape", "Shape",
          "The samples of the window that count",
          gst_clf_enum_type ("GstClfShape", shapes), CLF_SHAPE_BOX,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_BORDER,
      g_param_spec_enum ("border", "Border", "What lies beyond the frame",
          gst_clf_enum_type ("GstClfBorder", borders), CLF_BORDER_REPLICATE,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_BORDER_VALUE,
      g_param_spec_uint ("border-value", "Border value",
          "The constant border, in sample units; chroma is neutral", 0,
          GST_CLF_MAX_CODE, 0, GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_LUMA_ONLY,
      g_param_spec_boolean ("luma-only", "Luma only",
          "YUV: pass chroma unchanged", FALSE, GST_CLF_SETTING));
  gst_clf_install_valid_range (object_class, PROP_VALID_MIN, PROP_VALID_MAX);
  g_object_class_install_property (object_class, PROP_FILL_HOLES,
      g_param_spec_boolean ("fill-holes", "Fill holes",
          "Give a hole the result of the valid samples around it", FALSE,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_HOLES_ONLY,
      g_param_spec_boolean ("holes-only", "Holes only",
          "Fill holes, and leave valid samples as they are", FALSE,
          GST_CLF_SETTING));
  g_object_class_install_property (object_class, PROP_MIN_VALID,
      g_param_spec_double ("min-valid", "Minimum valid share",
          "Where less than this share of the window is valid, a hole is not "
          "filled and a valid sample becomes a hole",
          0, 1, 0, GST_CLF_SETTING));
  gst_type_mark_as_plugin_api (GST_TYPE_CLF_WINDOW_FILTER, 0);
}

static void
gst_clf_window_filter_init (GstClfWindowFilter *self)
{
}

void
gst_clf_window_filter_class_describe (gpointer klass, const gchar *name,
    const gchar *description, gint default_radius, gint max_radius)
{
  const gchar *blurb = default_radius < 0
      ? "The window is 2 * radius + 1 pixels wide and high (-1 = follow "
        "sigma-space)"
      : "The window is 2 * radius + 1 pixels wide and high (0 = passthrough)";

  gst_clf_filter_class_describe (klass, name, description, TRUE);
  g_object_class_install_property (klass, GST_CLF_PROP_RADIUS,
      g_param_spec_int ("radius", "Radius", blurb, MIN (default_radius, 0),
          max_radius, default_radius, GST_CLF_SETTING));
  g_object_class_install_property (klass, GST_CLF_PROP_RADIUS_X,
      g_param_spec_int ("radius-x", "Horizontal radius",
          "The radius across, in pixels (-1 = follow radius)", -1, max_radius,
          -1, GST_CLF_SETTING));
  g_object_class_install_property (klass, GST_CLF_PROP_RADIUS_Y,
      g_param_spec_int ("radius-y", "Vertical radius",
          "The radius down, in pixels (-1 = follow radius)", -1, max_radius, -1,
          GST_CLF_SETTING));
}

void
gst_clf_window_filter_set_radius (GstClfWindowFilter *self, guint id,
    const GValue *value, GParamSpec *pspec)
{
  switch (id) {
    case GST_CLF_PROP_RADIUS:
      self->radius = g_value_get_int (value);
      break;
    case GST_CLF_PROP_RADIUS_X:
      self->radius_x = g_value_get_int (value);
      break;
    case GST_CLF_PROP_RADIUS_Y:
      self->radius_y = g_value_get_int (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (self, id, pspec);
  }
}

void
gst_clf_window_filter_get_radius (const GstClfWindowFilter *self, guint id,
    GValue *value, GParamSpec *pspec)
{
  switch (id) {
    case GST_CLF_PROP_RADIUS:
      g_value_set_int (value, self->radius);
      break;
    case GST_CLF_PROP_RADIUS_X:
      g_value_set_int (value, self->radius_x);
      break;
    case GST_CLF_PROP_RADIUS_Y:
      g_value_set_int (value, self->radius_y);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (self, id, pspec);
  }
}

gboolean
gst_clf_window_filter_prepare (const GstClfWindowFilter *self,
    guint chosen_radius, ClfWindow *window)
{
  const guint radius = self->radius < 0 ? chosen_radius : (guint) self->radius;

  *window = (ClfWindow){
    .radius_x = self->radius_x < 0 ? radius : (guint) self->radius_x,
    .radius_y = self->radius_y < 0 ? radius : (guint) self->radius_y,
    .shape = self->shape,
    .border = self->border,
    .border_value = self->border_value,
    .luma_only = self->luma_only,
    .valid = gst_clf_valid_range (&self->valid),
    .fill_holes = self->fill_holes,
    .holes_only = self->holes_only,
    .min_valid = self->min_valid,
  };
  return window->radius_x > 0 || window->radius_y > 0;
}

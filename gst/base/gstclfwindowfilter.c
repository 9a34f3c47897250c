/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfwindowfilter.h"

G_DEFINE_ABSTRACT_TYPE (GstClfWindowFilter, gst_clf_window_filter,
    GST_TYPE_CLF_FILTER)

#define FIELD(name) offsetof (GstClfWindowFilter, name)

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
gst_clf_window_filter_class_init (GstClfWindowFilterClass *klass)
{
  gst_clf_install_setting (klass, FIELD (shape),
      g_param_spec_enum ("shape", "Shape",
          "The samples of the window that count",
          gst_clf_enum_type ("GstClfShape", shapes), CLF_SHAPE_BOX,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (border),
      g_param_spec_enum ("border", "Border", "What lies beyond the frame",
          gst_clf_enum_type ("GstClfBorder", borders), CLF_BORDER_REPLICATE,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (border_value),
      g_param_spec_uint ("border-value", "Border value",
          "The constant border, in sample units; chroma is neutral", 0,
          GST_CLF_MAX_CODE, 0, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (luma_only),
      g_param_spec_boolean ("luma-only", "Luma only",
          "YUV: pass chroma unchanged", FALSE, GST_CLF_SETTING));
  gst_clf_install_valid_range (klass, FIELD (valid));
  gst_clf_install_setting (klass, FIELD (fill_holes),
      g_param_spec_boolean ("fill-holes", "Fill holes",
          "Give a hole the result of the valid samples around it", FALSE,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (holes_only),
      g_param_spec_boolean ("holes-only", "Holes only",
          "Fill holes, and leave valid samples as they are", FALSE,
          GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (min_valid),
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
  gst_clf_install_setting (klass, FIELD (radius),
      g_param_spec_int ("radius", "Radius", blurb, MIN (default_radius, 0),
          max_radius, default_radius, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (radius_x),
      g_param_spec_int ("radius-x", "Horizontal radius",
          "The radius across, in pixels (-1 = follow radius)", -1, max_radius,
          -1, GST_CLF_SETTING));
  gst_clf_install_setting (klass, FIELD (radius_y),
      g_param_spec_int ("radius-y", "Vertical radius",
          "The radius down, in pixels (-1 = follow radius)", -1, max_radius, -1,
          GST_CLF_SETTING));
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

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfsettings.h"

GType
gst_clf_enum_type (const gchar *name, const GEnumValue *values)
{
  const GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

void
gst_clf_install_valid_range (GObjectClass *klass, guint min_id, guint max_id)
{
  g_object_class_install_property (klass, min_id,
      g_param_spec_uint ("valid-min", "Valid minimum",
          "A lower sample is a hole, in sample units; not for YUV or RGB (0 = "
          "no limit)",
          0, GST_CLF_MAX_CODE, 0, GST_CLF_SETTING));
  g_object_class_install_property (klass, max_id,
      g_param_spec_uint ("valid-max", "Valid maximum",
          "A higher sample is a hole, in sample units; not for YUV or RGB "
          "(65535 = no limit)",
          0, GST_CLF_MAX_CODE, GST_CLF_MAX_CODE, GST_CLF_SETTING));
}

ClfValidRange
gst_clf_valid_range (const GstClfValidRange *range)
{
  return (ClfValidRange){ range->min > 0 || range->max < GST_CLF_MAX_CODE,
    range->min, range->max };
}

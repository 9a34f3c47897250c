/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfsettings.h"

static void
set_setting (GObject *object, guint offset, const GValue *value,
    GParamSpec *pspec)
{
  gpointer field = G_STRUCT_MEMBER_P (object, offset);
  GValue number = G_VALUE_INIT;

  GST_OBJECT_LOCK (object);
  if (G_VALUE_HOLDS_DOUBLE (value))
    *(gdouble *) field = g_value_get_double (value);
  else if (g_value_transform (value, g_value_init (&number, G_TYPE_INT)))
    *(gint *) field = g_value_get_int (&number);
  GST_OBJECT_UNLOCK (object);
}

void
gst_clf_get_setting (GObject *object, guint offset, GValue *value,
    GParamSpec *pspec)
{
  gconstpointer field = G_STRUCT_MEMBER_P (object, offset);

  GST_OBJECT_LOCK (object);
  if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, *(const gdouble *) field);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, *(const gint *) field);
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    g_value_set_boolean (value, *(const gboolean *) field);
  else if (G_VALUE_HOLDS_UINT (value))
    g_value_set_uint (value, *(const guint *) field);
  else
    g_value_set_int (value, *(const gint *) field);
  GST_OBJECT_UNLOCK (object);
}

void
gst_clf_install_setting (gpointer klass, gsize offset, GParamSpec *pspec)
{
  GObjectClass *object_class = klass;

  object_class->set_property = set_setting;
  object_class->get_property = gst_clf_get_setting;
  g_object_class_install_property (object_class, offset, pspec);
}

GType
gst_clf_enum_type (const gchar *name, const GEnumValue *values)
{
  const GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

void
gst_clf_install_valid_range (gpointer klass, gsize offset)
{
  gst_clf_install_setting (klass, offset + offsetof (GstClfValidRange, min),
      g_param_spec_uint ("valid-min", "Valid minimum",
          "A lower sample is a hole, in sample units; not for YUV or RGB (0 = "
          "no limit)",
          0, GST_CLF_MAX_CODE, 0, GST_CLF_SETTING));
  gst_clf_install_setting (klass, offset + offsetof (GstClfValidRange, max),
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

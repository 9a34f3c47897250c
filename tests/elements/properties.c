/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that each setting of each element is stored by itself and whole. */

#include "rig.h"

/* Gives a value other than the default. */
static void
choose_other_value (GParamSpec *pspec, GValue *value)
{
  g_value_init (value, pspec->value_type);
  if (G_IS_PARAM_SPEC_DOUBLE (pspec)) {
    g_value_set_double (value, G_PARAM_SPEC_DOUBLE (pspec)->maximum / G_PI);
  } else if (G_IS_PARAM_SPEC_INT (pspec)) {
    g_value_set_int (value, G_PARAM_SPEC_INT (pspec)->maximum - 1);
  } else if (G_IS_PARAM_SPEC_UINT (pspec)) {
    g_value_set_uint (value, G_PARAM_SPEC_UINT (pspec)->maximum - 1);
  } else if (G_IS_PARAM_SPEC_ENUM (pspec)) {
    g_value_set_enum (value, G_PARAM_SPEC_ENUM (pspec)->enum_class->maximum);
  } else {
    g_value_set_boolean (value, !G_PARAM_SPEC_BOOLEAN (pspec)->default_value);
  }
  g_assert_false (g_param_value_defaults (pspec, value));
}

static void
assert_holds (GstElement *element, GParamSpec *pspec, const GValue *expected)
{
  g_auto (GValue) actual = G_VALUE_INIT;

  g_object_get_property (G_OBJECT (element), pspec->name, &actual);
  if (g_param_values_cmp (pspec, &actual, expected) != 0)
    g_error ("%s of %s is %s", pspec->name, GST_OBJECT_NAME (element),
        g_strdup_value_contents (&actual));
}

static void
check_settings (GstElementFactory *factory)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_create (factory, NULL));
  guint count;
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);
  g_autoptr (GPtrArray) settings = g_ptr_array_new ();

  for (guint i = 0; i < count; i++) {
    if (pspecs[i]->flags & GST_PARAM_CONTROLLABLE)
      g_ptr_array_add (settings, pspecs[i]);
  }
  g_assert_cmpuint (settings->len, >, 0);

  for (guint i = 0; i < settings->len; i++) {
    GParamSpec *changed = settings->pdata[i];
    g_auto (GValue) value = G_VALUE_INIT;

    choose_other_value (changed, &value);
    g_object_set_property (G_OBJECT (element), changed->name, &value);
    for (guint j = 0; j < settings->len; j++)
      assert_holds (element, settings->pdata[j],
          j == i ? &value
                 : g_param_spec_get_default_value (settings->pdata[j]));
    g_object_set_property (G_OBJECT (element), changed->name,
        g_param_spec_get_default_value (changed));
  }
}

static void
test_settings (void)
{
  GList *factories =
      gst_registry_get_feature_list_by_plugin (gst_registry_get (),
          "clfilters");

  g_assert_nonnull (factories);
  for (const GList *link = factories; link; link = link->next)
    check_settings (link->data);
  gst_plugin_feature_list_free (factories);
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_func ("/properties/settings", test_settings);
  return g_test_run ();
}

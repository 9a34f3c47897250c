/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfcontext.h"

static gboolean
ask_peer (GstElement *element, GstPad *pad, gpointer query)
{
  GstContext *context = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  if (context)
    gst_element_set_context (element, context);
  return !context;
}

GstContext *
gst_clf_context_find (GstElement *element, const gchar *type)
{
  GstContext *context = gst_element_get_context (element, type);

  if (context)
    return context;

  g_autoptr (GstQuery) query = gst_query_new_context (type);
  if (gst_element_foreach_pad (element, ask_peer, query))
    gst_element_post_message (element,
        gst_message_new_need_context (GST_OBJECT (element), type));
  return gst_element_get_context (element, type);
}

void
gst_clf_context_share (GstElement *element, GstContext *context)
{
  gst_element_set_context (element, context);
  gst_element_post_message (element,
      gst_message_new_have_context (GST_OBJECT (element), context));
}

void
gst_clf_context_announce (GstElement *element, const ClfDevice *device)
{
  GstContext *context = gst_context_new (GST_CLF_CONTEXT_TYPE, FALSE);
  g_autofree gchar *index =
      g_strdup_printf ("%u", clf_device_get_index (device));

  gst_structure_set (gst_context_writable_structure (context), "device",
      G_TYPE_STRING, index, "automatic", G_TYPE_BOOLEAN, TRUE, NULL);
  gst_clf_context_share (element, context);
}

/* This follows clf_device_open(), which takes a blank selector for "auto". */
static gboolean
means_auto (const gchar *selector)
{
  return !selector ||
      g_regex_match_simple ("^\\s*(auto)?\\s*$", selector, G_REGEX_CASELESS, 0);
}

ClfDevice *
gst_clf_context_open_device (GstElement *element, const gchar *selector,
    gboolean *automatic, GError **error)
{
  *automatic = means_auto (selector);

  g_autoptr (GstContext) context =
      *automatic ? gst_clf_context_find (element, GST_CLF_CONTEXT_TYPE) : NULL;
  if (context) {
    const GstStructure *fields = gst_context_get_structure (context);
    selector = gst_structure_get_string (fields, "device");
    if (!gst_structure_get_boolean (fields, "automatic", automatic))
      *automatic = means_auto (selector);
  }

  ClfDevice *device = clf_device_open (selector, error);
  if (device && *automatic && !context)
    gst_clf_context_announce (element, device);
  return device;
}

gboolean
gst_clf_context_answer (GstElement *element, GstQuery *query)
{
  const gchar *type;

  if (!gst_query_parse_context_type (query, &type) ||
      !g_str_equal (type, GST_CLF_CONTEXT_TYPE))
    return FALSE;

  g_autoptr (GstContext) context = gst_element_get_context (element, type);
  if (context)
    gst_query_set_context (query, context);
  return context != NULL;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds and changes the fields of a header as it passes a pad. */

#include "workarounds.h"

gsize
bytes_find (GstBuffer *buffer, const gchar *pattern)
{
  g_autoptr (GRegex)
      regex = g_regex_new (pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  GstMapInfo map;
  gint end = 0;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return 0;
  if (map.size &&
      g_regex_match_full (regex, (const gchar *) map.data, (gssize) map.size, 0,
          0, &match, NULL))
    g_match_info_fetch_pos (match, 0, NULL, &end);
  gst_buffer_unmap (buffer, &map);
  return end;
}

gboolean
bytes_overwrite (GstPadProbeInfo *probe, const gchar *pattern, guint64 value,
    gsize size)
{
  const gsize at = bytes_find (probe->data, pattern);
  guint8 bytes[8];

  if (!at)
    return FALSE;
  GST_WRITE_UINT64_BE (bytes, value);
  probe->data = gst_buffer_make_writable (probe->data);
  gst_buffer_fill (probe->data, at, bytes + sizeof bytes - size, size);
  return TRUE;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* matroskamux takes the luminances of an HDR mastering display to be in
 * 50,000ths of a nit, and not 10,000ths, so it writes 200 nits for 1,000. The
 * header is corrected behind it, which does no harm if the muxer is mended. */

#include "matroska.h"

#include <gst/video/video.h>

/* Each is an element's ID, and then the size of a double. */
#define LUMINANCE_MAX "\x55\xD9\x88"
#define LUMINANCE_MIN "\x55\xDA\x88"

static gboolean
set_luminance (const GstMapInfo *header, const gchar *start, guint32 value)
{
  const gsize length = strlen (start);
  guint8 *found = memmem (header->data, header->size, start, length);

  if (!found || found + length + sizeof (gdouble) > header->data + header->size)
    return FALSE;
  GST_WRITE_DOUBLE_BE (found + length, value / 10000.0);
  return TRUE;
}

static GstPadProbeReturn
correct_header (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const GstVideoMasteringDisplayInfo *display = data;
  GstMapInfo header;

  probe->data = gst_buffer_make_writable (probe->data);
  if (!gst_buffer_map (probe->data, &header, GST_MAP_READWRITE))
    return GST_PAD_PROBE_OK;

  const gboolean done = set_luminance (&header, LUMINANCE_MAX,
                            display->max_display_mastering_luminance) &&
      set_luminance (&header, LUMINANCE_MIN,
          display->min_display_mastering_luminance);
  gst_buffer_unmap (probe->data, &header);
  return done ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_OK;
}

void
matroska_keep_luminance (GstElement *mux, const GstCaps *caps)
{
  GstVideoMasteringDisplayInfo display;

  if (gst_video_mastering_display_info_from_caps (&display, caps))
    gst_pad_add_probe (mux->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        correct_header, g_memdup2 (&display, sizeof display), g_free);
}

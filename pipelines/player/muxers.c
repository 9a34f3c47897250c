/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works around the limits of GStreamer's muxers. */

#include "convert.h"
#include "workarounds.h"

#define SECONDS_FROM_1904_TO_1970 G_GINT64_CONSTANT (2082844800)
#define INDEX_BYTES_PER_FRAME 24

static GDateTime *
get_creation_time (GstPad *pad)
{
  for (guint i = 0;; i++) {
    g_autoptr (GstEvent)
        event = gst_pad_get_sticky_event (pad, GST_EVENT_TAG, i);
    g_autoptr (GstDateTime) time = NULL;
    GstTagList *tags;

    if (!event)
      return NULL;
    gst_event_parse_tag (event, &tags);
    if (gst_tag_list_get_date_time (tags, GST_TAG_DATE_TIME, &time) &&
        gst_date_time_has_second (time))
      return gst_date_time_to_g_date_time (time);
  }
}

/* mp4mux and qtmux always write the present time. */
static GstPadProbeReturn
write_creation_time (GstPad *pad, GstPadProbeInfo *probe, gpointer time)
{
  const guint64 seconds = g_date_time_to_unix (time) +
      SECONDS_FROM_1904_TO_1970;

  if (gst_buffer_memcmp (probe->data, 4, "moov", 4) == 0 &&
      !bytes_overwrite (probe, MOVIE_HEADER_0, seconds, 4))
    bytes_overwrite (probe, MOVIE_HEADER_1, seconds, 8);
  return GST_PAD_PROBE_OK;
}

/* matroskamux takes the luminances of an HDR mastering display to be in
 * 50,000ths of a nit, and not 10,000ths, so it writes 200 nits for 1,000. Each
 * pattern is an element's ID, and then the size of a double. */
static GstPadProbeReturn
write_luminances (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const GstVideoMasteringDisplayInfo *display = data;
  const union {
    gdouble nits;
    guint64 bits;
  } most = { display->max_display_mastering_luminance / 10000.0 },
    least = { display->min_display_mastering_luminance / 10000.0 };

  return bytes_overwrite (probe, "\\x55\\xd9\\x88", most.bits, 8) &&
          bytes_overwrite (probe, "\\x55\\xda\\x88", least.bits, 8)
      ? GST_PAD_PROBE_REMOVE
      : GST_PAD_PROBE_OK;
}

gboolean
muxers_set_up (GstElement *mux, GstPad *pad, GstClockTime duration)
{
  g_autoptr (GDateTime) created = get_creation_time (pad);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstVideoMasteringDisplayInfo display;
  GstVideoInfo info;

  if (g_type_is_a (G_OBJECT_TYPE (mux), g_type_from_name ("GstMatroskaMux"))) {
    g_object_set (mux, "creation-time", created, NULL);
    if (gst_video_mastering_display_info_from_caps (&display, caps))
      gst_pad_add_probe (mux->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
          write_luminances, g_memdup2 (&display, sizeof display), g_free);
    return FALSE;
  }

  if (created)
    gst_pad_add_probe (mux->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        write_creation_time, g_date_time_ref (created),
        (GDestroyNotify) g_date_time_unref);
  /* Editors prefer an ordinary file, with one index. Room for that has to be
   * set aside at the start, and more than a day's would waste too much. */
  if (duration > GST_SECOND * 3600 * 24) {
    g_object_set (mux, "fragment-duration", 500, NULL);
    return TRUE;
  }

  /* The muxer reserves bytes a second times a duration, but limits the first to
   * 10,000. So it is given bytes a frame, and one second for each frame. Twice
   * the stated rate leaves room for sound and for a rate that varies. A rate
   * above 240 is either false or so steady that its index is small. */
  const gint rate = convert_get_info (pad, &info) ? info.fps_n / info.fps_d : 0;
  const guint64 frames_a_second = 2 *
      (guint64) CLAMP (rate ? rate : 120, 25, 240);
  /* Each update writes the whole index, so a long file gets only a hundred. */
  g_object_set (mux, "reserved-bytes-per-sec", INDEX_BYTES_PER_FRAME,
      "reserved-max-duration", (duration + GST_SECOND) * frames_a_second,
      "reserved-moov-update-period", MAX (duration / 100, GST_SECOND), NULL);
  return FALSE;
}

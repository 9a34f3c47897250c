/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works around the limits of GStreamer's elements for MP4 and QuickTime. */

#include "mp4.h"

#define SECONDS_FROM_1904_TO_1970 G_GINT64_CONSTANT (2082844800)
#define INDEX_BYTES_PER_FRAME 24

/* The movie header, "mvhd", has a size, a name, a version and flags, and then
 * the times of creation and modification, a time scale and the duration. The
 * times and the duration have four bytes in version 0, and eight in version 1.
 */
typedef struct {
  gsize creation_time, duration; /* offsets into the buffer */
  gsize field_size;
} MovieHeader;

static gboolean
find_movie_header (GstBuffer *buffer, MovieHeader *header)
{
  static const guint8 starts[2][9] = {
    { 0, 0, 0, 108, 'm', 'v', 'h', 'd', 0 },
    { 0, 0, 0, 120, 'm', 'v', 'h', 'd', 1 },
  };
  const guint8 *found = NULL;
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return FALSE;
  for (gsize version = 0; version < 2 && !found; version++) {
    found = memmem (map.data, map.size, starts[version], sizeof *starts);
    if (found) {
      header->field_size = version ? 8 : 4;
      header->creation_time = found - map.data + 12;
      header->duration = header->creation_time + 2 * header->field_size + 4;
    }
  }
  gst_buffer_unmap (buffer, &map);
  return found != NULL;
}

/* qtdemux skips a track that is shorter than a fifth of the movie. In a movie
 * that was trimmed without encoding, it stops early, because it counts the
 * trimmed start towards the movie's duration. It does neither if that duration
 * is 0, which means unknown. Each track still ends where its own header says.
 */
static GstPadProbeReturn
hide_duration (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  MovieHeader header;

  if (GST_PAD_PARENT (pad)->numsrcpads > 0)
    return GST_PAD_PROBE_REMOVE;
  if (find_movie_header (probe->data, &header)) {
    probe->data = gst_buffer_make_writable (probe->data);
    gst_buffer_memset (probe->data, header.duration, 0, header.field_size);
  }
  return GST_PAD_PROBE_OK;
}

void
mp4_read_whole_tracks (GstElement *qtdemux)
{
  gst_pad_add_probe (qtdemux->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      hide_duration, NULL, NULL);
}

/* Editors prefer an ordinary file, with one index. Room for that has to be set
 * aside at the start, and more than a day's would waste too much. */
gboolean
mp4_keep_playable (GstElement *mux, GstClockTime duration, gint rate)
{
  if (duration > GST_SECOND * 3600 * 24) {
    g_object_set (mux, "fragment-duration", 500, NULL);
    return TRUE;
  }

  /* The muxer reserves bytes a second times a duration, but limits the first to
   * 10,000. So it is given bytes a frame, and one second for each frame. Twice
   * the stated rate leaves room for sound and for a rate that varies. A rate
   * above 240 is either false or so steady that its index is small. */
  const guint64 frames_a_second = 2 *
      (guint64) CLAMP (rate ? rate : 120, 25, 240);
  /* Each update writes the whole index, so a long file gets only a hundred. */
  g_object_set (mux, "reserved-bytes-per-sec", INDEX_BYTES_PER_FRAME,
      "reserved-max-duration", (duration + GST_SECOND) * frames_a_second,
      "reserved-moov-update-period", MAX (duration / 100, GST_SECOND), NULL);
  return FALSE;
}

static GstPadProbeReturn
write_creation_time (GstPad *pad, GstPadProbeInfo *probe, gpointer time)
{
  const guint64 seconds =
      GUINT64_TO_BE (g_date_time_to_unix (time) + SECONDS_FROM_1904_TO_1970);
  MovieHeader header;

  if (gst_buffer_memcmp (probe->data, 4, "moov", 4) == 0 &&
      find_movie_header (probe->data, &header)) {
    probe->data = gst_buffer_make_writable (probe->data);
    gst_buffer_fill (probe->data, header.creation_time,
        (const guint8 *) &seconds + sizeof seconds - header.field_size,
        header.field_size);
  }
  return GST_PAD_PROBE_OK;
}

/* The muxers always write the present time, so it is replaced behind them. */
void
mp4_set_creation_time (GstElement *mux, GDateTime *time)
{
  gst_pad_add_probe (mux->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      write_creation_time, g_date_time_ref (time),
      (GDestroyNotify) g_date_time_unref);
}

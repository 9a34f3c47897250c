/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/video/video.h>

#define CONVERT_ADVICE \
  "Convert it first, with gray16le for gray or yuv444p10le for colour:\n" \
  "  ffmpeg -i INPUT -c:v ffv1 -pix_fmt gray16le -c:a copy converted.mkv"

/* What a file's header says and GStreamer does not pass on. */
typedef struct {
  gboolean interlaced, top_field_first;
  gboolean fragmented; /* the file may be longer than its header says */
  gboolean has_edit_list, is_photograph;
} Header;

/* Corrects the demuxers that @uridecodebin makes, and fills in @header. */
void demuxers_correct (GstElement *uridecodebin, Header *header);

/* Corrects the decoders that @uridecodebin makes, and the caps that they give
 * to @decoded. @path is the regular file that is read, or NULL. */
void decoders_correct (GstElement *uridecodebin, GstPad *decoded,
    const gchar *path, Header *header);

/* Makes @mux keep the metadata of the frames at @pad, and a file that plays
 * while it is written. @duration is GST_CLOCK_TIME_NONE if it is not certain.
 * Returns whether the file will be a fragmented MP4. */
gboolean muxers_set_up (GstElement *mux, GstPad *pad, GstClockTime duration);

/* Gives the offset behind the first match of a regular expression, or 0. */
gsize bytes_find (GstBuffer *buffer, const gchar *pattern);

/* Writes @size bytes of @value, big-endian, behind the first match of @pattern
 * in the probe's buffer. Returns whether there is one. */
gboolean bytes_overwrite (GstPadProbeInfo *probe, const gchar *pattern,
    guint64 value, gsize size);

/* An MP4's movie header goes on with the times of creation and modification, a
 * time scale of four bytes, and the duration. The times and the duration have
 * four bytes in version 0, and eight in version 1. */
#define MOVIE_HEADER_0 "\\0\\0\\0\\x6cmvhd\\0..."
#define MOVIE_HEADER_1 "\\0\\0\\0\\x78mvhd\\x01..."

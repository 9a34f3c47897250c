/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Makes @qtdemux deliver all of every track. */
void mp4_read_whole_tracks (GstElement *qtdemux);

/* Makes the file of @mux, an mp4mux or a qtmux, playable while it is written.
 * @duration is GST_CLOCK_TIME_NONE if it is not certain. @rate is the frames a
 * second, or 0. Returns whether the file will be fragmented. */
gboolean mp4_keep_playable (GstElement *mux, GstClockTime duration, gint rate);

void mp4_set_creation_time (GstElement *mux, GDateTime *time);

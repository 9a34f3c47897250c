/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/video/video.h>

/* Reads the frames that pass @pad. Fails if they are not video/x-raw. */
gboolean convert_get_info (GstPad *pad, GstVideoInfo *info);

/* Describes the frames of @from in another format. They keep their size, their
 * timing and as much of their colorimetry as @format allows. */
GstVideoInfo convert_choose (const GstVideoInfo *from, GstVideoFormat format);

/* Gives the elements that change the format and the colorimetry, in
 * gst-launch's syntax. */
gchar *convert_describe (const GstVideoInfo *from, const GstVideoInfo *to);

/* Puts @elements between two pads of a running pipeline and returns their bin,
 * which the pipeline owns. On failure it posts an error and returns NULL. */
GstElement *convert_insert (GstPad *from, const gchar *elements, GstPad *to);

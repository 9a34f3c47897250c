/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Sets the ranks of the JPEG elements to suit the regular file at @path. */
void pictures_choose_jpeg_decoder (const gchar *path);

/* Makes @pngdec give the right colours for 16-bit RGB. */
void pictures_correct_png (GstElement *pngdec);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/video/video.h>

/* Gives the layout of a frame in a .raw file. A Bayer mosaic counts as gray. */
gboolean raw_info_from_caps (GstVideoInfo *info, const GstCaps *caps);

/* A buffer probe that puts each frame into that layout. */
GstPadProbeReturn raw_remove_padding (GstPad *pad, GstPadProbeInfo *probe,
    gpointer unused);

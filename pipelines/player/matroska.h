/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Makes @mux, a matroskamux or a webmmux, write the right luminances for the
 * mastering display in @caps, if there is one. */
void matroska_keep_luminance (GstElement *mux, const GstCaps *caps);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Makes the full-range video that @uridecodebin gives to @decoded say so. */
void range_keep_full (GstElement *uridecodebin, GstPad *decoded);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

typedef struct {
  gboolean truncated; /* it is shorter than it says */
  gboolean fragmented; /* it may be longer than its header says */
  gboolean top_field_first; /* a Matroska or YUV4MPEG header says so */
} Container;

/* The first two members are known only for AVI, MP4 and QuickTime. */
Container container_inspect (const gchar *path);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

typedef struct {
  gboolean truncated; /* it is shorter than it says */
  gboolean fragmented; /* it may be longer than its header says */
} Container;

/* Looks at an AVI, MP4 or QuickTime file. For any other, all is FALSE. */
Container container_inspect (const gchar *path);

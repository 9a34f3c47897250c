/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Tells whether an AVI, MP4 or QuickTime file is shorter than it says. */
gboolean container_is_truncated (const gchar *path);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Creates an empty file at @path, or at the first free one of NAME-2.EXT,
 * NAME-3.EXT and so on, and returns its name. */
gchar *recording_claim_name (const gchar *path);

/* Opens a file that is being written, for fdatasync(), and puts its name on the
 * disk. Returns -1 if @path is no regular file. */
gint recording_open_to_sync (const gchar *path);

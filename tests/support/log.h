/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the library's debug log, which says what kernels the elements run. */

#pragma once

#include <glib.h>

/* Starts to watch the log. */
void log_watch (void);

/* Returns how many times a stream has changed to a specialised program. */
guint log_count_specialised (void);

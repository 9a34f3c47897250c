/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "input.h"

/* Makes a pipeline that runs @input through @filter, which is in gst-launch's
 * syntax, to the file at @path, or to the screen if that is NULL. */
GstElement *player_new (const Input *input, const gchar *filter,
    const gchar *path, GError **error);

/* Plays until the end, an error or Ctrl-C, and prints what happens. */
gboolean player_run (GstElement *pipeline);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* A user's text goes into a property, so the pipeline parser never sees it. */
typedef struct {
  gchar *elements; /* in gst-launch's syntax, with one named "source" */
  const gchar *property; /* the source's property for the location, or NULL */
  gchar *location;
  gchar *path; /* the file that is read, or NULL */
} Input;

/* Fills @input with elements that deliver uncompressed frames from @name, which
 * is a camera, a file, a URI or "test". @caps is the camera's format, to which
 * a file is converted, or NULL for any. */
gboolean input_open (Input *input, const gchar *name, const GstCaps *caps,
    GError **error);

void input_clear (Input *input);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Input, input_clear)

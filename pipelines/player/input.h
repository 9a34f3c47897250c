/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

typedef enum {
  INPUT_FILE, /* can be read again; all the others are live */
  INPUT_PIPE, /* ends when its writer closes it */
  INPUT_CAMERA, /* a device or a network stream */
} InputKind;

/* A user's text goes into a property, so the pipeline parser never sees it. */
typedef struct {
  const gchar *elements; /* in gst-launch's syntax, with one named "source" */
  const gchar *property; /* the source's property for the location, or NULL */
  const gchar *location;
  const gchar *path; /* the file that is read, or NULL */
  InputKind kind;
  const GstCaps *caps; /* the recipe's format, or NULL for any */
  gsize frame_size; /* in bytes, if the input is .raw */
  gboolean nearest; /* scaling must not mix samples */
} Input;

/* Fills @input with elements that deliver uncompressed frames from @name, which
 * is a camera, a file, a URI or "test". @caps is the camera's format, to which
 * a file is converted, or NULL for any. */
gboolean input_open (Input *input, const gchar *name, const GstCaps *caps,
    GError **error);

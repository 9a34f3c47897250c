/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

typedef enum {
  OUTPUT_SCREEN,
  OUTPUT_VIDEO,
  OUTPUT_PICTURE,
  OUTPUT_RAW,
} OutputKind;

/* The elements are in gst-launch's syntax. */
typedef struct {
  const gchar *extension;
  OutputKind kind;
  const gchar *video; /* a file's sink is named "sink", and its muxer "mux" */
  const gchar *sound; /* NULL if the output cannot hold any */
} Output;

/* Chooses by the extension of @path, which is NULL for the screen. */
const Output *output_find (const gchar *path, GError **error);

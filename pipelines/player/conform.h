/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "convert.h"
#include "input.h"

typedef struct {
  /* What the recipe asks for. A zero leaves that as the input has it. */
  GstVideoFormat format;
  gint width, height, fps_n, fps_d;
  gboolean nearest;

  /* The bits of the input's samples, if the output should keep them, or 0. */
  guint depth;

  GstElement *flippable, *timeline;
  guint decoded_depth;
  GstVideoInfo target;
  GstElement *converter;
  const gchar *elements; /* the converter's description */
  gboolean resized;
  GstClockTime last, next; /* the start and the end of the last frame */
  GstClockTime given, offset; /* its own time, and how far those jumped back */
} Conform;

/* @timeline is an identity element that counts all times from 0. Every frame
 * that leaves it gets a time. */
void conform_start (Conform *conform, const Input *input, GstElement *timeline);

/* Converts the frames of a file or a URI for the recipe, and passes them to the
 * timeline. They come through a videoconvert, a capsfilter and a videoflip. */
void conform_decoded (Conform *conform, GstElement *decoded,
    GstElement *flippable, GstElement *upright);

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

  GstPad *filter_pad;
  GstVideoInfo target;
  GstElement *converter;
  gchar *elements; /* the converter's description */
  gboolean resized;
  GstClockTime last, next; /* the running times of the last frame and its end */
} Conform;

/* Makes every frame that reaches @filter_pad have a time. If @decoded_pad is
 * not NULL, its frames are converted for @input's recipe and passed there. */
void conform_start (Conform *conform, const Input *input, GstPad *decoded_pad,
    GstPad *filter_pad);

void conform_clear (Conform *conform);

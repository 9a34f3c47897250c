/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The geometry of window shapes, and ranks within them. */

#pragma once

#include "lib/args.h"
#include "clfilters.h"

/* Whether the sample `x`, `y` from the centre is in the window. */
static inline gboolean
clf_window_has (const ClfWindowArgs *window, gint x, gint y)
{
  const gint64 width = 2 * window->rx + 1;
  const gint64 height = 2 * window->ry + 1;

  if (ABS (x) > window->rx || ABS (y) > window->ry)
    return FALSE;
  if (window->shape == CLF_SHAPE_CROSS)
    return x == 0 || y == 0;
  return window->shape == CLF_SHAPE_BOX ||
      4 * (height * height * x * x + width * width * y * y) <=
      width * width * height * height;
}

/* The number of samples in the window. */
static inline guint
clf_window_size (const ClfWindowArgs *window)
{
  guint size = 2 * window->rx + 1;

  for (gint y = 1, x = window->rx; y <= window->ry; y++) {
    while (!clf_window_has (window, x, y))
      x--;
    size += 2 * (2 * x + 1);
  }
  return size;
}

/* Of the box around the window. */
static inline guint
clf_window_area (const ClfWindowArgs *window)
{
  return (2 * window->rx + 1) * (2 * window->ry + 1);
}

/* A percentile in millionths, which is as exact as the library takes it. */
#define CLF_WHOLE_PERCENTILE 100000000

static inline guint
clf_rank (guint count, guint percentile)
{
  return MIN (count - 1, (guint64) count * percentile / CLF_WHOLE_PERCENTILE);
}

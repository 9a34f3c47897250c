/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives the geometry of window shapes, and the ranks within them. */

#pragma once

#include "lib/args.h"
#include "clfilters.h"

/* Returns whether the sample that is `x` and `y` from the centre is in the
 * window. */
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

/* Returns the number of samples in the window. */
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

/* Returns the number of samples in the box around the window. */
static inline guint
clf_window_area (const ClfWindowArgs *window)
{
  return (2 * window->rx + 1) * (2 * window->ry + 1);
}

/* The library counts a percentile in millionths, and this is 100. */
#define CLF_WHOLE_PERCENTILE 100000000

static inline guint
clf_rank (guint count, guint percentile)
{
  return MIN (count - 1, (guint64) count * percentile / CLF_WHOLE_PERCENTILE);
}

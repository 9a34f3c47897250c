/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads and writes the samples of frames in host memory, as plain numbers. The
 * filters' reference versions work on these, and so know nothing of strides,
 * interleaving or byte order. */

#pragma once

#include <math.h>

#include "clfilters.h"

/* Values are in sample units. Setting rounds an integer and clamps it. */
gdouble clf_frame_get (const ClfFrame *frame, guint plane, guint x, guint y);
void clf_frame_set (const ClfFrame *frame, guint plane, guint x, guint y,
    gdouble value);

/* Returns the highest code, or 1 for floats. */
gdouble clf_frame_peak (const ClfFrame *frame);

/* A grid holds one plane of one field. A progressive frame has only field 0. */
typedef struct {
  gint width, height;
  gdouble *values;
} ClfGrid;

#define CLF_GRID_AT(grid, x, y) \
  ((grid)->values[(gsize) (y) * (grid)->width + (x)])

ClfGrid clf_grid_new (gint width, gint height);
ClfGrid clf_grid_read (const ClfFrame *frame, guint plane, guint field);
void clf_grid_write (const ClfGrid *grid, const ClfFrame *frame, guint plane,
    guint field);
void clf_grid_clear (ClfGrid *grid);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfGrid, clf_grid_clear)

/* Returns FALSE for a hole: NaN, or a value outside the valid range. */
static inline gboolean
clf_is_valid (const ClfValidRange *valid, gdouble value)
{
  return valid->enabled ? value >= valid->min && value <= valid->max
                        : !isnan (value);
}

/* Reflects `index` into 0 to `size` - 1, without repeating the end samples. */
gint clf_mirror_index (gint index, gint size);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Frames in host memory, in the layouts that cameras use, and their samples. */

#pragma once

#include "clfilters.h"

typedef struct Layout Layout;

typedef enum {
  PATTERN_RANDOM,
  PATTERN_EXTREMES, /* the ends of the range, and for floats what lies beyond */
  PATTERN_SMOOTH, /* a ramp with an edge and a little noise */
  PATTERN_FLAT,
  N_PATTERNS,
} Pattern;

typedef struct {
  guint row_padding; /* bytes */
  guint lead; /* bytes before each plane */
  gboolean bottom_up;
} Packing;

/* One component of one field, in sample units. */
typedef struct {
  gint width, height;
  gdouble *values;
} Grid;

#define GRID_AT(grid, x, y) ((grid)->values[(gsize) (y) * (grid)->width + (x)])

/* What pictures hold outside their samples. */
#define PICTURE_FILLER 0xa5

const Layout *layout_find (const gchar *name);
const gchar *layout_name (const Layout *layout);

/* Every layout in turn, then NULL. */
const Layout *layout_at (guint index);

ClfFrame picture_new (const Layout *layout, guint width, guint height,
    Packing packing);
void picture_clear (ClfFrame *picture);
void picture_fill (const ClfFrame *picture, Pattern pattern, GRand *rand);

gdouble picture_get (const ClfFrame *picture, guint plane, guint x, guint y);
void picture_set (const ClfFrame *picture, guint plane, guint x, guint y,
    gdouble value);

/* The highest code, or 1 for floats. */
gdouble picture_peak (const ClfFrame *picture);

/* Whether all that is not a sample is still PICTURE_FILLER. */
gboolean picture_filler_is_intact (const ClfFrame *picture);

Grid grid_new (gint width, gint height);
Grid grid_from_picture (const ClfFrame *picture, guint plane, guint field);
void grid_to_picture (const Grid *grid, const ClfFrame *picture, guint plane,
    guint field);
void grid_clear (Grid *grid);

gdouble random_gaussian (GRand *rand);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfFrame, picture_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Grid, grid_clear)

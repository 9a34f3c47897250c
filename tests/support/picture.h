/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A picture is a ClfFrame that owns its host memory. These functions make
 * pictures in the layouts that cameras use. */

#pragma once

#include "proof/grid.h"

typedef struct Layout Layout;

typedef enum {
  PATTERN_RANDOM,
  PATTERN_EXTREMES, /* This has the range's ends, and non-finite floats. */
  PATTERN_SMOOTH, /* This is a ramp with an edge and a little noise. */
  PATTERN_FLAT,
  N_PATTERNS,
} Pattern;

typedef struct {
  guint row_padding; /* This many bytes follow each row. */
  guint lead; /* This many bytes precede each plane. */
  gboolean bottom_up;
} Packing;

/* A picture holds this byte wherever it has no sample. */
#define PICTURE_FILLER 0xa5

const Layout *layout_find (const gchar *name);
const gchar *layout_name (const Layout *layout);

/* Returns NULL for an index past the last layout. */
const Layout *layout_at (guint index);

ClfFrame picture_new (const Layout *layout, guint width, guint height,
    Packing packing);
void picture_clear (ClfFrame *picture);
void picture_fill (const ClfFrame *picture, Pattern pattern, GRand *rand);

/* Returns whether every byte outside the samples is still PICTURE_FILLER. */
gboolean picture_filler_is_intact (const ClfFrame *picture);

gdouble random_gaussian (GRand *rand);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfFrame, picture_clear)

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the surroundings of `keep-lit` in plain C. */

#pragma once

#include "histeq/args.h"
#include "proof/grid.h"

typedef struct {
  gint size, across, down; /* a patch's side, and the numbers of patches */
  gint patches[CLF_MAX_PATCHES][CLF_MAX_PATCHES]; /* in levels above black */
} ClfSurroundings;

/* Holes are negative in `levels`. The result is scaled by `share`, from 0 to 1.
 */
ClfSurroundings clf_surroundings_find (const ClfGrid *levels, gint black,
    gint white, gdouble share);

/* Returns how many levels above black a pixel's surroundings are. */
gdouble clf_surroundings_at (const ClfSurroundings *surroundings, gint x,
    gint y);

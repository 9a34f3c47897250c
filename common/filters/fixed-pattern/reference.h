/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the removal of a fixed pattern in scalar C. All of it is integer
 * arithmetic, so the kernels give exactly the same samples. */

#pragma once

#include "fixed_pattern/args.h"
#include "proof/grid.h"

/* Holds the pixels' scores from frame to frame. It starts as zeros, and serves
 * frames of one layout. */
typedef struct {
  gint *scores[2][CLF_MAX_PLANES]; /* for each field */
  gint past_frames;
} ClfPatternReference;

void clf_pattern_reference (ClfPatternReference *history, const ClfFrame *src,
    const ClfFrame *dst, const ClfFixedPatternParams *params);

void clf_pattern_reference_clear (ClfPatternReference *history);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfPatternReference,
    clf_pattern_reference_clear)

/* The reference's own steps follow. */

/* One plane of one field, or a whole mosaic. */
typedef struct {
  ClfGrid grid;
  gint period;
} ClfPatternPicture;

/* Places outside the picture are mirrored into it, which keeps their colours.
 */
static inline gint
clf_pattern_sample (const ClfPatternPicture *picture, gint x, gint y)
{
  const ClfGrid *grid = &picture->grid;

  return (gint) CLF_GRID_AT (grid, clf_mirror_index (x, grid->width),
      clf_mirror_index (y, grid->height));
}

void clf_pattern_sort (gint *values, guint count);

ClfColumn clf_pattern_survey (const ClfPatternPicture *picture, gint x);

/* Gives the shift of each column, and returns the sigma of the picture's noise
 * in codes times CLF_PATTERN_FINE. */
gint clf_pattern_fit_stripes (const ClfPatternPicture *picture,
    const ClfColumn *columns, gint *shifts);

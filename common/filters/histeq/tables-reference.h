/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the equaliser's tables in plain C: which target each level gets.
 * reference.c finds the pixels' levels, and takes them to those targets. */

#pragma once

#include "filters/histeq/reference.h"

/* This stands for the level of a pixel that is not equalised. */
#define CLF_HISTEQ_HOLE (-1)

/* This is one field, as reference.c has read it. */
typedef struct {
  const ClfHisteqParams *params;
  const ClfFrame *frame;
  ClfGainSettings settings;
  gint n_levels, black, white;
  gboolean deep;
  ClfValidRange valid;
  gdouble low, high; /* the values of the first and the last level of floats */

  ClfGrid *channels[3], *chroma[2];
  guint n_channels, n_chroma;
  gboolean is_luma;
  gint sub_x, sub_y; /* the luma samples that a chroma sample covers */

  ClfGrid levels; /* by pixel */
  const ClfHisteqPast *past; /* NULL if nothing is smoothed in */
  ClfGainResult *gain;
} ClfHisteqPicture;

/* Returns the global method's table. `pixels` has the count of each level. */
ClfGrid clf_histeq_global_table (const ClfHisteqPicture *picture,
    const gdouble *pixels);

/* Returns CLAHE's tables, with a row for each tile. */
ClfGrid clf_histeq_tile_tables (const ClfHisteqPicture *picture);

/* Interpolates within the pixel's bin, and between the four nearest tiles. */
gdouble clf_histeq_target_among_tiles (const ClfHisteqPicture *picture,
    const ClfGrid *tables, gint level, gint x, gint y);

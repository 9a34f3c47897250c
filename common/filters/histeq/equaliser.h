/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses and launches the kernels that equalise one field. */

#pragma once

#include "histeq/args.h"
#include "runtime/channel-sets.h"

typedef struct {
  const ClfJob *job;
  ClfHisteqArgs args;
  guint n_levels;
  gboolean moves_bins;
  gboolean smooths; /* from the next frame on, if this is the first */
  cl_mem counts, mapping;

  /* clf_equaliser_prepare() sets these, and equalise.cl explains them. */
  const ClfProgram *program;
  guint span, group, large_group, block, band;
  gboolean has_one_launch, cells_by_pixels;
} ClfEqualiser;

/* Gets the program. Returns the planes that its kernels write, as bits. */
guint clf_equaliser_prepare (ClfEqualiser *eq, const ClfChannelSet *set);

/* Returns the size that `counts` needs. The kernels leave that memory zeroed.
 */
gsize clf_equaliser_count_bytes (const ClfEqualiser *eq, guint n_tiles);

void clf_equalise_globally (ClfEqualiser *eq, const ClfRegion *region);
void clf_equalise_tiles (ClfEqualiser *eq, gint tiles_x, gint tiles_y);

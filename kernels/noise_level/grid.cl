/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Holds what both kernels of the noise level use. */

#pragma once

#include "lib/prelude.cl"
#include "noise_level/args.h"

#define FOR_EACH(i, count) \
  for (int i = get_local_id (0); i < (count); i += get_local_size (0))

/* Indexing the arguments with a variable would copy them to slow memory. */
INLINE ClfPatchGrid
grid_of_plane (const ClfNoiseLevelArgs *a, int plane)
{
  ClfPatchGrid grid = a->grids[0];

  UNROLL
  for (int i = 1; i < 4; i++) {
    const ClfPatchGrid *other = &a->grids[i];
    const bool is_own = i == plane;

    grid.rows.offset = is_own ? other->rows.offset : grid.rows.offset;
    grid.rows.stride = is_own ? other->rows.stride : grid.rows.stride;
    grid.width = is_own ? other->width : grid.width;
    grid.height = is_own ? other->height : grid.height;
    grid.step = is_own ? other->step : grid.step;
    grid.across = is_own ? other->across : grid.across;
    grid.down = is_own ? other->down : grid.down;
    grid.has_bands = is_own ? other->has_bands : grid.has_bands;
  }
  return grid;
}

/* Returns 1 / `count`, or 0. A float division may round differently on each
 * device, and thresholds would then fall differently too. */
INLINE float
inverse_of_count (float count)
{
  return count > 0 ? (0x40000000 / (int) count) * 0x1p-30f : 0;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets the same code work on a tile of 2x2 cells on a CPU and on a GPU.
 *
 * On a CPU one work-item takes a whole row of tiles. On a GPU a work-group of
 * 32 takes one tile: eight work-items for each cell, or one for each unit of a
 * network's layer. */

#pragma once

#include "denoise/work_planes.cl"

#if CPU_SHAPE
#define TILE_ITEMS 1
#define FOR_OWN_TILES(x, a) for (int x = 0; x < (a).across / 2; x++)
#define FOR_OWN_CELLS(cell) \
  _Pragma ("unroll 1") for (int cell = 0; cell < 4; cell++)
#define FOR_OWN_ITEMS(i, count) \
  UNROLL \
  for (int i = 0; i < (count); i++)
#define TILE_SYNC()
#else
#define TILE_ITEMS 32
#define ONCE(i, value) for (int i = (value), once = 1; once; once = 0)
#define FOR_OWN_TILES(x, a) ONCE (x, (a).row_group)
#define FOR_OWN_CELLS(cell) ONCE (cell, get_local_id (0) / 8)
#define FOR_OWN_ITEMS(i, count) \
  for (int i = get_local_id (0); i < (count); i += TILE_ITEMS)
#define TILE_SYNC() barrier (CLK_LOCAL_MEM_FENCE)
#endif

#define IS_FIRST_ITEM (get_local_id (0) == 0)

/* Returns the index of tile (x, y), or of the nearest one that exists. */
INLINE int
tile_near (int x, int y, const ClfDenoiseArgs *a)
{
  return clamp (y, 0, a->down / 2 - 1) * (a->across / 2) +
      clamp (x, 0, a->across / 2 - 1);
}

/* Returns the index of the first sample of one of a tile's cells. */
INLINE int
cell_corner (int x, int y, int cell, const ClfDenoiseArgs *a)
{
  return 8 * ((2 * y + cell / 2) * 8 * a->across + 2 * x + cell % 2);
}

/* These two reduce the slices that a tile's four cells have stored. */

INLINE float
sum_over_tile (const local float *slices)
{
  const float16 sums = vload16 (0, slices) + vload16 (1, slices);

  return sum_of (sums.lo + sums.hi);
}

INLINE float
highest_in_tile (const local float *slices)
{
  const float16 highest = AT_LEAST (vload16 (0, slices), vload16 (1, slices));

  return highest_of (AT_LEAST (highest.lo, highest.hi));
}

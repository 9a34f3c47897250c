/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes the bucket of each sample of a tile, as the first of the kernels of
 * slide.cl. For deep samples it copies the tile's keys to the scratch memory,
 * and then sorts them. */

#pragma once

#include "rank/keys.cl"
#include "rank/sliding/tile_sort.cl"

/* The first axis of the launch is the tile. A work-item takes eight samples of
 * a row at a time. */
KERNEL (GROUP, 1)
void
make_buckets (const global uchar *restrict src, global uchar *scratch,
    ClfRankArgs args)
{
  const ClfRankArgs a = lane_args (&args, get_group_id (0));
  const Tile tile = tile_at (scratch, get_group_id (0), &a);
  const KeyMap map = make_key_map (&a, false);
  const int2 start = tile.origin - (int2) (a.window.rx, a.window.ry);

#if DEEP
  uint valid = 0;
  uint lowest = ~0u;
  uint highest = 0;
#endif

  /* One work-group sorts a whole tile. 8-bit samples need no sort, so several
   * work-groups share their tile, along the second axis. */
  const uint items = GROUP * get_num_groups (1);
  for (uint at = (get_group_id (1) * GROUP + get_local_id (0)) * 8;
       at < tile.size; at += items * 8) {
    const int x = start.x + at % a.pitch;
    const int y = start.y + at / a.pitch;
    sample run[8];

    /* Without the border's branches, the eight loads overlap. */
    if (x >= 0 && x + 8 <= a.width && y >= 0 && y < a.height) {
      UNROLL
      for (int i = 0; i < 8; i++)
        run[i] =
            to_key (load_sample (ROW (src, a.src, y), (x + i) * a.step), map);
    } else {
      UNROLL
      for (int i = 0; i < 8; i++)
        run[i] = load_key (src, x + i, y, &a, map);
    }

#if DEEP
    UNROLL
    for (int i = 0; i < 8; i++) {
      if (run[i] <= map.last_valid) {
        valid++;
        lowest = min (lowest, (uint) run[i]);
        highest = max (highest, (uint) run[i]);
      }
    }
    /* The sort overwrites this for the valid samples. */
    *(global uint2 *) (tile.buckets + at) = HOLE_BUCKET * 0x01010101u;
#if IS_FLOAT
    *(global uint8 *) (tile.keys + at) = vload8 (0, run);
#else
    *(global ushort8 *) (tile.keys + at) = vload8 (0, run);
#endif
#else
    *(global uchar8 *) (tile.buckets + at) =
        min (vload8 (0, run), (uchar8) add_sat (map.last_valid, (uchar) 1));
#endif
  }

#if DEEP
  /* The work-items pool their lowest key, their highest, and their numbers of
   * valid samples. */
  local uint sums[GROUP];
  local uint bins[SORT_COUNTERS];
  local uint totals[3];
  if (get_local_id (0) == 0)
    vstore3 ((uint3) (~0u, 0, 0), 0, totals);
  GROUP_SYNC ();
  atomic_min (&totals[0], lowest);
  atomic_max (&totals[1], highest);
  atomic_add (&totals[2], valid);
  GROUP_SYNC ();
  valid = totals[2];

  /* This is the smallest size that keeps the valid samples below
   * HOLE_BUCKET. */
  const uint bucket_size =
      max (DIV_UP (valid, HOLE_BUCKET * SEARCH_WIDTH), 1u) * SEARCH_WIDTH;
  const Sort sort = { tile, a.pitch, valid, totals[0], totals[1],
    1.0f / bucket_size };
  sort_tile (&sort, bins, sums);
  if (get_local_id (0) == 0) {
    *tile.header = (Header){ bucket_size, valid };
    for (uint rank = valid; rank % SEARCH_WIDTH; rank++)
      tile.sorted[rank] = NOWHERE;
  }
#endif
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts the levels of a frame, or of each of its tiles. */

#pragma once

#include "lib/scan.cl"
#include "histeq/pixel_io.cl"
#include "histeq/clahe/bins.cl"

/* A tile's rows are too short for a CPU's own prefetcher. */
#if CPU_SHAPE
#define PREFETCH(address) __builtin_prefetch ((const void *) (size_t) (address))
#else
#define PREFETCH(address) (void) 0
#endif

/* Runs `VISIT (pixel, place_in_span)` on this work-group's rows of a tile. The
 * second axis of the launch divides the rows. Where the tile reaches beyond the
 * frame, the frame is mirrored. */
#define VISIT_TILE(src, tile, a, VISIT) \
  do { \
    const int left = (a)->left + (tile) % (a)->tiles_x * (a)->tile_width; \
    const int top = (a)->top + (tile) / (a)->tiles_x * (a)->tile_height; \
    const int right = left + (a)->tile_width; \
    const int whole_end = min (right, (a)->planes.width) - SPAN; \
    const int share = DIV_UP ((a)->tile_height, (int) get_num_groups (1)); \
    const int first = get_group_id (1) * share; \
    for (int row = first + (int) get_local_id (0) / ITEMS_X; \
         row < min (first + share, (a)->tile_height); row += ITEMS_Y) { \
      const int y = \
          border_index (top + row, (a)->planes.height, CLF_BORDER_MIRROR); \
      for (int x = (left / SPAN + (int) get_local_id (0) % ITEMS_X) * SPAN; \
           x < right; x += ITEMS_X * SPAN) { \
        if (x >= left && x <= whole_end) { \
          const Span span = load_span (src, x, y, &(a)->planes); \
          if ((a)->tiles_x > 1) \
            PREFETCH (ROW (src, (a)->planes.src[0], y + 3) + \
                x * STEP * SAMPLE_BYTES); \
          UNROLL \
          for (int i = 0; i < SPAN; i++) \
            VISIT (span.pixel[i], i); \
        } else { \
          for (int at = max (x, left); at < min (x + SPAN, right); at++) \
            VISIT (load_pixel (src, \
                       border_index (at, (a)->planes.width, \
                           CLF_BORDER_MIRROR), \
                       y, &(a)->planes), \
                0); \
        } \
      } \
    } \
  } while (0)

/* Adds each tile's pixels to its CLF_TILE_BINS counts. Local memory has
 * several copies of those, so that a flat frame does not contend for one. */
KERNEL (GROUP, 1)
void
count_bins (const global uchar *restrict src, global uint *counts,
    const global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  local uint bins[CLF_TILE_BINS * BIN_COPIES];
  const int item = get_local_id (0);

  for (int i = item; i < CLF_TILE_BINS * BIN_COPIES; i += GROUP)
    bins[i] = 0;
  GROUP_SYNC ();

#define COUNT_BIN(pixel, i) \
  do { \
    const int level = level_of (pixel, &a); \
    const uint bin = DEEP ? place_of (max (level, 0), mapping) >> 8 : level; \
    if (!DEEP || level >= 0) \
      count_one (&bins[GROUP > 1 ? bin * BIN_COPIES + item % BIN_COPIES \
                                 : (i) % BIN_COPIES * CLF_TILE_BINS + bin]); \
  } while (0)
  VISIT_TILE (src, (int) get_group_id (2), &a, COUNT_BIN);
  GROUP_SYNC ();

  for (int bin = item; bin < CLF_TILE_BINS; bin += GROUP) {
    uint sum = 0;
    for (int copy = 0; copy < BIN_COPIES; copy++)
      sum += bins[GROUP > 1
              ? bin * BIN_COPIES + (copy + bin / (32 / BIN_COPIES)) % BIN_COPIES
              : copy * CLF_TILE_BINS + bin];
    if (sum)
      atomic_add (&counts[get_group_id (2) * CLF_TILE_BINS + bin], sum);
  }
}

#if DEEP
/* Counts every level. Local memory counts the levels around one of the
 * work-group's own pixels, and most deep cameras use no others. */
KERNEL (GROUP, 1)
void
count_levels (const global uchar *restrict src, global uint *counts,
    const global ClfHisteqMapping *unused, ClfHisteqArgs a)
{
  local uint bins[LOCAL_LEVELS];
  const int n_bins = min (LOCAL_LEVELS, N_LEVELS);
  const int middle = a.top +
      a.tile_height * (int) get_group_id (1) / (int) get_num_groups (1);
  const int typical =
      level_of (load_pixel (src, a.left + a.tile_width / 2, middle, &a.planes),
          &a);
  const int lowest = clamp (typical - n_bins / 2, 0, N_LEVELS - n_bins);

  for (int i = get_local_id (0); i < n_bins; i += GROUP)
    bins[i] = 0;
  GROUP_SYNC ();

#define COUNT_LEVEL(pixel, i) \
  do { \
    const int level = level_of (pixel, &a); \
    if ((uint) (level - lowest) < (uint) n_bins) \
      count_one (&bins[level - lowest]); \
    else if (level >= 0) \
      atomic_inc (&counts[level]); \
  } while (0)
  VISIT_TILE (src, 0, &a, COUNT_LEVEL);
  GROUP_SYNC ();

  for (int i = get_local_id (0); i < n_bins; i += GROUP) {
    if (bins[i])
      atomic_add (&counts[lowest + i], bins[i]);
  }
}
#endif

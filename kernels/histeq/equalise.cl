/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program equalises histograms, over the whole frame or tile by tile
 * (CLAHE). docs/equalising.md describes its steps, and which kernels a frame
 * takes. Its folders hold:
 *
 *   count/   the histograms
 *   global/  the global method's table
 *   clahe/   the tables of the tiles
 *   apply/   the kernels that take the pixels through those tables
 *
 * A launch takes longer than making a table does. So the last work-group to
 * finish counting a small histogram goes on to make its table.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP          the number of work-items in a work-group
 *   DEEP_GRAY      whether the gain control places CLAHE's bins
 *   CHANNELS       1, or 3 for RGB
 *   STEP           the number of samples from one pixel to the next
 *   SPAN           the number of pixels that a work-item loads at a time
 *   ALIGNED_SPANS  whether a GPU loads a span in aligned parts of 16 bytes
 *   WHOLE_PIXELS   whether a CPU reads and writes all of interleaved RGB pixels
 *   CHANNEL_LANES  with either of those, each channel's lane, in two bits
 *   ITEMS_X        the number of a GPU's work-items that share a row
 *   BAND           the number of levels that a GPU has local counters for
 *   LARGE_GROUP    the number of work-items that share those counters
 *   BIN_COPIES     the number of copies that local memory has of 256 bins
 *   ONE_LAUNCH     whether one kernel can both count a frame and map it
 *   LOADS_SEE_ATOMICS
 *                  whether it may poll with volatile loads, and not atomics */

#include "histeq/apply/cpu.cl"
#include "histeq/apply/gpu.cl"
#include "histeq/clahe/table.cl"
#include "histeq/count/gather.cl"
#include "histeq/count/large_histogram.cl"
#include "histeq/global/one_launch.cl"
#include "histeq/global/table_8_bit.cl"
#include "histeq/global/table_deep.cl"

#if N_BLOCKS == 1
/* Counts a frame that has one block of levels. Unless the gain control has to
 * run first, this also makes the global method's table. */
KERNEL (GROUP, 1)
void
count_levels (const global uchar *restrict src, global uint *counts,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint counters[COUNTERS (N_LEVELS)];
  local TableScratch scratch;
  Histogram histogram = { EVEN_BINS, N_LEVELS, counters };
  uint own[OWN_LEVELS];

  clear_counters (counters, COUNTERS (N_LEVELS));
  count_frame (&histogram, src, mapping, &a);
  if (!gather_counts (counters, N_LEVELS, counts, own))
    return;

  drop_holes (own, FIRST_OWN_LEVEL, OWN_LEVELS, &a);
  store_sums (&mapping->gain.counts, own, scratch.scan);
  GROUP_SYNC ();
  if (!a.uses_gain)
    make_table_block (mapping, &scratch, &a);
}
#endif

/* This has a work-group for each block of levels. */
KERNEL (GROUP, 1)
void
make_table (global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local TableScratch scratch;

  make_table_block (mapping, &scratch, &a);
}

/* Counts the bins of CLAHE's tiles, and makes their tables. */
KERNEL (GROUP, 1)
void
count_tiles (const global uchar *restrict src, global uint *counts,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint counters[COUNTERS (CLF_TILE_BINS)];
  local TileScratch scratch;
  const int slice = get_group_id (0);
  const int n_slices = get_num_groups (0);
  uint own[OWN_BINS];

  clear_counters (counters, COUNTERS (CLF_TILE_BINS));
  if (has_uneven_bins (&mapping->gain)) {
    Histogram placed = { PLACED_BINS, CLF_TILE_BINS, counters,
      .places = UNEVEN_PLACES (&mapping->gain) };
    count_slice (&placed, src, slice, n_slices, &a);
  } else {
    Histogram even = { EVEN_BINS, CLF_TILE_BINS, counters };
    count_slice (&even, src, slice, n_slices, &a);
  }
  if (!gather_counts (counters, CLF_TILE_BINS, counts, own))
    return;

  drop_holes (own, FIRST_OWN_BIN, OWN_BINS, &a);
  make_tile_table (mapping, OWN_TILE, own, &scratch, &a);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program equalises histograms. Its kernels count the levels, survey the
 * counts, turn them into tables, and take the pixels through those.
 *
 * A launch takes longer than most of these steps. So a kernel goes on from one
 * step to the next, until it needs what other work-groups have stored.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP           the number of work-items in a work-group
 *   LARGE_GROUP     the same, where a GPU counts many levels
 *   CHANNELS        1, or 3 for RGB
 *   STEP            the number of samples from one pixel to the next
 *   SPAN            the number of pixels that a work-item takes at a time
 *   ALIGNED_SPANS   whether a span is 4 or 16 bytes, and aligned to that
 *   CHANNEL_PLACES  each channel's place in such a span's pixel, in two bits
 *   ITEMS_X         the number of work-items that share a row
 *   BAND            the number of levels that local memory has words for
 *   MOVING_BINS     whether CLAHE's bins follow the levels in use
 *   BLOCK           the number of levels that a work-group takes
 *   CELLS_BY_PIXELS whether CLAHE maps single pixels, and not spans
 *   ONE_LAUNCH      whether one kernel both counts a frame and maps it */

#include "histeq/histogram.cl"
#include "histeq/deep_histogram.cl"
#include "histeq/survey/level_sums.cl"
#include "histeq/survey/quantiles.cl"
#include "histeq/survey/curves.cl"
#include "histeq/global_table.cl"
#include "histeq/clahe/moving_bins.cl"
#include "histeq/clahe/table.cl"
#include "histeq/apply.cl"
#include "histeq/one_launch.cl"

#if N_BLOCKS == 1
/* The last work-group to finish counting makes the global method's table,
 * unless that has to wait for a survey. */
KERNEL (GROUP, 1)
void
count_levels (const global uchar *restrict src, global uint *counts,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint counters[COUNTERS (N_LEVELS)];
  local uint scratch[TABLE_SCRATCH];
  uint own[OWN_LEVELS];

  clear_counters (counters, COUNTERS (N_LEVELS));
#define COUNT_LEVEL(level, i) count_in_bin (counters, N_LEVELS, level, i)
  VISIT_FRAME (src, mapping, &a, COUNT_LEVEL);

  if (gather_counts (counters, N_LEVELS, counts, own)) {
    drop_holes (own, FIRST_OWN_LEVEL, OWN_LEVELS, &a);
    if (a.is_surveyed)
      store_counts (&mapping->survey, scratch, own);
    else
      table_from_counts (mapping, own, scratch, &a);
  }
}
#else
/* This kernel and the next three have a work-group for each block of levels. */
KERNEL (GROUP, 1)
void
sum_counts (global uint *restrict counts,
    global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  uint own[OWN_LEVELS];

  take_counts (counts, own, &a);
  store_counts (&mapping->survey, scratch, own);
}
#endif

KERNEL (GROUP, 1)
void
survey_scene (global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  local Scene scene;

  measure_scene (&scene, scratch, mapping, &a);
  sum_steps (&scene, scratch, &mapping->survey, &a);
  if (OWN_BLOCK == 0 && a.follows_shift)
    measure_shift (&scene, mapping, &a);
}

KERNEL (GROUP, 1)
void
make_curves (global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  local BlockStarts starts[2];
  Curves curves;

  store_curves (&curves, starts, scratch, &mapping->survey, &a);
  if (MOVING_BINS && a.is_clahe)
    place_bins (mapping, &curves, &a);
  else if (DEEP && !a.is_clahe && a.clip_limit)
    clip_counts (&mapping->survey, &curves, scratch, &a);
}

KERNEL (GROUP, 1)
void
make_table (global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint scratch[TABLE_SCRATCH];

  table_from_survey (mapping, scratch, &a);
}

/* Counts the bins of CLAHE's tiles. The last work-group to finish a tile makes
 * its cells. */
KERNEL (GROUP, 1)
void
count_tiles (const global uchar *restrict src, global uint *counts,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint counters[COUNTERS (CLF_TILE_BINS)];
  local uint scratch[GROUP];
  local float past[CLF_TILE_EDGES];
  const bool is_uneven = has_uneven_bins (mapping);
  uint own[OWN_BINS];
  float shares[OWN_BINS + 1];

  /* These loads overlap with those of the pixels. */
  for (int i = 0; i <= OWN_BINS; i++)
    shares[i] = share_below (FIRST_OWN_BIN + i, mapping, &a);
  clear_counters (counters, COUNTERS (CLF_TILE_BINS));
#define EVEN_BIN(level) ((uint) (level) / FIXED_BIN_LEVELS)
#define UNEVEN_BIN(level) BINS (mapping)[level]
#define COUNT_BIN(bin, i) count_in_bin (counters, CLF_TILE_BINS, bin, i)
  if (is_uneven)
    VISIT_SLICE (src, get_group_id (0), get_num_groups (0), &a, UNEVEN_BIN,
        COUNT_BIN);
  else
    VISIT_SLICE (src, get_group_id (0), get_num_groups (0), &a, EVEN_BIN,
        COUNT_BIN);

  if (is_uneven)
    fill_places (mapping, &a);
  if (gather_counts (counters, CLF_TILE_BINS, counts, own))
    make_cells (mapping, OWN_TILE, own, shares, past, scratch, &a);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Equalises one 8-bit channel globally in one launch, as a launch costs about
 * as much as the pixels of a 1080p frame do.
 *
 * Work-groups take slices of the frame in turn and count them. They wait until
 * all slices are counted. Then each makes the table for itself and maps its own
 * slices, which are still in its cache. A work-group thus waits only for those
 * that have started, so it does not matter how many the device runs at once. */

#pragma once

#include "histeq/apply/table.cl"
#include "histeq/count/gather.cl"
#include "histeq/count/slice_gpu.cl"
#include "histeq/global/table_8_bit.cl"

#if ONE_LAUNCH
/* These counters follow the counts of the levels. Work-groups poll the second,
 * so it has a cache line to itself. */
#define SLICES_TAKEN(counts) shared_count (counts, N_LEVELS)
#define SLICES_COUNTED(counts) (SLICES_TAKEN (counts) + 4 * CLF_COUNT_CHUNK)
#define GROUPS_FINISHED(counts) (SLICES_TAKEN (counts) + 1)

INLINE uint
read_shared (volatile global uint *count)
{
  return LOADS_SEE_ATOMICS ? *count : atomic_or (count, 0);
}

/* Counts slices until none is left. Lists them in `taken`, and returns how many
 * they are. */
ALWAYS_INLINE uint
count_free_slices (const global uchar *src, global uint *counts,
    local uint *counters, local uint *taken, const ClfHisteqArgs *a)
{
  const uint n_slices = get_num_groups (0);
  const bool is_leader = get_local_id (0) == 0;
  Histogram histogram = { EVEN_BINS, N_LEVELS, counters };
  uint n_taken = 0;

  if (is_leader)
    taken[0] = atomic_inc (SLICES_TAKEN (counts));
  clear_counters (counters, COUNTERS (N_LEVELS));
  for (; taken[n_taken] < n_slices; n_taken++) {
    count_slice (&histogram, src, taken[n_taken], n_slices, a);
    GROUP_SYNC ();

    /* The leader asks early, so that this atomic overlaps with the others. */
    const uint next = is_leader ? atomic_inc (SLICES_TAKEN (counts)) : 0;
    share_counts (counters, N_LEVELS, counts);
    if (is_leader)
      taken[n_taken + 1] = next;
    GROUP_SYNC ();
    if (is_leader)
      atomic_inc (SLICES_COUNTED (counts));
    clear_counters (counters, COUNTERS (N_LEVELS));
  }
  return n_taken;
}

/* Takes one slice of the whole frame through the table. */
INLINE void
map_slice (const global uchar *restrict src, global uchar *restrict dst,
    const local Entry *table, uint slice, const ClfHisteqArgs *a)
{
  Walk walk = start_walk (DIV_UP ((uint) a->planes.width, RUN),
      a->planes.height, slice, get_num_groups (0));

  NO_UNROLL
  for (; walk.index < walk.end; step_on (&walk)) {
    const int x = walk.at.x * RUN;

    if (x + RUN <= a->planes.width) {
      UNROLL
      for (int done = 0; done < RUN; done += SPAN)
        span_through_table (src, dst, x + done, walk.at.y, table, a);
    } else {
      row_end_through_table (src, dst, x, walk.at.y, table, a);
    }
  }
}

KERNEL (GROUP, 1)
void
count_and_apply (const global uchar *restrict src, global uchar *restrict dst,
    global uint *counts, global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint counters[COUNTERS (N_LEVELS)];
  local TableScratch scratch;
  local uint taken[CLF_MAX_SLICES + 1];
  local Entry table[N_LEVELS];
  const bool is_leader = get_local_id (0) == 0;
  const uint n_taken = count_free_slices (src, counts, counters, taken, &a);
  uint own[OWN_LEVELS];
  float targets[OWN_LEVELS];

  while (is_leader &&
      read_shared (SLICES_COUNTED (counts)) < get_num_groups (0))
    continue;
  GROUP_SYNC ();
  for (int i = 0; i < OWN_LEVELS; i++)
    own[i] = read_shared (shared_count (counts, FIRST_OWN_LEVEL + i));
  drop_holes (own, FIRST_OWN_LEVEL, OWN_LEVELS, &a);
  equalise_levels (own, targets, &scratch, &a);

  const uint n_finished = is_leader ? atomic_inc (GROUPS_FINISHED (counts)) : 0;
  for (int i = 0; i < OWN_LEVELS; i++) {
    const int level = FIRST_OWN_LEVEL + i;

    table[level] = table_entry (level, targets[i], &a);
    /* Smoothing may start with the next frame. */
    if (get_group_id (0) == 0)
      mapping->targets[a.turn][level] = targets[i];
  }
  GROUP_SYNC ();

  for (uint i = 0; i < n_taken; i++)
    map_slice (src, dst, table, taken[i], &a);

  /* The last work-group to have read the counts zeroes them again. */
  if (is_leader)
    scratch.scan[0] = n_finished;
  GROUP_SYNC ();
  const bool is_last = scratch.scan[0] == get_num_groups (0) - 1;
  for (int i = get_local_id (0); is_last && i < N_LEVELS; i += GROUP)
    atomic_and (shared_count (counts, i), 0);
  if (is_last && is_leader) {
    atomic_and (SLICES_TAKEN (counts), 0);
    atomic_and (SLICES_COUNTED (counts), 0);
    atomic_and (GROUPS_FINISHED (counts), 0);
  }
}
#endif

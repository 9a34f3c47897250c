/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts a frame that has more levels than one block. */

#pragma once

#include "histeq/histogram.cl"

#if N_BLOCKS > 1 && CPU_SHAPE
/* Each work-group has its own copy of the counts, because adding them up with
 * atomics would take longer than counting. */
KERNEL (GROUP, 1)
void
count_levels (const global uchar *restrict src, global uint *restrict counts,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  global uint *own = counts + get_group_id (0) * N_LEVELS;

#define COUNT_LEVEL(level, i) own[level]++
  VISIT_FRAME (src, mapping, &a, COUNT_LEVEL);
}
#elif N_BLOCKS > 1
#define PACKED_PASSES DIV_UP (N_LEVELS / BAND - 1, 4)

/* Counts a level in one of four bands, which each have one byte of the words. A
 * byte that overflows carries into the next, and `counts` makes up for both. */
INLINE void
count_in_byte (local uint *counters, global uint *counts, uint level,
    uint above)
{
  uint byte = above / BAND;
  const uint old = atomic_add (&counters[above % BAND], 1u << 8 * byte);

  if ((old >> 8 * byte & 0xff) < 0xff)
    return;
  NO_UNROLL
  do {
    atomic_add (&counts[level], 256);
    level = (level + BAND) % N_LEVELS;
    if (++byte < 4)
      atomic_dec (&counts[level]);
  } while (byte < 4 && (old >> 8 * byte & 0xff) == 0xff);
}

/* Moves the counters of `n_bands` from the level `lowest` on to `counts`. */
INLINE void
flush_bands (local uint *counters, global uint *counts, uint lowest,
    int n_bands)
{
  for (int i = get_local_id (0); i < BAND; i += LARGE_GROUP) {
    const uint word = counters[i];

    counters[i] = 0;
    UNROLL
    for (int band = 0; band < n_bands; band++) {
      const uint count = n_bands == 1 ? word : word >> 8 * band & 0xff;
      if (count > 0)
        atomic_add (&counts[(lowest + band * BAND + i) % N_LEVELS], count);
    }
  }
}

/* Returns the first level of the band around one of the work-group's pixels. */
INLINE uint
typical_band (const global uchar *src, const ClfHisteqArgs *a)
{
  const int row = a->tile_height * (uint) get_group_id (0) /
      (uint) get_num_groups (0);
  const Pixel typical =
      load_pixel (src, a->left + a->tile_width / 2, a->top + row, &a->planes);

  /* The band starts at a whole line of the cache. */
  return (level_of (typical, a) - BAND / 2) & ~31;
}

/* A work-group first counts the band around one of its own pixels, and most
 * deep cameras use no other. Each further pass over its slice takes four bands,
 * whose counts are smaller. The levels wrap around from the last to the first.
 *
 * On a small frame those passes would take longer than the pixels do. There
 * each slice has a work-group for every band, which counts nothing else. */
KERNEL (LARGE_GROUP, 1)
void
count_levels (const global uchar *restrict src, global uint *counts,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint counters[BAND];
  local uint is_wide;
  const uint slice = (uint) get_group_id (0) / a.n_bands;
  const uint n_slices = (uint) get_num_groups (0) / a.n_bands;
  const uint lowest = a.n_bands > 1 ? (uint) get_group_id (0) % a.n_bands * BAND
                                    : typical_band (src, &a);
  uint farthest = 0;

  if (get_local_id (0) == 0)
    is_wide = false;
  clear_counters (counters, BAND);

#define COUNT_FIRST_BAND(level, i) \
  do { \
    const uint above = ((level) -lowest) % N_LEVELS; \
    farthest = max (farthest, above); \
    if (above < BAND) \
      atomic_inc (&counters[above]); \
  } while (0)
  VISIT_SLICE (src, slice, n_slices, &a, SAME_LEVEL, COUNT_FIRST_BAND);
  if (farthest >= BAND && a.n_bands == 1)
    atomic_or (&is_wide, true);
  GROUP_SYNC ();
  flush_bands (counters, counts, lowest, 1);

#define COUNT_FOUR_BANDS(level, i) \
  do { \
    const uint above = ((level) -lowest) % N_LEVELS - start; \
    if (above < 4 * BAND) \
      count_in_byte (counters, counts, level, above); \
  } while (0)
  NO_UNROLL
  for (int pass = 0; pass < (is_wide ? PACKED_PASSES : 0); pass++) {
    const uint start = (1 + 4 * pass) * BAND;

    GROUP_SYNC ();
    if (farthest >= start)
      VISIT_SLICE (src, slice, n_slices, &a, SAME_LEVEL, COUNT_FOUR_BANDS);
    GROUP_SYNC ();
    flush_bands (counters, counts, lowest + start, 4);
  }
}
#endif

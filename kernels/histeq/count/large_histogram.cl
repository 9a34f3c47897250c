/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts a frame that has more levels than one block, into global memory. A CPU
 * and a GPU each have a kernel for that, and sum_counts() follows both. */

#pragma once

#include "levels/sums.cl"
#include "histeq/count/slice_cpu.cl"
#include "histeq/count/slice_gpu.cl"

#if N_BLOCKS > 1 && CPU_SHAPE
/* Each work-group has its own copy of the counts, because adding to shared ones
 * with atomics would take longer than counting. */
KERNEL (GROUP, 1)
void
count_in_copies (const global uchar *restrict src, global uint *restrict counts,
    global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  Histogram own = { GLOBAL_LEVELS,
    .counts = counts + get_group_id (0) * N_LEVELS };

  count_frame (&own, src, mapping, &a);
}
#endif

#if N_BLOCKS > 1 && !CPU_SHAPE
/* Returns the first level of the band around one of the slice's pixels. */
INLINE uint
typical_band (const global uchar *src, const ClfHisteqArgs *a)
{
  const int row = a->tile_height * (uint) get_group_id (0) /
      (uint) get_num_groups (0);
  const Pixel typical =
      load_pixel (src, a->left + a->tile_width / 2, a->top + row, &a->planes);

  /* Its counts in global memory start at a whole cache line. */
  return (level_of (typical, a) - BAND / 2) & ~31;
}

/* Moves the counters of `n_bands` from the level `first` on to `counts`. */
INLINE void
flush_bands (local uint *counters, global uint *counts, uint first, int n_bands)
{
  for (int i = get_local_id (0); i < BAND; i += LARGE_GROUP) {
    const uint word = counters[i];

    counters[i] = 0;
    UNROLL
    for (int band = 0; band < n_bands; band++) {
      const uint count = n_bands == 1 ? word : word >> 8 * band & 0xff;
      if (count > 0)
        atomic_add (&counts[(first + band * BAND + i) % N_LEVELS], count);
    }
  }
}

/* Local memory has 32-bit counters for one band of BAND levels. A work-group
 * first counts the band around one of its own pixels, and most deep cameras use
 * no other. If its slice has more levels, each further pass over it counts four
 * bands, in a byte of the counters each. */
KERNEL (LARGE_GROUP, 1)
void
count_in_bands (const global uchar *restrict src, global uint *counts,
    ClfHisteqArgs a)
{
  local uint counters[BAND];
  local uint is_wide; /* The slice has levels outside the first band. */
  const uint slice = get_group_id (0);
  const uint n_slices = get_num_groups (0);
  Histogram words = { BAND_OF_WORDS, BAND, counters,
    .first = typical_band (src, &a) };

  if (get_local_id (0) == 0)
    is_wide = false;
  clear_counters (counters, BAND);
  count_slice (&words, src, slice, n_slices, &a);
  if (words.farthest >= BAND)
    atomic_or (&is_wide, true);
  GROUP_SYNC ();
  flush_bands (counters, counts, words.first, 1);

  NO_UNROLL
  for (int done = BAND; done < (is_wide ? N_LEVELS : 0); done += 4 * BAND) {
    Histogram bytes = { BANDS_OF_BYTES, min (4 * BAND, N_LEVELS - done),
      counters, counts, .first = words.first + done };

    GROUP_SYNC ();
    if (words.farthest >= done)
      count_slice (&bytes, src, slice, n_slices, &a);
    GROUP_SYNC ();
    flush_bands (counters, counts, bytes.first, 4);
  }
}
#endif

#if N_BLOCKS > 1
/* Adds up the copies of the counts, stores their running sums, and zeroes them
 * for the next frame. It has a work-group for each block of levels. */
KERNEL (GROUP, 1)
void
sum_counts (global uint *restrict counts,
    global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  local uint scratch[GROUP];
  uint own[OWN_LEVELS];

  for (int i = 0; i < OWN_LEVELS; i++)
    own[i] = 0;
  for (int copy = 0; copy < a.n_copies; copy++) {
    global uint *part = counts + copy * N_LEVELS + FIRST_OWN_LEVEL;
    uint any = 0;

    for (int i = 0; i < OWN_LEVELS; i++) {
      own[i] += part[i];
      any |= part[i];
    }
    for (int i = 0; any && i < OWN_LEVELS; i++)
      part[i] = 0;
  }
  store_sums (&mapping->gain.counts, own, scratch);
}
#endif

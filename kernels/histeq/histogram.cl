/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts the levels of a frame, or of each of its tiles. The first axis of a
 * launch divides a tile into slices, and the other two choose the tile. */

#pragma once

#include "lib/scan.cl"
#include "histeq/pixel_io.cl"
#include "histeq/clahe/bins.cl"

#define OWN_TILE ((int2) (get_group_id (1), get_group_id (2)))

#define TILE_LEFT(a) ((a)->left + OWN_TILE.x * (a)->tile_width)
#define TILE_TOP(a) ((a)->top + OWN_TILE.y * (a)->tile_height)

#define VISIT_SPAN(src, x, y, a, VISIT, checks_holes) \
  do { \
    const Span span = load_span (src, x, y, &(a)->planes); \
    UNROLL \
    for (int i = 0; i < SPAN; i++) { \
      const int level = any_level_of (span.pixel[i], a); \
      if (!(checks_holes) || !is_hole (level, a)) \
        VISIT (level, i); \
    } \
  } while (0)

#define VISIT_PIXELS(src, first, end, y, a, VISIT) \
  NO_UNROLL \
  for (int i = first; i < (end); i++) { \
    const int column = border_index (i, (a)->planes.width, CLF_BORDER_MIRROR); \
    const int level = level_of (load_pixel (src, column, y, &(a)->planes), a); \
    if (level >= 0) \
      VISIT (level, 0); \
  }

/* VISIT_SLICE runs `VISIT (level, place_in_span)` on one slice of this
 * work-group's tile, except for deep holes. Where the tile reaches beyond the
 * frame, the frame is mirrored. */
#if CPU_SHAPE
/* A tile's rows are too short for a CPU's own prefetcher. */
#define PREFETCH(src, x, y, a) \
  __builtin_prefetch ((const void *) (size_t) (ROW (src, (a)->planes.src[0], \
                                                   (y) + 3) + \
      (size_t) (x) *STEP * SAMPLE_BYTES))

#define VISIT_SLICE(src, slice, n_slices, a, VISIT) \
  do { \
    const int right = TILE_LEFT (a) + (a)->tile_width; \
    const int whole_end = min (right, (a)->planes.width) - SPAN; \
    const int end = (a)->tile_height * ((slice) + 1) / (n_slices); \
    for (int row = (a)->tile_height * (slice) / (n_slices); row < end; \
         row++) { \
      const int y = border_index (TILE_TOP (a) + row, (a)->planes.height, \
          CLF_BORDER_MIRROR); \
      int x = TILE_LEFT (a); \
      if (may_have_holes (a)) { \
        for (; x <= whole_end; x += SPAN) { \
          PREFETCH (src, x, y, a); \
          VISIT_SPAN (src, x, y, a, VISIT, true); \
        } \
      } else { \
        for (; x <= whole_end; x += SPAN) { \
          PREFETCH (src, x, y, a); \
          VISIT_SPAN (src, x, y, a, VISIT, false); \
        } \
      } \
      VISIT_PIXELS (src, x, right, y, a, VISIT) \
    } \
  } while (0)
#else
/* Returns the place that lies `count` further on, in rows of `width`. */
INLINE uint2
advance (uint2 at, uint count, uint width)
{
  at += (uint2) (count % width, count / width);
  return at.x < width ? at : (uint2) (at.x - width, at.y + 1);
}

/* A work-item takes a run of this many pixels between two steps. */
#define RUN (SPAN < 4 ? 4 : SPAN)

/* The work-items go on from one row of aligned runs into the next, so none is
 * idle in a narrow tile. */
#define VISIT_SLICE(src, slice, n_slices, a, VISIT) \
  do { \
    const int left = TILE_LEFT (a); \
    const int right = left + (a)->tile_width; \
    const int whole_end = min (right, (a)->planes.width) - RUN; \
    const uint across = DIV_UP ((uint) right, RUN) - (uint) left / RUN; \
    const uint n_runs = across * (a)->tile_height; \
    const uint share = DIV_UP (n_runs, (uint) (n_slices)); \
    const uint end = min ((uint) ((slice) + 1) * share, n_runs); \
    const uint items = get_local_size (0); \
    uint index = get_local_id (0) + share * (slice); \
    NO_UNROLL \
    for (uint2 at = advance (0, index, across); index < end; \
         index += items, at = advance (at, items, across)) { \
      const int x = ((uint) left / RUN + at.x) * RUN; \
      const int y = border_index (TILE_TOP (a) + at.y, (a)->planes.height, \
          CLF_BORDER_MIRROR); \
      if (x >= left && x <= whole_end) { \
        UNROLL \
        for (int done = 0; done < RUN; done += SPAN) \
          VISIT_SPAN (src, x + done, y, a, VISIT, true); \
      } else { \
        VISIT_PIXELS (src, max (x, left), min (x + RUN, right), y, a, VISIT) \
      } \
    } \
  } while (0)
#endif

/* Does that for this work-group's part of the frame. A CPU's work-groups take
 * small slices in turn, which balances their load. */
#if CPU_SHAPE
#define VISIT_FRAME(src, mapping, a, VISIT) \
  FOR_EACH_TILE (slice, &(mapping)->next_slice, 8 * get_num_groups (0)) \
  VISIT_SLICE (src, slice, 8 * get_num_groups (0), a, VISIT)
#else
#define VISIT_FRAME(src, mapping, a, VISIT) \
  VISIT_SLICE (src, get_group_id (0), get_num_groups (0), a, VISIT)
#endif

/* Local memory has several copies of a small histogram, so that a flat frame
 * does not contend for one counter. NVIDIA's GPUs combine such counts. */
#define BIN_COPIES (NVIDIA ? 1 : 4)
#define COUNTERS(n_bins) \
  ((n_bins) > CLF_TILE_BINS * BIN_COPIES ? (n_bins) \
                                         : CLF_TILE_BINS * BIN_COPIES)
#define COPIES(n_bins) (COUNTERS (n_bins) / (n_bins))

INLINE local uint *
counter_of (local uint *counters, int n_bins, uint bin, uint copy)
{
  copy %= COPIES (n_bins);
  return counters +
      (GROUP > 1 ? bin * COPIES (n_bins) + copy : copy * n_bins + bin);
}

INLINE void
count_in_bin (local uint *counters, int n_bins, uint bin, int place_in_span)
{
  count_one (counter_of (counters, n_bins, bin,
      GROUP > 1 ? get_local_id (0) : place_in_span));
}

INLINE uint
sum_copies (local uint *counters, int n_bins, uint bin)
{
  uint sum = 0;

  /* Work-items start at different copies, and so in different banks. */
  for (int copy = 0; copy < COPIES (n_bins); copy++)
    sum += *counter_of (counters, n_bins, bin, copy + get_local_id (0) / 8);
  return sum;
}

INLINE void
clear_counters (local uint *counters, int count)
{
  for (int i = get_local_id (0); i < count; i += get_local_size (0))
    counters[i] = 0;
  GROUP_SYNC ();
}

/* Returns where the work-groups of a tile add up one of its bins. Atomics on
 * neighbouring addresses wait for each other, so the runs of bins lie apart. */
INLINE global uint *
shared_count (global uint *counts, uint bin)
{
  const uint tile = OWN_TILE.y * get_num_groups (1) + OWN_TILE.x;
  const uint n_tiles = get_num_groups (1) * get_num_groups (2);

  return counts +
      CLF_COUNT_RUN * (bin / CLF_COUNT_RUN * CLF_COUNT_PITCH (n_tiles) + tile) +
      bin % CLF_COUNT_RUN;
}

/* Adds this work-group's counters to those of the tile's other slices. Returns
 * true in the last work-group to do so, whose work-items then have the tile's
 * counts of their runs of bins in `own`. That one zeroes `counts` again.
 *
 * No work-group waits for another. They share only atomics, as OpenCL 1.2 makes
 * nothing else visible between them. Its fences need not order even those, but
 * an atomic that has returned its result has taken effect. */
ALWAYS_INLINE bool
gather_counts (local uint *counters, int n_bins, global uint *counts, uint *own)
{
  volatile local uint *results = counters;
  const int n_own = n_bins / GROUP;
  const int item = get_local_id (0);
  const uint n_slices = get_num_groups (0);
  const bool is_alone = n_slices == 1;

  GROUP_SYNC ();
  if (!is_alone) {
    uint result = 0;
    for (int i = 0; i < n_own; i++) {
      const uint sum = sum_copies (counters, n_bins, i * GROUP + item);
      if (sum > 0)
        result |= atomic_add (shared_count (counts, i * GROUP + item), sum);
    }
    results[item * COPIES (n_bins)] = result;
  }
  GROUP_SYNC ();
  if (!is_alone && item == 0)
    results[0] = atomic_inc (shared_count (counts, n_bins));
  GROUP_SYNC ();
  if (!is_alone && results[0] != n_slices - 1)
    return false;

  for (int i = 0; i < n_own; i++) {
    const int bin = item * n_own + i;
    own[i] = is_alone ? sum_copies (counters, n_bins, bin)
                      : atomic_xchg (shared_count (counts, bin), 0);
  }
  if (!is_alone && item == 0)
    atomic_xchg (shared_count (counts, n_bins), 0);
  return true;
}

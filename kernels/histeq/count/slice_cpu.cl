/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts a slice on a CPU, where it is some of the tile's rows. */

#pragma once

#include "histeq/count/histogram.cl"
#include "histeq/strips.cl"

#if CPU_SHAPE
/* A tile's rows are too short for the processor's own prefetcher. */
#define PREFETCHED_ROWS 3

/* Counts a row's whole spans from `x` to before `end`. Returns where the rest
 * starts. */
#if CHANNELS == 3
ALWAYS_INLINE int
count_spans (Histogram *histogram, const global uchar *src, int x, int end,
    int y, const ClfHisteqArgs *a)
{
  for (int n; (n = min (STRIP, (end - x) / SPAN * SPAN)) > 0; x += n) {
    int levels[STRIP];

    find_strip_levels (src, x, y, n, levels, a);
    for (const int *span = levels; span < levels + n; span += SPAN) {
      UNROLL
      for (int i = 0; i < SPAN; i++) {
        if (!DEEP || is_valid_level (span[i], a))
          count_in_bin (histogram, find_bin (histogram, span[i]), i);
      }
    }
  }
  return x;
}
#else
ALWAYS_INLINE int
count_spans (Histogram *histogram, const global uchar *src, int x, int end,
    int y, const ClfHisteqArgs *a)
{
  const global uchar *ahead = ROW (src, a->planes.src[0], y + PREFETCHED_ROWS);

  for (; x <= end - SPAN; x += SPAN) {
    const Span span = load_span (src, x, y, &a->planes);

    __builtin_prefetch ((const void *) (size_t) (ahead +
        (size_t) x * STEP * SAMPLE_BYTES));
    count_span (histogram, &span, a);
  }
  return x;
}
#endif

ALWAYS_INLINE void
count_slice (Histogram *histogram, const global uchar *src, int slice,
    int n_slices, const ClfHisteqArgs *a)
{
  const int left = TILE_LEFT (a);
  const int right = left + a->tile_width;
  const int inside = min (right, a->planes.width);
  const int end = a->tile_height * (slice + 1) / n_slices;
  const bool may_have_holes = !DEEP || IS_FLOAT || a->first_valid > 0 ||
      a->last_valid < N_LEVELS - 1;
  /* With these constants, the compiler drops the check of each deep pixel. */
  const ClfHisteqArgs all_valid = { a->planes, .last_valid = N_LEVELS - 1 };

  for (int row = a->tile_height * slice / n_slices; row < end; row++) {
    const int y = mirrored (TILE_TOP (a) + row, a->planes.height);
    const int rest = may_have_holes
        ? count_spans (histogram, src, left, inside, y, a)
        : count_spans (histogram, src, left, inside, y, &all_valid);

    count_pixels (histogram, src, rest, right, y, a);
  }
}

/* Counts this work-group's part of a frame. A CPU's work-groups take small
 * slices in turn, which balances their load however the driver spreads them
 * over its threads. */
ALWAYS_INLINE void
count_frame (Histogram *histogram, const global uchar *src,
    global ClfHisteqMapping *mapping, const ClfHisteqArgs *a)
{
  const int n_slices = 8 * get_num_groups (0);

  FOR_EACH_TILE (slice, &mapping->next_slice, n_slices)
    count_slice (histogram, src, slice, n_slices, a);
}
#endif

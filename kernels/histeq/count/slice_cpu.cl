/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts a slice on a CPU, where it is some of the tile's rows. */

#pragma once

#include "histeq/count/histogram.cl"

#if CPU_SHAPE
ALWAYS_INLINE void
count_slice (Histogram *histogram, const global uchar *src, int slice,
    int n_slices, const ClfHisteqArgs *a)
{
  const int right = TILE_LEFT (a) + a->tile_width;
  const int last_span = min (right, a->planes.width) - SPAN;
  const int end = a->tile_height * (slice + 1) / n_slices;

  for (int row = a->tile_height * slice / n_slices; row < end; row++) {
    const int y = mirrored (TILE_TOP (a) + row, a->planes.height);
    int x = TILE_LEFT (a);

    for (; x <= last_span; x += SPAN) {
      const Span span = load_span (src, x, y, &a->planes);
      count_span (histogram, &span, a);
    }
    count_pixels (histogram, src, x, right, y, a);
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

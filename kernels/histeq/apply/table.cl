/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes pixels through the global method's table. */

#pragma once

#include "histeq/global/table.cl"

/* A GPU has an 8-bit table in local memory, where one_launch.cl makes it. */
#if DEEP || CPU_SHAPE
#define TABLE_MEMORY global
#else
#define TABLE_MEMORY local
#endif

INLINE void
span_through_table (const global uchar *restrict src,
    global uchar *restrict dst, int x, int y,
    const TABLE_MEMORY Entry *restrict table, const ClfHisteqArgs *a)
{
  Span span = load_span (src, x, y, &a->planes);
  int targets[SPAN];

  UNROLL
  for (int i = 0; i < SPAN; i++)
    targets[i] = table[level_of (span.pixel[i], a)];
  map_span (&span, targets, a);
  store_span (dst, x, y, &span, &a->planes);
}

/* Maps a row's pixels from `x` on, one by one. */
INLINE void
row_end_through_table (const global uchar *restrict src,
    global uchar *restrict dst, int x, int y,
    const TABLE_MEMORY Entry *restrict table, const ClfHisteqArgs *a)
{
  NO_UNROLL
  for (; x < a->planes.width; x++) {
    const Pixel pixel = load_pixel (src, x, y, &a->planes);
    const int target = table[level_of (pixel, a)];

    store_pixel (dst, x, y, map_pixel (pixel, target, a), &a->planes);
  }
}

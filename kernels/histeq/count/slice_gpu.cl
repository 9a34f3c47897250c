/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts a slice on a GPU.
 *
 * A run is the neighbouring pixels that a work-item takes in one step. The
 * tile's runs are numbered row by row, and a slice is a range of those numbers.
 * The work-items take its runs in turn and go on from one row into the next, so
 * none is idle in a narrow tile. */

#pragma once

#include "histeq/count/histogram.cl"

#if !CPU_SHAPE
#define RUN (SPAN < 4 ? 4 : SPAN)

/* This is a work-item's way through the runs of a slice. */
typedef struct {
  uint2 at; /* in runs and rows */
  uint index, end, across;
} Walk;

INLINE Walk
start_walk (uint across, uint rows, uint slice, uint n_slices)
{
  const uint per_slice = DIV_UP (across * rows, n_slices);
  const uint index = get_local_id (0) + per_slice * slice;

  return (Walk){ (uint2) (index % across, index / across), index,
    min ((slice + 1) * per_slice, across * rows), across };
}

INLINE void
step_on (Walk *walk)
{
  const uint items = get_local_size (0);

  walk->index += items;
  walk->at += (uint2) (items % walk->across, items / walk->across);
  if (walk->at.x >= walk->across)
    walk->at = (uint2) (walk->at.x - walk->across, walk->at.y + 1);
}

typedef struct {
  int x, y;
  bool is_whole; /* in the tile and in the frame; only then are there spans */
  Span spans[RUN / SPAN];
} Run;

/* Runs start at multiples of their size in the frame, so that their loads are
 * aligned wherever the tile starts. */
INLINE void
fetch_run (Run *run, const global uchar *src, const Walk *walk,
    const ClfHisteqArgs *a)
{
  const int left = TILE_LEFT (a);

  run->x = ((uint) left / RUN + walk->at.x) * RUN;
  run->y = mirrored (TILE_TOP (a) + walk->at.y, a->planes.height);
  run->is_whole = walk->index < walk->end && run->x >= left &&
      run->x + RUN <= min (left + a->tile_width, a->planes.width);
  UNROLL
  for (int i = 0; i < RUN / SPAN; i++) {
    if (run->is_whole)
      fetch_span (&run->spans[i], src, run->x + i * SPAN, run->y, &a->planes);
  }
}

/* Each run is on its way from memory while the one before it is counted. */
INLINE void
count_slice (Histogram *histogram, const global uchar *src, uint slice,
    uint n_slices, const ClfHisteqArgs *a)
{
  const int left = TILE_LEFT (a);
  const int right = left + a->tile_width;
  Walk walk = start_walk (DIV_UP ((uint) right, RUN) - (uint) left / RUN,
      a->tile_height, slice, n_slices);
  Run next = { 0 };

  fetch_run (&next, src, &walk, a);
  NO_UNROLL
  while (walk.index < walk.end) {
    Run run = next;

    step_on (&walk);
    fetch_run (&next, src, &walk, a);
    if (run.is_whole) {
      UNROLL
      for (int i = 0; i < RUN / SPAN; i++) {
        unpack_span (&run.spans[i]);
        count_span (histogram, &run.spans[i], a);
      }
    } else {
      count_pixels (histogram, src, max (run.x, left), min (run.x + RUN, right),
          run.y, a);
    }
  }
}

/* Counts this work-group's part of a frame, which is one slice. */
INLINE void
count_frame (Histogram *histogram, const global uchar *src,
    global ClfHisteqMapping *mapping, const ClfHisteqArgs *a)
{
  count_slice (histogram, src, get_group_id (0), get_num_groups (0), a);
}
#endif

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Visits the levels of a frame, or of each of its tiles. The first axis of a
 * launch divides a tile into slices, and the other two choose the tile. */

#pragma once

#include "histeq/pixel_io.cl"

#define OWN_TILE ((int2) (get_group_id (1), get_group_id (2)))

#define TILE_LEFT(a) ((a)->left + OWN_TILE.x * (a)->tile_width)
#define TILE_TOP(a) ((a)->top + OWN_TILE.y * (a)->tile_height)

/* The bins are found first, so that the latencies of a table overlap. */
#define VISIT_SPAN(loaded, a, BIN_OF, VISIT, checks_holes) \
  do { \
    const Span span = loaded; \
    int levels[SPAN]; \
    uint bins[SPAN]; \
    UNROLL \
    for (int i = 0; i < SPAN; i++) { \
      levels[i] = any_level_of (span.pixel[i], a); \
      bins[i] = BIN_OF (IS_FLOAT ? max (levels[i], 0) : levels[i]); \
    } \
    UNROLL \
    for (int i = 0; i < SPAN; i++) { \
      if (!(checks_holes) || !is_hole (levels[i], a)) \
        VISIT (bins[i], i); \
    } \
  } while (0)

#define VISIT_PIXELS(src, first, end, y, a, BIN_OF, VISIT) \
  NO_UNROLL \
  for (int i = first; i < (end); i++) { \
    const int column = border_index (i, (a)->planes.width, CLF_BORDER_MIRROR); \
    const int level = level_of (load_pixel (src, column, y, &(a)->planes), a); \
    if (level >= 0) \
      VISIT (BIN_OF (level), 0); \
  }

/* VISIT_SLICE runs `VISIT (BIN_OF (level), place_in_span)` on one slice of this
 * work-group's tile, except for deep holes. Where the tile reaches beyond the
 * frame, the frame is mirrored. */
#if CPU_SHAPE
/* A tile's rows are too short for a CPU's own prefetcher. */
#define PREFETCH(src, x, y, a) \
  __builtin_prefetch ((const void *) (size_t) (ROW (src, (a)->planes.src[0], \
                                                   (y) + 3) + \
      (size_t) (x) *STEP * SAMPLE_BYTES))

#define VISIT_SLICE(src, slice, n_slices, a, BIN_OF, VISIT) \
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
          VISIT_SPAN (load_span (src, x, y, &(a)->planes), a, BIN_OF, VISIT, \
              true); \
        } \
      } else { \
        for (; x <= whole_end; x += SPAN) { \
          PREFETCH (src, x, y, a); \
          VISIT_SPAN (load_span (src, x, y, &(a)->planes), a, BIN_OF, VISIT, \
              false); \
        } \
      } \
      VISIT_PIXELS (src, x, right, y, a, BIN_OF, VISIT) \
    } \
  } while (0)
#else
/* A work-item takes a run of this many pixels between two steps. */
#define RUN (SPAN < 4 ? 4 : SPAN)

/* This is a work-item's place among the aligned runs of a slice. The work-items
 * go on from one row into the next, so none is idle in a narrow tile. */
typedef struct {
  uint2 at; /* in runs and rows */
  uint index, end, across;
} Walk;

INLINE Walk
start_walk (uint across, uint rows, uint slice, uint n_slices)
{
  const uint share = DIV_UP (across * rows, n_slices);
  const uint index = get_local_id (0) + share * slice;

  return (Walk){ (uint2) (index % across, index / across), index,
    min ((slice + 1) * share, across * rows), across };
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

INLINE void
fetch_run (Run *run, const global uchar *src, const Walk *walk,
    const ClfHisteqArgs *a)
{
  const int left = TILE_LEFT (a);

  run->x = ((uint) left / RUN + walk->at.x) * RUN;
  run->y = border_index (TILE_TOP (a) + walk->at.y, a->planes.height,
      CLF_BORDER_MIRROR);
  run->is_whole = walk->index < walk->end && run->x >= left &&
      run->x + RUN <= min (left + a->tile_width, a->planes.width);
  UNROLL
  for (int i = 0; i < RUN / SPAN; i++) {
    if (run->is_whole)
      fetch_span (&run->spans[i], src, run->x + i * SPAN, run->y, &a->planes);
  }
}

/* Each run is fetched while the one before it is visited. */
#define VISIT_SLICE(src, slice, n_slices, a, BIN_OF, VISIT) \
  do { \
    const int left = TILE_LEFT (a); \
    const int right = left + (a)->tile_width; \
    Walk walk = start_walk (DIV_UP ((uint) right, RUN) - (uint) left / RUN, \
        (a)->tile_height, slice, n_slices); \
    Run next = { 0 }; \
    fetch_run (&next, src, &walk, a); \
    NO_UNROLL \
    while (walk.index < walk.end) { \
      Run run = next; \
      step_on (&walk); \
      fetch_run (&next, src, &walk, a); \
      if (run.is_whole) { \
        UNROLL \
        for (int part = 0; part < RUN / SPAN; part++) { \
          unpack_span (&run.spans[part]); \
          if (may_have_holes (a)) \
            VISIT_SPAN (run.spans[part], a, BIN_OF, VISIT, true); \
          else \
            VISIT_SPAN (run.spans[part], a, BIN_OF, VISIT, false); \
        } \
      } else { \
        VISIT_PIXELS (src, max (run.x, left), min (run.x + RUN, right), run.y, \
            a, BIN_OF, VISIT) \
      } \
    } \
  } while (0)
#endif

#define SAME_LEVEL(level) (level)

/* Visits the levels in this work-group's part of the frame. A CPU's work-groups
 * take small slices in turn, which balances their load. */
#if CPU_SHAPE
#define VISIT_FRAME(src, mapping, a, VISIT) \
  FOR_EACH_TILE (slice, &(mapping)->next_slice, 8 * get_num_groups (0)) \
  VISIT_SLICE (src, slice, 8 * get_num_groups (0), a, SAME_LEVEL, VISIT)
#else
#define VISIT_FRAME(src, mapping, a, VISIT) \
  VISIT_SLICE (src, get_group_id (0), get_num_groups (0), a, SAME_LEVEL, VISIT)
#endif

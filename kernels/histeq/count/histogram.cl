/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts pixels into a work-group's histogram, which is of one of five kinds.
 *
 * The kind is a constant wherever a histogram is made, so the compiler keeps
 * only its branch of find_bin() and count_in_bin(). */

#pragma once

#include "lib/scan.cl"
#include "histeq/pixel_levels.cl"

typedef enum {
  EVEN_BINS, /* `n_bins` of equal size, in local `counters` */
  PLACED_BINS, /* CLAHE's, from the gain control's `places` */
  GLOBAL_LEVELS, /* every level, in global `counts` that nobody else uses */
  BAND_OF_WORDS, /* the BAND levels from `first` on, in local `counters` */
  BANDS_OF_BYTES, /* `n_bins` levels from `first` on, four to a counter */
} HistogramKind;

typedef struct {
  HistogramKind kind;
  uint n_bins;
  local uint *counters;
  global uint *counts;
  const global ushort *places;
  uint first;
  uint farthest; /* the most that this work-item's levels were above `first` */
} Histogram;

/* Neighbouring pixels go to different copies of a histogram of 256 bins, so
 * that those of a flat area do not wait for one counter. */
#define COPIES(n_bins) ((n_bins) > CLF_TILE_BINS ? 1 : BIN_COPIES)
#define COUNTERS(n_bins) ((n_bins) *COPIES (n_bins))

/* A GPU's copies are interleaved, which puts them in different banks. */
INLINE local uint *
counter_of (local uint *counters, uint n_bins, uint bin, uint copy)
{
  copy %= COPIES (n_bins);
  return counters +
      (GROUP > 1 ? bin * COPIES (n_bins) + copy : copy * n_bins + bin);
}

INLINE void
clear_counters (local uint *counters, int count)
{
  for (int i = get_local_id (0); i < count; i += get_local_size (0))
    counters[i] = 0;
  GROUP_SYNC ();
}

/* Each of four bands has one byte of the counters. A byte that overflows loses
 * 256, which goes to its level's global count at once. It also carries 1 into
 * the next byte, so the global count of that byte's level is lowered by 1. That
 * byte may in turn overflow. */
INLINE void
count_in_byte (const Histogram *histogram, uint bin)
{
  uint byte = bin / BAND;
  const uint old =
      atomic_add (&histogram->counters[bin % BAND], 1u << 8 * byte);

  if ((old >> 8 * byte & 0xff) < 0xff)
    return;

  uint level = (histogram->first + bin) % N_LEVELS;
  NO_UNROLL
  do {
    atomic_add (&histogram->counts[level], 256);
    level = (level + BAND) % N_LEVELS;
    if (++byte < 4)
      atomic_dec (&histogram->counts[level]);
  } while (byte < 4 && (old >> 8 * byte & 0xff) == 0xff);
}

/* Bands wrap around from the last level to the first. */
INLINE uint
find_bin (const Histogram *histogram, uint level)
{
  switch (histogram->kind) {
    case EVEN_BINS:
      return level / (N_LEVELS / histogram->n_bins);
    case PLACED_BINS:
      return histogram->places[level] >> 8;
    case GLOBAL_LEVELS:
      return level;
    default:
      return (level - histogram->first) % N_LEVELS;
  }
}

/* `index` says which pixel of its span this is. */
INLINE void
count_in_bin (Histogram *histogram, uint bin, int index)
{
  switch (histogram->kind) {
    case GLOBAL_LEVELS:
      histogram->counts[bin]++;
      break;
    case BAND_OF_WORDS:
      histogram->farthest = max (histogram->farthest, bin);
      if (bin < BAND)
        atomic_inc (&histogram->counters[bin]);
      break;
    case BANDS_OF_BYTES:
      if (bin < histogram->n_bins)
        count_in_byte (histogram, bin);
      break;
    default:
      count_one (counter_of (histogram->counters, histogram->n_bins, bin,
          GROUP > 1 ? get_local_id (0) : index));
  }
}

/* All bins are found first, so that the loads of their places overlap. */
INLINE void
count_span (Histogram *histogram, const Span *span, const ClfHisteqArgs *a)
{
  uint bins[SPAN];

  UNROLL
  for (int i = 0; i < SPAN; i++)
    bins[i] = find_bin (histogram, level_of (span->pixel[i], a));
  UNROLL
  for (int i = 0; i < SPAN; i++) {
    if (!is_hole (span->pixel[i], a))
      count_in_bin (histogram, bins[i], i);
  }
}

/* The first axis of a launch divides a tile into slices, and the other two
 * choose the tile. */
#define OWN_TILE ((int2) (get_group_id (1), get_group_id (2)))
#define TILE_LEFT(a) ((a)->left + OWN_TILE.x * (a)->tile_width)
#define TILE_TOP(a) ((a)->top + OWN_TILE.y * (a)->tile_height)

/* CLAHE's last tiles may reach beyond the frame, though by no more than its
 * size. As in OpenCV, the frame is mirrored there. */
INLINE int
mirrored (int index, int size)
{
  return min (min (index, (int) abs (2 * size - 2 - index)), size - 1);
}

/* Counts a row's pixels from `x` to before `end`, one by one. */
INLINE void
count_pixels (Histogram *histogram, const global uchar *src, int x, int end,
    int y, const ClfHisteqArgs *a)
{
  NO_UNROLL
  for (; x < end; x++) {
    const Pixel pixel =
        load_pixel (src, mirrored (x, a->planes.width), y, &a->planes);
    if (!is_hole (pixel, a))
      count_in_bin (histogram, find_bin (histogram, level_of (pixel, a)), 0);
  }
}

/* Zeroes those of a work-item's `counts` that belong to 8-bit holes. */
INLINE void
drop_holes (uint *counts, int first_level, int n_levels, const ClfHisteqArgs *a)
{
  for (int i = 0; !DEEP && i < n_levels; i++)
    counts[i] = is_valid_level (first_level + i, a) ? counts[i] : 0;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Resamples the running average, and its variance, along the motion. */

#pragma once

#include "denoise/motion_search.cl"

/* Returns the cell of the first channel that cell (x, y) of this one lies in.
 */
INLINE int
guide_cell (int x, int y, const ClfDenoiseArgs *a)
{
  const int2 centre = max (8 * (int2) (x, y) + 4 - CLF_MARGIN, (int2) 0);
  const int2 cell =
      ((centre << (int2) (a->log2_sub_x, a->log2_sub_y)) + CLF_MARGIN) / 8;

  return min (cell.y, a->full.down - 1) * a->full.across +
      min (cell.x, a->full.across - 1);
}

/* Returns the vector of cell (x, y) of this channel, in its own samples. */
INLINE float2
cell_vector (global uchar *memory, int x, int y, const ClfDenoiseArgs *a)
{
  /* A cell that is repeated exactly has not moved, whatever the search says. */
  if (cells_of (memory, a->channel, a)[y * a->across + x].change == 0)
    return 0;
  return vectors_of (memory, a->full)[guide_cell (x, y, a)] *
      native_recip (convert_float2 ((int2) 1
          << (int2) (a->log2_sub_x, a->log2_sub_y)));
}

#define TAPS 6

/* Gives Keys's six-point cubic, for the samples from 2 before to 3 after. The
 * average is resampled with every frame, so a softer filter would blur it. */
INLINE void
interpolation_taps (float2 *taps, float2 t)
{
  UNROLL
  for (int side = 0; side < 2; side++) {
    const float2 s = side ? 1 - t : t;
    taps[side ? 3 : 2] = (4 / 3.0f * s - 7 / 3.0f) * s * s + 1;
    taps[side ? 4 : 1] = ((-7 / 12.0f * s + 5 / 4.0f) * s - 2 / 3.0f) * s;
    taps[side ? 5 : 0] = ((1 / 12.0f * s - 1 / 6.0f) * s + 1 / 12.0f) * s;
  }
}

KERNEL (GROUP, 1)
void
warp (global uchar *memory, ClfDenoisePair pair)
{
  const ClfDenoiseArgs a = frame_args (memory, &pair);
  const Plane average = own_plane (memory, a.average, &a);
  const Plane past = own_plane (memory, a.past, &a);
  global ClfCell *cells = cells_of (memory, a.channel, &a);
  const int y = a.row;

  FOR_EACH_BLOCK (x, a.row_group, a.across) {
    const int corner = 8 * y * past.width + 8 * x;
    const float2 vector = cell_vector (memory, x, y, &a);
    const int2 whole = nearest (vector - 0.5f);
    const int2 from = 8 * (int2) (x, y) + whole - (TAPS / 2 - 1);
    float2 taps[TAPS];
    slice rows[8 + TAPS - 1];

    if (!IS_WANTED (a.row_group, a.across) || !a.past_frames)
      continue;
    if (FIRST_COLUMN == 0) {
      const int2 cell = clamp ((int2) (x, y) + nearest (vector / 8), (int2) 0,
          (int2) (a.across, a.down) - 1);
      cells[y * a.across + x].past_variance =
          cells[cell.y * a.across + cell.x].variance;
    }
    prefetch_next_row (average, x, y + 1);
    prefetch_next_row (past, x, y);
    if (vector.x == 0 && vector.y == 0) {
      stored_slice same[8];
      FOR_ROWS (i)
        same[i] = SLICE_AT (average.samples + corner + i * past.width);
      FOR_ROWS (i)
        SLICE_AT (past.samples + corner + i * past.width) = same[i];
      continue;
    }

    interpolation_taps (taps, vector - convert_float2 (whole));
    UNROLL_ON_GPU
    for (int i = 0; i < 8 + TAPS - 1; i++) {
      const global precise *row =
          row_near (average, from.x, from.y + i, 8 + TAPS - 1);
      slice sum = 0;
      UNROLL
      for (int tap = 0; tap < TAPS; tap++)
        sum += load_slice (row + tap) * taps[tap].x;
      rows[i] = sum;
    }
    UNROLL_ON_GPU
    for (int i = 0; i < 8; i++) {
      slice sum = 0;
      UNROLL
      for (int tap = 0; tap < TAPS; tap++)
        sum += rows[i + tap] * taps[tap].y;
      store_slice (past.samples + corner + i * past.width, sum);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Bounds the noise of each patch by its roughness and by that of its change,
 * and decides whether that bound is noise. Roughness is the mean magnitude of
 * second differences, which ignores slopes and changes of light. A hole is NaN,
 * so every difference that touches one drops out. */

#pragma once

#include "lib/float_samples.cl"
#include "noise_level/grid.cl"

#define SIZE CLF_PATCH_SIZE
#define AREA (SIZE * SIZE)

/* A `real` holds the columns that one work-item takes. */
#if CPU_SHAPE
typedef float16 real;
#define PATCH_GROUP 1
#define COLUMN (float16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define GET(row) vload16 (0, row)
#define PUT(row, value) vstore16 (value, 0, row)
#else
typedef float real;
#define PATCH_GROUP SIZE
#define COLUMN ((float) get_local_id (0))
#define GET(row) (row)[get_local_id (0)]
#define PUT(row, value) ((row)[get_local_id (0)] = (value))
#endif

#define ONE_IF(condition) ((condition) ? (real) 1 : (real) 0)

/* These images of a patch lie one after another: the frame, its difference
 * from the last one, their sum, and the frame's second difference along x. A
 * row may be read beyond its end, except in the last. */
enum { NOW = 0, CHANGE = AREA, SUM = 2 * AREA, CURVATURE = 3 * AREA };

/* Each roughness has three totals: the sum of its terms, the number of those
 * that are not flat, and the number of those that touch no hole. */
enum {
  NOW_X,
  NOW_Y,
  NEAR_X, /* of adjacent samples */
  NEAR_Y,
  CHANGE_X,
  CHANGE_Y,
  SUM_X,
  SUM_Y,
  FINE,
  FALLING, /* along the two diagonals */
  RISING,
  N_ROUGHNESSES
};
/* The four from NEAR_X on are added up again, with each term clipped at the
 * mean of both axes. */
#define N_CLIPPED 4
enum {
  VALUES = 3 * N_ROUGHNESSES,
  N_VALUES,
  N_CHANGED,
  CHANGES,
  N_CHANGES,
  ALONG_X, /* the change, times the sign of the gradient */
  ALONG_Y,
  MAGNITUDES, /* of those changes */
  CLIPPED,
  N_TOTALS = CLIPPED + 3 * N_CLIPPED
};

/* These are each roughness's image, and its step along x and y. */
constant short stencils[N_ROUGHNESSES][3] = {
  [NOW_X] = { NOW, CLF_PATCH_LAG, 0 },
  [NOW_Y] = { NOW, 0, CLF_PATCH_LAG },
  [NEAR_X] = { NOW, 1, 0 },
  [NEAR_Y] = { NOW, 0, 1 },
  [CHANGE_X] = { CHANGE, CLF_PATCH_LAG, 0 },
  [CHANGE_Y] = { CHANGE, 0, CLF_PATCH_LAG },
  [SUM_X] = { SUM, CLF_PATCH_LAG, 0 },
  [SUM_Y] = { SUM, 0, CLF_PATCH_LAG },
  [FINE] = { CURVATURE, 0, 1 },
  [FALLING] = { NOW, 1, 1 },
  [RISING] = { NOW, -1, 1 },
};

INLINE real
load_row (const global uchar *src, const ClfPatchGrid *grid, int left, int y,
    const ClfNoiseLevelArgs *a)
{
  const global uchar *row = ROW (src, grid->rows, min (y, grid->height - 1));
#if CPU_SHAPE
  float16 value = 0;

  if (grid->width >= SIZE)
    value = load_values (row, left, grid->step);
#pragma unroll 1
  for (int x = 0; grid->width < SIZE && x < grid->width; x++)
    value[x] = to_value (load_sample (row, x * grid->step));
#else
  const int x = min (left + (int) get_local_id (0), grid->width - 1);
  const float value = to_value (load_sample (row, x * grid->step));
#endif
  const float columns = y < grid->height ? grid->width : 0;

  return value >= a->valid_min && value <= a->valid_max && COLUMN < columns
      ? value * CLF_PATCH_SCALE
      : NAN;
}

/* Three equal samples are a bar, a clipped part or a block that an encoder has
 * skipped. They say nothing about the noise beside them, so they do not count.
 */
INLINE void
add_up_roughness (const local float *images, int roughness, float limit,
    local float *parts)
{
  const local float *image = images + stencils[roughness][0];
  const int dx = stencils[roughness][1];
  const int dy = stencils[roughness][2];
  const int step = dy * SIZE + dx;
  real sum = 0;
  real uneven = 0;
  real valid = 0;

#pragma unroll 2
  for (int y = 0; y < SIZE - 2 * dy; y++) {
    const local float *row = image + y * SIZE + max (-2 * dx, 0);
    const real before = GET (row) - GET (row + step);
    const real after = GET (row + 2 * step) - GET (row + step);
    const real term = COLUMN < SIZE - 2.0f * abs (dx) ? fabs (before + after)
                                                      : NAN;

    sum += term == term ? (term > limit ? limit : term) : 0;
    uneven += ONE_IF (term == term && (before != 0 || after != 0));
    valid += ONE_IF (term == term);
  }
  PUT (parts, sum);
  PUT (parts + SIZE, uneven);
  PUT (parts + 2 * SIZE, valid);
}

/* A small shift changes a patch in proportion to its gradient. */
INLINE void
add_up_motion (const local float *images, local float (*parts)[SIZE])
{
  real along_x = 0;
  real along_y = 0;
  real magnitudes = 0;

#pragma unroll 2
  for (int y = 1; y < SIZE - 1; y++) {
    const local float *sum = images + SUM + y * SIZE + 1;
    const real dx = GET (sum + 1) - GET (sum - 1);
    const real dy = GET (sum + SIZE) - GET (sum - SIZE);
    real change = GET (images + CHANGE + y * SIZE + 1);

    change = COLUMN < SIZE - 2.0f && change == change && dx == dx && dy == dy
        ? change
        : 0;
    along_x += change * (ONE_IF (dx > 0) - ONE_IF (dx < 0));
    along_y += change * (ONE_IF (dy > 0) - ONE_IF (dy < 0));
    magnitudes += fabs (change);
  }
  PUT (parts[ALONG_X], along_x);
  PUT (parts[ALONG_Y], along_y);
  PUT (parts[MAGNITUDES], magnitudes);
}

INLINE void
add_up_columns (local float (*parts)[SIZE], local float *totals, int count)
{
  FOR_EACH (i, count) {
    const float8 eight = vload8 (0, parts[i]) + vload8 (1, parts[i]);
    const float4 four = eight.lo + eight.hi;
    totals[i] = (four.x + four.z) + (four.y + four.w);
  }
}

INLINE float3
tally (const local float *totals, int roughness)
{
  const local float *own = totals + 3 * roughness;

  return (float3) (own[0], own[1], own[2]);
}

INLINE float3
both_axes (const local float *totals, int along_x)
{
  return tally (totals, along_x) + tally (totals, along_x + 1);
}

/* This serves any sum that is followed by its count. */
#define MEAN(tally) ((tally).x * inverse_of_count ((tally).y))

INLINE bool
has_stayed (const local float *totals, int sum, int change)
{
  return MEAN (tally (totals, sum)) >
      CLF_PATCH_MATCH_RATIO * MEAN (tally (totals, change));
}

INLINE bool
is_flat_spectrum (const local float *totals, float fine)
{
  const float4 others = CLF_SIGMA_PER_COARSE *
      (float4) (MEAN (tally (totals, NOW_X)), MEAN (tally (totals, NOW_Y)),
          MEAN (tally (totals, FALLING)), MEAN (tally (totals, RISING)));
  const float2 lows = fmin (fmin (others.lo, others.hi), fine);
  const float2 highs = fmax (fmax (others.lo, others.hi), fine);

  return fmax (highs.x, highs.y) <
      CLF_PATCH_WHITE_RATIO * fmin (lows.x, lows.y);
}

/* Noise is spread over all samples, where a few hold most of a scene's detail.
 */
INLINE bool
is_gaussian (const local float *totals, int along_x)
{
  const float limit = MEAN (both_axes (totals, along_x));
  const float3 clipped = both_axes (totals + CLIPPED, along_x - NEAR_X);

  return clipped.x > CLF_PATCH_GAUSSIAN_SHARE * limit * clipped.z;
}

INLINE void
judge_patch (global ClfPatch *patch, const local float *totals, bool is_depth)
{
  const float3 fines = tally (totals, FINE);
  const float3 changes = both_axes (totals, CHANGE_X);
  const float fine = MEAN (fines) * CLF_SIGMA_PER_FINE;
  const float coarse = MEAN (both_axes (totals, NOW_X)) * CLF_SIGMA_PER_COARSE;
  const float change = MEAN (changes) * CLF_SIGMA_PER_CHANGE;
  const float mean = totals[VALUES] * inverse_of_count (totals[N_VALUES]);
  const float jump = totals[CHANGES] * inverse_of_count (totals[N_CHANGES]);

  const bool is_comparable = changes.y >= CLF_PATCH_MIN_TERMS &&
      fabs (jump) < CLF_PATCH_MAX_JUMP * change;
  const bool has_moved = is_comparable &&
      fabs (totals[ALONG_X]) + fabs (totals[ALONG_Y]) >
          CLF_PATCH_MAX_CORRELATION * totals[MAGNITUDES];
  const bool is_white = is_flat_spectrum (totals, fine);
  const bool is_matched = is_comparable && is_gaussian (totals, CHANGE_X) &&
      has_stayed (totals, SUM_X, CHANGE_X) &&
      has_stayed (totals, SUM_Y, CHANGE_Y);
  const bool is_depth_noise = is_depth && is_comparable &&
      change < CLF_PATCH_DEPTH_NOISE * mean;
  const float in_space = is_white ? fmin (fine, coarse) : coarse;

  patch->mean = mean;
  patch->detail = coarse;
  patch->bound = is_comparable ? fmin (in_space, change) : in_space;
  patch->is_usable = fines.y >= CLF_PATCH_MIN_TERMS;
  if (has_moved)
    patch->evidence = CLF_EVIDENCE_NONE;
  else if ((is_white && is_gaussian (totals, NEAR_X)) || is_depth_noise)
    patch->evidence = CLF_EVIDENCE_STRONG;
  else
    patch->evidence = is_matched ? CLF_EVIDENCE_WEAK : CLF_EVIDENCE_NONE;
}

/* One work-group takes each patch, plane after plane. */
KERNEL (PATCH_GROUP, 1)
void
measure_patches (const global uchar *restrict src,
    global ClfPatches *restrict planes, ClfNoiseLevelArgs a)
{
  local float images[4 * AREA];
  local float parts[N_TOTALS][SIZE];
  local float totals[N_TOTALS];
  int index = get_group_id (0);
  int number = 0;

  UNROLL
  for (int i = 0; i < 3; i++) {
    const int count = a.grids[i].across * a.grids[i].down;
    const bool is_beyond = number == i && index >= count;
    index -= is_beyond ? count : 0;
    number += is_beyond;
  }

  const ClfPatchGrid grid = grid_of_plane (&a, number);
  global ClfPatches *plane = planes + number;
  global float *past = plane->samples[index];
  const int left =
      CLF_PATCH_START (index % grid.across, grid.across, grid.width);
  const int top = CLF_PATCH_START (index / grid.across, grid.down, grid.height);
  real values = 0, n_values = 0, n_changed = 0, changes = 0, n_changes = 0;

  UNROLL_ON_GPU
  for (int y = 0; y < SIZE; y++) {
    const real now = load_row (src, &grid, left, top + y, &a);
    const real before = a.has_past ? GET (past + y * SIZE) : (real) NAN;
    const real change = now - before;

    PUT (images + NOW + y * SIZE, now);
    PUT (images + CHANGE + y * SIZE, change);
    PUT (images + SUM + y * SIZE, now + before);
    values += now == now ? now : 0;
    n_values += ONE_IF (now == now);
    n_changed += ONE_IF (now != before && (now == now || before == before));
    changes += change == change ? change : 0;
    n_changes += ONE_IF (change == change);
  }
  PUT (parts[VALUES], values);
  PUT (parts[N_VALUES], n_values);
  PUT (parts[N_CHANGED], n_changed);
  PUT (parts[CHANGES], changes);
  PUT (parts[N_CHANGES], n_changes);
  GROUP_SYNC ();

  for (int y = 0; y < SIZE; y++) {
    const local float *row = images + NOW + y * SIZE;
    const real curvature = (GET (row) - GET (row + 1)) +
        (GET (row + 2) - GET (row + 1));
    PUT (images + CURVATURE + y * SIZE, COLUMN < SIZE - 2.0f ? curvature : NAN);
  }
  GROUP_SYNC ();

  add_up_motion (images, parts);
#pragma unroll 1
  for (int i = 0; i < N_ROUGHNESSES; i++)
    add_up_roughness (images, i, INFINITY, parts[3 * i]);
  GROUP_SYNC ();
  add_up_columns (parts, totals, CLIPPED);
  GROUP_SYNC ();

#pragma unroll 1
  for (int i = 0; i < N_CLIPPED; i++)
    add_up_roughness (images, NEAR_X + i,
        MEAN (both_axes (totals, NEAR_X + i / 2 * 2)), parts[CLIPPED + 3 * i]);
  GROUP_SYNC ();
  add_up_columns (parts + CLIPPED, totals + CLIPPED, N_TOTALS - CLIPPED);
  GROUP_SYNC ();

  /* A patch that an encoder holds still has the noise that it had before. */
  const bool has_changed = !a.has_past ||
      totals[N_CHANGED] >= CLF_PATCH_MIN_CHANGED;
  for (int y = 0; y < SIZE && has_changed; y++)
    PUT (past + y * SIZE, GET (images + NOW + y * SIZE));
  if (get_local_id (0) == 0) {
    plane->patches[index].has_changed = has_changed;
    if (has_changed)
      judge_patch (&plane->patches[index], totals, a.has_valid_range);
  }
}

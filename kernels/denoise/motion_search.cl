/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds where each block of the frame was in the running average.
 *
 * A coarse search tries every vector between this frame's thumbnail and the
 * previous one. Each block then tries the vectors of its neighbours and its own
 * previous one, searches around the best, and takes a Lucas-Kanade step to a
 * fraction of a pixel. */

#pragma once

#include "lib/dct.cl"
#include "denoise/work_planes.cl"

#define COARSE_REACH 8

/* Without these penalties, flat blocks would match each other's noise. They are
 * in variances of the noise. */
#define COARSE_PENALTY 0.05f /* for each sample of a coarse vector */
#define MOTION_PENALTY 0.4f /* for moving at all */
#define STEP_PENALTY 0.3f /* for each pixel away from the best guess */

/* These temper the Lucas-Kanade step. */
#define DAMPING 1.25f
#define STEP_SHARE 0.8f
#define NOISE_STEP 5.0f

INLINE Plane
thumbnail_at (global uchar *past, uint offset, const ClfDenoiseArgs *a)
{
  const Plane plane = { (global work_sample *) (past + offset),
    DIV_UP (a->width, CLF_COARSE_BLOCK) * 8,
    DIV_UP (a->height, CLF_COARSE_BLOCK) * 8 };
  return plane;
}

/* Makes the thumbnail, with the mean of each 4x4 samples. */
KERNEL (GROUP, 1)
void
shrink (global uchar *work, global uchar *past, ClfDenoiseArgs a)
{
  const Plane current = plane_at (work, a.current, &a);
  const Plane thumbnail = thumbnail_at (past, a.thumbnail[1], &a);
  const int y = get_group_id (1);

  FOR_EACH_ACROSS (block, thumbnail.width / 8) {
    float8 sums[4] = { 0 };
#pragma unroll 1
    for (int row = 4 * y; row < 4 * y + 4; row++) {
      UNROLL
      for (int i = 0; i < 4; i++)
        sums[i] += load_row (current, CLF_COARSE_BLOCK * block + 8 * i, row);
    }

    const float8 left =
        (float8) (sums[0].even + sums[0].odd, sums[1].even + sums[1].odd);
    const float8 right =
        (float8) (sums[2].even + sums[2].odd, sums[3].even + sums[3].odd);
    store_row (thumbnail, 8 * block, y,
        (float8) (left.even + left.odd, right.even + right.odd) / 16);
  }
}

/* Returns the mean squared difference between `block` and the plane from `at`
 * on. Most of a change in brightness does not count. */
INLINE float
mismatch (const local float8 *block, const int size, Plane plane, int2 at)
{
  float8 sum = 0;
  float8 squares = 0;

#define ADD_ROWS(LOAD) \
  for (int y = 0; y < size; y++) { \
    UNROLL \
    for (int x = 0; x < size; x += 8) { \
      const float8 difference = block[(y * size + x) / 8] - (LOAD); \
      sum += difference; \
      squares = MUL_ADD (difference, difference, squares); \
    } \
  }
  if (holds (plane, at.x, at.y, size, size)) {
    const global work_sample *corner = plane.samples + at.y * plane.width +
        at.x;
#pragma unroll 2
    ADD_ROWS (widen (LOAD8 (corner + y * plane.width + x)))
  } else {
#pragma unroll 1
    ADD_ROWS (load_row (plane, at.x + x, at.y + y))
  }

  const float mean = sum_of (sum) / (size * size);
  return MUL_ADD (-0.75f * mean, mean, sum_of (squares) / (size * size));
}

/* Positive floats sort as their bits do, so a cost's low bits can hold the
 * candidate's index. */
#define CANDIDATE_BITS 0x1ffu

INLINE void
keep_if_best (local uint *best, float cost, int candidate)
{
  const uint packed = (as_uint (cost > 0 ? cost : 0) & ~CANDIDATE_BITS) |
      candidate;

  if (GROUP > 1)
    atomic_min (best, packed);
  else
    *best = min (*best, packed);
}

INLINE int2
around (int candidate, int reach)
{
  return (int2) (candidate % (2 * reach + 1), candidate / (2 * reach + 1)) -
      reach;
}

INLINE float
length_of (int2 vector)
{
  return abs (vector.x) + abs (vector.y);
}

/* Each work-group finds the vector of one coarse block. */
KERNEL (GROUP, 1)
void
search_coarsely (global uchar *work, global uchar *past,
    const global ClfNoise *all_noise, ClfDenoiseArgs a)
{
  const global ClfNoise *noise = all_noise + a.noise_set;
  local float8 block[8];
  local uint best;
  const Plane before = thumbnail_at (past, a.thumbnail[0], &a);
  const int2 at = 8 * (int2) (get_group_id (0), get_group_id (1));
  const float penalty = noise->sigma * noise->sigma * (COARSE_PENALTY / 16) +
      1e-3f;

  for (int y = get_local_id (0); y < 8; y += GROUP)
    block[y] =
        load_row (thumbnail_at (past, a.thumbnail[1], &a), at.x, at.y + y);
  if (get_local_id (0) == 0)
    best = ~0u;
  GROUP_SYNC ();
  for (int i = get_local_id (0);
       i < (2 * COARSE_REACH + 1) * (2 * COARSE_REACH + 1); i += GROUP) {
    const int2 vector = around (i, COARSE_REACH);
    keep_if_best (&best,
        MUL_ADD (penalty, length_of (vector),
            mismatch (block, 8, before, at + vector)),
        i);
  }
  GROUP_SYNC ();
  if (get_local_id (0) == 0)
    ((global int2 *) (work +
        a.coarse_vectors))[get_group_id (1) * get_num_groups (0) +
        get_group_id (0)] = 4 * around (best & CANDIDATE_BITS, COARSE_REACH);
}

#define N_GUESSES 11

/* The guesses are no motion, the block's previous vector, and the nine nearest
 * coarse vectors. */
INLINE int2
guess (int index, int2 block, const global int2 *coarse,
    const global float2 *earlier, const ClfDenoiseArgs *a)
{
  const int2 size = (int2) (DIV_UP (a->width, CLF_COARSE_BLOCK),
      DIV_UP (a->height, CLF_COARSE_BLOCK));
  const int2 near =
      clamp (block / 2 + around (index - 2, 1), (int2) 0, size - 1);

  if (index == 0)
    return 0;
  if (index == 1)
    return a->past_frames > 1
        ? convert_int2_rte (earlier[block.y * a->motion_width + block.x])
        : 0;
  return coarse[near.y * size.x + near.x];
}

/* Returns one row's part of the normal equations. For the gradient (x, y) and
 * the difference d, those are the sums of xx, xy, yy, xd and yd. */
INLINE float8
gradient_sums (const local float8 *row, Plane plane, int2 at)
{
  float8 sums[5] = { 0 };

#pragma unroll 1
  for (int i = 0; i < CLF_MOTION_BLOCK / 8; i++) {
    const int x = at.x + 8 * i;
    const float8 across = 0.5f *
        (load_row (plane, x + 1, at.y) - load_row (plane, x - 1, at.y));
    const float8 down = 0.5f *
        (load_row (plane, x, at.y + 1) - load_row (plane, x, at.y - 1));
    const float8 difference = row[i] - load_row (plane, x, at.y);
    sums[0] += across * across;
    sums[1] += across * down;
    sums[2] += down * down;
    sums[3] += across * difference;
    sums[4] += down * difference;
  }
  return (float8) (sum_of (sums[0]), sum_of (sums[1]), sum_of (sums[2]),
      sum_of (sums[3]), sum_of (sums[4]), 0, 0, 0);
}

/* Each work-group finds the vector of one block, and counts it if even that is
 * a poor match. */
KERNEL (GROUP, 1)
void
search_finely (global uchar *work, global uchar *past,
    const global ClfNoise *all_noise, ClfDenoiseArgs a)
{
  const global ClfNoise *noise = all_noise + a.noise_set;
  local float8 block[CLF_MOTION_BLOCK * CLF_MOTION_BLOCK / 8];
  local float8 row_sums[CLF_MOTION_BLOCK];
  local uint best[2];
  const Plane average = plane_at (past, a.average, &a);
  const global int2 *coarse = (const global int2 *) (work + a.coarse_vectors);
  const global float2 *earlier = (const global float2 *) (past + a.vectors[0]);
  const int2 index = (int2) (get_group_id (0), get_group_id (1));
  const int2 at = CLF_MOTION_BLOCK * index;
  const int item = get_local_id (0);

  for (int i = item; i < CLF_MOTION_BLOCK * CLF_MOTION_BLOCK / 8; i += GROUP)
    block[i] = load_row (plane_at (work, a.current, &a),
        at.x + i % (CLF_MOTION_BLOCK / 8) * 8,
        at.y + i / (CLF_MOTION_BLOCK / 8));
  if (item == 0)
    best[0] = best[1] = ~0u;
  GROUP_SYNC ();

  const float variance = noise_variance (noise,
      sum_of (block[CLF_MOTION_BLOCK] + block[CLF_MOTION_BLOCK + 3]) / 16, &a);
  for (int i = item; i < N_GUESSES; i += GROUP) {
    const int2 vector = guess (i, index, coarse, earlier, &a);
    keep_if_best (&best[0],
        mismatch (block, CLF_MOTION_BLOCK, average, at + vector) +
            (i > 0) * MOTION_PENALTY * variance,
        i);
  }
  GROUP_SYNC ();

  const int2 centre =
      guess (best[0] & CANDIDATE_BITS, index, coarse, earlier, &a);
  for (int i = item; i < 25; i += GROUP) {
    const int2 step = around (i, 2);
    keep_if_best (&best[1],
        MUL_ADD (STEP_PENALTY * variance, length_of (step),
            mismatch (block, CLF_MOTION_BLOCK, average, at + centre + step)),
        i);
  }
  GROUP_SYNC ();

  const int2 vector = centre + around (best[1] & CANDIDATE_BITS, 2);
  for (int y = item; y < CLF_MOTION_BLOCK; y += GROUP)
    row_sums[y] = gradient_sums (block + y * CLF_MOTION_BLOCK / 8, average,
        at + vector + (int2) (0, y));
  GROUP_SYNC ();
  if (item > 0)
    return;

  float8 s = 0;
  for (int y = 0; y < CLF_MOTION_BLOCK; y++)
    s += row_sums[y];
  /* The damping keeps a flat block where it is. */
  s /= variance;
  s.s02 += DAMPING;
  const float2 fraction =
      (float2) (s.s2 * s.s3 - s.s1 * s.s4, s.s0 * s.s4 - s.s1 * s.s3) /
      fmax (s.s0 * s.s2 - s.s1 * s.s1, 1.0f);
  /* A step that noise could explain would only blur a still picture. */
  const float share = STEP_SHARE *
      fmax (1 - NOISE_STEP / fmax (dot (fraction, s.s34), 1e-3f), 0.0f);
  ((global float2 *) (past +
      a.vectors[1]))[index.y * a.motion_width + index.x] =
      convert_float2 (vector) + clamp (share * fraction, -0.75f, 0.75f);

  if (as_float (best[1]) > 3 * variance +
          0.15f * variance * (s.s0 + s.s2) /
              (CLF_MOTION_BLOCK * CLF_MOTION_BLOCK))
    atomic_inc ((global uint *) (past + a.mismatches) + a.parity);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds where each 8x8 cell of the frame was in the last output.
 *
 * Full searches on small levels of a pyramid give the first guesses. At each
 * level a cell tries the guesses around it, and takes a Lucas-Kanade step from
 * the best. Noise would drive such small cells apart, so each pools its
 * equations with the neighbours that its own samples do not contradict. */

#pragma once

#include "denoise/work_planes.cl"

#define WINDOW_ROWS (2 * CLF_FAR_REACH + 8)
#define WINDOW_PITCH 48 /* Two rows of shifts then lie in different banks. */

INLINE Plane
level_plane (global uchar *memory, uint offset, ClfLevel level)
{
  return plane_of (memory, offset, level.across, level.down, 0);
}

INLINE global float2 *
vectors_of (global uchar *memory, ClfLevel level)
{
  return (global float2 *) AT (memory, level.vectors);
}

INLINE float2
vector_near (global uchar *memory, ClfLevel level, int x, int y)
{
  return vectors_of (memory,
      level)[clamp (y, 0, level.down - 1) * level.across +
      clamp (x, 0, level.across - 1)];
}

#if CPU_SHAPE
OUTLINE twin
load_clamped (const global precise *row, int x, int width)
{
  twin values = 0;

#pragma unroll 1
  for (int i = 0; i < 16; i++)
    values = (twin) (values.s12345678, values.s9abc, values.sdef,
        (float) row[clamp (x + i, 0, width - 1)]);
  return values;
}
#endif

/* Returns the even and the odd ones of 16 samples from `x` on. */
INLINE twin
load_pairs (const global precise *row, int x, int width)
{
#if CPU_SHAPE
  const twin values = x >= 0 && x + 16 <= width
      ? load_twin (row + x, row + x + 8)
      : load_clamped (row, x, width);

  return (twin) (values.even, values.odd);
#else
  x += 2 * FIRST_COLUMN;
  return (twin) (row[clamp (x, 0, width - 1)], row[min (x + 1, width - 1)]);
#endif
}

/* Halves `parent` into `level`, with the weights 1, 3, 3, 1 along each axis.
 * The third axis of the launch is the frame or the output. */
KERNEL (GROUP, 1)
void
shrink (global uchar *memory, ClfDenoisePair pair)
{
  const ClfDenoiseArgs a = pair.first;
  const bool is_current = get_group_id (2) == 0;
  const Plane large = level_plane (memory,
      is_current ? a.parent.current : a.parent.reference, a.parent);
  const Plane small = level_plane (memory,
      is_current ? a.level.current : a.level.reference, a.level);
  const int top = 8 * get_group_id (1);

  FOR_EACH_BLOCK (x, get_group_id (0), a.level.across) {
    slice rows[18];

    UNROLL_ON_GPU
    for (int i = 0; i < 18; i++) {
      const global precise *row = large.samples +
          clamp (2 * top - 1 + i, 0, large.height - 1) * large.width;
      const twin left = load_pairs (row, 16 * x - 1, large.width);
      const twin right = load_pairs (row, 16 * x + 1, large.width);
      rows[i] = left.lo + 3 * (left.hi + right.lo) + right.hi;
    }
    if (!IS_WANTED (get_group_id (0), a.level.across))
      continue;
    FOR_ROWS (y) {
      const slice *four = rows + 2 * y;
      store_slice (small.samples + (top + y) * small.width + 8 * x,
          (four[0] + 3 * (four[1] + four[2]) + four[3]) / 64);
    }
  }
}

#define MISMATCH(squares, sum) \
  ((squares) -CLF_LIGHT_DISCOUNT / 64 * (sum) * (sum) + \
      CLF_LEAST_MISMATCH * UNIT * UNIT)

/* One work-group takes each cell of `parent`, the smallest level, and then each
 * of `level`, the nearer one. It tries every shift within reach. */
KERNEL (GROUP, 1)
void
search_widely (global uchar *memory, ClfDenoisePair pair)
{
  local float block[64] __attribute__ ((aligned (16)));
  local float window[WINDOW_ROWS * WINDOW_PITCH];
  local uint best;
  const ClfDenoiseArgs a = pair.first;
  const int far_cells = a.parent.across * a.parent.down;
  const bool is_far = (int) get_group_id (0) < far_cells;
  const ClfLevel level = is_far ? a.parent : a.level;
  const Plane current = level_plane (memory, level.current, level);
  const Plane reference = level_plane (memory, level.reference, level);
  const int index = get_group_id (0) - (is_far ? 0 : far_cells);
  const int2 cell = (int2) (index % level.across, index / level.across);
  const int item = get_local_id (0);
  const int reach = is_far ? CLF_FAR_REACH : CLF_NEAR_REACH;
  const int span = 2 * reach;
  slice least = INFINITY;

  for (int i = item / ITEMS_A_ROW; i < 8; i += GROUP / ITEMS_A_ROW)
    STORE_LOCAL (block + 8 * i,
        load_slice (row_near (current, 8 * cell.x, 8 * cell.y + i, 8)));
  for (int y = item / ITEMS_A_ROW; y < span + 8; y += GROUP / ITEMS_A_ROW) {
    for (int x = 0; x < span + 8; x += 8)
      STORE_LOCAL (window + y * WINDOW_PITCH + x,
          load_slice (row_near (reference, 8 * cell.x + x - reach,
              8 * cell.y + y - reach, 8)));
  }
  if (item == 0)
    best = ~0u;
  GROUP_SYNC ();

  /* A slice holds the costs of shifts that lie side by side. */
  for (int i = item / ITEMS_A_ROW; i < span * span / 8;
       i += GROUP / ITEMS_A_ROW) {
    const int2 shift = (int2) (8 * i % span, 8 * i / span);
    const local float *corner = window + shift.y * WINDOW_PITCH + shift.x;
    slice sums[2] = { 0 };
    slice squares[4] = { 0 };
    /* NVIDIA's GPUs can then keep the block in registers. */
#if NVIDIA
    UNROLL
#else
#pragma unroll 2
#endif
    for (int y = 0; y < 8; y++) {
      FOR_ROWS (x) {
        const slice difference = block[8 * y + x] -
            LOAD_FLOATS (corner + y * WINDOW_PITCH + x);
        sums[x % 2] += difference;
        squares[x % 4] += difference * difference;
      }
    }
    const slice distance = fabs (COLUMN + (shift.x - reach)) +
        abs (shift.y - reach);
    const slice cost = (1 + CLF_STEP_COST (reach) * distance) *
        MISMATCH (squares[0] + squares[1] + squares[2] + squares[3],
            sums[0] + sums[1]);
    /* The index takes the place of the cost's lowest bits. */
    const slice tagged =
        BITS_AS ((BITS_AS (cost, int) & ~0x3ff) | CONVERT (COLUMN + 8 * i, int),
            float);
    least = AT_MOST (least, tagged);
  }
  /* Positive floats order as their bits do. */
  atomic_min (&best, as_uint (-highest_of ((float8) -least)));
  GROUP_SYNC ();
  if (item == 0)
    vectors_of (memory, level)[index] =
        (float2) ((best & 0x3ff) % span, (best & 0x3ff) / span) - reach;
}

/* The matrix is symmetric, and given as xx, xy and yy. */
INLINE float2
multiply (float4 m, float2 v)
{
  return m.xz * v + m.y * v.yx;
}

INLINE float2
solve (float4 m, float2 v)
{
  return (m.zx * v - m.y * v.yx) * native_recip (m.x * m.z - m.y * m.y);
}

INLINE int2
nearest (float2 v)
{
  return (int2) ((int) (v.x + 1024.5f), (int) (v.y + 1024.5f)) - 1024;
}

#define GUESSES 8

/* The guesses are the parent's vector, none, those of the parent's four
 * neighbours, the last frame's, and the result of the nearer full search. */
INLINE float2
guess (global uchar *memory, int i, int x, int y, const ClfDenoiseArgs *a)
{
  const int up = a->log2_parent_scale - a->log2_scale;
  const int down = a->log2_scale;

  if (i == 7)
    return vector_near (memory, a->level, x, y);
  if (i == 1 || (i == 6 && a->past_frames < 2))
    return 0;
  if (i == 6)
    return vector_near (memory, a->full, (2 * x + 1) << down >> 1,
               (2 * y + 1) << down >> 1) /
        (1 << down);
  return vector_near (memory, a->parent, (x >> up) + (i == 2) - (i == 3),
             (y >> up) + (i == 4) - (i == 5)) *
      (1 << up);
}

/* A match is a cell's equations for its vector, and then their solution: xx,
 * xy, yy, nothing, the right-hand side, and the vector. */
INLINE global float8 *
matches_of (global uchar *memory, const ClfDenoiseArgs *a)
{
  return (global float8 *) AT (memory, a->matches);
}

KERNEL (GROUP, 1)
void
match_cells (global uchar *memory, ClfDenoisePair pair)
{
  DECLARE_EXCHANGE;
  const ClfDenoiseArgs a = pair.first;
  const Plane current = level_plane (memory, a.level.current, a.level);
  const Plane reference = level_plane (memory, a.level.reference, a.level);
  const int y = get_group_id (1);

  FOR_EACH_BLOCK (x, get_group_id (0), a.level.across) {
    slice block[8];
    float2 vector = 0;
    float least = INFINITY;

    prefetch_next_row (current, x, y);
    prefetch_next_row (reference, x, y + 1);
    FOR_ROWS (i)
      block[i] =
          load_slice (current.samples + (8 * y + i) * current.width + 8 * x);
    UNROLL_ON_GPU
    for (int n = 0; n < GUESSES; n++) {
      if (n == GUESSES - 1 && a.log2_scale != CLF_NEAR_LEVEL)
        break;

      const float2 tried = guess (memory, n, x, y, &a);
      const int2 at = 8 * (int2) (x, y) + nearest (tried);
      slice sum = 0;
      slice squares = 0;

      /* Most guesses agree, but a GPU's work-items have to stay in step. */
      const int2 apart = nearest (tried) - nearest (vector);
      const bool is_known = n > 0 && (apart.x | apart.y) == 0;
      if (is_known && CPU_SHAPE)
        continue;
      if (!is_known) {
        FOR_ROWS (i) {
          const slice difference = block[i] -
              load_slice (row_near (reference, at.x, at.y + i, 8));
          sum += difference;
          squares += difference * difference;
        }
      }
      const float2 totals = add_up ((twin) (squares, sum), exchange);
      const float cost = MISMATCH (totals.x, totals.y) *
          (1 + CLF_GUESS_COST (n));
      if (!is_known && cost < least) {
        vector = tried;
        least = cost;
      }
    }

    const int2 whole = nearest (vector);
    const int2 at = 8 * (int2) (x, y) + whole;
    slice sums[8] = { 0 };
    slice above = load_slice (row_near (reference, at.x - 1, at.y - 1, 10) + 1);
    const global precise *row = row_near (reference, at.x - 1, at.y, 10);
    slice middle = load_slice (row + 1);
    FOR_ROWS (i) {
      const slice across = (load_slice (row + 2) - load_slice (row)) *
          CLF_GRADIENT;
      row = row_near (reference, at.x - 1, at.y + i + 1, 10);
      const slice below = load_slice (row + 1);
      const slice down = (below - above) * CLF_GRADIENT;
      const slice difference = block[i] - middle;
      sums[0] += across * across;
      sums[1] += across * down;
      sums[2] += down * down;
      sums[3] += difference;
      sums[4] += across * difference;
      sums[5] += down * difference;
      sums[6] += across;
      sums[7] += down;
      above = middle;
      middle = below;
    }

    /* A cell that matches badly counts as noisier. */
    const float8 s = (float8) (add_up ((twin) (sums[0], sums[1]), exchange),
        add_up ((twin) (sums[2], sums[3]), exchange),
        add_up ((twin) (sums[4], sums[5]), exchange),
        add_up ((twin) (sums[6], sums[7]), exchange));
    const float weight = CLF_MATCH_WEIGHT * native_recip (least);
    const float2 slope = s.s67 * (CLF_LIGHT_DISCOUNT / 64);
    float4 matrix = (float4) (s.s012 - slope.xxy * s.s677, 0) * weight;
    const float damping = CLF_DAMPING + 1e-3f * (matrix.x + matrix.z);
    matrix.xz += damping;
    const float2 step = solve (matrix,
        (s.s45 - slope * s.s3) * weight +
            damping * (vector - convert_float2 (whole)));
    vector = convert_float2 (whole) + clamp (step, -1.0f, 1.0f);
    vector = clamp (vector, -CLF_MAX_SPEED, CLF_MAX_SPEED);
    if (FIRST_COLUMN == 0 && IS_WANTED (get_group_id (0), a.level.across))
      matches_of (memory, &a)[y * a.level.across + x] =
          (float8) (matrix, multiply (matrix, vector), vector);
  }
}

/* One work-item takes each cell on a GPU, and each row of them on a CPU. */
KERNEL (GROUP, 1)
void
pool_matches (global uchar *memory, ClfDenoisePair pair)
{
  const ClfDenoiseArgs a = pair.first;
  const global float8 *matches = matches_of (memory, &a);
  const int y = get_group_id (1);

  for (int x = get_global_id (0); x < a.level.across;
       x += get_global_size (0)) {
    const float8 own = matches[y * a.level.across + x];
    float8 sum = 0;

    UNROLL
    for (int dy = -2; dy <= 2; dy++) {
      const global float8 *row = matches +
          clamp (y + dy, 0, a.level.down - 1) * a.level.across;
      UNROLL
      for (int dx = -2; dx <= 2; dx++) {
        if (abs (dx) + abs (dy) > 2)
          continue;
        const float8 near = row[clamp (x + dx, 0, a.level.across - 1)];
        const float2 apart = near.s67 - own.s67;
        const float spread = 1 +
            inner (apart, multiply (own.lo, apart)) / CLF_NEIGHBOUR_TOLERANCE;
        sum += near * native_recip (spread * spread);
      }
    }

    float2 vector = solve (sum.lo, sum.s45);
    if (a.log2_scale == 0) {
      const float evidence = inner (vector, sum.s45);
      vector *= evidence > CLF_STILLNESS ? 1 - CLF_STILLNESS / evidence : 0;
    }
    vectors_of (memory, a.level)[y * a.level.across + x] = vector;
  }
}

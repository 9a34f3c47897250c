/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program is the bilateral filter for GPUs. Each work-item makes OUTPUTS
 * pixels of one or two columns. A specialised program first copies its tile to
 * local memory, and the general one reads the frame for every tap.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   CHANNELS     the number of planes that are filtered as one pixel
 *   GROUP        the number of work-items in a work-group
 *   COLUMNS      the number of columns that a work-item takes; 2 needs a small
 *                window
 *   OUTPUTS      the number of pixels that it makes in each
 *   PACKS_BYTES  whether packed.cl can serve these samples
 *   POLYNOMIALS  how many of the outputs use a polynomial in place of exp2()
 *   SPECIALISED  whether the next five apply, in place of the arguments
 *   FIXED_RX, FIXED_RY, FIXED_SHAPE
 *                the window's radii and shape
 *   FIXED_HOLES  whether there can be holes
 *   FIXED_AUTOMATIC
 *                whether the range follows the noise */

#include "lib/float_samples.cl"
#include "bilateral/fetch.cl"
#include "bilateral/weights.cl"

/* The columns of a box share their code, and those of a disk only in pairs. All
 * of it has to fit in the instruction cache. */
#if SPECIALISED
#define IS_SMALL CLF_BILATERAL_IS_SMALL (RX, RY)
#define COLUMNS_UNROLLED \
  (IS_SMALL || \
      (SHAPE == CLF_SHAPE_DISK && RY <= 7 && \
          (RX + 1) * (2 * RY + 1) * CHANNELS <= 200))
#define ROWS_UNROLLED (COLUMNS_UNROLLED || (SHAPE == CLF_SHAPE_BOX && RY <= 7))
#else
#define IS_SMALL 0
#define COLUMNS_UNROLLED 0
#define ROWS_UNROLLED 0
#endif

#if IS_SMALL
#define UNROLL_SIDES UNROLL
#else
#define UNROLL_SIDES _Pragma ("unroll 1")
#endif

#if COLUMNS_UNROLLED
#define UNROLL_COLUMNS UNROLL
#else
#define UNROLL_COLUMNS _Pragma ("unroll 1")
#endif

/* The general fetch() is long, and the first frame waits for the compiler. So
 * these loops stay rolled, and shift their arrays in place of indexing them. */
#if SPECIALISED
#define UNROLL_FETCHES UNROLL
#else
#define UNROLL_FETCHES _Pragma ("unroll 1")
#endif

#if ROWS_UNROLLED
#define UNROLL_ROWS UNROLL
#elif SPECIALISED
#define UNROLL_ROWS _Pragma ("unroll 8")
#else
#define UNROLL_ROWS _Pragma ("unroll 1")
#endif

#define FOR_OWN_COLUMNS(n) \
  UNROLL \
  for (int n = 0; n < COLUMNS; n++)

#if SPECIALISED
/* Copies `count` columns to the tile. A work-item keeps to one column, so that
 * its addresses are a constant apart. */
INLINE void
stage_columns (local float *tile, const global uchar *src, int2 start,
    const uint first, const uint count, Scaling scaling,
    const ClfBilateralArgs *a)
{
  const uint rows = TILE_HEIGHT + 2 * RY;
  const uint sweep = GROUP >= count ? GROUP / count : 1;
  const uint column = first + (uint) get_local_id (0) % count;
  const uint row = (uint) get_local_id (0) / count;

  UNROLL
  for (uint down = 0; down < rows; down += sweep) {
    if ((GROUP % count == 0 && down + sweep <= rows) ||
        row < min (sweep, rows - down)) {
      sample stored[CHANNELS];
      UNROLL
      for (int c = 0; c < CHANNELS; c++) {
        const global uchar *from = ROW (src, a->planes.src[c], start.y + row) +
            (start.x + column) * a->planes.step * SAMPLE_BYTES;
        stored[c] = load_sample (from +
                (ptrdiff_t) (int) down * a->planes.src[c].stride,
            0);
      }
      put_pixel (tile + (row + down) * PITCH + column,
          to_pixel (stored, scaling, a));
    }
  }
}

INLINE void
stage_tile (local float *tile, const global uchar *src, int2 start,
    Scaling scaling, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const bool inside = start.x >= 0 && start.y >= 0 &&
      start.x + PITCH <= planes->width &&
      start.y + TILE_HEIGHT + 2 * RY <= planes->height;

  if (inside && TILE_WIDTH >= 2 * RX) {
    stage_columns (tile, src, start, 0, TILE_WIDTH, scaling, a);
    if (RX > 0)
      stage_columns (tile, src, start, TILE_WIDTH, RX ? 2 * RX : 1, scaling, a);
  } else if (inside || a->window.border == CLF_BORDER_REPLICATE) {
    UNROLL
    for (int round = 0; round < DIV_UP (TILE_SIZE, GROUP); round++) {
      const uint i =
          min (round * GROUP + (uint) get_local_id (0), TILE_SIZE - 1u);
      const int x = clamp (start.x + (int) (i % PITCH), 0, planes->width - 1);
      const int y = clamp (start.y + (int) (i / PITCH), 0, planes->height - 1);
      sample stored[CHANNELS];
      UNROLL
      for (int c = 0; c < CHANNELS; c++)
        stored[c] =
            load_sample (ROW (src, planes->src[c], y), x * planes->step);
      if ((round + 1) * GROUP <= TILE_SIZE ||
          round * GROUP + get_local_id (0) < TILE_SIZE)
        put_pixel (tile + i, to_pixel (stored, scaling, a));
    }
  } else {
    for (uint i = get_local_id (0); i < TILE_SIZE; i += GROUP)
      put_pixel (tile + i,
          load_pixel (src, start.x + i % PITCH, start.y + i / PITCH, scaling,
              a));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}
#endif

/* A compiler cannot work out the square root in window_reach(), and would then
 * not unroll the rows of a disk. */
INLINE int
column_reach (int distance, const ClfBilateralArgs *a)
{
#if ROWS_UNROLLED && FIXED_SHAPE == CLF_SHAPE_DISK
  const int width = 2 * RX + 1;
  const int height = 2 * RY + 1;
  const int room = (width * width - 4 * distance * distance) * height * height;
  int reach = 0;

  UNROLL
  for (int dy = 1; dy <= RY; dy++)
    reach += 4 * dy * dy * width * width <= room;
  return reach;
#else
  return window_reach (SHAPE, distance, RY, RX);
#endif
}

/* Unlike add_tap(), this sums the samples and not their differences. */
INLINE void
add_packed_tap (Sum *sum, Pixel tap, float spatial, float scale)
{
  const float weight = hardware_exp2 (packed_exponent (tap.bytes,
      sum->centre.bytes, spatial, scale));

  sum->weight += weight;
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    sum->shift.channel[c] =
        MUL_ADD (weight, tap.channel[c], sum->shift.channel[c]);
}

/* Adds column `dx` of the window to a column of outputs. Its `distance` from
 * the centre can be a constant where `dx` is not. The outputs share each sample
 * as it slides past them. In the `middle` column they are each other's taps,
 * and the work-item's right column `looks_back` at outputs of its left one. */
INLINE void
add_column (Sum *sums, const Source *source, int dx, int distance,
    const bool middle, const bool looks_back, const int polynomials,
    const ClfBilateralArgs *a)
{
  const int reach = column_reach (distance, a);
  const float column = a->space_x * (distance * distance);
  const bool mutual = ROWS_UNROLLED ? middle && !HOLES : false;
  Pixel window[OUTPUTS] = { 0 };
  float y = -reach;

  UNROLL_FETCHES
  for (int row = 0; row < OUTPUTS - 1; row++) {
    UNROLL
    for (int i = 1; i < OUTPUTS - 1; i++)
      window[i] = window[i + 1];
    window[OUTPUTS - 1] = fetch (source, dx, row - reach, a);
  }

  UNROLL_ROWS
  for (int dy = -reach; dy <= reach; dy++, y += 1.0f) {
    const float spatial = MUL_ADD (y * y, a->space_y, column);

    UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      window[i] = i + 1 < OUTPUTS ? window[(i + 1) % OUTPUTS]
                                  : fetch (source, dx, dy + i, a);
      /* With floats, the centre's weight is added as 1. The variants must agree
       * on it, and native_exp2 (0) need not be 1. */
      if (PACKED)
        add_packed_tap (&sums[i], window[i], spatial, source->scaling.scale);
      else if (!HOLES && middle && dy == 0)
        sums[i].weight += 1.0f;
      else
        add_tap (&sums[i], window[i], spatial, looks_back || (mutual && dy < 0),
            i < polynomials);
    }
  }
}

INLINE void
add_taps (Sum (*sums)[OUTPUTS], const Source *sources,
    const ClfBilateralArgs *a)
{
  /* A small window computes few weights, so the polynomial would slow it. */
  const int polynomials = CLF_BILATERAL_IS_SMALL (RX, RY) ? 0 : POLYNOMIALS;

  /* NVIDIA's exp2 (0) is exactly 1, so its loops need not look for the centre.
   */
  FOR_OWN_COLUMNS (n)
    add_column (sums[n], sources + n, 0, 0, NVIDIA ? ROWS_UNROLLED : true,
        false, 0, a);
  UNROLL_COLUMNS
  for (int distance = 1; distance <= RX; distance++) {
    UNROLL_SIDES
    for (int side = 0; side < 2; side++) {
      FOR_OWN_COLUMNS (n)
        add_column (sums[n], sources + n, side ? distance : -distance, distance,
            false, n == 1 && distance == 1 && !side, polynomials, a);
    }
  }
}

INLINE void
store_column (global uchar *dst, int2 at, sample (*results)[CHANNELS],
    int count, const ClfChannels *planes)
{
  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    global uchar *to = ROW (dst, planes->dst[c], at.y) +
        at.x * planes->step * SAMPLE_BYTES;
    UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      if (i < count)
        store_sample (to + (ptrdiff_t) i * planes->dst[c].stride, 0,
            results[i][c]);
    }
  }
}

INLINE void
start_column (Sum *sums, const Source *source, const ClfBilateralArgs *a)
{
  UNROLL_FETCHES
  for (int row = 0; row < OUTPUTS; row++) {
    UNROLL
    for (int i = 0; i < OUTPUTS - 1; i++)
      sums[i].centre = sums[i + 1].centre;
    sums[OUTPUTS - 1] = start_sum (source, row, a);
  }
}

INLINE void
finish_column (const global uchar *src, global uchar *dst, int2 at,
    const Sum *sums, Scaling scaling, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  sample results[OUTPUTS][CHANNELS];

  UNROLL
  for (int i = 0; i < OUTPUTS; i++) {
    const int y = min (at.y + i, planes->height - 1);
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      const float original = HOLES
          ? to_value (load_sample (ROW (src, planes->src[c], y),
                at.x * planes->step))
          : 0;
      results[i][c] = from_value (PACKED
              ? packed_mean (sums[i].shift.channel[c],
                    reciprocal (sums[i].weight))
              : output_value (original, &sums[i], c, scaling, a),
          planes->max_code);
    }
  }
  if (SPECIALISED && at.y + OUTPUTS <= planes->height)
    store_column (dst, at, results, OUTPUTS, planes);
  else
    store_column (dst, at, results, planes->height - at.y, planes);
}

KERNEL (GROUP, 1)
void
filter (const global uchar *restrict src, global uchar *restrict dst,
    const global ClfNoiseLevel *noise, ClfBilateralArgs args)
{
  const ClfBilateralArgs *a = &args;
  const Scaling scaling = find_scaling (noise, a);
  const int2 origin = (int2) (a->left + get_group_id (0) * TILE_WIDTH,
      a->top + get_group_id (1) * TILE_HEIGHT);
  const uint first = (uint) get_local_id (0) * COLUMNS;
  const int2 place = (int2) (first % TILE_WIDTH, first / TILE_WIDTH * OUTPUTS);
  const int2 at = origin + place;

#if SPECIALISED
  local float tile[TILE_PLANES * TILE_SIZE];
  const local float *centre = tile + (place.y + RY) * PITCH + place.x + RX;
  stage_tile (tile, src, origin - (int2) (RX, RY), scaling, a);
  /* Mesa 25.0 miscompiles a loop that would fill these in. */
  const Source sources[] = { { centre, scaling }, { centre + 1, scaling } };
#else
  const Source sources[] = { { src, at, scaling } };
#endif
  if (at.x >= a->planes.width || at.y >= a->planes.height)
    return;

  Sum sums[COLUMNS][OUTPUTS] = { 0 };
  FOR_OWN_COLUMNS (n)
    start_column (sums[n], sources + n, a);
  add_taps (sums, sources, a);

  /* A right column that lies beyond the frame is stored in the left one's
   * place, and then overwritten. With a branch around it, compilers would move
   * its taps into that branch, and run short of registers. */
  FOR_OWN_COLUMNS (n) {
    const int last = COLUMNS - 1 - n;
    finish_column (src, dst,
        (int2) (min (at.x + last, a->planes.width - 1), at.y), sums[last],
        scaling, a);
  }
}

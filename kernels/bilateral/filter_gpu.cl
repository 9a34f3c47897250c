/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the bilateral filter (Tomasi and Manduchi, 1998) for GPUs. It
 * computes every tap of the window, with the weights of scaling.cl.
 *
 * Each work-item makes OUTPUTS pixels, one below the other. Their windows
 * overlap, so a pixel that is fetched once is a tap of each of them. A
 * specialised program first copies its work-group's tile to local memory, and
 * the general one reads the frame for every fetch. The two add the taps in the
 * same order, so that they round alike.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   CHANNELS     the number of planes that are filtered as one pixel
 *   GROUP        the number of work-items in a work-group
 *   OUTPUTS      the number of pixels that a work-item makes
 *   PACKS_BYTES  whether packed.cl can serve these samples
 *   SPECIALISED  whether the next five apply, in place of the arguments
 *   FIXED_RX, FIXED_RY, FIXED_SHAPE
 *                the window's radii and shape
 *   FIXED_HOLES  whether there can be holes
 *   FIXED_AUTOMATIC
 *                whether the range follows the noise */

#include "lib/float_samples.cl"
#include "bilateral/fetch.cl"
#include "bilateral/weights.cl"

/* Loops are unrolled as far as the instruction cache allows. A small window is
 * unrolled in full. The columns of a disk differ in height, so up to a limit
 * each distance from the centre gets its own code, which serves both sides. */
#if SPECIALISED
#define IS_SMALL ((2 * RX + 1) * (2 * RY + 1) <= 25)
#define IS_UNROLLED \
  (IS_SMALL || \
      (SHAPE == CLF_SHAPE_DISK && RY <= 7 && \
          (RX + 1) * (2 * RY + 1) * CHANNELS <= 200))
#else
#define IS_SMALL 0
#define IS_UNROLLED 0
#endif

#if IS_SMALL
#define UNROLL_SIDES UNROLL
#else
#define UNROLL_SIDES _Pragma ("unroll 1")
#endif

#if IS_UNROLLED
#define UNROLL_COLUMNS UNROLL
#define UNROLL_ROWS UNROLL
#elif SPECIALISED
#define UNROLL_COLUMNS _Pragma ("unroll 1")
#define UNROLL_ROWS _Pragma ("unroll 8")
#else
#define UNROLL_COLUMNS _Pragma ("unroll 1")
#define UNROLL_ROWS _Pragma ("unroll 1")
#endif

/* The general fetch() is long, and the first frame waits for the compiler, so
 * the general program does not unroll the loops that call it. Registers cannot
 * be indexed, so those loops shift their arrays and write the last entry. */
#if SPECIALISED
#define UNROLL_FETCHES UNROLL
#else
#define UNROLL_FETCHES _Pragma ("unroll 1")
#endif

#if SPECIALISED
/* Copies the tile and its halo, which starts at pixel `start`, to local memory.
 */
INLINE void
load_tile (local float *tile, const global uchar *src, int2 start,
    Scaling scaling, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const bool inside = start.x >= 0 && start.y >= 0 &&
      start.x + PITCH <= planes->width &&
      start.y + TILE_HEIGHT + 2 * RY <= planes->height;

  if (inside || a->window.border == CLF_BORDER_REPLICATE) {
    /* Clamping needs no branch, so all of a work-item's loads overlap. */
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

/* Returns the reach of the window's column that is `distance` from its centre.
 * A compiler cannot work out the square root in window_reach(), and would then
 * not unroll the rows of a disk. So this counts them with integers. */
INLINE int
column_reach (int distance, const ClfBilateralArgs *a)
{
#if IS_UNROLLED && FIXED_SHAPE == CLF_SHAPE_DISK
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

/* Does for packed pixels what add_tap() does. Their differences are not at hand
 * as floats, so `shift` sums the samples themselves. */
INLINE void
add_packed_tap (Sum *sum, Pixel tap, float spatial, float scale)
{
  const float weight = fast_exp2 (packed_exponent (tap.bytes, sum->centre.bytes,
      spatial, scale));

  sum->weight += weight;
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    sum->shift.channel[c] =
        MUL_ADD (weight, tap.channel[c], sum->shift.channel[c]);
}

/* Adds column `dx` of the window to the sums of all the outputs. `distance` is
 * abs (dx), which the compiler may know where it does not know the side.
 *
 * At each `dy`, taps[i] is the tap of output i. The next `dy` gives each output
 * the tap that the one below it had, so only the last needs a fetch. */
INLINE void
add_column (Sum *sums, const Source *source, int dx, int distance,
    const bool is_middle, const ClfBilateralArgs *a)
{
  const int reach = column_reach (distance, a);
  const float spatial_x = a->space_x * (distance * distance);
  Pixel taps[OUTPUTS] = { 0 };
  float y = -reach;

  UNROLL_FETCHES
  for (int row = 0; row < OUTPUTS - 1; row++) {
    UNROLL
    for (int i = 1; i < OUTPUTS - 1; i++)
      taps[i] = taps[i + 1];
    taps[OUTPUTS - 1] = fetch (source, dx, row - reach, a);
  }

  UNROLL_ROWS
  for (int dy = -reach; dy <= reach; dy++, y += 1.0f) {
    const float spatial = MUL_ADD (y * y, a->space_y, spatial_x);

    UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      taps[i] = i + 1 < OUTPUTS ? taps[(i + 1) % OUTPUTS]
                                : fetch (source, dx, dy + i, a);
      /* The centre's weight is stated, as native_exp2 (0) need not be 1. A
       * compiler that saw the 0 could make one program differ from another. */
      if (PACKED)
        add_packed_tap (&sums[i], taps[i], spatial, source->scaling.scale);
      else if (!HOLES && is_middle && dy == 0)
        sums[i].weight += 1.0f;
      else
        add_tap (&sums[i], taps[i], spatial);
    }
  }
}

INLINE void
start_sums (Sum *sums, const Source *source, const ClfBilateralArgs *a)
{
  UNROLL_FETCHES
  for (int row = 0; row < OUTPUTS; row++) {
    UNROLL
    for (int i = 0; i < OUTPUTS - 1; i++)
      sums[i].centre = sums[i + 1].centre;
    sums[OUTPUTS - 1] = start_sum (source, row, a);
  }
}

/* Stores the first `count` results, from pixel `at` down. */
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

/* Stores the outputs from pixel `at` down, as far as they lie in the frame. */
INLINE void
store_outputs (const global uchar *src, global uchar *dst, int2 at,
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
              ? packed_mean (sums[i].shift.channel[c], 1.0f / sums[i].weight)
              : output_value (original, &sums[i], c, scaling, a),
          planes->max_code);
    }
  }
  /* If every store had a condition, a compiler could move each output's taps
   * behind its condition. It would keep all the fetched pixels until then, and
   * run out of registers. */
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
  const uint item = get_local_id (0);
  const int2 place = (int2) (item % TILE_WIDTH, item / TILE_WIDTH * OUTPUTS);
  const int2 at = origin + place;

#if SPECIALISED
  local float tile[TILE_PLANES * TILE_SIZE];
  const Source source = { tile + (place.y + RY) * PITCH + place.x + RX,
    scaling };
  load_tile (tile, src, origin - (int2) (RX, RY), scaling, a);
#else
  const Source source = { src, at, scaling };
#endif
  if (at.x >= a->planes.width || at.y >= a->planes.height)
    return;

  Sum sums[OUTPUTS] = { 0 };
  start_sums (sums, &source, a);
  add_column (sums, &source, 0, 0, true, a);
  UNROLL_COLUMNS
  for (int distance = 1; distance <= RX; distance++) {
    UNROLL_SIDES
    for (int side = 0; side < 2; side++)
      add_column (sums, &source, side ? distance : -distance, distance, false,
          a);
  }
  store_outputs (src, dst, at, sums, scaling, a);
}

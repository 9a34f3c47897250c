/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a small window on a CPU, with a selection network: a fixed
 * sequence of minima and maxima without branches (hierarchical tiling; Sugy,
 * 2025).
 *
 * Each wire of the network is a vector, so neighbouring windows of a row are
 * filtered at once. One run of the network gives ITEM_HEIGHT rows, and sorts
 * the samples that their windows share only once. The host generates it for the
 * window, in common/filters/rank/network/, and appends it to this file.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   DIRECT        whether the network may read and write the frames
 *                 themselves, with no conversion to keys
 *   REVERSED      whether it then counts ranks from the high end, as there
 *                 are no keys to flip
 *   STEP          the number of lanes in a pixel
 *   RX, RY        the radii of the window
 *   PITCH         the number of keys from row to row of the scratch memory
 *   ITEM_HEIGHT   the number of rows that one run of the network gives
 *   SHAPE, PERCENTILE
 *                 for the generator; see ClfNetwork
 *   HOLES_HEIGHT  the number of rows that the network for holes gives, or 0
 *                 if holes cannot change the rank and there is none
 *   WINDOW_SIZE   the number of samples in the window, for that network
 *   RANK_FACTOR   the rank among n samples is n * RANK_FACTOR >> 16 */

#include "rank/cpu/row_io.cl"

/* The generated code uses these types and macros, which
 * common/filters/rank/network/generate.h describes. */
typedef keys wire;
typedef struct {
  const global uchar *restrict centre;
  ptrdiff_t stride;
} Window;

typedef struct {
  keys last_valid;
} Constants;

#define IN(x, y) \
  (LOAD (in.centre + (y) *in.stride + (x) *STEP * SAMPLE_BYTES) & \
      KEYS (DIRECT ? SAMPLE_MASK : ~0u))
#define OUT(x, y, value) out[y] = (value)
#define LO(a, b) (REVERSED ? keys_max (a, b) : keys_min (a, b))
#define HI(a, b) (REVERSED ? keys_min (a, b) : keys_max (a, b))
#define IS_HOLE(key) ((key) > c.last_valid ? KEYS (~0u) : KEYS (0))
#define RANK_BIT(rank, bit) \
  (((rank) &KEYS (1 << (bit))) != KEYS (0) ? KEYS (~0u) : KEYS (0))
#define CHOOSE(mask, clear, set) (((set) & (mask)) | ((clear) & ~(mask)))
#define LOWERED(key, mask) ((key) & ~(mask))

/* Returns the rank that each window wants among its valid samples. `hole_masks`
 * is the sum of its samples' masks, and a hole's mask is -1. */
INLINE keys
wanted_candidate (keys hole_masks)
{
  typedef uint wide __attribute__ ((ext_vector_type (VECTOR_WIDTH)));
  const wide valid =
      __builtin_convertvector(KEYS (WINDOW_SIZE) + hole_masks, wide);

  return __builtin_convertvector(valid * (uint) RANK_FACTOR >> 16, keys);
}

INLINE void run_network (Window in, wire *out, Constants c);
INLINE void run_network_with_holes (Window in, wire *out, Constants c);

/* Filters ITEM_HEIGHT rows of `width` samples. The strides count bytes. The
 * last vector overlaps the one before it. */
INLINE void
run_along_rows (const bool with_holes, const global uchar *from,
    int from_stride, global uchar *to, int to_stride, int width, Constants c)
{
  for (int i = 0; i < width; i += VECTOR_WIDTH) {
    const int at = SAMPLE_BYTES * min (i, max (width - VECTOR_WIDTH, 0));
    const Window in = { from + at, from_stride };
    wire out[ITEM_HEIGHT];

#if HOLES_HEIGHT > 0
    if (with_holes)
      run_network_with_holes (in, out, c);
    else
#endif
      run_network (in, out, c);
    UNROLL
    for (int row = 0; row < ITEM_HEIGHT; row++)
      STORE (to + row * (ptrdiff_t) to_stride + at, out[row]);
  }
}

/* Filters a tile by way of keys in the scratch memory, which works for any
 * border, format and finish. The slower network for holes only runs on rows
 * whose windows may have one. */
OUTLINE void
filter_by_keys (Tile tile, global sample *results, const global uchar *src,
    const Outputs *to, const ClfRankArgs *a)
{
  global sample *rows = results + ITEM_HEIGHT * PITCH +
      CLF_NETWORK_HALO (RX * STEP, VECTOR_WIDTH);
  const KeyMap map = make_key_map (a, a->pick && !REVERSED);
  const Constants c = { KEYS (map.last_valid) };
  const int stride = PITCH * SAMPLE_BYTES;
  int loaded = 0;
  int last_hole = -1;

  for (int y = 0; y < tile.height && tile.width > 0; y += ITEM_HEIGHT) {
    for (; loaded < y + ITEM_HEIGHT + 2 * RY; loaded++) {
      if (load_row (rows + loaded * PITCH - RX * STEP, src, tile.x - RX * STEP,
              tile.width + 2 * RX * STEP, tile.y + loaded - RY, a, map))
        last_hole = loaded;
    }

    const global uchar *centre =
        (const global uchar *) (rows + (y + RY) * PITCH);
    global uchar *out = (global uchar *) results;
    if (HOLES_HEIGHT > 0 && last_hole >= y)
      run_along_rows (true, centre, stride, out, stride, tile.width, c);
    else
      run_along_rows (false, centre, stride, out, stride, tile.width, c);

    for (int row = 0; row < min (ITEM_HEIGHT, tile.height - y); row++)
      store_row (to, results + row * PITCH, tile.x, tile.width,
          tile.y + y + row, a, map);
  }
}

/* If DIRECT, filters the part of a tile whose windows lie inside the frame,
 * straight from `src` to `dst`. Returns that part, which may be empty. */
INLINE Tile
filter_inside (Tile tile, const global uchar *src, global uchar *dst,
    const ClfRankArgs *a)
{
  const int left = max (tile.x, VECTOR_WIDTH);
  const int top = max (tile.y, RY);
  const int width = min (tile.x + tile.width, a->row_samples - VECTOR_WIDTH) -
      left;
  const int height = (min (tile.y + tile.height, a->height - RY) - top) /
      ITEM_HEIGHT * ITEM_HEIGHT;
  const Constants c = { 0 };

  if (!DIRECT || width < VECTOR_WIDTH || height <= 0)
    return (Tile){ tile.x, tile.y };
  for (int y = top; y < top + height; y += ITEM_HEIGHT) {
    const global uchar *from = ROW (src, a->src, y) + left * SAMPLE_BYTES;
    global uchar *to = ROW (dst, a->dst, y) + left * SAMPLE_BYTES;
    run_along_rows (false, from, a->src.stride, to, a->dst.stride, width, c);
  }
  return (Tile){ left, top, width, height };
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, const global uchar *other,
    global uchar *memory, global int *tile_counter, ClfRankArgs a)
{
  global sample *scratch =
      (global sample *) (memory + get_group_id (0) * a.scratch_bytes);
  Outputs to;

  init_outputs (&to, dst, original, other, &a);
  FOR_EACH_TILE (index, tile_counter, a.n_tiles) {
    const Tile tile = tile_at (index, &a);
    const Tile done = filter_inside (tile, src, dst, &a);
    const int right = done.x + done.width;
    const int bottom = done.y + done.height;
    /* These are the strips above, left of, right of and below that part. */
    const Tile around[] = {
      { tile.x, tile.y, tile.width, done.y - tile.y },
      { tile.x, done.y, done.x - tile.x, done.height },
      { right, done.y, tile.x + tile.width - right, done.height },
      { tile.x, bottom, tile.width, tile.y + tile.height - bottom },
    };

#pragma unroll 1
    for (int i = 0; i < 4; i++)
      filter_by_keys (around[i], scratch, src, &to, &a);
  }
}

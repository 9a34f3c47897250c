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
 * The network reads the frame itself, and its results are finished on their way
 * to the output. Only a run whose windows cross the frame's edge reads a patch,
 * which is a copy of its samples with the border.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   HOLES         whether any sample can be a hole
 *   REVERSED      whether ranks count from the high end. Without holes, that
 *                 saves flipping the keys.
 *   FINISH        the CLF_FINISH_ value
 *   ALL_LANES     whether every lane is filtered
 *   STEP          the number of lanes in a pixel
 *   RX, RY        the radii of the window
 *   PATCH_PITCH   the number of samples from row to row of a patch
 *   ITEM_HEIGHT   the number of rows that one run of the network gives
 *   SHAPE, PERCENTILE
 *                 for the generator; see ClfNetwork
 *   HOLES_HEIGHT  the number of rows that the network for holes gives, or 0
 *                 if holes cannot change the rank and there is none
 *   WINDOW_SIZE   the number of samples in the window, for that network
 *   RANK_FACTOR   the rank among n samples is n * RANK_FACTOR >> 16 */

#include "rank/cpu/row_io.cl"

#define HALO (RX * STEP)
#define PATCH_WIDTH (VECTOR_WIDTH + 2 * HALO)
#define PATCH_HEIGHT (ITEM_HEIGHT + 2 * RY)

/* Where there is no hole, ordinals can serve as the keys. */
#define ORDINALS ((KeyMap){ 0 })

/* The generated code uses these types and macros, which
 * common/filters/rank/network/generate.h describes. */
typedef keys wire;
typedef struct {
  const global uchar *centre;
  ptrdiff_t stride;
  KeyMap map;
} Window;

typedef struct {
  keys last_valid;
} Constants;

#define IN(x, y) \
  to_key (LOAD (in.centre + (y) *in.stride + (x) *STEP * SAMPLE_BYTES), in.map)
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

/* Returns whether any of a run's windows has a hole. */
INLINE bool
windows_have_hole (Window in)
{
  keys highest = KEYS (0);

  UNROLL
  for (int y = -RY; y < ITEM_HEIGHT + RY; y++) {
    UNROLL
    for (int x = -RX; x < RX; x += VECTOR_WIDTH / STEP)
      highest = keys_max (highest, IN (x, y));
    highest = keys_max (highest, IN (RX, y));
  }
  return has_hole (highest, in.map);
}

/* Filters `count` vectors side by side, whose first window is `in`, and stores
 * them from sample `x` of row `y` on. If the frame is narrower than a vector,
 * their ordinals go to the rows of `narrow` instead. */
OUTLINE void
filter_vectors (Window in, int count, const Outputs *outputs, int x, int y,
    global sample *narrow, const ClfRankArgs *args)
{
  const ClfRankArgs a = *args;
  const KeyMap map = HOLES ? make_key_map (&a, a.pick) : ORDINALS;
  const Constants c = { KEYS (map.last_valid) };
  OutputRow rows[ITEM_HEIGHT];

  /* The rows below the frame go to its last row. The results are stored from
   * the bottom up, so that the right one comes last. */
  UNROLL
  for (int row = 0; row < ITEM_HEIGHT; row++)
    rows[row] = output_row (outputs, min (y + row, a.height - 1), &a);

  for (; count > 0; count--, x += VECTOR_WIDTH, in.centre += sizeof (keys)) {
    wire out[ITEM_HEIGHT];
    bool holes = HOLES;

    in.map = map;
#if HOLES_HEIGHT > 0
    holes = windows_have_hole (in);
    if (holes) {
      run_network_with_holes (in, out, c);
    } else {
      in.map = ORDINALS;
      run_network (in, out, c);
    }
#else
    run_network (in, out, c);
#endif

    UNROLL
    for (int row = ITEM_HEIGHT - 1; row >= 0; row--) {
      const keys value = from_key (out[row], in.map);

      if (a.row_samples < VECTOR_WIDTH)
        STORE (narrow + row * PATCH_PITCH, to_ordinal (value));
      else
        store_results (rows[row], x, VECTOR_WIDTH, value,
            holes || FINISH != CLF_FINISH_HOLES ? FINISH : CLF_FINISH_NONE,
            ALL_LANES, filtered_lanes (outputs, x, STEP), &a);
    }
  }
}

/* Copies the samples that one run at sample `x` of row `y` reads, with the
 * border where they lie outside the frame. */
OUTLINE void
copy_patch (global sample *restrict patch, const global uchar *restrict src,
    int x, int y, const ClfRankArgs *a)
{
  const sample constant_border = SWAP (a->window.border_sample);
  const int first = x - HALO;
  /* The samples from `left` to `right` are copied as vectors. */
  const int left = max (-first, 0);
  const int end = min (PATCH_WIDTH, a->row_samples - first);
  const int right = end - left < VECTOR_WIDTH ? left : end;
  const global uchar *rows[PATCH_HEIGHT];

  for (int row = 0; row < PATCH_HEIGHT; row++) {
    const int from = border_index (y + row - RY, a->height, a->window.border);

    rows[row] = from < 0 ? 0 : ROW (src, a->src, from);
    UNROLL
    for (int i = 0; left < right && i < PATCH_WIDTH; i += VECTOR_WIDTH) {
      const int at = LOWER (left + i, right - VECTOR_WIDTH);
      STORE (patch + row * PATCH_PITCH + at,
          from < 0 ? KEYS (constant_border)
                   : LOAD (rows[row] + (first + at) * SAMPLE_BYTES));
    }
  }

  for (int i = 0; i < PATCH_WIDTH - (right - left); i++) {
    const int at = i < left ? i : i + right - left;
    const int place = border_place (first + at, STEP, a);

    for (int row = 0; row < PATCH_HEIGHT; row++)
      patch[row * PATCH_PITCH + at] = rows[row] && place >= 0
          ? load_sample (rows[row], place)
          : constant_border;
  }
}

/* Filters the ITEM_HEIGHT rows of a tile from `y` on. */
INLINE void
filter_band (Tile tile, int y, const global uchar *src, global sample *patch,
    const Outputs *to, const ClfRankArgs *a)
{
  const bool rows_inside = y >= RY && y + ITEM_HEIGHT + RY <= a->height;
  const int end = tile.x + tile.width;

  for (int x = tile.x, count; x < end; x += count * VECTOR_WIDTH) {
    x = min (x, max (a->row_samples - VECTOR_WIDTH, 0));
    count = (min (end, a->row_samples - HALO) - x) / VECTOR_WIDTH;

    Window in = { ROW (src, a->src, y) + x * SAMPLE_BYTES, a->src.stride };
    if (!rows_inside || x < HALO || count < 1) {
      copy_patch (patch, src, x, y, a);
      in.centre = (const global uchar *) (patch + RY * PATCH_PITCH + HALO);
      in.stride = PATCH_PITCH * SAMPLE_BYTES;
      count = 1;
    }
    filter_vectors (in, count, to, x, y, patch, a);
  }

  if (a->row_samples < VECTOR_WIDTH) {
    for (int row = 0; row < min (ITEM_HEIGHT, a->height - y); row++)
      store_row (to, patch + row * PATCH_PITCH, 0, a->row_samples, y + row,
          true, a, ORDINALS);
  }
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, const global uchar *other,
    global uchar *memory, global int *tile_counter, ClfRankArgs a)
{
  global sample *patch =
      (global sample *) (memory + get_group_id (0) * a.scratch_bytes);
  Outputs to;

  init_outputs (&to, dst, original, other, &a);
  FOR_EACH_TILE (index, tile_counter, a.n_tiles) {
    const Tile tile = tile_at (index, &a);

    for (int y = tile.y; y < tile.y + tile.height; y += ITEM_HEIGHT)
      filter_band (tile, y, src, patch, &to, &a);
  }
}

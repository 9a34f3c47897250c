/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the minimum or maximum of a box: first down the columns of a tile, and
 * then along its rows. Neighbouring windows share all but their ends, so a run
 * of outputs costs the common part once and three comparisons each.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   PAIRED        whether 32 bits hold two keys
 *   PTX           whether NVIDIA's instructions for such pairs exist
 *   STEP          the number of lanes in a pixel
 *   LANE_MASK     the filtered lanes, as one bit each
 *   ACCESS_BYTES  the size of the widest load that every chunk is aligned
 *                 for
 *   RAGGED        whether a row ends inside a chunk
 *   HOLES         whether any sample can be a hole
 *   FINISH        a CLF_FINISH_ value
 *   PICK          a CLF_PICK_ value
 *   RX, RY        the radii of the window
 *   TILE_WIDTH, TILE_HEIGHT
 *                 the size of a work-group's tile, in pixels
 *   GROUP         the number of work-items in a work-group
 *   RUN           the number of outputs in a run down a column
 *   MERGES        whether the destination's samples join the window */

#include "rank/gpu/tile_load.cl"
#include "rank/gpu/tile_store.cl"

#define COLUMNS (4 * ROW_CHUNKS * FILTERED_LANES)
#define RUN_TASKS (COLUMNS * (TILE_HEIGHT / RUN))

/* Returns key `i` of a line of windows that starts at `first`. */
INLINE packed_keys
key_on_line (const local packed_keys *first, const bool along_row, int i)
{
  return along_row ? AT (first, i - RX, 0) : first[i * 4 * ROW_CHUNKS];
}

INLINE void
running_minima (packed_keys *out, const int count,
    const local packed_keys *first, const bool along_row)
{
  const int size = 2 * (along_row ? RX : RY) + 1;

  if (size < count) {
    UNROLL
    for (int i = 0; i < count; i++) {
      out[i] = key_on_line (first, along_row, i);
      UNROLL
      for (int j = 1; j < size; j++)
        out[i] = packed_min (out[i], key_on_line (first, along_row, i + j));
    }
    return;
  }

  packed_keys lowest = key_on_line (first, along_row, count - 1);
  UNROLL
  for (int i = count; i < size; i++)
    lowest = packed_min (lowest, key_on_line (first, along_row, i));
  out[count - 1] = lowest;
  UNROLL
  for (int i = count - 2; i >= 0; i--)
    out[i] = lowest = packed_min (lowest, key_on_line (first, along_row, i));
  lowest = ~0u;
  UNROLL
  for (int i = 1; i < count; i++) {
    lowest = packed_min (lowest, key_on_line (first, along_row, size - 1 + i));
    out[i] = packed_min (out[i], lowest);
  }
}

INLINE local packed_keys *
run_start (local packed_keys *tile, uint task)
{
  const uint column = task % COLUMNS;

  return tile + column / (4 * ROW_CHUNKS) * TILE_SIZE +
      task / COLUMNS * RUN * 4 * ROW_CHUNKS + column % (4 * ROW_CHUNKS);
}

/* Leaves the results in the tile's first TILE_HEIGHT rows. */
INLINE void
reduce_columns (local packed_keys *tile)
{
  packed_keys runs[DIV_UP (RUN_TASKS, GROUP)][RUN] = { 0 };

  UNROLL
  for (int round = 0; round < DIV_UP (RUN_TASKS, GROUP); round++) {
    const uint task = round * GROUP + (uint) get_local_id (0);
    const local packed_keys *column = run_start (tile, task);
    if (task < RUN_TASKS)
      running_minima (runs[round], RUN, column, false);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int round = 0; round < DIV_UP (RUN_TASKS, GROUP); round++) {
    const uint task = round * GROUP + (uint) get_local_id (0);
    local packed_keys *column = run_start (tile, task);
    if (task < RUN_TASKS) {
      UNROLL
      for (int i = 0; i < RUN; i++)
        column[i * 4 * ROW_CHUNKS] = runs[round][i];
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* Lowers a chunk's results to what the destination holds there. */
INLINE void
merge (Results *results, const global uchar *dst, int x, int y,
    const ClfRankArgs *a, KeyMap map)
{
  ClfRankArgs held = *a;
  Chunk chunks[HALVES];

  /* Any other border would read what other work-items write. */
  held.window.border = CLF_BORDER_CONSTANT;
  held.src = a->dst;
  UNROLL
  for (int side = 0; side < HALVES; side++)
    chunks[side] = load_chunk_bordered (dst, x, y + side * TILE_HEIGHT, &held);
  UNROLL
  for (int i = 0; i < 4 * STEP; i++) {
    if (LANE_MASK >> i % STEP & 1) {
      packed_keys *key = &results->key[FILTERED_BELOW (i % STEP)][i / STEP];
      *key = packed_min (*key, unpack_key (chunks, i, map));
    }
  }
}

INLINE void
filter_tile (local packed_keys *tile, const global uchar *src, Outputs to,
    const ClfRankArgs *a, bool flipped)
{
  const KeyMap map = tile_key_map (a, flipped);

  load_tile (tile, src, a, map);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (RY > 0)
    reduce_columns (tile);

  const uint across = TILE_WIDTH / 4;
  for (uint task = get_local_id (0); task < across * TILE_HEIGHT;
       task += GROUP) {
    const uint chunk = task % across;
    const uint row = task / across;
    Results results;

    UNROLL
    for (int lane = 0; lane < FILTERED_LANES; lane++) {
      const local packed_keys *in = tile + lane * TILE_SIZE +
          row * 4 * ROW_CHUNKS + HALO_CHUNKS + chunk;
      running_minima (results.key[lane], 4, in, true);
    }

    const int2 at = tile_origin () + (int2) (4 * chunk, row);
    if (MERGES)
      merge (&results, to.dst, at.x, at.y, a, map);
    store_results (to, at.x, at.y, &results, 1, a, map);
  }
}

KERNEL (GROUP, 1)
void
filter (const global uchar *restrict src, global uchar *dst,
    const global uchar *original, global uchar *other, ClfRankArgs a)
{
  local packed_keys tile[FILTERED_LANES * TILE_SIZE];

  if (PICK == CLF_PICK_BOTH) {
    const ClfRankArgs first = args_for_minimum (&a);
    const Outputs to = { other, original, other,
      HOLES ? CLF_FINISH_HOLES : CLF_FINISH_NONE };
    filter_tile (tile, src, to, &first, false);
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  const Outputs to = { dst, original, other, FINISH };
  filter_tile (tile, src, to, &a, PICK != CLF_PICK_LOW);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the minimum or the maximum of a box on a GPU, first down the columns of
 * a tile and then along its rows.
 *
 * In each direction, a work-item takes a run of neighbouring windows, which
 * share all but their ends (van Herk; Gil and Werman). The code only takes
 * minima, as flipped keys turn a maximum into one; see rank/keys.cl. The host
 * makes large boxes and crosses out of several launches.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   PAIRED        whether 32 bits hold two keys; see packed_keys.cl
 *   U16X2, F16X2  whether NVIDIA's instructions of that type can take the pairs
 *   PLANES        the number of planes in a launch
 *   ZIPS          whether one of those is zipped; see pixel_io.cl
 *   STEP          the number of lanes in a pixel
 *   LANE_MASK     the filtered lanes, as one bit each
 *   ACCESS_BYTES  the size of the widest load that every chunk is aligned for
 *   RAGGED        whether a row ends inside a chunk
 *   HOLES         whether any sample can be a hole
 *   FINISH        a CLF_FINISH_ value
 *   PICK          CLF_PICK_LOW or CLF_PICK_HIGH
 *   RX, RY        the radii of the window
 *   TILE_WIDTH, TILE_HEIGHT
 *                 the size of a work-group's tile, in pixels
 *   GROUP         the number of work-items in a work-group
 *   RUN           the number of outputs in a run down a column
 *   MERGES        whether the destination already holds a cross's row, which
 *                 then joins the result */

#include "rank/gpu/tile_load.cl"
#include "rank/gpu/tile_store.cl"

/* A task is one run down one column of the tile, with its halo, in one lane. */
#define COLUMNS (4 * ROW_CHUNKS * FILTERED_LANES)
#define RUN_TASKS (COLUMNS * (TILE_HEIGHT / RUN))

/* Loops over a run count to this constant and not to a function's argument.
 * AMD's compiler would otherwise keep the run in memory. */
#define LONGEST_RUN (RUN > 4 ? RUN : 4)

/* Returns key `i` of a run's windows, counted from where the first one starts.
 * Along a row, `first` is that window's centre; down a column, it is its
 * top. */
INLINE packed_keys
key_on_line (const local packed_keys *first, const bool along_row, int i)
{
  return along_row ? AT (first, i - RX, 0) : first[i * 4 * ROW_CHUNKS];
}

/* Sets `out` to the minima of `count` neighbouring windows, each `size` keys
 * long.
 *
 * All of them have the keys from count - 1 to size - 1, whose minimum is taken
 * once. Window i adds the keys from i to count - 2 before those, and the keys
 * from size to size - 1 + i after them. A running minimum backwards and one
 * forwards give these for every i, so an output costs three comparisons. */
INLINE void
running_minima (packed_keys *out, const int count,
    const local packed_keys *first, const bool along_row)
{
  const int size = 2 * (along_row ? RX : RY) + 1;

  /* Such short windows have no key in common. */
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
  for (int i = LONGEST_RUN - 2; i >= 0; i--) {
    if (i < count - 1)
      out[i] = lowest = packed_min (lowest, key_on_line (first, along_row, i));
  }
  lowest = HIGHEST_KEYS;
  UNROLL
  for (int i = 1; i < LONGEST_RUN; i++) {
    if (i < count) {
      lowest =
          packed_min (lowest, key_on_line (first, along_row, size - 1 + i));
      out[i] = packed_min (out[i], lowest);
    }
  }
}

INLINE local packed_keys *
run_start (local packed_keys *tile, uint task)
{
  const uint column = task % COLUMNS;

  return tile + column / (4 * ROW_CHUNKS) * TILE_SIZE +
      task / COLUMNS * RUN * 4 * ROW_CHUNKS + column % (4 * ROW_CHUNKS);
}

/* Replaces the tile's first TILE_HEIGHT rows with the minima of the windows'
 * columns. The results wait in registers until all work-items have read their
 * keys. */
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

/* Takes the minimum of a chunk's results and what the destination holds
 * there. */
INLINE void
merge (Results *results, const global uchar *dst, int x, int y,
    const ClfRankArgs *a, KeyMap map)
{
  ClfRankArgs held = *a;
  Chunk chunks[HALVES];

  /* Any other border would read what other work-items write. */
  held.src = a->dst;
  if (x < end_of_whole_chunks (a)) {
    load_whole_chunks (chunks, dst, x, y, CLF_BORDER_CONSTANT, &held);
    if (is_zipped (a))
      unzip (chunks);
  } else {
    load_any_chunks (chunks, dst, x, y, CLF_BORDER_CONSTANT, &held);
  }
  UNROLL
  for (int i = 0; i < 4 * STEP; i++) {
    if (LANE_MASK >> i % STEP & 1) {
      packed_keys *key = &results->key[FILTERED_BELOW (i % STEP)][i / STEP];
      *key = packed_min (*key, unpack_key (chunks, i, map));
    }
  }
}

KERNEL (GROUP, 1)
void
filter (const global uchar *restrict src, global uchar *dst,
    const global uchar *original, const global uchar *other, ClfTileArgs args)
{
  local packed_keys tile[FILTERED_LANES * TILE_SIZE];
  int2 origin;
  const ClfRankArgs own_args = find_tile (&args, &origin);
  const ClfRankArgs *a = &own_args;
  const Outputs to = { dst, original, other, FINISH };
  const KeyMap map = tile_key_map (a, PICK);

  load_tile (tile, src, origin, a, map);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (RY > 0)
    reduce_columns (tile);

  /* Along the rows, a run is the four pixels of a chunk. */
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

    const int2 at = origin + (int2) (4 * chunk, row);
    if (MERGES)
      merge (&results, to.dst, at.x, at.y, a, map);
    store_results (to, at.x, at.y, &results, 1, a, map);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The minimum or maximum of a box: down the columns of a tile, then along its
 * rows. Neighbouring windows share all but their ends, so a run of outputs
 * costs the common part once and three comparisons each. */

#include "lib/prelude.cl"
#include "rank/keys.cl"
#include "rank/gpu/packed_keys.cl"
#include "rank/gpu/pixel_io.cl"
#include "rank/gpu/tile_load.cl"
#include "rank/gpu/tile_store.cl"

#define COLUMNS (4 * QUADS * N_LANES)
#define RUN_TASKS (COLUMNS * (TILE_HEIGHT / RUN))

/* out[i] = min (READ (i), ..., READ (i + size - 1)) for i < count. */
#define SLIDE(out, count, size, READ) \
  do { \
    if ((size) < (count)) { \
      UNROLL \
      for (int i = 0; i < (count); i++) { \
        (out)[i] = READ (i); \
        UNROLL \
        for (int j = 1; j < (size); j++) \
          (out)[i] = word_min ((out)[i], READ (i + j)); \
      } \
      break; \
    } \
    word lowest = READ ((count) -1); \
    UNROLL \
    for (int i = (count); i < (size); i++) \
      lowest = word_min (lowest, READ (i)); \
    (out)[(count) -1] = lowest; \
    UNROLL \
    for (int i = (count) -2; i >= 0; i--) \
      (out)[i] = lowest = word_min (lowest, READ (i)); \
    lowest = ~0u; \
    UNROLL \
    for (int i = 1; i < (count); i++) { \
      lowest = word_min (lowest, READ ((size) -1 + i)); \
      (out)[i] = word_min ((out)[i], lowest); \
    } \
  } while (0)

INLINE local word *
run_start (local word *tile, uint task)
{
  const uint column = task % COLUMNS;

  return tile + column / (4 * QUADS) * LANE_WORDS +
      task / COLUMNS * RUN * 4 * QUADS + column % (4 * QUADS);
}

/* Leaves the results in the tile's first TILE_HEIGHT rows. */
INLINE void
reduce_columns (local word *tile)
{
  word runs[DIV_UP (RUN_TASKS, GROUP)][RUN] = { 0 };

  UNROLL
  for (int round = 0; round < DIV_UP (RUN_TASKS, GROUP); round++) {
    const uint task = round * GROUP + (uint) get_local_id (0);
    const local word *column = run_start (tile, task);
#define READ_DOWN(i) column[(i) *4 * QUADS]
    if (task < RUN_TASKS)
      SLIDE (runs[round], RUN, 2 * RY + 1, READ_DOWN);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int round = 0; round < DIV_UP (RUN_TASKS, GROUP); round++) {
    const uint task = round * GROUP + (uint) get_local_id (0);
    local word *column = run_start (tile, task);
    if (task < RUN_TASKS) {
      UNROLL
      for (int i = 0; i < RUN; i++)
        READ_DOWN (i) = runs[round][i];
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

/* Lowers a quad's results to what the destination holds there. */
INLINE void
merge (Results *results, const global uchar *dst, int x, int y,
    const ClfOrderArgs *a, Order order)
{
  ClfOrderArgs held = *a;
  Quad quads[HALVES];

  /* Any other border would read what other work-items write. */
  held.window.border = CLF_BORDER_CONSTANT;
  held.src = a->dst;
  UNROLL
  for (int side = 0; side < HALVES; side++)
    quads[side] = load_quad_bordered (dst, x, y + side * TILE_HEIGHT, &held);
  UNROLL
  for (int i = 0; i < 4 * STEP; i++) {
    if (LANES >> i % STEP & 1) {
      word *key = &results->key[LANES_BELOW (i % STEP)][i / STEP];
      *key = word_min (*key, unpack_key (quads, i, order));
    }
  }
}

INLINE void
pass (local word *tile, const global uchar *src, Outputs to,
    const ClfOrderArgs *a, bool flipped)
{
  const Order order = tile_order (a, flipped);

  stage_tile (tile, src, a, order);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (RY > 0)
    reduce_columns (tile);

  const uint across = TILE_WIDTH / (4 * SPAN);
  for (uint task = get_local_id (0); task < across * TILE_HEIGHT;
       task += GROUP) {
    const uint quad = task % across * SPAN;
    const uint row = task / across;
    Results results[SPAN];

    UNROLL
    for (int lane = 0; lane < N_LANES; lane++) {
      const local word *in = tile + lane * LANE_WORDS + row * 4 * QUADS +
          HALO_QUADS + quad;
      word out[4 * SPAN];
#define READ_ALONG(i) AT (in, (i) -RX, 0)
      SLIDE (out, 4 * SPAN, 2 * RX + 1, READ_ALONG);
      UNROLL
      for (int i = 0; i < 4 * SPAN; i++)
        results[i / 4].key[lane][i % 4] = out[i];
    }

    const int2 at = tile_origin () + (int2) (4 * quad, row);
    UNROLL
    for (int i = 0; i < SPAN; i++) {
      if (MERGES)
        merge (&results[i], to.dst, at.x + 4 * i, at.y, a, order);
      emit (to, at.x + 4 * i, at.y, &results[i], 1, a, order);
    }
  }
}

KERNEL (GROUP, 1)
void
filter (const global uchar *restrict src, global uchar *dst,
    const global uchar *original, global uchar *other, ClfOrderArgs a)
{
  local word tile[N_LANES * LANE_WORDS];

  if (PICK == CLF_PICK_BOTH) {
    const ClfOrderArgs first = first_of_both (&a);
    const Outputs to = { other, original, other,
      HOLES ? CLF_FINISH_HOLES : CLF_FINISH_NONE };
    pass (tile, src, to, &first, false);
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  const Outputs to = { dst, original, other, FINISH };
  pass (tile, src, to, &a, PICK != CLF_PICK_LOW);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of a small window. Each work-item runs a generated selection
 * network for 4 by ITEM_HEIGHT outputs, or twice that when PAIRED. */

#include "lib/prelude.cl"
#include "rank/keys.cl"
#include "rank/gpu/packed_keys.cl"
#include "rank/gpu/pixel_io.cl"
#include "rank/gpu/tile_load.cl"
#include "rank/gpu/tile_store.cl"

typedef const local word *Window;

typedef struct {
  word last_valid, first_hole;
  uint one, minus_one;
} Constants;

#define IN(x, y) AT (in, x, y)
#define OUT(x, y, value) out[(y) *4 + (x)] = (value)
#define LO(a, b) word_min (a, b)
#define HI(a, b) word_max (a, b)

/* Multiply-adds run beside the unit that the comparisons keep busy. */
#define HI_GIVEN_LO(a, b, low) ((low) *c.minus_one + ((a) *c.one + (b)))

#define IS_HOLE(key) \
  (word_min (key, c.first_hole) - word_min (key, c.last_valid))
#define CHOOSE(mask, clear, set) bitselect (clear, set, mask)
#define LOWERED(key, flag) ((key) & ~(PAIRED ? (flag) *0xffff : -(flag)))

/* Which of its answers a window wants, given its holes. */
INLINE word
rank_given (word holes)
{
  if (BALANCED)
    return (2 * RX + 1) * (PAIRED ? 0x00010001u : 1) - holes >> 1;
  if (!PAIRED)
    return (WINDOW_SIZE - holes) * RANK_FACTOR >> 16;

  const uint valid = WINDOW_SIZE * 0x00010001u - holes;
  return (valid & 0xffff) * RANK_FACTOR >> 16 |
      ((valid >> 16) * RANK_FACTOR & 0xffff0000);
}

#define RANK_BIT(rank, bit) \
  (PAIRED ? ((rank) >> (bit) &0x00010001u) * 0xffff : -((rank) >> (bit) &1))

INLINE void select_plain (Window in, word *out, Constants c);
INLINE void select_among_holes (Window in, word *out, Constants c);

#if RANKS_AMONG_HOLES
/* HOLES_HEIGHT rows at a time, which move up as registers cannot be indexed. */
INLINE void
select_rows_among_holes (Window in, word *out, Constants c)
{
  const int done = 4 * (ITEM_HEIGHT - HOLES_HEIGHT);

#pragma unroll 1
  for (int row = 0; row < ITEM_HEIGHT; row += HOLES_HEIGHT) {
    UNROLL
    for (int i = 0; i < done; i++)
      out[i] = out[i + 4 * HOLES_HEIGHT];
    select_among_holes (&AT (in, 0, row), out + done, c);
  }
}
#endif

KERNEL (GROUP, 1)
void
filter (const global uchar *restrict src, global uchar *dst,
    const global uchar *original, const global uchar *other, ClfOrderArgs a)
{
  local word tile[N_LANES * LANE_WORDS];
  local int any_hole;
  const Order order = tile_order (&a, PICK);
  const Constants c = { word_of (order.span),
    word_of (order.span) + (PAIRED ? 0x00010001u : 1), a.one, -a.one };

  if (RANKS_AMONG_HOLES) {
    if (get_local_id (0) == 0)
      any_hole = 0;
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  if (stage_tile (tile, src, &a, order) && RANKS_AMONG_HOLES)
    atomic_or (&any_hole, 1);
  barrier (CLK_LOCAL_MEM_FENCE);

  const uint quad = (uint) get_local_id (0) % (TILE_WIDTH / 4);
  const uint row = (uint) get_local_id (0) / (TILE_WIDTH / 4) * ITEM_HEIGHT;
  const int2 at = tile_origin () + (int2) (4 * quad, row);
  if (at.x >= a.width || at.y >= a.height)
    return;

  /* One copy of the network serves all the lanes. Undefined values in such
   * arrays lead compilers astray, even where they go unused. */
  Results results[ITEM_HEIGHT] = { 0 };
#pragma unroll 1
  for (int lane = 0; lane < N_LANES; lane++) {
    Window in = tile + lane * LANE_WORDS + (row + RY) * 4 * QUADS + HALO_QUADS +
        quad;
    word out[4 * ITEM_HEIGHT] = { 0 };
#if RANKS_AMONG_HOLES
    if (any_hole)
      select_rows_among_holes (in, out, c);
    else
#endif
      select_plain (in, out, c);

    /* The lanes move down a place, as registers cannot be indexed. */
    UNROLL
    for (int i = 0; i < 4 * ITEM_HEIGHT; i++) {
      UNROLL
      for (int place = 0; place < N_LANES; place++)
        results[i / 4].key[place][i % 4] =
            place + 1 < N_LANES ? results[i / 4].key[place + 1][i % 4] : out[i];
    }
  }

  const Outputs to = { dst, original, other, FINISH };
  emit (to, at.x, at.y, results, ITEM_HEIGHT, &a, order);
}

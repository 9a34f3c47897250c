/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a small window. Each work-item runs a selection network for
 * ITEM_HEIGHT chunks, or twice as many if PAIRED. The host generates the
 * network and appends it to this file.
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
 *   ONE_HOLE_KEY  whether only the highest 16-bit key is a hole, as in the
 *                 frames of depth cameras
 *   FINISH        a CLF_FINISH_ value
 *   KEEPS_HOLES   whether that is CLF_FINISH_HOLES, and the tile holds the
 *                 filter's input
 *   FILLS_HOLES   whether holes are then filled
 *   PICK          a CLF_PICK_ value
 *   RX, RY        the radii of the window
 *   TILE_WIDTH, TILE_HEIGHT
 *                 the size of a work-group's tile, in pixels
 *   GROUP         the number of work-items in a work-group
 *   ITEM_HEIGHT   the number of rows that one run of the network gives
 *   SHAPE, PERCENTILE, DERIVED_SHARE, FOLDED
 *                 for the generator; see ClfNetwork
 *   HOLES_HEIGHT  the number of rows of the network for holes, or 0 if the
 *                 holes cannot move the rank
 *   WINDOW_SIZE   the number of samples in the window, if it has that
 *                 network
 *   RANK_FACTOR   the rank among n samples is n * RANK_FACTOR >> 16 */

#include "rank/gpu/tile_load.cl"
#include "rank/gpu/tile_store.cl"

/* The generated code is written in terms of these types and macros. */
typedef packed_keys wire;
typedef struct {
  const local packed_keys *first;
  int down; /* This is -1 in the mirrored half of a folded network. */
} Window;

typedef struct {
  packed_keys last_valid, minus_last_valid;
  uint one, minus_one;
} Constants;

#define IN(x, y) AT (in.first + (y) *in.down * 4 * ROW_CHUNKS, x, 0)
#define OUT(x, y, value) out[(y) *4 + (x)] = (value)

/* A loop halves the code of a large network, which then fits in the cache. */
#define FOR_BOTH_HALVES \
  _Pragma ("unroll 1") for (; in.down >= -1; in.down -= 2, \
                            in.first += (ITEM_HEIGHT - 1) * 4 * ROW_CHUNKS)
#define OUT_OF_HALF(x, y, value) \
  (OUT (x, y, in.down > 0 ? (value) : out[(y) *4 + (x)]), \
      OUT (x, ITEM_HEIGHT - 1 - (y), value))

#define LO(a, b) packed_min (a, b)
#define HI(a, b) packed_max (a, b)

/* The maximum is the sum less the minimum. Multiply-adds can compute that while
 * the comparisons keep another unit busy. */
#define HI_GIVEN_LO(a, b, low) ((low) *c.minus_one + ((a) *c.one + (b)))

/* A mask has all the bits of each key that it marks. It is MASK_OF_ONE times a
 * flag, so a sum of masks times COUNT_OF_MASK is the sum of the flags. */
#define ONES (PAIRED ? 0x00010001u : 1u)
#define MASK_OF_ONE (PAIRED ? 0xffffu : ~0u)
#define COUNT_OF_MASK (-ONES)

#define IS_HOLE(key) hole_mask (key, c)
#define CHOOSE(mask, clear, set) choose_bits (mask, clear, set)
#define LOWERED(key, mask) ((key) & ~(mask))

INLINE packed_keys
hole_mask (packed_keys key, Constants c)
{
  if (!PAIRED)
    return key > c.last_valid ? MASK_OF_ONE : 0;
  if (ONE_HOLE_KEY) {
    /* Adding one turns only the hole into zero, which saves a comparison. */
    const packed_keys is_valid = packed_min (packed_add (key, ONES), ONES);
    return ~(is_valid * (MASK_OF_ONE * c.one));
  }

  const packed_keys beyond =
      packed_add (packed_max (key, c.last_valid), c.minus_last_valid);
  return packed_min (beyond, ONES) * (MASK_OF_ONE * c.one);
}

/* Returns which of its candidates a window wants, given its holes. */
INLINE packed_keys
wanted_candidate (packed_keys hole_masks)
{
  const uint valid = WINDOW_SIZE * ONES - hole_masks * COUNT_OF_MASK;

  return (valid & 0xffff) * RANK_FACTOR >> 16 |
      (PAIRED ? (valid >> 16) * RANK_FACTOR & 0xffff0000 : 0);
}

#define RANK_BIT(rank, bit) (((rank) >> (bit) &ONES) * MASK_OF_ONE)

INLINE void run_network (Window in, packed_keys *out, Constants c);
INLINE void run_network_with_holes (Window in, packed_keys *out, Constants c);

#if HOLES_HEIGHT > 0
/* Takes HOLES_HEIGHT rows at a time. The earlier results move up in `out`,
 * because registers cannot be indexed. */
INLINE void
run_rows_with_holes (Window in, packed_keys *out, Constants c)
{
  const int done = 4 * (ITEM_HEIGHT - HOLES_HEIGHT);

#pragma unroll 1
  for (int row = 0; row < ITEM_HEIGHT; row += HOLES_HEIGHT) {
    UNROLL
    for (int i = 0; i < done; i++)
      out[i] = out[i + 4 * HOLES_HEIGHT];
    run_network_with_holes ((Window){ &AT (in.first, 0, row), 1 }, out + done,
        c);
  }
}
#endif

/* A hole stays, unless it is to be filled and its window has a result. */
INLINE void
keep_holes (Window in, packed_keys *out, Constants c)
{
#if KEEPS_HOLES
  UNROLL
  for (int i = 0; i < 4 * ITEM_HEIGHT; i++) {
    const packed_keys centre = IN (i % 4, i / 4);
    out[i] = CHOOSE (IS_HOLE (FILLS_HOLES ? out[i] : centre), out[i], centre);
  }
#endif
}

KERNEL (GROUP, 1)
void
filter (const global uchar *restrict src, global uchar *dst,
    const global uchar *original, const global uchar *other, ClfRankArgs a)
{
  local packed_keys tile[FILTERED_LANES * TILE_SIZE];
  local int any_hole;
  const KeyMap map = tile_key_map (&a, PICK);
  const Constants c = { broadcast (map.span), broadcast_negated (map.span),
    a.one, -a.one };

  if (HOLES_HEIGHT > 0) {
    if (get_local_id (0) == 0)
      any_hole = 0;
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  if (load_tile (tile, src, &a, map) && HOLES_HEIGHT > 0)
    atomic_or (&any_hole, 1);
  barrier (CLK_LOCAL_MEM_FENCE);

  const uint chunk = (uint) get_local_id (0) % (TILE_WIDTH / 4);
  const uint row = (uint) get_local_id (0) / (TILE_WIDTH / 4) * ITEM_HEIGHT;
  const int2 at = tile_origin () + (int2) (4 * chunk, row);
  if (at.x >= a.width || at.y >= a.height)
    return;

  /* A loop over the lanes keeps the code small. The arrays start as zeros,
   * because undefined values lead compilers astray even where they go unused.
   */
  Results results[ITEM_HEIGHT] = { 0 };
#pragma unroll 1
  for (int lane = 0; lane < FILTERED_LANES; lane++) {
    const Window in = { tile + lane * TILE_SIZE + (row + RY) * 4 * ROW_CHUNKS +
          HALO_CHUNKS + chunk,
      1 };
    packed_keys out[4 * ITEM_HEIGHT] = { 0 };
#if HOLES_HEIGHT > 0
    if (any_hole) {
      run_rows_with_holes (in, out, c);
      keep_holes (in, out, c);
    } else {
      run_network (in, out, c);
    }
#else
    run_network (in, out, c);
    keep_holes (in, out, c);
#endif

    /* The earlier lanes move down, because registers cannot be indexed. */
    UNROLL
    for (int i = 0; i < 4 * ITEM_HEIGHT; i++) {
      UNROLL
      for (int place = 0; place < FILTERED_LANES; place++)
        results[i / 4].key[place][i % 4] = place + 1 < FILTERED_LANES
            ? results[i / 4].key[place + 1][i % 4]
            : out[i];
    }
  }

  const Outputs to = { dst, original, other,
    KEEPS_HOLES ? CLF_FINISH_NONE : FINISH };
  store_results (to, at.x, at.y, results, ITEM_HEIGHT, &a, map);
}

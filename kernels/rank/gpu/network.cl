/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a small window on a GPU, with a selection network: a fixed
 * sequence of minima and maxima without branches (hierarchical tiling; Sugy,
 * 2025).
 *
 * A work-group loads a tile into local memory. Each work-item then runs the
 * network once, for four columns by ITEM_HEIGHT rows, and the network sorts the
 * samples that those windows share only once. The host generates it for the
 * window, in common/filters/rank/network/, and appends it to this file.
 *
 * Holes change which rank a window wants. A tile that has any takes a second,
 * slower network, which allows for that.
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
 *   KEEPS_CENTRES whether keep_centres() does the work of FINISH, which it
 *                 can if the tile holds the filter's input
 *   FILLS_HOLES   whether it fills holes
 *   ITEM_HEIGHT   the number of rows that one run of the network gives
 *   SHAPE, PERCENTILE, FOLDED, DERIVED
 *                 for the generator; see ClfNetwork
 *   HOLES_HEIGHT  the number of rows that the network for holes gives, or 0
 *                 if holes cannot change the rank and there is none
 *   WINDOW_SIZE   the number of samples in the window, for that network
 *   RANK_FACTOR   the rank among n samples is n * RANK_FACTOR >> 16 */

#include "rank/gpu/tile_load.cl"
#include "rank/gpu/tile_store.cl"

/* The generated code uses these types and macros, which
 * common/filters/rank/network/generate.h describes. */
typedef packed_keys wire;
typedef struct {
  const local packed_keys *first; /* the centre of the first window */
  int down; /* This is 1, or -1 while a network runs upside down. */
} Window;

typedef struct {
  packed_keys key, negated;
} Limit;

typedef struct {
  Limit last_valid, threshold;
} Constants;

#define IN(x, y) AT (in.first + (y) *in.down * 4 * ROW_CHUNKS, x, 0)
#define OUT(x, y, value) out[(y) *4 + (x)] = (value)

/* A window is symmetric, so the code for the upper half of the outputs also
 * gives the lower half if it reads the rows from the bottom up. A FOLDED
 * network runs that code twice, and then fits in the instruction cache.
 * Registers cannot be indexed, so both turns write a result to both halves, and
 * the second leaves the upper one as it is. */
#define FOR_BOTH_HALVES \
  _Pragma ("unroll 1") for (; in.down >= -1; in.down -= 2, \
                            in.first += (ITEM_HEIGHT - 1) * 4 * ROW_CHUNKS)
#define OUT_OF_HALF(x, y, value) \
  (OUT (x, y, in.down > 0 ? (value) : out[(y) *4 + (x)]), \
      OUT (x, ITEM_HEIGHT - 1 - (y), value))

#define LO(a, b) packed_min (a, b)
#define HI(a, b) packed_max (a, b)

/* NVIDIA's GPUs take minima in one unit and multiply in another, and this keeps
 * both busy. A carry between the halves of a pair is borrowed back. */
#define HI_GIVEN_LO(a, b, low) \
  multiply_add (low, -opaque_one (), multiply_add (a, opaque_one (), b))

/* The compiler would turn two of these in C into additions and one product. */
INLINE uint
multiply_add (uint a, uint b, uint c)
{
#if NVIDIA
  asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
#else
  return a * b + c;
#endif
}

/* A mask has all the bits set in each key that it marks. It is thus MASK_OF_ONE
 * times a flag, which is 1 in each marked key. Modulo 2^32, COUNT_OF_MASK is
 * the inverse of MASK_OF_ONE, so a sum of masks times that is the number of
 * marks in each half. */
#define MASK_OF_ONE (PAIRED ? 0xffffu : ~0u)
#define COUNT_OF_MASK (-ONES)

#define IS_HOLE(key) exceeds (key, c.last_valid)
#define CHOOSE(mask, clear, set) bitselect (clear, set, mask)
#define LOWERED(key, mask) ((key) & ~(mask))

INLINE Limit
make_limit (sample key)
{
  return (Limit){ broadcast (key), broadcast (-key) };
}

/* Returns the mask of the keys that are above the limit. */
INLINE packed_keys
exceeds (packed_keys key, Limit limit)
{
  if (!PAIRED)
    return key > limit.key ? MASK_OF_ONE : 0;

  /* Pairs have no comparison. This is max (key, limit) - limit, which is 0
   * unless the key is higher. */
  const packed_keys beyond =
      add_pairs (packed_max (key, limit.key), limit.negated);
  return packed_min (beyond, ONES) * (MASK_OF_ONE * opaque_one ());
}

/* Returns the rank that a window wants among its valid samples, given the sum
 * of its samples' masks. */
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
/* The network for holes needs more registers, so it only gives HOLES_HEIGHT
 * rows at a time. Registers cannot be indexed, so it always writes the last
 * rows of `out`, and the earlier results move up. */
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

/* Puts back the samples at the windows' centres that stay. Those are the ones
 * within the threshold of their result, and holes, unless they are to be filled
 * and their window has a valid sample. finish() would do the same, but would
 * load the frame again and take one sample at a time. */
INLINE void
keep_centres (Window in, packed_keys *out, const bool has_holes, Constants c)
{
#if KEEPS_CENTRES
  UNROLL
  for (int i = 0; i < 4 * ITEM_HEIGHT; i++) {
    const packed_keys centre = IN (i % 4, i / 4);

    if (FINISH == CLF_FINISH_THRESHOLD) {
      const packed_keys change = HI (out[i], centre) - LO (out[i], centre);
      out[i] = CHOOSE (exceeds (change, c.threshold) |
              (has_holes && FILLS_HOLES ? IS_HOLE (centre) : 0),
          centre, out[i]);
    }
    if (has_holes)
      out[i] = CHOOSE (IS_HOLE (FILLS_HOLES ? out[i] : centre), out[i], centre);
  }
#endif
}

KERNEL (GROUP, 1)
void
filter (const global uchar *restrict src, global uchar *dst,
    const global uchar *original, const global uchar *other, ClfTileArgs args)
{
  local packed_keys tile[FILTERED_LANES * TILE_SIZE];
  local int any_hole;
  int2 origin;
  const ClfRankArgs a = find_tile (&args, &origin);
  const KeyMap map = tile_key_map (&a, PICK);
  const Constants c = { make_limit (map.last_valid), make_limit (a.threshold) };

  if (HOLES_HEIGHT > 0) {
    if (get_local_id (0) == 0)
      any_hole = 0;
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  if (load_tile (tile, src, origin, &a, map) && HOLES_HEIGHT > 0)
    atomic_or (&any_hole, 1);
  barrier (CLK_LOCAL_MEM_FENCE);

  const uint chunk = (uint) get_local_id (0) % (TILE_WIDTH / 4);
  const uint row = (uint) get_local_id (0) / (TILE_WIDTH / 4) * ITEM_HEIGHT;
  const int2 at = origin + (int2) (4 * chunk, row);
  if (at.x >= a.width || at.y >= a.height)
    return;

  /* A loop over the lanes keeps the code small. The arrays start as zeros
   * because some compilers miscompile code that copies undefined values, even
   * if those go unused. */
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
      keep_centres (in, out, true, c);
    } else {
      run_network (in, out, c);
      keep_centres (in, out, false, c);
    }
#else
    run_network (in, out, c);
    keep_centres (in, out, HOLES, c);
#endif

    /* Registers cannot be indexed, so this lane's results go last in `results`,
     * and the earlier lanes move down. */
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
    KEEPS_CENTRES ? CLF_FINISH_NONE : FINISH };
  store_results (to, at.x, at.y, results, ITEM_HEIGHT, &a, map);
}

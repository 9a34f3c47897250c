/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a window on a GPU by radix selection, which settles the
 * result's key one bit at a time. It serves long crosses and long, thin
 * windows, and some that are just too large for a network.
 *
 * At first, all the window's samples are candidates. From the top bit down, a
 * work-item counts the candidates that have a 0 in that bit. If the rank is
 * below that count, the result has a 0 too, and those candidates stay.
 * Otherwise the others stay, and the count is taken off the rank.
 *
 * To do this for 32 samples at once, a first kernel cuts the frame and its
 * border into blocks of 32 samples, and transposes each into bit planes. A bit
 * plane is a word that holds the same bit of all 32 keys. The candidates are
 * then a mask for each block that the window touches, and counting is
 * popcount().
 *
 * A cross has two parts, its row and its column, each with blocks that lie
 * along it. Any other window is one part. Each part has a buffer, which starts
 * with the masks of window_mask(), and then has the bit planes of each row of
 * blocks.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP          the number of work-items in a work-group
 *   RX, RY, SHAPE  the window
 *   CROSS          whether that is a cross
 *   HOLES          whether any sample can be a hole
 *   BLOCK_WIDTH    the width of the first part's blocks */

#include "rank/keys.cl"

#define BITS (8 * SAMPLE_BYTES)
#define DEEP (SAMPLE_BYTES > 1)
#define PARTS (1 + CROSS)
#define BIT_PLANES CLF_BIT_PLANES (SAMPLE_BYTES, HOLES)

/* The window of one pixel may touch this many blocks. */
#define PART_BLOCKS(rx, ry, width) \
  (CLF_BLOCKS_TOUCHED (1, rx, width) * \
      CLF_BLOCKS_TOUCHED (1, ry, CLF_BLOCK_SAMPLES / (width)))
#define WINDOW_BLOCKS \
  (CROSS ? PART_BLOCKS (RX, 0, BLOCK_WIDTH) + PART_BLOCKS (0, RY, 1) \
         : PART_BLOCKS (RX, RY, BLOCK_WIDTH))

/* These words follow a block's bit planes. VALID has a bit for each valid
 * sample. ANY_ONE is the OR of the valid keys, and ANY_ZERO that of their
 * complements. */
enum { VALID = BITS, ANY_ONE, ANY_ZERO };

typedef struct {
  int2 radius;
  int2 block; /* the width and height of a block */
  int2 touched; /* the blocks that a window may touch, along each axis */
  int n_touched;
} Part;

/* Part 0 is the whole window or the row of a cross, and part 1 is the column of
 * a cross. */
INLINE Part
part_at (const int part_index)
{
  const int width = part_index ? 1 : BLOCK_WIDTH;
  Part part = { (int2) (part_index ? 0 : RX, !CROSS || part_index ? RY : 0),
    (int2) (width, CLF_BLOCK_SAMPLES / width) };

  part.touched = CLF_BLOCKS_TOUCHED (1, part.radius, part.block);
  part.n_touched = part.touched.x * part.touched.y;
  return part;
}

/* Returns the number of blocks across and down the frame with its border. */
INLINE int2
count_blocks (Part part, const ClfRankArgs *a)
{
  return CLF_BLOCKS_TOUCHED ((int2) (a->width, a->height), part.radius,
      part.block);
}

/* Returns the index of a block's first bit plane. A row of blocks has all its
 * first bit planes together, then all its second ones, and so on. */
INLINE uint
block_offset (Part part, int2 block, const ClfRankArgs *a)
{
  return CLF_MASKS (part.n_touched) +
      block.y * BIT_PLANES * count_blocks (part, a).x + block.x;
}

/* Returns where in its block the sample of a bit lies. */
INLINE int2
place_in_block (Part part, int bit)
{
  return (int2) (bit % part.block.x, bit / part.block.x);
}

/* The blocks that a window touches are numbered row by row, and such a number
 * is a slot. Returns how many blocks right of and below the first one it is. */
INLINE int2
place_of_slot (Part part, int slot)
{
  return (int2) (slot % part.touched.x, slot / part.touched.x);
}

/* Returns the first block that the window of `pixel` touches. Block (0, 0)
 * starts at the top left corner of the window of pixel (0, 0). */
INLINE int2
block_at (Part part, int2 pixel)
{
  return as_int2 (as_uint2 (pixel) / as_uint2 (part.block));
}

/* Returns which samples of the block in `slot` belong to a window. That depends
 * only on where the window starts in its first block, which is at bit
 * `place`. */
INLINE uint
window_mask (const int part_index, int slot, int place)
{
  const Part part = part_at (part_index);
  const int2 corner = place_of_slot (part, slot) * part.block - part.radius -
      place_in_block (part, place);
  uint mask = 0;

#pragma unroll 1
  for (int row = 0; row < part.block.y; row++) {
    const int distance = abs (corner.y + row);
    /* The centre of a cross is in its row. */
    if (distance > part.radius.y || (part_index && distance == 0))
      continue;

    const int reach = window_reach (SHAPE, distance, RX, RY);
    const int first = max (-reach - corner.x, 0);
    const int last = min (reach - corner.x, part.block.x - 1);
    if (first <= last)
      mask |= (~0u >> (31 - (last - first))) << (row * part.block.x + first);
  }
  return mask;
}

/* Transposes each square of BITS by BITS bits in an array of BITS words. Each
 * stage swaps the two off-diagonal quarters of all the squares of one size. */
INLINE void
transpose (uint *bits)
{
  UNROLL
  for (int stage = 0; stage < 5; stage++) {
    const int gap = 1 << stage;
    const uint low = ~0u / ((1u << gap) + 1);
    UNROLL
    for (int i = 0; i < BITS; i++) {
      if (gap < BITS && !(i & gap)) {
        const uint first = bits[i];
        bits[i] = bitselect (bits[i + gap] << gap, first, low);
        bits[i + gap] = bitselect (bits[i + gap], first >> gap, low);
      }
    }
  }
}

/* Fills a part's buffer. Each work-item transposes one block, and the first
 * ones also write a mask each. */
INLINE void
make_part (const global uchar *restrict src, global uint *buffer,
    const int part_index, const ClfRankArgs *a)
{
  const Part part = part_at (part_index);
  const KeyMap map = make_key_map (a, false);
  const int2 count = count_blocks (part, a);
  const int item = get_global_id (0);
  const int2 block = (int2) (item % max (count.x, 1), item / max (count.x, 1));
  const int2 start = block * part.block - part.radius;
  uint bit_planes[ANY_ZERO + 1];

  /* With an initialiser, Intel's compiler would keep the array in memory. */
  UNROLL
  for (int bit_plane = 0; bit_plane <= ANY_ZERO; bit_plane++)
    bit_planes[bit_plane] = 0;

  if (item < CLF_MASKS (part.n_touched))
    buffer[item] = window_mask (part_index, item / 32, item % 32);
  if (block.y >= count.y || a->width == 0)
    return;

  UNROLL
  for (int bit = 0; bit < 32; bit++) {
    const int2 at = start + place_in_block (part, bit);
    const uint key = load_key (src, at.x, at.y, a, map);
    bit_planes[bit % BITS] |= key << bit / BITS * BITS;
    if (!HOLES || key <= map.last_valid) {
      bit_planes[VALID] |= 1u << bit;
      bit_planes[ANY_ONE] |= key;
      bit_planes[ANY_ZERO] |= ~key;
    }
  }
  transpose (bit_planes);
  UNROLL
  for (int bit_plane = 0; bit_plane < BIT_PLANES; bit_plane++)
    buffer[block_offset (part, block, a) + bit_plane * count.x] =
        bit_planes[bit_plane];
}

KERNEL (GROUP, 1)
void
make_planes (const global uchar *restrict src, global uint *buffer,
    ClfRankArgs a)
{
  make_part (src, buffer, 0, &a);
}

#if CROSS
KERNEL (GROUP, 1)
void
make_column_planes (const global uchar *restrict src, global uint *buffer,
    ClfRankArgs a)
{
  make_part (src, buffer, 1, &a);
}
#endif

/* A work-item has a slot for each block of the first part, and then for each of
 * the second. */
INLINE int
part_of_slot (const int slot)
{
  return slot >= part_at (0).n_touched;
}

INLINE int
slot_in_part (const int slot)
{
  return slot - part_of_slot (slot) * part_at (0).n_touched;
}

/* Loads one bit plane of each block that the window of `pixel` touches. */
INLINE void
load_bit_plane (uint *bits, const global uint *restrict const *buffers,
    int2 pixel, uint bit_plane, const ClfRankArgs *a)
{
  UNROLL
  for (int i = 0; i < WINDOW_BLOCKS; i++) {
    const Part part = part_at (part_of_slot (i));
    const int2 place = place_of_slot (part, slot_in_part (i));
    const global uint *row = buffers[part_of_slot (i)] +
        block_offset (part, block_at (part, pixel) + (int2) (0, place.y), a);
    bits[i] = (row + bit_plane * count_blocks (part, a).x)[place.x];
  }
}

/* Counts the candidates that have a 0 in `bits`. */
INLINE uint
count_zeros (const uint *candidates, const uint *bits)
{
  uint count = 0;

  UNROLL
  for (int i = 0; i < WINDOW_BLOCKS; i++)
    count += popcount (candidates[i] & ~bits[i]);
  return count;
}

/* Returns where in the frame the only candidate is. */
INLINE int2
locate (const uint *candidates, int2 pixel)
{
  uint mask = 0;
  int slot = 0;
  int2 at = 0;

  UNROLL
  for (int i = 0; i < WINDOW_BLOCKS; i++) {
    mask |= candidates[i];
    slot = candidates[i] ? i : slot;
  }
  UNROLL
  for (int part_index = 0; part_index < PARTS; part_index++) {
    const Part part = part_at (part_index);
    if (part_index == part_of_slot (slot))
      at =
          (block_at (part, pixel) + place_of_slot (part, slot_in_part (slot))) *
              part.block -
          part.radius + place_in_block (part, 31 - clz (mask));
  }
  return at;
}

/* Returns the OR of one word of each block that the window of `pixel`
 * touches. */
INLINE uint
or_of_blocks (const global uint *restrict const *buffers, int2 pixel,
    uint bit_plane, const ClfRankArgs *a)
{
  uint bits[WINDOW_BLOCKS] = { 0 };
  uint all = 0;

  load_bit_plane (bits, buffers, pixel, bit_plane, a);
  UNROLL
  for (int i = 0; i < WINDOW_BLOCKS; i++)
    all |= bits[i];
  return all;
}

/* Each work-item makes one output. `first` and `second` are the buffers of the
 * two parts. */
KERNEL (32, GROUP / 32)
void
find_rank (const global uint *restrict first,
    const global uint *restrict second, global uchar *dst,
    const global uchar *original, ClfRankArgs a)
{
  const global uint *restrict const buffers[] = { first, second };
  const KeyMap map = make_key_map (&a, false);
  const int2 pixel =
      (int2) (get_global_id (0), a.first_row + get_global_id (1));
  uint candidates[WINDOW_BLOCKS] = { 0 };
  uint bits[WINDOW_BLOCKS] = { 0 };
  uint count = a.window_size;

  if (pixel.x >= a.width || pixel.y >= a.height)
    return;
  UNROLL
  for (int i = 0; i < WINDOW_BLOCKS; i++) {
    const int2 block = part_at (part_of_slot (i)).block;
    const int2 place = pixel & (block - 1);
    candidates[i] = (buffers[part_of_slot (i)] + place.y * block.x +
        place.x)[32 * slot_in_part (i)];
  }
  if (HOLES) {
    load_bit_plane (bits, buffers, pixel, VALID, &a);
    count -= count_zeros (candidates, bits);
    UNROLL
    for (int i = 0; i < WINDOW_BLOCKS; i++)
      candidates[i] &= bits[i];
  }

  /* Deep samples often agree in their high bits across a window. A bit only has
   * to be decided if it is 1 in some key and 0 in another. */
  const uint ones = DEEP ? or_of_blocks (buffers, pixel, ANY_ONE, &a) : 0xff;
  const uint zeros = DEEP ? or_of_blocks (buffers, pixel, ANY_ZERO, &a) : 0xff;
  const bool empty = count == 0;
  uint rank = rank_among (count, &a);
  uint key = ones & ~zeros;

  /* Floats have far more bits than it takes to single out one sample. So their
   * loop stops at the last candidate, whose key is then read from the frame. */
  for (uint undecided = ones & zeros; undecided && (!IS_FLOAT || count > 1);) {
    const uint bit_plane = 31 - clz (undecided);
    load_bit_plane (bits, buffers, pixel, bit_plane, &a);
    const uint below = count_zeros (candidates, bits);
    const uint unwanted = rank < below ? ~0u : 0;
    UNROLL
    for (int i = 0; i < WINDOW_BLOCKS; i++)
      candidates[i] &= bits[i] ^ unwanted;
    count = rank < below ? below : count - below;
    /* This subtracts `below` unless the difference would wrap around. */
    rank = min (rank, rank - below);
    key |= ~unwanted & 1u << bit_plane;
    undecided ^= 1u << bit_plane;
  }
  if (IS_FLOAT && count == 1) {
    const int2 at = locate (candidates, pixel);
    key = load_key (original, at.x, at.y, &a, map);
  }
  store_key (dst, original, original, pixel.x, pixel.y,
      empty ? map.last_valid + (1 << SHIFT) : key, &a, map);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a middling window, or of any cross, by radix selection.
 *
 * The padded frame is cut into blocks of 32 samples. Each is transposed into
 * bit planes, so that one integer holds one bit of all its keys. A work-item
 * has a mask of candidates for each block that its window touches. From the top
 * bit down it counts those that have a 0, and keeps the side that holds the
 * rank.
 *
 * A cross has two parts, its row and its column, whose blocks lie along them.
 * Each part has a buffer. That holds the window's masks for the 32 places that
 * a pixel can have in a block, and then the planes of each row of blocks.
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
#define PLANES CLF_BIT_PLANES (SAMPLE_BYTES, HOLES)

/* The window of one pixel may touch this many blocks. */
#define PART_BLOCKS(rx, ry, width) \
  (CLF_BLOCKS_TOUCHED (1, rx, width) * \
      CLF_BLOCKS_TOUCHED (1, ry, CLF_BLOCK_SAMPLES / (width)))
#define WINDOW_BLOCKS \
  (CROSS ? PART_BLOCKS (RX, 0, BLOCK_WIDTH) + PART_BLOCKS (0, RY, 1) \
         : PART_BLOCKS (RX, RY, BLOCK_WIDTH))

/* These planes follow those of a block's bits. They mark its valid samples, and
 * the bits that are 1 and 0 in any of those. */
enum { VALID = BITS, ANY_ONE, ANY_ZERO };

typedef struct {
  int2 radius, block;
  int2 touched; /* the blocks that a window may touch, along each axis */
  int n_touched;
} Part;

INLINE Part
part_at (const int index)
{
  const int width = index ? 1 : BLOCK_WIDTH;
  Part part = { (int2) (index ? 0 : RX, !CROSS || index ? RY : 0),
    (int2) (width, CLF_BLOCK_SAMPLES / width) };

  part.touched = CLF_BLOCKS_TOUCHED (1, part.radius, part.block);
  part.n_touched = part.touched.x * part.touched.y;
  return part;
}

INLINE int2
count_blocks (Part part, const ClfRankArgs *a)
{
  return CLF_BLOCKS_TOUCHED ((int2) (a->width, a->height), part.radius,
      part.block);
}

/* Returns where a block's lowest plane is. The others follow, each after one
 * row of blocks. */
INLINE uint
block_offset (Part part, int2 block, const ClfRankArgs *a)
{
  return CLF_MASKS (part.n_touched) +
      block.y * PLANES * count_blocks (part, a).x + block.x;
}

INLINE int2
place_in_block (Part part, int bit)
{
  return (int2) (bit % part.block.x, bit / part.block.x);
}

INLINE int2
place_of_slot (Part part, int slot)
{
  return (int2) (slot % part.touched.x, slot / part.touched.x);
}

INLINE int2
block_at (Part part, int2 pixel)
{
  return as_int2 (as_uint2 (pixel) / as_uint2 (part.block));
}

/* Returns which samples of one of its blocks are in the window of a pixel that
 * has `place` in its own block. */
INLINE uint
window_mask (const int index, int slot, int place)
{
  const Part part = part_at (index);
  const int2 corner = place_of_slot (part, slot) * part.block - part.radius -
      place_in_block (part, place);
  uint mask = 0;

#pragma unroll 1
  for (int row = 0; row < part.block.y; row++) {
    const int distance = abs (corner.y + row);
    /* The centre of a cross is in its row. */
    if (distance > part.radius.y || (index && distance == 0))
      continue;

    const int reach = window_reach (SHAPE, distance, RX, RY);
    const int first = max (-reach - corner.x, 0);
    const int last = min (reach - corner.x, part.block.x - 1);
    if (first <= last)
      mask |= (~0u >> (31 - (last - first))) << (row * part.block.x + first);
  }
  return mask;
}

/* Transposes each square of BITS by BITS bits in an array of BITS integers. */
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

INLINE void
make_part (const global uchar *restrict src, global uint *buffer,
    const int index, const ClfRankArgs *a)
{
  const Part part = part_at (index);
  const KeyMap map = make_key_map (a, false);
  const int2 count = count_blocks (part, a);
  const int item = get_global_id (0);
  const int2 block = (int2) (item % max (count.x, 1), item / max (count.x, 1));
  const int2 start = block * part.block - part.radius;
  uint planes[ANY_ZERO + 1];

  /* With an initialiser, Intel's compiler would keep the array in memory. */
  UNROLL
  for (int plane = 0; plane <= ANY_ZERO; plane++)
    planes[plane] = 0;

  if (item < CLF_MASKS (part.n_touched))
    buffer[item] = window_mask (index, item / 32, item % 32);
  if (block.y >= count.y || a->width == 0)
    return;

  UNROLL
  for (int bit = 0; bit < 32; bit++) {
    const int2 at = start + place_in_block (part, bit);
    const uint key = load_key (src, at.x, at.y, a, map);
    planes[bit % BITS] |= key << bit / BITS * BITS;
    if (!HOLES || key <= map.span) {
      planes[VALID] |= 1u << bit;
      planes[ANY_ONE] |= key;
      planes[ANY_ZERO] |= ~key;
    }
  }
  transpose (planes);
  UNROLL
  for (int plane = 0; plane < PLANES; plane++)
    buffer[block_offset (part, block, a) + plane * count.x] = planes[plane];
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

/* Loads one plane of the blocks that the window at `pixel` touches. */
INLINE void
load_plane (uint *bits, const global uint *restrict const *buffers, int2 pixel,
    uint plane, const ClfRankArgs *a)
{
  UNROLL
  for (int i = 0; i < WINDOW_BLOCKS; i++) {
    const Part part = part_at (part_of_slot (i));
    const int2 place = place_of_slot (part, slot_in_part (i));
    const global uint *row = buffers[part_of_slot (i)] +
        block_offset (part, block_at (part, pixel) + (int2) (0, place.y), a);
    bits[i] = (row + plane * count_blocks (part, a).x)[place.x];
  }
}

/* Returns the carry of three bits, given the first, the sum of the first two
 * and the sum of all. NVIDIA's compiler would make three instructions of it. */
INLINE uint
carry_of (uint first, uint partial, uint sum)
{
#if NVIDIA
  uint carry;
  asm("lop3.b32 %0, %1, %2, %3, 0x74;"
      : "=r"(carry)
      : "r"(first), "r"(partial), "r"(sum));
  return carry;
#else
  return bitselect (first, ~sum, partial);
#endif
}

/* Counts the candidates that have a 0. Counting bits is slower than logic, so a
 * full adder first turns three masks into two. */
INLINE uint
count_zeros (const uint *candidates, const uint *bits)
{
#define ZEROS(i) (candidates[i] & ~bits[i])
  uint singles = 0;
  uint pairs = 0;

  UNROLL
  for (int i = 0; i + 3 <= WINDOW_BLOCKS; i += 3) {
    const uint partial = ZEROS (i) ^ ZEROS (i + 1);
    const uint sum = partial ^ ZEROS (i + 2);
    singles += popcount (sum);
    pairs += popcount (carry_of (ZEROS (i), partial, sum));
  }
  UNROLL
  for (int i = WINDOW_BLOCKS / 3 * 3; i < WINDOW_BLOCKS; i++)
    singles += popcount (ZEROS (i));
  return singles + 2 * pairs;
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
  for (int index = 0; index < PARTS; index++) {
    const Part part = part_at (index);
    if (index == part_of_slot (slot))
      at =
          (block_at (part, pixel) + place_of_slot (part, slot_in_part (slot))) *
              part.block -
          part.radius + place_in_block (part, 31 - clz (mask));
  }
  return at;
}

INLINE uint
any_bits (const global uint *restrict const *buffers, int2 pixel, uint plane,
    const ClfRankArgs *a)
{
  uint bits[WINDOW_BLOCKS] = { 0 };
  uint all = 0;

  load_plane (bits, buffers, pixel, plane, a);
  UNROLL
  for (int i = 0; i < WINDOW_BLOCKS; i++)
    all |= bits[i];
  return all;
}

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
    load_plane (bits, buffers, pixel, VALID, &a);
    count -= count_zeros (candidates, bits);
    UNROLL
    for (int i = 0; i < WINDOW_BLOCKS; i++)
      candidates[i] &= bits[i];
  }

  /* Many high bits of deep samples are alike across a window, and need no
   * round. */
  const uint ones = DEEP ? any_bits (buffers, pixel, ANY_ONE, &a) : 0xff;
  const uint zeros = DEEP ? any_bits (buffers, pixel, ANY_ZERO, &a) : 0xff;
  const bool empty = count == 0;
  uint rank = rank_among (count, &a);
  uint key = ones & ~zeros;

  /* Floats have far more bits than it takes to single out one sample, so they
   * stop early. */
  for (uint open = ones & zeros; open && (!IS_FLOAT || count > 1);) {
    const uint plane = 31 - clz (open);
    load_plane (bits, buffers, pixel, plane, &a);
    const uint below = count_zeros (candidates, bits);
    const uint unwanted = rank < below ? ~0u : 0;
    UNROLL
    for (int i = 0; i < WINDOW_BLOCKS; i++)
      candidates[i] &= bits[i] ^ unwanted;
    count = rank < below ? below : count - below;
    rank = min (rank, rank - below);
    key |= ~unwanted & 1u << plane;
    open ^= 1u << plane;
  }
  if (IS_FLOAT && count == 1) {
    const int2 at = locate (candidates, pixel);
    key = load_key (original, at.x, at.y, &a, map);
  }
  store_key (dst, original, original, pixel.x, pixel.y,
      empty ? map.span + (1 << SHIFT) : key, &a, map);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of a middling window, or of any cross, by radix selection.
 *
 * The padded frame is cut into blocks of 32 samples, each transposed so that a
 * word holds one bit of all its keys. A work-item has a mask of candidates for
 * each block that its window touches. From the top bit down it counts those
 * that have a 0, and keeps the side that holds the rank.
 *
 * A cross has two parts, its row and its column, whose blocks lie along them.
 * Each part has a buffer: the window's masks for the 32 places that a pixel can
 * have in a block, then for each row of blocks the rows of its planes. */

#include "lib/prelude.cl"
#include "rank/keys.cl"

#define BITS (8 * SAMPLE_BYTES)
#define DEEP (SAMPLE_BYTES > 1)
#define PARTS (1 + CROSS)

/* After a block's bits come its valid samples, and the bits that are 1 and 0
 * in any of them. */
enum { VALID = BITS, ANY_ONE, ANY_ZERO };

typedef struct {
  int2 radius, block;
  int2 words; /* the blocks that a window may touch */
  int n_words;
} Part;

INLINE Part
part_at (const int index)
{
  const int width = index ? 1 : BLOCK_WIDTH;
  Part part = { (int2) (index ? 0 : RX, !CROSS || index ? RY : 0),
    (int2) (width, 32 / width) };

  part.words = DIV_UP (2 * part.radius + part.block, part.block);
  part.n_words = part.words.x * part.words.y;
  return part;
}

INLINE int2
count_blocks (Part part, const ClfOrderArgs *a)
{
  return DIV_UP ((int2) (a->width, a->height), part.block) + part.words - 1;
}

/* Of a block's lowest plane; the others follow `count_blocks().x` apart. */
INLINE uint
block_offset (Part part, int2 block, const ClfOrderArgs *a)
{
  return 32 * part.n_words + block.y * PLANES * count_blocks (part, a).x +
      block.x;
}

INLINE int2
place_in_block (Part part, int bit)
{
  return (int2) (bit % part.block.x, bit / part.block.x);
}

INLINE int2
place_of_word (Part part, int word)
{
  return (int2) (word % part.words.x, word / part.words.x);
}

INLINE int2
block_at (Part part, int2 pixel)
{
  return as_int2 (as_uint2 (pixel) / as_uint2 (part.block));
}

INLINE uint
window_mask (const int index, int word, int place)
{
  const Part part = part_at (index);
  const int2 corner = place_of_word (part, word) * part.block - part.radius -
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
      mask |= (~0u >> 31 - (last - first)) << row * part.block.x + first;
  }
  return mask;
}

/* Transposes each square of BITS bits that lies across the words. */
INLINE void
transpose (uint *words)
{
  UNROLL
  for (int stage = 0; stage < 5; stage++) {
    const int gap = 1 << stage;
    const uint low = ~0u / ((1u << gap) + 1);
    UNROLL
    for (int i = 0; i < BITS; i++) {
      if (gap < BITS && !(i & gap)) {
        const uint first = words[i];
        words[i] = bitselect (words[i + gap] << gap, first, low);
        words[i + gap] = bitselect (words[i + gap], first >> gap, low);
      }
    }
  }
}

INLINE void
slice_part (const global uchar *restrict src, global uint *buffer,
    const int index, const ClfOrderArgs *a)
{
  const Part part = part_at (index);
  const Order order = make_order (a, false);
  const int2 count = count_blocks (part, a);
  const int item = get_global_id (0);
  const int2 block = (int2) (item % max (count.x, 1), item / max (count.x, 1));
  const int2 start = block * part.block - part.radius;
  uint planes[ANY_ZERO + 1] = { 0 };

  if (item < 32 * part.n_words)
    buffer[item] = window_mask (index, item / 32, item % 32);
  if (block.y >= count.y || a->width == 0)
    return;

  UNROLL
  for (int bit = 0; bit < 32; bit++) {
    const int2 at = start + place_in_block (part, bit);
    const uint key = load_key (src, at.x, at.y, a, order);
    planes[bit % BITS] |= key << bit / BITS * BITS;
    if (!HOLES || key <= order.span) {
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
slice (const global uchar *restrict src, global uint *buffer, ClfOrderArgs a)
{
  slice_part (src, buffer, 0, &a);
}

#if CROSS
KERNEL (GROUP, 1)
void
slice_columns (const global uchar *restrict src, global uint *buffer,
    ClfOrderArgs a)
{
  slice_part (src, buffer, 1, &a);
}
#endif

/* A work-item's words are those of the first part, then of the second. */
INLINE int
part_of_word (const int word)
{
  return word >= part_at (0).n_words;
}

INLINE int
word_in_part (const int word)
{
  return word - part_of_word (word) * part_at (0).n_words;
}

/* One plane of the blocks that the window at `pixel` touches. */
INLINE void
load_plane (uint *words, const global uint *restrict const *buffers, int2 pixel,
    uint plane, const ClfOrderArgs *a)
{
  UNROLL
  for (int i = 0; i < WORDS; i++) {
    const Part part = part_at (part_of_word (i));
    const int2 place = place_of_word (part, word_in_part (i));
    const global uint *row = buffers[part_of_word (i)] +
        block_offset (part, block_at (part, pixel) + (int2) (0, place.y), a);
    words[i] = (row + plane * count_blocks (part, a).x)[place.x];
  }
}

/* The carry of three bits, from the first, the sum of the first two and the sum
 * of all. Left to itself NVIDIA's compiler makes three instructions of it. */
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

/* The candidates that have a 0. Counting bits is slower than logic, so three
 * words are first added into two. */
INLINE uint
count_zeros (const uint *candidates, const uint *words)
{
#define ZEROS(i) (candidates[i] & ~words[i])
  uint singles = 0;
  uint pairs = 0;

  UNROLL
  for (int i = 0; i + 3 <= WORDS; i += 3) {
    const uint partial = ZEROS (i) ^ ZEROS (i + 1);
    const uint sum = partial ^ ZEROS (i + 2);
    singles += popcount (sum);
    pairs += popcount (carry_of (ZEROS (i), partial, sum));
  }
  UNROLL
  for (int i = WORDS / 3 * 3; i < WORDS; i++)
    singles += popcount (ZEROS (i));
  return singles + 2 * pairs;
}

/* Where in the frame the only candidate is. */
INLINE int2
locate (const uint *candidates, int2 pixel)
{
  uint bits = 0;
  int word = 0;
  int2 at = 0;

  UNROLL
  for (int i = 0; i < WORDS; i++) {
    bits |= candidates[i];
    word = candidates[i] ? i : word;
  }
  UNROLL
  for (int index = 0; index < PARTS; index++) {
    const Part part = part_at (index);
    if (index == part_of_word (word))
      at =
          (block_at (part, pixel) + place_of_word (part, word_in_part (word))) *
              part.block -
          part.radius + place_in_block (part, 31 - clz (bits));
  }
  return at;
}

INLINE uint
any_bits (const global uint *restrict const *buffers, int2 pixel, uint plane,
    const ClfOrderArgs *a)
{
  uint words[WORDS] = { 0 };
  uint bits = 0;

  load_plane (words, buffers, pixel, plane, a);
  UNROLL
  for (int i = 0; i < WORDS; i++)
    bits |= words[i];
  return bits;
}

KERNEL (32, GROUP / 32)
void
select_rank (const global uint *restrict first,
    const global uint *restrict second, global uchar *dst,
    const global uchar *original, ClfOrderArgs a)
{
  const global uint *restrict const buffers[] = { first, second };
  const Order order = make_order (&a, false);
  const int2 pixel = (int2) (get_global_id (0), get_global_id (1));
  uint candidates[WORDS] = { 0 };
  uint words[WORDS] = { 0 };
  uint count = a.window_size;

  if (pixel.x >= a.width || pixel.y >= a.height)
    return;
  UNROLL
  for (int i = 0; i < WORDS; i++) {
    const int2 block = part_at (part_of_word (i)).block;
    const int2 place = pixel & block - 1;
    candidates[i] = (buffers[part_of_word (i)] + place.y * block.x +
        place.x)[32 * word_in_part (i)];
  }
  if (HOLES) {
    load_plane (words, buffers, pixel, VALID, &a);
    count -= count_zeros (candidates, words);
    UNROLL
    for (int i = 0; i < WORDS; i++)
      candidates[i] &= words[i];
  }

  /* Deep cameras leave many bits alike across a window. */
  const uint ones = DEEP ? any_bits (buffers, pixel, ANY_ONE, &a) : 0xff;
  const uint zeros = DEEP ? any_bits (buffers, pixel, ANY_ZERO, &a) : 0xff;
  const bool empty = count == 0;
  uint rank = rank_among (count, &a);
  uint key = ones & ~zeros;

  /* Floats have many more bits than it takes to tell a window's apart. */
  for (uint open = ones & zeros; open && (!IS_FLOAT || count > 1);) {
    const uint plane = 31 - clz (open);
    load_plane (words, buffers, pixel, plane, &a);
    const uint below = count_zeros (candidates, words);
    const uint unwanted = rank < below ? ~0u : 0;
    UNROLL
    for (int i = 0; i < WORDS; i++)
      candidates[i] &= words[i] ^ unwanted;
    count = rank < below ? below : count - below;
    rank = min (rank, rank - below);
    key |= ~unwanted & 1u << plane;
    open ^= 1u << plane;
  }
  if (IS_FLOAT && count == 1) {
    const int2 at = locate (candidates, pixel);
    key = load_key (original, at.x, at.y, &a, order);
  }
  store_key (dst, original, original, pixel.x, pixel.y,
      empty ? order.span + (1 << SHIFT) : key, &a, order);
}

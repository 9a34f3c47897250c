/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of any window on a CPU, by searching a sorted tile (after
 * Weiss, 2025).
 *
 * All the samples of a tile and its halo are sorted once. A window's sample of
 * rank k is then found by going through that list, and counting the samples
 * that lie in the window until there are k + 1. Vectors test the positions of a
 * whole bucket, which is 64 entries of the list, at a time.
 *
 * Neighbouring windows have similar results, so a search need not start at the
 * first bucket. Each column keeps a pivot, which is the bucket of its last
 * result, and the number of its window's samples in the buckets below that.
 * When the windows move down a row, the samples that leave and enter update
 * these numbers, and each search goes on from its pivot.
 *
 * The host defines the parameters of lib/prelude.cl only. */

#include "rank/cpu/sorted_tile.cl"

/* A vector has this many columns, or entries of the sorted list. */
#define WIDTH 32
typedef ushort Shorts __attribute__ ((ext_vector_type (WIDTH), aligned (2)));
typedef uint Ints __attribute__ ((ext_vector_type (WIDTH)));
typedef char Flags __attribute__ ((ext_vector_type (WIDTH)));

#define LOAD(from) (*(const global Shorts *) (from))
/* These convert the result of a comparison, which is -1 where it holds. */
#define AS_SHORTS(comparison) __builtin_convertvector(comparison, Shorts)
#define AS_FLAGS(comparison) __builtin_convertvector(comparison, Flags)

/* This stands for a disk with equal radii, whose test needs only 16 bits. */
#define CIRCLE (CLF_SHAPE_DISK + 1)

/* Each column of a tile has one number here. */
typedef union {
  Shorts vectors[CLF_MAX_SORTED_SIDE / WIDTH];
  ushort each[CLF_MAX_SORTED_SIDE];
} Columns;

/* Returns one bit for each flag. */
INLINE uint
to_bits (Flags flags)
{
  /* Multiplying moves the top bits of eight bytes into the highest byte. */
  const ulong4 bytes =
      (as_ulong4 (flags) & 0x8080808080808080) * 0x0002040810204081 >> 56;
  return as_uint (convert_uchar4 (bytes));
}

/* Returns a bit for each sample of a bucket, which is set if the sample lies in
 * the window around (x, y). The last bucket may end in bits that mean nothing,
 * but every search ends before those. */
INLINE ulong
find_members (const SortedTile *tile, int bucket, ushort x, ushort y,
    ushort2 radii, const uint shape)
{
  ulong members = 0;

  UNROLL
  for (int i = 0; i < BUCKET_SIZE; i += WIDTH) {
    const Shorts dx = LOAD (tile->xs + bucket * BUCKET_SIZE + i) - x;
    const Shorts dy = LOAD (tile->ys + bucket * BUCKET_SIZE + i) - y;
    /* The differences wrap around, so one comparison tests both ends of an
     * axis. */
    Flags inside = AS_FLAGS ((dx + radii.x <= (ushort) (2 * radii.x)) &
        (dy + radii.y <= (ushort) (2 * radii.y)));

    if (shape == CLF_SHAPE_CROSS) {
      inside &= AS_FLAGS ((dx == (ushort) 0) | (dy == (ushort) 0));
    } else if (shape == CIRCLE) {
      /* This is dx^2 + dy^2 <= r (r + 1), without the sum, which could
       * overflow. */
      const Shorts limit = (ushort) (radii.x * (radii.x + 1) + 1);
      inside = AS_FLAGS (dx * dx < HIGHER (limit, dy * dy) - dy * dy);
    } else if (shape == CLF_SHAPE_DISK) {
      const uint2 sides = 2 * convert_uint2 (radii) + 1;
      const uint area = sides.x * sides.y;
      const Ints across = __builtin_convertvector(dx * dx, Ints);
      const Ints down = __builtin_convertvector(dy * dy, Ints);
      inside &= AS_FLAGS (across * (4 * sides.y * sides.y) <=
          area * area - down * (4 * sides.x * sides.x));
    }
    members |= (ulong) to_bits (inside) << i;
  }
  return members;
}

/* A product with this has, in each byte, the sum of the bytes up to it. */
#define EACH_BYTE 0x0101010101010101ul

/* Returns how many bytes of `sums` are at most `limit`. All are below 128. */
INLINE uint
count_bytes_up_to (ulong sums, uint limit)
{
  return (((limit + 128) * EACH_BYTE - sums) >> 7 & EACH_BYTE) * EACH_BYTE >>
      56;
}

/* Returns the index of the set bit that has `rank` set bits below it. Without
 * x86's instruction for that, running sums find its byte and then its place
 * there, with no branch (Vigna, 2008). */
INLINE int
select_bit (ulong bits, uint rank)
{
#ifdef __BMI2__
  return 63 - clz ((ulong) __builtin_ia32_pdep_di (1ul << rank, bits));
#else
  ulong counts = bits - (bits >> 1 & 0x55 * EACH_BYTE);
  counts = (counts & 0x33 * EACH_BYTE) + (counts >> 2 & 0x33 * EACH_BYTE);
  const ulong sums = ((counts + (counts >> 4)) & 0x0f * EACH_BYTE) * EACH_BYTE;
  const uint first = 8 * count_bytes_up_to (sums, rank);

  /* Byte i of `spread` has bit i of the byte that was found, and `ones` has
   * that as 0 or 1. */
  const ulong spread = (bits >> first & 255) * EACH_BYTE & 0x8040201008040201;
  const ulong ones = (spread + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE;
  return first +
      count_bytes_up_to (ones * EACH_BYTE, rank - (sums << 8 >> first & 255));
#endif
}

/* Returns the key of `rank` in the window around (x, y). Moves the column's
 * pivot to the bucket of that key, and updates its count of the samples
 * below. */
INLINE sample
search (const SortedTile *tile, ushort *pivot, ushort *count_below, int rank,
    ushort x, ushort y, ushort2 radii, const uint shape)
{
  int bucket = *pivot;
  int below = *count_below;
  ulong members;

  if (below > rank) {
    do {
      members = find_members (tile, --bucket, x, y, radii, shape);
      below -= popcount (members);
    } while (below > rank);
  } else {
    for (;; bucket++) {
      members = find_members (tile, bucket, x, y, radii, shape);
      if (below + (int) popcount (members) > rank)
        break;
      below += popcount (members);
    }
  }
  *pivot = bucket;
  *count_below = below;
  return tile->sorted[bucket * BUCKET_SIZE + select_bit (members, rank - below)]
      .key;
}

/* Does the same with the shape as a constant. Where branches for the shapes
 * would meet inside the search, LLVM takes Arm's vectors of flags apart. */
INLINE sample
search_any_shape (const SortedTile *tile, ushort *pivot, ushort *count_below,
    int rank, ushort x, ushort y, ushort2 radii, uint shape)
{
#define SEARCH(shape) \
  search (tile, pivot, count_below, rank, x, y, radii, shape)
  switch (shape) {
    case CLF_SHAPE_BOX:
      return SEARCH (CLF_SHAPE_BOX);
    case CLF_SHAPE_CROSS:
      return SEARCH (CLF_SHAPE_CROSS);
    case CIRCLE:
      return SEARCH (CIRCLE);
    default:
      return SEARCH (CLF_SHAPE_DISK);
  }
}

/* Returns how many more samples each of WIDTH neighbouring windows has below
 * its pivot after moving down a row. `line` points at the bucket of the middle
 * of the first window's left edge, and `reaches` has the vertical reach of each
 * of a window's `width` columns. */
INLINE Shorts
move_down (const global ushort *line, int pitch, Shorts pivots,
    const uchar *reaches, int width)
{
  Shorts change = 0;

  for (int x = 0; x < width; x++) {
    const int up = reaches[x] * pitch;
    change += AS_SHORTS (LOAD (line + x - up) < pivots);
    change -= AS_SHORTS (LOAD (line + x + up + pitch) < pivots);
  }
  return change;
}

/* Returns the number of valid samples in each of those windows. */
INLINE Shorts
count_valid (const global ushort *line, int pitch, const uchar *reaches,
    int width)
{
  Shorts count = 0;

  for (int x = 0; x < width; x++) {
    for (int dy = -reaches[x]; dy <= reaches[x]; dy++)
      count -= AS_SHORTS (LOAD (line + x + dy * pitch) != NO_BUCKET);
  }
  return count;
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, const global uchar *other,
    global uchar *memory, global int *tile_counter, ClfRankArgs a)
{
  global uchar *scratch = memory + get_group_id (0) * a.scratch_bytes;
  const KeyMap map = make_key_map (&a, false);
  const int2 radii = (int2) (a.window.rx, a.window.ry);
  const int width = 2 * radii.x + 1;
  const uint shape = a.window.shape == CLF_SHAPE_DISK && radii.x == radii.y
      ? CIRCLE
      : a.window.shape;
  uchar reaches[256];

  for (int i = 0; i < width; i++)
    reaches[i] =
        window_reach (a.window.shape, abs (i - radii.x), radii.y, radii.x);

  FOR_EACH_TILE (index, tile_counter, a.n_tiles) {
    const int2 tile_size = (int2) (a.tile_width, a.tile_height);
    const int2 origin = (int2) (index % a.tiles_x, index / a.tiles_x) *
        tile_size;
    const int2 size = min (tile_size, (int2) (a.width, a.height) - origin);
    const SortedTile tile =
        sort_tile (scratch, src, origin - radii, size + 2 * radii, &a, map);
    const int pitch = tile.size.x;
    const bool has_holes = tile.n_valid < pitch * tile.size.y;
    const global ushort *line = tile.buckets + radii.y * pitch;
    Columns pivots, below, valid;
    sample results[CLF_MAX_SORTED_SIDE];

    for (int i = 0; i * WIDTH < size.x; i++) {
      pivots.vectors[i] = below.vectors[i] = 0;
      valid.vectors[i] = has_holes
          ? count_valid (line + i * WIDTH, pitch, reaches, width)
          : (Shorts) a.window_size;
    }
    for (int y = 0;; line += pitch) {
      /* A window without valid samples gets the key of a hole. */
      for (int x = 0; x < size.x; x++)
        results[x] = valid.each[x]
            ? search_any_shape (&tile, &pivots.each[x], &below.each[x],
                  rank_among (valid.each[x], &a), x + radii.x, y + radii.y,
                  convert_ushort2 (radii), shape)
            : map.last_valid + (1 << SHIFT);
      for (int x = 0; x < size.x; x++)
        store_key (dst, original, other, origin.x + x, origin.y + y, results[x],
            &a, map);
      if (++y == size.y)
        break;

      for (int i = 0; i * WIDTH < size.x; i++) {
        below.vectors[i] += move_down (line + i * WIDTH, pitch,
            pivots.vectors[i], reaches, width);
        /* Every bucket but that of the holes is below NO_BUCKET. */
        if (has_holes)
          valid.vectors[i] +=
              move_down (line + i * WIDTH, pitch, NO_BUCKET, reaches, width);
      }
    }
  }
}

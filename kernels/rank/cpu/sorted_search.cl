/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of any window by searching a sorted tile, after Weiss (2025).
 *
 * Each column keeps a pivot, which is the chunk of its last result, and counts
 * the window's samples in the chunks below that. When the windows move down,
 * vectors update the counts of many columns at once. Each search then goes on
 * from its pivot, and tests a whole chunk at a time for being in the window.
 *
 * The host defines the parameters of lib/prelude.cl only. */

#include "rank/cpu/sorted_tile.cl"

#define LANES 32
typedef ushort Lanes __attribute__ ((ext_vector_type (LANES), aligned (2)));
typedef uint WideLanes __attribute__ ((ext_vector_type (LANES)));
typedef char Flags __attribute__ ((ext_vector_type (LANES)));

#define LOAD(from) (*(const global Lanes *) (from))
/* A comparison gives -1 where it holds. */
#define AS_LANES(comparison) __builtin_convertvector(comparison, Lanes)
#define NARROW(comparison) __builtin_convertvector(comparison, Flags)

/* A disk with equal radii has a cheaper test than other disks. */
#define CIRCLE (CLF_SHAPE_DISK + 1)

typedef union {
  Lanes vectors[CLF_MAX_SORTED_SIDE / LANES];
  ushort each[CLF_MAX_SORTED_SIDE];
} Columns;

INLINE uint
to_bits (Flags flags)
{
#ifdef __AVX2__
  return __builtin_ia32_pmovmskb256 (flags);
#else
  /* The product gathers the top bit of each byte in its own top byte. */
  const ulong4 bytes =
      (as_ulong4 (flags) & 0x8080808080808080) * 0x0002040810204081 >> 56;
  return as_uint (convert_uchar4 (bytes));
#endif
}

/* Returns a bit for each sample of a chunk, which is set if that is in the
 * window around (x, y). The last chunk ends in bits that mean nothing, but no
 * search gets as far as those. */
INLINE ulong
find_members (const SortedTile *tile, int chunk, ushort x, ushort y,
    ushort2 radii, const uint shape)
{
  ulong members = 0;

  UNROLL
  for (int i = 0; i < CHUNK; i += LANES) {
    const Lanes dx = LOAD (tile->xs + chunk * CHUNK + i) - x;
    const Lanes dy = LOAD (tile->ys + chunk * CHUNK + i) - y;
    Flags inside = NARROW ((dx + radii.x <= (ushort) (2 * radii.x)) &
        (dy + radii.y <= (ushort) (2 * radii.y)));

    if (shape == CLF_SHAPE_CROSS) {
      inside &= NARROW ((dx == (ushort) 0) | (dy == (ushort) 0));
    } else if (shape == CIRCLE) {
      const Lanes limit = (ushort) (radii.x * (radii.x + 1) + 1);
      inside = NARROW (dx * dx < HIGHER (limit, dy * dy) - dy * dy);
    } else if (shape == CLF_SHAPE_DISK) {
      const uint2 sides = 2 * convert_uint2 (radii) + 1;
      const uint area = sides.x * sides.y;
      const WideLanes across = __builtin_convertvector(dx * dx, WideLanes);
      const WideLanes down = __builtin_convertvector(dy * dy, WideLanes);
      inside &= NARROW (across * (4 * sides.y * sides.y) <=
          area * area - down * (4 * sides.x * sides.x));
    }
    members |= (ulong) to_bits (inside) << i;
  }
  return members;
}

/* Returns the index of the set bit that has `rank` set bits below it. */
INLINE int
select_bit (ulong bits, int rank)
{
#ifdef __BMI2__
  return 63 - clz ((ulong) __builtin_ia32_pdep_di (1ul << rank, bits));
#else
  for (; rank > 0; rank--)
    bits &= bits - 1;
  return 63 - clz (bits & -bits);
#endif
}

/* Moves the pivot to the chunk that holds `rank`, and returns that key. */
INLINE sample
search (const SortedTile *tile, ushort *pivot, ushort *count_below, int rank,
    ushort x, ushort y, ushort2 radii, const uint shape)
{
  int chunk = *pivot;
  int below = *count_below;
  ulong members;

  if (below > rank) {
    do {
      members = find_members (tile, --chunk, x, y, radii, shape);
      below -= popcount (members);
    } while (below > rank);
  } else {
    for (;; chunk++) {
      members = find_members (tile, chunk, x, y, radii, shape);
      if (below + (int) popcount (members) > rank)
        break;
      below += popcount (members);
    }
  }
  *pivot = chunk;
  *count_below = below;
  return tile->sorted[chunk * CHUNK + select_bit (members, rank - below)].key;
}

/* Returns how the counts below the pivots change when the windows move down a
 * row. `line` points at the middle of the first window's left edge. */
INLINE Lanes
move_down (const global ushort *line, int pitch, Lanes pivots,
    const uchar *reaches, int width)
{
  Lanes change = 0;

  for (int x = 0; x < width; x++) {
    const int up = reaches[x] * pitch;
    change += AS_LANES (LOAD (line + x - up) < pivots);
    change -= AS_LANES (LOAD (line + x + up + pitch) < pivots);
  }
  return change;
}

INLINE Lanes
count_valid (const global ushort *line, int pitch, const uchar *reaches,
    int width)
{
  Lanes count = 0;

  for (int x = 0; x < width; x++) {
    for (int dy = -reaches[x]; dy <= reaches[x]; dy++)
      count -= AS_LANES (LOAD (line + x + dy * pitch) != NO_CHUNK);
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
  const int usual_rank = rank_among (a.window_size, &a);
  uchar reaches[256];

  for (int i = 0; i < width; i++)
    reaches[i] =
        window_reach (a.window.shape, abs (i - radii.x), radii.y, radii.x);

  FOR_EACH_TILE (index, tile_counter, a.n_tiles) {
    const int2 most = (int2) (a.tile_width, a.tile_height);
    const int2 origin = (int2) (index % a.tiles_x, index / a.tiles_x) * most;
    const int2 size = min (most, (int2) (a.width, a.height) - origin);
    const SortedTile tile =
        sort_tile (scratch, src, origin - radii, size + 2 * radii, &a, map);
    const int pitch = tile.size.x;
    const bool has_holes = tile.n_valid < pitch * tile.size.y;
    const global ushort *line = tile.chunks + radii.y * pitch;
    Columns pivots, below, valid;
    sample results[CLF_MAX_SORTED_SIDE];

    for (int i = 0; i * LANES < size.x; i++) {
      pivots.vectors[i] = below.vectors[i] = 0;
      valid.vectors[i] = has_holes
          ? count_valid (line + i * LANES, pitch, reaches, width)
          : (Lanes) a.window_size;
    }
    for (int y = 0;; line += pitch) {
#define SEARCH_ROW(shape) \
  for (int x = 0; x < size.x; x++) \
  results[x] = valid.each[x] \
      ? search (&tile, &pivots.each[x], &below.each[x], \
            has_holes ? rank_among (valid.each[x], &a) : usual_rank, \
            x + radii.x, y + radii.y, convert_ushort2 (radii), shape) \
      : map.span + (1 << SHIFT)
      /* A constant shape gives each common one a loop without the others'
       * tests. */
      if (shape == CLF_SHAPE_BOX)
        SEARCH_ROW (CLF_SHAPE_BOX);
      else if (shape == CIRCLE)
        SEARCH_ROW (CIRCLE);
      else
        SEARCH_ROW (shape);
      for (int x = 0; x < size.x; x++)
        store_key (dst, original, other, origin.x + x, origin.y + y, results[x],
            &a, map);
      if (++y == size.y)
        break;

      for (int i = 0; i * LANES < size.x; i++) {
        below.vectors[i] += move_down (line + i * LANES, pitch,
            pivots.vectors[i], reaches, width);
        if (has_holes)
          valid.vectors[i] +=
              move_down (line + i * LANES, pitch, NO_CHUNK, reaches, width);
      }
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies a work-group's tile and its halo from the frame to local memory, as
 * keys. network.cl and minmax_separable.cl start with this.
 *
 * Each filtered lane gets a tile of its own. Neighbouring work-items later take
 * neighbouring chunks, and would meet in a memory bank if they read keys that
 * are four apart. So a row of the tile holds the first pixel of every chunk,
 * then the second pixel of every chunk, and so on.
 *
 * If PAIRED, a work-group covers two tiles, one below the other. The second key
 * of each pair is from TILE_HEIGHT rows further down. In a zipped plane it
 * covers one, with both lanes; see pixel_io.cl. */

#pragma once

#include "rank/gpu/pixel_io.cl"

#define HALO_CHUNKS CLF_HALO_CHUNKS (RX)
#define ROW_CHUNKS CLF_ROW_CHUNKS (TILE_WIDTH, RX)
#define ROWS (TILE_HEIGHT + 2 * RY)
#define TILE_SIZE CLF_TILE_SIZE (TILE_WIDTH, TILE_HEIGHT, RX, RY)

/* Counts the filtered lanes before `lane`. */
#define FILTERED_BELOW(lane) \
  ((LANE_MASK & 1 && (lane) > 0) + (LANE_MASK & 2 && (lane) > 1) + \
      (LANE_MASK & 4 && (lane) > 2) + (LANE_MASK & 8 && (lane) > 3))
#define FILTERED_LANES FILTERED_BELOW (4)

/* Gives the key that is `x` pixels right of a chunk's first, and `y` rows below
 * it. `chunk` points at that first key, and `x` and `y` may be negative. */
#define AT(chunk, x, y) \
  (chunk)[((y) *4 + ((x) &3)) * ROW_CHUNKS + (((x) + 4 * HALO_CHUNKS) >> 2) - \
      HALO_CHUNKS]

/* Returns the packed keys of sample `i` of HALVES chunks. This is to_key() for
 * a pair: one permutation takes 16 bits from each chunk, and puts their bytes
 * in the right order. With 8-bit samples, that serves two pairs. */
INLINE packed_keys
unpack_key (const Chunk *chunks, int i, KeyMap map)
{
#if PAIRED
  const uint byte = i % PER_UINT * SAMPLE_BYTES;
  const uint flip = map.flip ? ~0u : 0;
  const uint pair = permute (chunks[0].part[i / PER_UINT] ^ flip,
      chunks[1].part[i / PER_UINT] ^ flip,
      (SWAPPED && SAMPLE_BYTES == 2 ? 0x4501 : 0x5410) + byte / 2 * 0x2222);
  const packed_keys key = byte % 2 ? permute (pair, 0, 0x4341)
                                   : pair >> SHIFT & HIGHEST_KEYS;

  return HOLES ? add_pairs (key, broadcast (-map.base)) : key;
#else
  return to_key (chunk_get (chunks, i), map);
#endif
}

/* Puts HALVES chunks into the tile, and returns their highest keys, which tell
 * whether there is a hole. `column` counts chunks from the left of the halo. */
INLINE packed_keys
put_chunk (local packed_keys *tile, uint column, uint row, const Chunk *chunks,
    KeyMap map)
{
  local packed_keys *to = tile + row * 4 * ROW_CHUNKS + column;
  packed_keys highest = 0;

  UNROLL
  for (int i = 0; i < 4 * STEP; i++) {
    if (LANE_MASK >> i % STEP & 1) {
      const packed_keys key = unpack_key (chunks, i, map);
      to[FILTERED_BELOW (i % STEP) * TILE_SIZE + i / STEP * ROW_CHUNKS] = key;
      highest = packed_max (highest, key);
    }
  }
  return highest;
}

/* Returns the arguments for the plane that the work-group's tile is in, and
 * sets `origin` to the tile's first output pixel. The launch has the shape of
 * the first plane, and the tiles of the others fill further rows of it. */
INLINE ClfRankArgs
find_tile (const ClfTileArgs *all, int2 *origin)
{
  const uint number = get_group_id (1) * get_num_groups (0) + get_group_id (0);
  uint2 tile = (uint2) (get_group_id (0), get_group_id (1));
  ClfRankArgs a = all->first;

  UNROLL
  for (int i = 0; i < PLANES - 1; i++) {
    const ClfTilePlane *plane = &all->later[i];
    if (number >= plane->first_tile) {
      a.src = plane->src;
      a.dst = plane->dst;
      a.original = plane->original;
      a.other = plane->other;
      a.width = plane->width;
      a.height = plane->height;
      a.step = plane->step;
      a.row_samples = plane->row_samples;
      a.window.border_sample = plane->border_sample;
      tile.x = (number - plane->first_tile) % plane->tiles_x;
      tile.y = (number - plane->first_tile) / plane->tiles_x;
    }
  }
  *origin = (int2) (tile.x * TILE_WIDTH,
      tile.y * TILE_HEIGHT * (is_zipped (&a) ? 1 : HALVES));
  return a;
}

/* Without holes the valid range starts at zero. Saying so with a constant saves
 * a subtraction for each sample. */
INLINE KeyMap
tile_key_map (const ClfRankArgs *a, bool flipped)
{
  KeyMap map = make_key_map (a, flipped);

  if (!HOLES)
    map.base = 0;
  return map;
}

/* A tile's whole chunks are in the columns from `first_whole` to before
 * `end_whole`. Windows also read the columns before those, and those after them
 * up to `end_read`, which have pixels of the border. */
typedef struct {
  int first_whole, end_whole, end_read;
} Columns;

INLINE Columns
columns_in_frame (int2 start, const ClfRankArgs *a)
{
  const Columns columns = { max (-start.x >> 2, 0),
    min ((end_of_whole_chunks (a) - start.x) >> 2, ROW_CHUNKS),
    min ((a->width + RX + 3 - start.x) >> 2, ROW_CHUNKS) };

  return columns;
}

/* The whole chunks are loaded in rounds, in each of which a work-item takes one
 * chunk. The first rounds load the body, which is the columns that have
 * outputs. The others load the halo to its left and right. Within each of the
 * two a work-item keeps to one column, so that its addresses are a constant
 * apart. */
#define HALO_COLUMNS (HALO_CHUNKS ? 2 * HALO_CHUNKS : 1)
#define BODY_ROUNDS DIV_UP (ROWS, GROUP / (TILE_WIDTH / 4))
#define ROUNDS \
  (BODY_ROUNDS + (HALO_CHUNKS ? DIV_UP (ROWS, GROUP / HALO_COLUMNS) : 0))

/* This says which chunk a work-item loads in a round. Its row of the tile is
 * `row` + `rows_down`, of which the latter is a constant. */
typedef struct {
  uint column;
  uint row, rows_down;
  bool wanted; /* The tile has a whole chunk there. */
} Place;

INLINE Place
place_in_round (const int round, Columns in_frame)
{
  const bool body = round < BODY_ROUNDS;
  const uint columns = body ? TILE_WIDTH / 4 : HALO_COLUMNS;
  const uint rows_per_round = GROUP / columns;
  const uint column = (uint) get_local_id (0) % columns;
  const uint row = (uint) get_local_id (0) / columns;
  const uint down = (body ? round : round - BODY_ROUNDS) * rows_per_round;
  const int in_tile = body
      ? HALO_CHUNKS + column
      : column + (column < HALO_CHUNKS ? 0 : TILE_WIDTH / 4);
  const bool has_row =
      (GROUP % columns == 0 && down + rows_per_round <= ROWS) ||
      row < min (rows_per_round, ROWS - down);
  const Place place = { in_tile, row, down,
    has_row && in_tile >= in_frame.first_whole &&
        in_tile < in_frame.end_whole };

  return place;
}

/* Loads this work-item's whole chunks. `start` is the halo's top left pixel. */
INLINE void
load_rounds (Chunk chunks[][HALVES], const global uchar *src, int2 start,
    Columns columns, const uint border, const ClfRankArgs *a)
{
  UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const Place place = place_in_round (round, columns);
    if (place.wanted)
      load_whole_chunks (chunks[round], src, start.x + 4 * place.column,
          start.y + place.row + place.rows_down, border, a);
  }
}

/* Loads the columns that have pixels left or right of the frame, and returns
 * their highest keys. These go sample by sample. All the work-items share them,
 * since a small filter takes as long as its slowest work-item. */
INLINE packed_keys
load_sides (local packed_keys *tile, const global uchar *src, int2 start,
    Columns columns, const ClfRankArgs *a, KeyMap map)
{
  const uint count = columns.first_whole + columns.end_read - columns.end_whole;
  packed_keys highest = 0;

#pragma unroll 1
  for (uint task = get_local_id (0); task < count * ROWS; task += GROUP) {
    const int row = task % ROWS;
    int column = task / ROWS;
    Chunk chunks[HALVES];

    if (column >= columns.first_whole)
      column += columns.end_whole - columns.first_whole;
    load_any_chunks (chunks, src, start.x + 4 * column, start.y + row,
        a->window.border, a);
    highest = packed_max (highest, put_chunk (tile, column, row, chunks, map));
  }
  return highest;
}

/* Loads the tile, and returns whether this work-item may have met a hole. The
 * caller must pass a barrier before it reads the tile. Columns that no output
 * in the frame depends on are left undefined. */
INLINE bool
load_tile (local packed_keys *tile, const global uchar *src, int2 origin,
    const ClfRankArgs *a, KeyMap map)
{
  const int2 start = origin - (int2) (4 * HALO_CHUNKS, RY);
  const Columns columns = columns_in_frame (start, a);
  Chunk chunks[ROUNDS][HALVES] = { 0 };

  /* No chunk is used until all are loading, so that the loads overlap. */
  if (a->window.border == CLF_BORDER_REPLICATE ||
      (start.y >= 0 &&
          start.y + ROWS + (HALVES - 1) * TILE_HEIGHT <= a->height))
    load_rounds (chunks, src, start, columns, CLF_BORDER_REPLICATE, a);
  else
    load_rounds (chunks, src, start, columns, a->window.border, a);

  packed_keys highest = load_sides (tile, src, start, columns, a, map);
  UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const Place place = place_in_round (round, columns);
    if (is_zipped (a))
      unzip (chunks[round]);
    if (place.wanted)
      highest = packed_max (highest,
          put_chunk (tile + place.rows_down * 4 * ROW_CHUNKS, place.column,
              place.row, chunks[round], map));
  }
  return packed_max (highest, broadcast (map.last_valid)) !=
      broadcast (map.last_valid);
}

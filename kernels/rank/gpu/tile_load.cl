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
 * of each pair is from TILE_HEIGHT rows further down. */

#pragma once

#include "rank/gpu/packed_keys.cl"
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
 * a pair: one permutation takes the bytes of both samples, and puts them in the
 * right order. */
INLINE packed_keys
unpack_key (const Chunk *chunks, int i, KeyMap map)
{
#if PAIRED
  const uint byte = i % PER_UINT * SAMPLE_BYTES;
  const uint bytes = SAMPLE_BYTES == 1 ? byte * 0x11
                                       : byte * 0x11 + (SWAPPED ? 0x01 : 0x10);
  const uint flip = map.flip ? ~0u : 0;
  const packed_keys key = permute (chunks[0].part[i / PER_UINT] ^ flip,
                              chunks[1].part[i / PER_UINT] ^ flip,
                              bytes * 0x0101 + 0x4400) &
      broadcast (SAMPLE_MASK);

  return HOLES ? packed_add (key, broadcast_negated (map.base)) : key;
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

/* Returns the work-group's first output pixel. */
INLINE int2
tile_origin (void)
{
  return (int2) (get_group_id (0) * TILE_WIDTH,
      get_group_id (1) * TILE_HEIGHT * HALVES);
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

/* The tile is loaded in rounds, in each of which a work-item takes one chunk.
 * The first rounds load the body, which is the columns that have outputs. The
 * others load the halo to its left and right. Within each of the two a
 * work-item keeps to one column, so that its addresses are a constant apart. */
#define HALO_COLUMNS (HALO_CHUNKS ? 2 * HALO_CHUNKS : 1)
#define BODY_ROUNDS DIV_UP (ROWS, GROUP / (TILE_WIDTH / 4))
#define ROUNDS \
  (BODY_ROUNDS + (HALO_CHUNKS ? DIV_UP (ROWS, GROUP / HALO_COLUMNS) : 0))

/* This says which chunk a work-item loads in a round. Its row of the tile is
 * `row` + `rows_down`, of which the latter is a constant. */
typedef struct {
  uint column;
  uint row, rows_down;
  bool wanted; /* The last round may have more work-items than chunks. */
} Place;

INLINE Place
place_in_round (const int round)
{
  const bool body = round < BODY_ROUNDS;
  const uint columns = body ? TILE_WIDTH / 4 : HALO_COLUMNS;
  const uint rows_per_round = GROUP / columns;
  const uint column = (uint) get_local_id (0) % columns;
  const uint row = (uint) get_local_id (0) / columns;
  const uint down = (body ? round : round - BODY_ROUNDS) * rows_per_round;
  const Place place = { body
        ? HALO_CHUNKS + column
        : column + (column < HALO_CHUNKS ? 0 : TILE_WIDTH / 4),
    row, down,
    (GROUP % columns == 0 && down + rows_per_round <= ROWS) ||
        row < min (rows_per_round, ROWS - down) };

  return place;
}

/* Loads this work-item's chunks, and returns their highest keys. `start` is the
 * halo's top left pixel, and `inside` says that all of the halo is in the
 * frame. No chunk is used until all are loading, so that the loads overlap. */
INLINE packed_keys
load_rounds (local packed_keys *tile, const global uchar *src, int2 start,
    const bool inside, const ClfRankArgs *a, KeyMap map)
{
  Chunk chunks[ROUNDS][HALVES] = { 0 };
  packed_keys highest = 0;

  UNROLL
  for (int i = 0; i < ROUNDS * HALVES; i++) {
    const Place place = place_in_round (i / HALVES);
    const int x = start.x + 4 * place.column;
    const int y = start.y + place.row;
    const int down = place.rows_down + i % HALVES * TILE_HEIGHT;
    if (!inside)
      chunks[i / HALVES][i % HALVES] = load_chunk_clamped (src, x, y + down, a);
    else if (place.wanted)
      chunks[i / HALVES][i % HALVES] = load_chunk (ROW (src, a->src, y) +
              (uint) x * CHUNK_UINTS + (ptrdiff_t) down * a->src.stride,
          0);
  }
  UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const Place place = place_in_round (round);
    if (place.wanted)
      highest = packed_max (highest,
          put_chunk (tile + place.rows_down * 4 * ROW_CHUNKS, place.column,
              place.row, chunks[round], map));
  }
  return highest;
}

/* Loads those of the work-item's chunks again for which load_chunk_clamped()
 * was wrong: those beyond the frame if the border does not replicate, and those
 * beyond the last whole chunk of a row. */
INLINE packed_keys
reload_border (local packed_keys *tile, const global uchar *src, int2 start,
    const ClfRankArgs *a, KeyMap map)
{
  const bool replicates = a->window.border == CLF_BORDER_REPLICATE;
  packed_keys highest = 0;

#pragma unroll 1
  for (int round = 0; round < ROUNDS; round++) {
    const Place place = place_in_round (round);
    const int x = start.x + 4 * place.column;
    const int y = start.y + place.row + place.rows_down;
    const bool clamping_serves = replicates ||
        (x >= 0 && y >= 0 && y + (HALVES - 1) * TILE_HEIGHT < a->height);
    if (!place.wanted ||
        (clamping_serves && last_chunk (a) >= 0 && x <= last_chunk (a)))
      continue;

    Chunk chunks[HALVES];
    UNROLL
    for (int side = 0; side < HALVES; side++)
      chunks[side] = load_chunk_bordered (src, x, y + side * TILE_HEIGHT, a);
    highest = packed_max (highest,
        put_chunk (tile, place.column, place.row + place.rows_down, chunks,
            map));
  }
  return highest;
}

/* Loads the tile, and returns whether this work-item may have met a hole. The
 * caller must pass a barrier before it reads the tile. */
INLINE bool
load_tile (local packed_keys *tile, const global uchar *src,
    const ClfRankArgs *a, KeyMap map)
{
  const int2 start = tile_origin () - (int2) (4 * HALO_CHUNKS, RY);
  const bool past_right = start.x + 4 * (ROW_CHUNKS - 1) > last_chunk (a);
  packed_keys highest = 0;

  if (start.x >= 0 && start.y >= 0 && !past_right &&
      start.y + ROWS + (HALVES - 1) * TILE_HEIGHT <= a->height) {
    highest = load_rounds (tile, src, start, true, a, map);
  } else {
    if (last_chunk (a) >= 0)
      highest = load_rounds (tile, src, start, false, a, map);
    if (a->window.border != CLF_BORDER_REPLICATE || (RAGGED && past_right))
      highest = packed_max (highest, reload_border (tile, src, start, a, map));
  }
  return packed_max (highest, broadcast (map.last_valid)) !=
      broadcast (map.last_valid);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Stores the results of network.cl and minmax_separable.cl. It turns keys back
 * into chunks of samples, finishes them, and puts back the lanes that are not
 * filtered, such as alpha. */

#pragma once

#include "rank/gpu/tile_load.cl"

/* These are the resulting keys of one chunk, by filtered lane and then by
 * pixel. */
typedef struct {
  packed_keys key[FILTERED_LANES][4];
} Results;

/* Returns sample `i` of a chunk, or 0 if its lane is not filtered. If PAIRED,
 * it has yet to be flipped back and put in the stored byte order. */
INLINE packed_keys
result_of (const Results *results, int i, KeyMap map)
{
  if (!(LANE_MASK >> i % STEP & 1))
    return 0;

  const packed_keys key = results->key[FILTERED_BELOW (i % STEP)][i / STEP];
#if PAIRED
  return (HOLES ? add_pairs (key, broadcast (map.base)) : key) << SHIFT;
#else
  return from_key (key, map);
#endif
}

/* Turns results into HALVES chunks. For pairs, the permutations collect the low
 * halves in the first chunk and the high halves in the second. */
INLINE void
pack_results (Chunk *chunks, const Results *results, KeyMap map)
{
  UNROLL
  for (int part = 0; part < CHUNK_UINTS; part++) {
    packed_keys v[PER_UINT];
    UNROLL
    for (int i = 0; i < PER_UINT; i++)
      v[i] = result_of (results, part * PER_UINT + i, map);
#if !PAIRED
    chunks[0].part[part] = 0;
    UNROLL
    for (int i = 0; i < PER_UINT; i++)
      chunk_set (chunks, part * PER_UINT + i, v[i]);
#elif SAMPLE_BYTES == 1
    const uint flip = map.flip * 0x01010101u;
    const uint left = permute (v[0], v[1], 0x6240);
    const uint right = permute (v[2], v[3], 0x6240);
    chunks[0].part[part] = permute (left, right, 0x5410) ^ flip;
    chunks[1].part[part] = permute (left, right, 0x7632) ^ flip;
#else
    const uint flip = map.flip * ONES;
    chunks[0].part[part] =
        permute (v[0] ^ flip, v[1] ^ flip, SWAPPED ? 0x4501 : 0x5410);
    chunks[1].part[part] =
        permute (v[0] ^ flip, v[1] ^ flip, SWAPPED ? 0x6723 : 0x7632);
#endif
  }
}

typedef struct {
  global uchar *dst;
  const global uchar *original, *other;
  uint finish; /* a CLF_FINISH_ value that the compiler knows */
} Outputs;

/* Stores the chunk that a row ends in, one sample at a time. */
INLINE void
store_partial_chunk (Outputs to, int x, int y, Chunk chunk,
    const ClfRankArgs *a)
{
  global uchar *row = ROW (to.dst, a->dst, y);

  UNROLL
  for (int i = 0; i < 4 * STEP; i++) {
    const int at = x * STEP + i;
    const bool filtered = LANE_MASK >> i % STEP & 1;
    if (at >= a->row_samples || (!filtered && a->keep_dst))
      continue;

    sample value = chunk_get (&chunk, i);
    if (!filtered || to.finish) {
      const sample original =
          load_sample (ROW (to.original, a->original, y), at);
      const sample other = to.finish == CLF_FINISH_MINUS_OTHER
          ? load_sample (ROW (to.other, a->other, y), at)
          : 0;
      value = filtered ? finish (to.finish, value, original, other, a)
                       : original;
    }
    store_sample (row, at, value);
  }
}

INLINE void
store_whole_chunk (Outputs to, int x, int y, Chunk chunk, const ClfRankArgs *a)
{
  global uchar *place = CHUNK_AT (to.dst, a->dst, x, y);

  if (to.finish) {
    const Chunk original =
        load_chunk (CHUNK_AT (to.original, a->original, x, y));
    const Chunk other = to.finish == CLF_FINISH_MINUS_OTHER
        ? load_chunk (CHUNK_AT (to.other, a->other, x, y))
        : original;
    Chunk finished = { { 0 } };
    UNROLL
    for (int i = 0; i < 4 * STEP; i++) {
      if (LANE_MASK >> i % STEP & 1)
        chunk_set (&finished, i,
            finish (to.finish, chunk_get (&chunk, i), chunk_get (&original, i),
                chunk_get (&other, i), a));
    }
    chunk = finished;
  }

  /* A wide store writes every lane, so the unfiltered ones have to be read
   * first. */
  if (FILTERED_LANES < STEP) {
    const Chunk rest = load_chunk (a->keep_dst
            ? place
            : CHUNK_AT (to.original, a->original, x, y));
    Chunk filtered = { { 0 } };
    UNROLL
    for (int i = 0; i < 4 * STEP; i++)
      chunk_set (&filtered, i, LANE_MASK >> i % STEP & 1 ? (sample) ~0u : 0);
    UNROLL
    for (int i = 0; i < CHUNK_UINTS; i++)
      chunk.part[i] = bitselect (rest.part[i], chunk.part[i], filtered.part[i]);
  }
  store_chunk (place, chunk);
}

INLINE void
store_rows (Outputs to, int x, int y, const Results *results, const int count,
    const bool whole, const ClfRankArgs *a, KeyMap map)
{
  Chunk chunks[HALVES];

  UNROLL
  for (int row = 0; row < count; row++) {
    pack_results (chunks, &results[row], map);
    if (is_zipped (a))
      zip (chunks);
    UNROLL
    for (int side = 0; side < HALVES; side++) {
      const int2 at = place_of_side (x, (uint) y + row, side, a);
      if (at.y < a->height && whole)
        store_whole_chunk (to, at.x, at.y, chunks[side], a);
      else if (at.y < a->height)
        store_partial_chunk (to, at.x, at.y, chunks[side], a);
    }
  }
}

/* Stores `count` chunks of results, from (x, y) down. What lies outside the
 * frame is left out. */
INLINE void
store_results (Outputs to, int x, int y, const Results *results,
    const int count, const ClfRankArgs *a, KeyMap map)
{
  if (x < end_of_whole_chunks (a))
    store_rows (to, x, y, results, count, true, a, map);
  else if (RAGGED && x < a->width)
    store_rows (to, x, y, results, count, false, a, map);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads and stores chunks, for the GPU kernels that keep a tile in local
 * memory.
 *
 * A chunk is four neighbouring pixels of a row with all their lanes. Whatever
 * the format, that is a whole number of 32-bit words, so it can move in wide
 * accesses. These have ACCESS_BYTES, the most that the frame's alignment
 * allows. A chunk is named by the x of its first pixel, which is a multiple of
 * four. */

#pragma once

#include "rank/gpu/packed_keys.cl"
#include "rank/keys.cl"

#define CHUNK_UINTS (STEP * SAMPLE_BYTES)
#define PER_UINT (4 / SAMPLE_BYTES)

/* The samples are in the form in which the frame stores them. */
typedef struct {
  uint part[CHUNK_UINTS];
} Chunk;

/* Returns sample `i`, which is lane i % STEP of pixel i / STEP. */
INLINE sample
chunk_get (const Chunk *chunk, int i)
{
  return chunk->part[i / PER_UINT] >> 8 * SAMPLE_BYTES * (i % PER_UINT);
}

/* Sets sample `i`, which must have been zero. */
INLINE void
chunk_set (Chunk *chunk, int i, sample value)
{
  chunk->part[i / PER_UINT] |= (uint) value
      << 8 * SAMPLE_BYTES * (i % PER_UINT);
}

/* Gives the address of a chunk; see ROW(). */
#define CHUNK_AT(memory, rows, x, y) \
  ((memory) + \
      ((rows).offset + (uint) (x) *CHUNK_UINTS + \
          (uint) (y) * (uint) (rows).stride))

INLINE Chunk
load_chunk (const global uchar *from)
{
  Chunk chunk;

  UNROLL
  for (int i = 0; i < CHUNK_UINTS; i += DIV_UP (ACCESS_BYTES, 4)) {
    const global uchar *piece = from + 4 * i;
#if ACCESS_BYTES == 16
    vstore4 (*(const global uint4 *) piece, 0, chunk.part + i);
#elif ACCESS_BYTES == 8
    vstore2 (*(const global uint2 *) piece, 0, chunk.part + i);
#elif ACCESS_BYTES == 4
    chunk.part[i] = *(const global uint *) piece;
#elif ACCESS_BYTES == 2
    chunk.part[i] = as_uint (vload2 (0, (const global ushort *) piece));
#else
    chunk.part[i] = as_uint (vload4 (0, piece));
#endif
  }
  return chunk;
}

/* Stores a chunk that starts 1 to 3 bytes, its `skew`, past a multiple of four.
 * A narrow store costs as much as a wide one, so only the two ends of the chunk
 * get narrow ones. */
INLINE void
store_skewed_chunk (global uchar *to, uint skew, Chunk chunk)
{
  global uint *words = (global uint *) (to - skew);
  const uint last = chunk.part[CHUNK_UINTS - 1];

  if (skew & 1)
    *to = chunk.part[0];
  if (skew < 3)
    ((global ushort *) words)[1] = chunk.part[0] << 8 * skew >> 16;
  UNROLL
  for (int i = 1; i < CHUNK_UINTS; i++)
    words[i] = chunk.part[i] << 8 * skew | chunk.part[i - 1] >> (32 - 8 * skew);
  if (skew > 1)
    *(global ushort *) (words + CHUNK_UINTS) = last >> (32 - 8 * skew);
  if (skew & 1)
    to[4 * CHUNK_UINTS - 1] = last >> 24;
}

INLINE void
store_chunk (global uchar *to, Chunk chunk)
{
  const uint skew = (size_t) to & 3 & -ACCESS_BYTES;

  if (skew) {
    store_skewed_chunk (to, skew, chunk);
    return;
  }
  UNROLL
  for (int i = 0; i < CHUNK_UINTS; i += DIV_UP (ACCESS_BYTES, 4)) {
    global uchar *piece = to + 4 * i;
#if ACCESS_BYTES == 16
    *(global uint4 *) piece = vload4 (0, chunk.part + i);
#elif ACCESS_BYTES == 8
    *(global uint2 *) piece = vload2 (0, chunk.part + i);
#else
    *(global uint *) piece = chunk.part[i];
#endif
  }
}

/* Packed keys come from HALVES chunks, one for each `side`. These are usually
 * TILE_HEIGHT rows apart.
 *
 * A program for a plane of one lane can also take a plane of two, such as
 * NV12's chroma, by putting a lane in each side. In the frame, the two chunks
 * of such a zipped plane lie next to each other. */
INLINE bool
is_zipped (const ClfRankArgs *a)
{
  return ZIPS && a->step == 2;
}

/* Returns where the frame has the chunk for `side` of the keys at (x, y). */
INLINE int2
place_of_side (int x, int y, const int side, const ClfRankArgs *a)
{
  return is_zipped (a) ? (int2) (2 * x + 4 * side, y)
                       : (int2) (x, (uint) y + side * TILE_HEIGHT);
}

/* Turns two chunks of a zipped plane into one for each lane. */
INLINE void
unzip (Chunk *chunks)
{
#if ZIPS
  const Chunk zipped[] = { chunks[0], chunks[1] };

  UNROLL
  for (int i = 0; i < CHUNK_UINTS; i++) {
    const uint left = zipped[i].part[0];
    const uint right = zipped[SAMPLE_BYTES == 1 ? 1 : i].part[CHUNK_UINTS - 1];
    chunks[0].part[i] =
        permute (left, right, SAMPLE_BYTES == 1 ? 0x6420 : 0x5410);
    chunks[1].part[i] =
        permute (left, right, SAMPLE_BYTES == 1 ? 0x7531 : 0x7632);
  }
#endif
}

/* This is the reverse of unzip(). */
INLINE void
zip (Chunk *chunks)
{
#if ZIPS
  const Chunk lanes[] = { chunks[0], chunks[1] };

  UNROLL
  for (int i = 0; i < CHUNK_UINTS; i++) {
    const uint first = lanes[0].part[i];
    const uint second = lanes[1].part[i];
    chunks[i].part[0] =
        permute (first, second, SAMPLE_BYTES == 1 ? 0x5140 : 0x5410);
    chunks[SAMPLE_BYTES == 1 ? 1 : i].part[CHUNK_UINTS - 1] =
        permute (first, second, SAMPLE_BYTES == 1 ? 0x7362 : 0x7632);
  }
#endif
}

/* Returns the x at which the whole chunks of a row end. */
INLINE int
end_of_whole_chunks (const ClfRankArgs *a)
{
  return ((uint) a->row_samples >> is_zipped (a)) / (4 * STEP) * 4;
}

/* Loads the whole chunks for the keys at (x, y), which may lie above or below
 * the frame. A zipped plane's have yet to be unzipped. There are no branches if
 * the compiler knows that `border` replicates. */
INLINE void
load_whole_chunks (Chunk *chunks, const global uchar *src, int x, int y,
    const uint border, const ClfRankArgs *a)
{
  UNROLL
  for (int side = 0; side < HALVES; side++) {
    const int2 at = place_of_side (x, y, side, a);
    const int row = border == CLF_BORDER_REPLICATE
        ? max (min (at.y, a->height - 1), 0)
        : border_index (at.y, a->height, border);
    Chunk chunk = { { 0 } };

    UNROLL
    for (int i = 0; i < 4 * STEP; i++)
      chunk_set (&chunk, i, SWAP (a->window.border_sample));
    if (border == CLF_BORDER_REPLICATE || row >= 0)
      chunk = load_chunk (CHUNK_AT (src, a->src, at.x, row));
    chunks[side] = chunk;
  }
}

/* Loads the filtered lanes for the keys at (x, y) sample by sample, so these
 * may lie anywhere. The border's branches come first, so that the loads
 * overlap. */
INLINE void
load_any_chunks (Chunk *chunks, const global uchar *src, int x, int y,
    uint border, const ClfRankArgs *a)
{
  int columns[4];
  int rows[HALVES];

  UNROLL
  for (int pixel = 0; pixel < 4; pixel++)
    columns[pixel] = border_index (x + pixel, a->width, border);
  UNROLL
  for (int side = 0; side < HALVES; side++)
    rows[side] =
        border_index (place_of_side (x, y, side, a).y, a->height, border);

  UNROLL
  for (int side = 0; side < HALVES; side++) {
    const global uchar *row = ROW (src, a->src, rows[side]);
    Chunk chunk = { { 0 } };

    UNROLL
    for (int i = 0; i < 4 * STEP; i++) {
      const int column = columns[i / STEP];
      if (LANE_MASK >> i % STEP & 1)
        chunk_set (&chunk, i,
            (rows[side] | column) < 0
                ? SWAP (a->window.border_sample)
                : load_sample (row,
                      is_zipped (a) ? 2 * column + side
                                    : column * STEP + i % STEP));
    }
    chunks[side] = chunk;
  }
}

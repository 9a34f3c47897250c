/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads and stores chunks. A chunk is four neighbouring pixels with all their
 * lanes, and it moves in pieces of ACCESS_BYTES. */

#pragma once

#include "rank/keys.cl"

#define CHUNK_UINTS (STEP * SAMPLE_BYTES)
#define PER_UINT (4 / SAMPLE_BYTES)

/* The bytes are as the frame stores them. */
typedef struct {
  uint part[CHUNK_UINTS];
} Chunk;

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

INLINE Chunk
load_chunk (const global uchar *row, int x)
{
  const global uchar *from = row + (uint) x * CHUNK_UINTS;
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
#else
    chunk.part[i] = as_uint (vload4 (0, piece));
#endif
  }
  return chunk;
}

INLINE void
store_chunk (global uchar *row, int x, Chunk chunk)
{
  global uchar *to = row + (uint) x * CHUNK_UINTS;

  UNROLL
  for (int i = 0; i < CHUNK_UINTS; i += DIV_UP (ACCESS_BYTES, 4)) {
    global uchar *piece = to + 4 * i;
#if ACCESS_BYTES == 16
    *(global uint4 *) piece = vload4 (0, chunk.part + i);
#elif ACCESS_BYTES == 8
    *(global uint2 *) piece = vload2 (0, chunk.part + i);
#elif ACCESS_BYTES == 4
    *(global uint *) piece = chunk.part[i];
#else
    vstore4 (as_uchar4 (chunk.part[i]), 0, piece);
#endif
  }
}

INLINE bool
chunk_is_whole (int x, const ClfRankArgs *a)
{
  return x >= 0 && (x + 4) * STEP <= a->row_samples;
}

/* Loads a chunk that may lie partly or wholly outside the frame. */
INLINE Chunk
load_chunk_bordered (const global uchar *src, int x, int y,
    const ClfRankArgs *a)
{
  const int row = border_index (y, a->height, a->window.border);
  Chunk chunk = { { 0 } };

  if (row >= 0 && chunk_is_whole (x, a))
    return load_chunk (ROW (src, a->src, row), x);
  UNROLL
  for (int pixel = 0; pixel < 4; pixel++) {
    const int column = border_index (x + pixel, a->width, a->window.border);
    UNROLL
    for (int lane = 0; lane < STEP; lane++) {
      if (LANE_MASK >> lane & 1)
        chunk_set (&chunk, pixel * STEP + lane,
            (row | column) < 0
                ? SWAP (a->window.border_sample)
                : load_sample (ROW (src, a->src, row), column * STEP + lane));
    }
  }
  return chunk;
}

/* Returns the x of the last whole chunk in a row. */
INLINE int
last_chunk (const ClfRankArgs *a)
{
  return a->row_samples / (4 * STEP) * 4 - 4;
}

/* Loads any chunk without a branch. The result is right if the border
 * replicates and the row ends with a whole chunk. */
INLINE Chunk
load_chunk_clamped (const global uchar *src, int x, int y, const ClfRankArgs *a)
{
  const Chunk chunk =
      load_chunk (ROW (src, a->src, clamp (y, 0, a->height - 1)),
          clamp (x, 0, last_chunk (a)));
  Chunk edge = { { 0 } };

  UNROLL
  for (int i = 0; i < 4 * STEP; i++)
    chunk_set (&edge, i,
        x < 0 ? chunk_get (&chunk, i % STEP)
              : chunk_get (&chunk, 3 * STEP + i % STEP));
  UNROLL
  for (int i = 0; i < CHUNK_UINTS; i++)
    edge.part[i] = x < 0 || x > last_chunk (a) ? edge.part[i] : chunk.part[i];
  return edge;
}

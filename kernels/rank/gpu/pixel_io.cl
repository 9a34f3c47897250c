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

/* Returns whether all of a chunk lies within a row. */
INLINE bool
chunk_is_whole (int x, const ClfRankArgs *a)
{
  return x >= 0 && (x + 4) * STEP <= a->row_samples;
}

/* Loads the filtered lanes of a chunk that may lie partly or wholly outside the
 * frame, with any border. At the edges it goes sample by sample. */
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

/* Loads any chunk without a branch, so that many loads can overlap. To the left
 * or right of the whole chunks, it repeats their first or last pixel. That is
 * the replicated border, unless the row ends inside a chunk. */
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

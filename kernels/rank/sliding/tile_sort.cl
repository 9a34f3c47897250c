/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sorts a tile's valid keys, and fills in its sorted positions and its buckets.
 */

#pragma once

#include "lib/scan.cl"
#include "rank/sliding/tile_layout.cl"

typedef struct {
  Tile tile;
  uint pitch;
  uint valid; /* the number of valid keys */
  uint lowest, highest; /* of the valid keys */
  float per_bucket; /* the inverse of the samples in a bucket */
} Sort;

INLINE uchar
bucket_of (const Sort *sort, uint rank)
{
  return (uint) ((rank + 0.5f) * sort->per_bucket);
}

INLINE uint
position_of (const Sort *sort, uint at)
{
  return at % sort->pitch | at / sort->pitch << 16;
}

/* A gap after each work-item's share keeps the scan off a single bank. */
#define SHARE (BINS / GROUP)
#define BIN(i) ((i) + (i) / SHARE)

INLINE void
clear_bins (local uint *bins)
{
  local uint *mine = bins + BIN (get_local_id (0) * SHARE);

  for (int i = 0; i < SHARE; i++)
    mine[i] = 0;
  GROUP_SYNC ();
}

/* Turns counts into the ranks that the bins start at, from `first` on, and
 * returns the rank after the last. If `is_split`, each word holds two bins of
 * 16 bits, and all the high halves come after the low ones. */
INLINE uint
accumulate_bins (local uint *bins, uint first, bool is_split, local uint *sums)
{
  local uint *mine = bins + BIN (get_local_id (0) * SHARE);
  uint sum = 0;
  uint total;

  GROUP_SYNC ();
  for (int i = 0; i < SHARE; i++)
    sum += mine[i];
  sum = first + group_scan (sums, sum, &total);
  if (is_split) {
    sum += (first + total) << 16;
    total = (total & 0xffff) + (total >> 16);
  }
  for (int i = 0; i < SHARE; i++) {
    const uint count = mine[i];
    mine[i] = sum;
    sum += count;
  }
  GROUP_SYNC ();
  return first + total;
}

#if IS_FLOAT
#define SPLITTERS (BINS / 8)
#define SORT_COUNTERS (BIN (BINS) + SPLITTERS)
#define INDEX_BITS 19 /* This leaves 13 bits for a bin. */

/* Sorts `count` keys from all over the tile. The last is above every valid key.
 */
INLINE void
choose_splitters (Tile tile, local uint *splitters, uint count)
{
  const uint item = get_local_id (0);

  for (uint i = item; i < count; i += GROUP)
    splitters[i] = i ? tile.keys[mul_hi (i * 0x9e3779b9u, tile.size)] : ~0u;
  GROUP_SYNC ();
  /* This is Batcher's bitonic sort. */
  for (uint run = 2; run <= count; run *= 2) {
    for (uint gap = run / 2; gap > 0; gap /= 2) {
      for (uint pair = item; pair < count / 2; pair += GROUP) {
        const uint first = pair + (pair & -gap);
        const uint a = splitters[first];
        const uint b = splitters[first + gap];
        splitters[first] = first & run ? max (a, b) : min (a, b);
        splitters[first + gap] = first & run ? min (a, b) : max (a, b);
      }
      barrier (CLK_LOCAL_MEM_FENCE);
    }
  }
}

/* Returns the bin of a key whose splitter is `index`. Seven bins share the keys
 * below a splitter, and the eighth has those that equal it. */
INLINE uint
bin_under (const Sort *sort, const local uint *splitters, uint index, uint key)
{
  const uint low = index ? splitters[index - 1] : sort->lowest;
  const uint high = min (splitters[index], sort->highest);

  return 8 * index +
      (key == high ? 7 : min ((key - low) << clz (high - low) >> 29, 6u));
}

INLINE void
count_into_bins (const Sort *sort, const local uint *splitters, uint count,
    local uint *bins, const bool stores)
{
  for (uint first = get_local_id (0) * 4; first < sort->tile.size;
       first += GROUP * 4) {
    uint run[4];
    uint found[4] = { 0 };

    vstore4 (*(global uint4 *) (sort->tile.keys + first), 0, run);
    for (uint gap = count / 2; gap > 0; gap /= 2) {
      UNROLL
      for (int i = 0; i < 4; i++)
        found[i] += splitters[found[i] + gap - 1] < run[i] ? gap : 0;
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
      const uint bin = bin_under (sort, splitters, found[i], run[i]);
      if (run[i] <= sort->highest) {
        const uint slot = count_one (&bins[BIN (bin)]);
        if (stores)
          sort->tile.work[slot] =
              (uint2) (bin << INDEX_BITS | (first + i), run[i]);
      }
    }
  }
}

/* Compares by key, and then by index. No valid key is the highest integer. The
 * 64-bit comparison is faster, but not every GPU has one. */
INLINE bool
precedes (uint2 a, uint2 b)
{
#if NVIDIA
  return as_ulong (a) < as_ulong (b);
#else
  return a.y < b.y + (a.x < b.x);
#endif
}

/* This is a sample sort. A bin holds either a few keys, which are ranked by
 * comparing them all, or only equal ones. */
INLINE void
sort_tile (const Sort *sort, local uint *bins, local uint *sums)
{
  const Tile tile = sort->tile;
  const uint item = get_local_id (0);
  const uint count =
      min (1u << (31 - clz (tile.size / 16 | 2)), (uint) SPLITTERS);
  local uint *splitters = bins + BIN (BINS);

  choose_splitters (tile, splitters, count);
  clear_bins (bins);
  count_into_bins (sort, splitters, count, bins, false);
  accumulate_bins (bins, 0, false, sums);
  count_into_bins (sort, splitters, count, bins, true);
  GROUP_SYNC ();

  for (uint i = item; i < sort->valid; i += GROUP) {
    const uint2 entry = tile.work[i];
    const uint bin = entry.x >> INDEX_BITS;
    const uint at = entry.x & ((1 << INDEX_BITS) - 1);
    uint rank = i;
    if (bin % 8 < 7) {
      const uint end = bins[BIN (bin)];
      rank = bin ? bins[BIN (bin - 1)] : 0;
#pragma unroll 4
      for (uint rival = rank; rival < end; rival++)
        rank += precedes (tile.work[rival], entry);
    }
    tile.sorted[rank] = position_of (sort, at);
    tile.buckets[at] = bucket_of (sort, rank);
  }
}
#elif SAMPLE_BYTES == 2
/* A sweep gathers up to this many of its sorted samples in local memory, and
 * then stores them in order, as scattered stores take far longer. They are
 * 16-bit indices there, so the largest tiles do without. */
#define GATHERED (BINS * 5 / 8)
#define SORT_COUNTERS (BIN (BINS) + GATHERED / 2)

/* Counts a sample, and returns its bin's word with that bin in the low bits. */
INLINE uint
count_in_half (local uint *bins, uint bin)
{
  const uint shift = bin / BINS * 16;

  return atomic_add (&bins[BIN (bin % BINS)], 1u << shift) >> shift;
}

/* This is a counting sort. Each sweep takes as many values as local memory has
 * bins for, which is twice as many if the ranks fit in 16 bits. */
INLINE void
sort_tile (const Sort *sort, local uint *bins, local uint *sums)
{
  const Tile tile = sort->tile;
  const uint item = get_local_id (0);
  const uint last = sort->highest >> SHIFT;
  local ushort *gathered = (local ushort *) (bins + BIN (BINS));
  const bool is_small = tile.size <= 0xffff;
  const uint room = is_small ? GATHERED : 0;
  const uint rank_mask = is_small ? 0xffff : ~0u;
  const uint sweep = is_small ? 2 * BINS : BINS;
  uint placed = 0;

  for (uint first = sort->lowest >> SHIFT; first <= last; first += sweep) {
    const uint n_bins = min (last - first + 1, sweep);
    const uint start = placed;
    ushort run[8];

    clear_bins (bins);
    for (uint at = item * 8; at < tile.size; at += GROUP * 8) {
      vstore8 (*(global ushort8 *) (tile.keys + at), 0, run);
      UNROLL
      for (int i = 0; i < 8; i++) {
        const uint bin = (run[i] >> SHIFT) - first;
        if (bin < n_bins)
          count_in_half (bins, bin);
      }
    }
    placed = accumulate_bins (bins, placed, is_small, sums);

    for (uint at = item * 8; at < tile.size; at += GROUP * 8) {
      const uint position = position_of (sort, at);
      uchar buckets[8];
      uint ranks[8];

      vstore8 (*(global ushort8 *) (tile.keys + at), 0, run);
      vstore8 (*(global uchar8 *) (tile.buckets + at), 0, buckets);
      /* The counting comes first, so that its latencies overlap. */
      UNROLL
      for (int i = 0; i < 8; i++) {
        const uint bin = (run[i] >> SHIFT) - first;
        ranks[i] = bin < n_bins ? count_in_half (bins, bin) & rank_mask : ~0u;
      }
      UNROLL
      for (int i = 0; i < 8; i++) {
        if (ranks[i] != ~0u) {
          if (ranks[i] - start < room)
            gathered[ranks[i] - start] = at + i;
          else
            tile.sorted[ranks[i]] = position + i;
          buckets[i] = bucket_of (sort, ranks[i]);
        }
      }
      *(global uchar8 *) (tile.buckets + at) = vload8 (0, buckets);
    }
    GROUP_SYNC ();
    for (uint i = item; i < min (placed - start, room); i += GROUP)
      tile.sorted[start + i] = position_of (sort, gathered[i]);
  }
}
#endif

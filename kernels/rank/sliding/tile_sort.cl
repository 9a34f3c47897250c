/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sorts the valid keys of a tile of deep samples, with one work-group. This
 * fills in the tile's `sorted` positions and its `buckets`.
 *
 * 16-bit keys take a counting sort, and floats a sample sort. Both count keys
 * in bins, which are counters in local memory. A running sum turns the counts
 * into the rank at which each bin starts, and counting the keys again then
 * gives each a rank of its own. Equal keys may come in any order. */

#pragma once

#include "lib/scan.cl"
#include "rank/sliding/tile_layout.cl"

typedef struct {
  Tile tile;
  uint pitch;
  uint valid; /* the number of valid keys */
  uint lowest, highest; /* of the valid keys */
  float inverse_bucket_size; /* 1 / the size of a bucket */
} Sort;

/* Returns rank / the size of a bucket. The half keeps rounding errors from
 * changing the quotient. */
INLINE uchar
bucket_of (const Sort *sort, uint rank)
{
  return (uint) ((rank + 0.5f) * sort->inverse_bucket_size);
}

INLINE uint
position_of (const Sort *sort, uint index)
{
  return index % sort->pitch | index / sort->pitch << 16;
}

/* Each work-item clears and sums OWN_BINS consecutive bins. BIN() gives the
 * slot of a bin, and leaves a gap after those of each work-item, so that they
 * do not all start in one bank of local memory. */
#define OWN_BINS (BINS / GROUP)
#define BIN(i) ((i) + (i) / OWN_BINS)

INLINE void
clear_bins (local uint *bins)
{
  local uint *mine = bins + BIN (get_local_id (0) * OWN_BINS);

  for (int i = 0; i < OWN_BINS; i++)
    mine[i] = 0;
  GROUP_SYNC ();
}

/* Replaces each bin's count with the rank that the bin starts at. The first bin
 * starts at `first`. Returns the rank after the last bin. If `split`, each
 * counter is two bins of 16 bits, and all the high ones follow all the low
 * ones. */
INLINE uint
accumulate_bins (local uint *bins, uint first, bool split, local uint *sums)
{
  local uint *mine = bins + BIN (get_local_id (0) * OWN_BINS);
  uint sum = 0;
  uint total;

  GROUP_SYNC ();
  for (int i = 0; i < OWN_BINS; i++)
    sum += mine[i];
  sum = first + group_scan (sums, sum, &total);
  if (split) {
    sum += (first + total) << 16;
    total = (total & 0xffff) + (total >> 16);
  }
  for (int i = 0; i < OWN_BINS; i++) {
    const uint count = mine[i];
    mine[i] = sum;
    sum += count;
  }
  GROUP_SYNC ();
  return first + total;
}

#if IS_FLOAT
/* Floats have too many values for a bin each. So a few of the tile's keys are
 * sorted first. These splitters cut the range into intervals that hold about
 * equally many keys, and each interval gets eight bins. */
#define SPLITTERS (BINS / 8)
#define SORT_COUNTERS (BIN (BINS) + SPLITTERS)
#define INDEX_BITS 19 /* This leaves 13 bits for a bin. */

/* Picks `count` splitters, a power of two, and sorts them. Steps by the golden
 * ratio spread them over the tile. One is the highest integer, so that every
 * key has a splitter at or above it. */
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

/* Returns the bin of a key, given the first splitter at or above it. The last
 * of that interval's bins has the keys that equal its upper end, so a flat area
 * costs no comparisons. The other seven divide the keys below by their leading
 * bits. */
INLINE uint
bin_under (const Sort *sort, const local uint *splitters, uint splitter,
    uint key)
{
  const uint low = splitter ? splitters[splitter - 1] : sort->lowest;
  const uint high = min (splitters[splitter], sort->highest);

  return 8 * splitter +
      (key == high ? 7 : min ((key - low) << clz (high - low) >> 29, 6u));
}

/* Counts each valid key in its bin. If `stores`, it also writes the key to
 * `binned`, at the slot that the counter gives. A work-item does four binary
 * searches of the splitters at a time, so that their loads overlap. */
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
          sort->tile.binned[slot] =
              (uint2) (bin << INDEX_BITS | (first + i), run[i]);
      }
    }
  }
}

/* Compares two entries of `binned` by key, and then by index. The sum cannot
 * overflow, as no valid key is the highest integer. */
INLINE bool
precedes (uint2 a, uint2 b)
{
  return a.y < b.y + (a.x < b.x);
}

/* Groups the keys by bin, and then ranks each key by comparing it with the few
 * others in its bin. A bin of equal keys is in order as it is. */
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

  /* Each bin's counter now holds the rank at which the next bin starts. */
  for (uint i = item; i < sort->valid; i += GROUP) {
    const uint2 entry = tile.binned[i];
    const uint bin = entry.x >> INDEX_BITS;
    const uint index = entry.x & ((1 << INDEX_BITS) - 1);
    uint rank = i;
    if (bin % 8 < 7) {
      const uint end = bins[BIN (bin)];
      rank = bin ? bins[BIN (bin - 1)] : 0;
#pragma unroll 4
      for (uint other = rank; other < end; other++)
        rank += precedes (tile.binned[other], entry);
    }
    tile.sorted[rank] = position_of (sort, index);
    tile.buckets[index] = bucket_of (sort, rank);
  }
}
#elif SAMPLE_BYTES == 2
/* Scattered stores are slow. So a sweep puts the indices of up to this many
 * samples in order in local memory, and stores their positions from there. */
#define GATHERED (BINS * 5 / 8)
#define SORT_COUNTERS (BIN (BINS) + GATHERED / 2)

/* Counts a key, and returns what its counter was, with its bin in the low
 * bits. The bins from BINS on are the high halves of split counters. */
INLINE uint
count_key (local uint *bins, uint bin)
{
  const uint shift = bin / BINS * 16;

  return atomic_add (&bins[BIN (bin % BINS)], 1u << shift) >> shift;
}

/* Gives each value a bin. Local memory has room for only some of them, so the
 * tile is swept once for each such range between its lowest value and its
 * highest. In all but the largest tiles, ranks and indices fit in 16 bits. That
 * doubles the bins, and lets the indices be gathered. */
INLINE void
sort_tile (const Sort *sort, local uint *bins, local uint *sums)
{
  const Tile tile = sort->tile;
  const uint item = get_local_id (0);
  const uint last = sort->highest >> SHIFT;
  const bool small = tile.size <= 0xffff;
  const uint range = small ? 2 * BINS : BINS;
  const uint rank_mask = small ? 0xffff : ~0u;
  const uint room = small ? GATHERED : 0;
  local ushort *gathered = (local ushort *) (bins + BIN (BINS));
  uint n_sorted = 0;

  for (uint first = sort->lowest >> SHIFT; first <= last; first += range) {
    const uint n_bins = min (last - first + 1, range);
    const uint first_rank = n_sorted;
    ushort run[8];

    clear_bins (bins);
    for (uint index = item * 8; index < tile.size; index += GROUP * 8) {
      vstore8 (*(global ushort8 *) (tile.keys + index), 0, run);
      UNROLL
      for (int i = 0; i < 8; i++) {
        const uint bin = (run[i] >> SHIFT) - first;
        if (bin < n_bins)
          count_key (bins, bin);
      }
    }
    n_sorted = accumulate_bins (bins, n_sorted, small, sums);

    for (uint index = item * 8; index < tile.size; index += GROUP * 8) {
      const uint position = position_of (sort, index);
      uchar buckets[8];
      uint ranks[8];

      vstore8 (*(global ushort8 *) (tile.keys + index), 0, run);
      vstore8 (*(global uchar8 *) (tile.buckets + index), 0, buckets);
      /* All eight are counted before any rank is used, so that the counts
       * overlap in time. */
      UNROLL
      for (int i = 0; i < 8; i++) {
        const uint bin = (run[i] >> SHIFT) - first;
        ranks[i] = bin < n_bins ? count_key (bins, bin) & rank_mask : ~0u;
      }
      UNROLL
      for (int i = 0; i < 8; i++) {
        if (ranks[i] != ~0u) {
          if (ranks[i] - first_rank < room)
            gathered[ranks[i] - first_rank] = index + i;
          else
            tile.sorted[ranks[i]] = position + i;
          buckets[i] = bucket_of (sort, ranks[i]);
        }
      }
      *(global uchar8 *) (tile.buckets + index) = vload8 (0, buckets);
    }
    GROUP_SYNC ();
    for (uint i = item; i < min (n_sorted - first_rank, room); i += GROUP)
      tile.sorted[first_rank + i] = position_of (sort, gathered[i]);
  }
}
#endif

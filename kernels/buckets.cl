/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns each padded tile into bytes that a sliding histogram can count.
 *
 * 8-bit keys serve as they are. Deeper ones are sorted: a byte then says which
 * of up to 255 equally full buckets a sample is in, and the sorted positions
 * say what a bucket holds. Holes get a bucket of their own. */

#define DEEP (SAMPLE_BYTES > 1)
#define HOLE_BUCKET 255
/* Buckets are searched this many positions at a time. */
#define CHUNK 8
#define NOWHERE 0x7fff7fffu

/* One tile's part of the scratch memory. */
typedef struct {
  int2 origin; /* of its outputs */
  uint size; /* padded samples: a multiple of 8 */
  global uint *counts; /* the samples in a bucket, and the valid ones in all */
  global uchar *buckets;
  global uint *sorted; /* x | y << 16 */
  global sample *keys;
  global uint2 *pairs; /* of a key and a position; twice `size` */
} Slab;

INLINE Slab
slab_at (global uchar *scratch, int index, const ClfOrderArgs *a)
{
  const int tile = a->first_tile + index;
  const int tiles_x = max (a->tiles_x, 1);
  global uchar *start = scratch + index * (size_t) a->slab_bytes;
  Slab slab;

  slab.origin =
      (int2) (tile % tiles_x * a->tile_width, tile / tiles_x * a->tile_height);
  slab.size = a->pitch * (a->tile_height + 2 * a->window.ry);
  slab.counts = (global uint *) start;
  slab.buckets = start + 32;
  slab.sorted = (global uint *) (slab.buckets + DIV_UP (slab.size, 32) * 32);
  slab.keys = (global sample *) (slab.sorted + slab.size);
  slab.pairs = (global uint2 *) (slab.keys + slab.size);
  return slab;
}

#if SAMPLE_BYTES == 2
/* A gap after each work-item's share keeps the scan off a single bank. */
#define BIN(i) ((i) + (i) / (BINS / GROUP))

/* A counting sort, in sweeps of as many keys as local memory has bins for. */
INLINE void
sort_tile (Slab slab, uint pitch, uint lowest, uint highest, uint bucket_size,
    local uint *bins, local uint *sums)
{
  const uint item = get_local_id (0);
  local uint *mine = bins + BIN (item * (BINS / GROUP));
  const float per_bucket = 1.0f / bucket_size;
  uint placed = 0;

  for (uint first = lowest; first <= highest; first += BINS) {
    const uint n_bins = min (highest - first + 1, (uint) BINS);
    const int n_mine =
        clamp ((int) n_bins - (int) item * (BINS / GROUP), 0, BINS / GROUP);
    ushort run[8];

    for (int i = 0; i < n_mine; i++)
      mine[i] = 0;
    GROUP_SYNC ();
    for (uint at = item * 8; at < slab.size; at += GROUP * 8) {
      vstore8 (*(global ushort8 *) (slab.keys + at), 0, run);
      UNROLL
      for (int i = 0; i < 8; i++) {
        const uint bin = (run[i] >> SHIFT) - first;
        if (bin < n_bins)
          count_one (&bins[BIN (bin)]);
      }
    }
    GROUP_SYNC ();

    uint sum = 0;
    uint total;
    for (int i = 0; i < n_mine; i++)
      sum += mine[i];
    sum = placed + group_scan (sums, sum, &total);
    placed += total;
    for (int i = 0; i < n_mine; i++) {
      const uint count = mine[i];
      mine[i] = sum;
      sum += count;
    }
    GROUP_SYNC ();

    for (uint at = item * 8; at < slab.size; at += GROUP * 8) {
      const uint position = at % pitch | at / pitch << 16;
      vstore8 (*(global ushort8 *) (slab.keys + at), 0, run);
      UNROLL
      for (int i = 0; i < 8; i++) {
        const uint bin = (run[i] >> SHIFT) - first;
        if (bin < n_bins) {
          const uint rank = count_one (&bins[BIN (bin)]);
          slab.sorted[rank] = position + i;
          slab.buckets[at + i] = (uint) ((rank + 0.5f) * per_bucket);
        }
      }
    }
    GROUP_SYNC ();
  }
}
#elif IS_FLOAT
#define DIGIT_BITS (GROUP > 1 ? 4 : 8)
#define DIGITS (1 << DIGIT_BITS)

/* Runs `VISIT` on each key and position of a stretch, four at a time. */
#define FOR_STRETCH(pair, from, begin, end, VISIT) \
  for (uint at = (begin); at < (end); at += 4) { \
    const uint8 four = *(global uint8 *) ((from) + at); \
    const uint2 pairs[] = { four.s01, four.s23, four.s45, four.s67 }; \
    UNROLL \
    for (int i = 0; i < 4; i++) { \
      const uint2 pair = pairs[i]; \
      VISIT; \
    } \
  }

/* A radix sort. Each work-item has a stretch and counters of its own, which
 * keeps it stable. Holes end up last. */
INLINE void
sort_tile (Slab slab, uint pitch, uint valid, uint bucket_size,
    local uint *bins, local uint *sums)
{
  const uint item = get_local_id (0);
  const uint share = DIV_UP (slab.size, 4 * GROUP) * 4;
  const uint begin = min (item * share, slab.size);
  const uint end = min (begin + share, slab.size);
  global uint2 *from = slab.pairs;
  global uint2 *to = slab.pairs + slab.size;

  for (uint at = item; at < slab.size; at += GROUP)
    from[at] = (uint2) (slab.keys[at], at % pitch | at / pitch << 16);
  GROUP_SYNC ();
  for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
#define COUNTER(pair) bins[((pair).x >> shift & DIGITS - 1) * GROUP + item]
    for (int digit = 0; digit < DIGITS; digit++)
      bins[digit * GROUP + item] = 0;
    FOR_STRETCH (pair, from, begin, end, COUNTER (pair)++);
    GROUP_SYNC ();

    uint sum = 0;
    uint total;
    for (int i = 0; i < DIGITS; i++)
      sum += bins[item * DIGITS + i];
    sum = group_scan (sums, sum, &total);
    for (int i = 0; i < DIGITS; i++) {
      const uint count = bins[item * DIGITS + i];
      bins[item * DIGITS + i] = sum;
      sum += count;
    }
    GROUP_SYNC ();

    FOR_STRETCH (pair, from, begin, end, to[COUNTER (pair)++] = pair);
    GROUP_SYNC ();
    global uint2 *filled = to;
    to = from;
    from = filled;
  }

  for (uint rank = item; rank < valid; rank += GROUP) {
    const uint position = slab.sorted[rank] = from[rank].y;
    slab.buckets[(position >> 16) * pitch + (position & 0xffff)] = rank /
        bucket_size;
  }
}
#endif

KERNEL (GROUP, 1)
void
make_buckets (const global uchar *restrict src, global uchar *scratch,
    ClfOrderArgs a)
{
  const Slab slab = slab_at (scratch, get_group_id (0), &a);
  const Order order = make_order (&a, false);
  const int2 start = slab.origin - (int2) (a.window.rx, a.window.ry);
  uint valid = 0;
  uint lowest = ~0u;
  uint highest = 0;

  /* Bytes need no sort, so several work-groups can share a tile. */
  const uint items = GROUP * get_num_groups (1);
  for (uint at = (get_group_id (1) * GROUP + get_local_id (0)) * 8;
       at < slab.size; at += items * 8) {
    const int x = start.x + at % a.pitch;
    const int y = start.y + at / a.pitch;
    sample run[8];

    if (x >= 0 && x + 8 <= a.width && y >= 0 && y < a.height) {
      UNROLL
      for (int i = 0; i < 8; i++)
        run[i] =
            to_key (load_sample (ROW (src, a.src, y), (x + i) * a.step), order);
    } else {
      UNROLL
      for (int i = 0; i < 8; i++)
        run[i] = load_key (src, x + i, y, &a, order);
    }

#if DEEP
    UNROLL
    for (int i = 0; i < 8; i++) {
      if (run[i] <= order.span) {
        valid++;
        lowest = min (lowest, (uint) run[i]);
        highest = max (highest, (uint) run[i]);
      }
    }
    *(global uint2 *) (slab.buckets + at) = HOLE_BUCKET * 0x01010101u;
#if IS_FLOAT
    *(global uint8 *) (slab.keys + at) = vload8 (0, run);
#else
    *(global ushort8 *) (slab.keys + at) = vload8 (0, run);
#endif
#else
    *(global uchar8 *) (slab.buckets + at) =
        min (vload8 (0, run), (uchar8) add_sat (order.span, (uchar) 1));
#endif
  }

#if DEEP
  local uint sums[GROUP];
  group_scan (sums, valid, &valid);
  const uint bucket_size = max (DIV_UP (valid, HOLE_BUCKET * CHUNK), 1u) *
      CHUNK;
  if (get_local_id (0) == 0) {
    vstore2 ((uint2) (bucket_size, valid), 0, slab.counts);
    for (uint rank = valid; rank % CHUNK; rank++)
      slab.sorted[rank] = NOWHERE;
  }
#if IS_FLOAT
  local uint bins[DIGITS * GROUP];
  sort_tile (slab, a.pitch, valid, bucket_size, bins, sums);
#else
  local uint bins[BIN (BINS)];
  local uint range[2];
  if (get_local_id (0) == 0)
    vstore2 ((uint2) (~0u, 0), 0, range);
  GROUP_SYNC ();
  atomic_min (&range[0], lowest);
  atomic_max (&range[1], highest);
  GROUP_SYNC ();
  sort_tile (slab, a.pitch, range[0] >> SHIFT, range[1] >> SHIFT, bucket_size,
      bins, sums);
#endif
#endif
}

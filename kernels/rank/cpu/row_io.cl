/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves rows of keys between the frame and a worker's scratch memory, a vector
 * at a time. The lanes stay interleaved, so a neighbour is `step` samples away.
 */

#pragma once

#define VECTOR_KEYS
#include "rank/keys.cl"

typedef keys unaligned_keys __attribute__ ((aligned (1)));

#define LOAD(from) (*(const global unaligned_keys *) (from))
#define STORE(to, value) (*(global unaligned_keys *) (to) = (value))

INLINE keys
keys_min (keys a, keys b)
{
  return LOWER (a, b);
}

INLINE keys
keys_max (keys a, keys b)
{
  return HIGHER (a, b);
}

/* The x and the width count samples, not pixels. */
typedef struct {
  int x, y, width, height;
} Tile;

INLINE Tile
tile_at (int index, const ClfRankArgs *a)
{
  const int x = index % a->tiles_x * a->tile_width;
  const int y = index / a->tiles_x * a->tile_height;
  const Tile tile = { x, y, min (a->tile_width, a->row_samples - x),
    min (a->tile_height, a->height - y) };
  return tile;
}

/* Returns the key of sample `at` of a row, which may be outside it. */
INLINE sample
border_key (const global uchar *row, int at, const ClfRankArgs *a, KeyMap map)
{
  const int lane = (at + 1024 * a->step) % a->step;
  const int column =
      border_index ((at - lane) / a->step, a->width, a->window.border);
  const bool exists = column >= 0 && a->lane_mask >> lane & 1;

  return to_key (KEYS (exists ? load_sample (row, column * a->step + lane)
                              : SWAP (a->window.border_sample)),
      map)
      .x;
}

/* Puts the keys of samples `first` to `first + count` of row `y` at `to`, and
 * returns whether there may be a hole among them. */
OUTLINE bool
load_row (global sample *restrict to, const global uchar *restrict src,
    int first, int count, int y, const ClfRankArgs *a, KeyMap map)
{
  const int source_y = border_index (y, a->height, a->window.border);
  keys highest = KEYS (0);

  if (source_y < 0) {
    highest = to_key (KEYS (SWAP (a->window.border_sample)), map);
    for (int i = 0; i < count; i += VECTOR_WIDTH)
      STORE (to + i, highest);
    return highest.x > map.span;
  }

  const global uchar *row = ROW (src, a->src, source_y);
  const int left = max (-first, 0);
  int right = min (count, a->row_samples - first);
  if (right - left >= VECTOR_WIDTH) {
    const global uchar *from = row + first * SAMPLE_BYTES;
    for (int i = left; i < right; i += VECTOR_WIDTH) {
      const int at = min (i, right - VECTOR_WIDTH);
      const keys key = to_key (LOAD (from + at * SAMPLE_BYTES), map);
      STORE (to + at, key);
      highest = keys_max (highest, key);
    }
  } else {
    right = left;
  }

  bool hole = false;
  const bool repeats = a->window.border != CLF_BORDER_MIRROR;
  for (int i = left - 1; i >= 0; i--) {
    to[i] = repeats && i + a->step < left ? to[i + a->step]
                                          : border_key (row, first + i, a, map);
    hole |= to[i] > map.span;
  }
  const int settled = max (right, a->width * a->step - first) + a->step;
  for (int i = right; i < count; i++) {
    to[i] = repeats && i >= settled ? to[i - a->step]
                                    : border_key (row, first + i, a, map);
    hole |= to[i] > map.span;
  }
  const ulong4 above =
      as_ulong4 (keys_max (highest, KEYS (map.span)) ^ map.span);
  return hole || (above.x | above.y | above.z | above.w);
}

typedef struct {
  global uchar *dst;
  const global uchar *original, *other;
  /* Entry i has all ones for the filtered samples of a vector that starts at
   * lane i. */
  keys filtered[4];
} Outputs;

INLINE void
init_outputs (Outputs *to, global uchar *dst, const global uchar *original,
    const global uchar *other, const ClfRankArgs *a)
{
  to->dst = dst;
  to->original = original;
  to->other = other;
  for (int lane = 0; lane < a->step; lane++) {
    for (int i = 0; i < VECTOR_WIDTH; i++)
      to->filtered[lane][i] =
          a->lane_mask >> (lane + i) % a->step & 1 ? (sample) ~0u : 0;
  }
}

INLINE keys
load_some (const global uchar *row, int at, int count)
{
  keys value = KEYS (0);

  if (count == VECTOR_WIDTH)
    return LOAD (row + at * SAMPLE_BYTES);
  for (int i = 0; i < count; i++)
    value[i] = load_sample (row, at + i);
  return value;
}

/* Stores `count` results, the first of them at sample `x` of row `y`. */
OUTLINE void
store_row (const Outputs *to, const global sample *restrict results, int x,
    int count, int y, const ClfRankArgs *args, KeyMap map)
{
  const ClfRankArgs a = *args;
  const bool all_lanes = a.lane_mask + 1 == 1u << a.step;
  global uchar *row = ROW (to->dst, a.dst, y);

  if (all_lanes && !a.finish && count >= VECTOR_WIDTH) {
    for (int i = 0; i < count; i += VECTOR_WIDTH) {
      const int at = min (i, count - VECTOR_WIDTH);
      STORE (row + (x + at) * SAMPLE_BYTES,
          from_key (LOAD (results + at), map));
    }
    return;
  }

  const global uchar *original_row = ROW (to->original, a.original, y);
  const global uchar *other_row = ROW (to->other, a.other, y);
  for (int i = 0; i < count; i += VECTOR_WIDTH) {
    const int at = x + i;
    const int some = min (count - i, VECTOR_WIDTH);
    const keys original = load_some (original_row, at, some);
    keys value = from_key (LOAD (results + i), map);

    if (a.finish)
      value = finish (a.finish, value, original,
          a.finish == CLF_FINISH_MINUS_OTHER ? load_some (other_row, at, some)
                                             : original,
          &a);
    if (!all_lanes) {
      const keys filtered = to->filtered[a.step == 3 ? at % 3 : 0];
      value = (value & filtered) |
          ((a.keep_dst ? load_some (row, at, some) : original) & ~filtered);
    }
    if (some == VECTOR_WIDTH) {
      STORE (row + at * SAMPLE_BYTES, value);
    } else {
      for (int k = 0; k < some; k++)
        store_sample (row, at + k, value[k]);
    }
  }
}

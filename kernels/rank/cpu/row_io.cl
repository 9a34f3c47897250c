/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves rows between the frame and a CPU work-group's scratch memory, a vector
 * at a time. Loading turns samples into keys and adds the border. Storing turns
 * keys back into samples, finishes them, and leaves unfiltered lanes such as
 * alpha as they are.
 *
 * The lanes stay interleaved, so positions here count samples and not pixels.
 * The same lane of the next pixel is `step` samples on. */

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

/* This is a rectangle of outputs. `x` and `width` count samples. */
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

/* Returns the key of sample `at` of a row, which may lie to its left or
 * right. */
INLINE sample
border_key (const global uchar *row, int at, const ClfRankArgs *a, KeyMap map)
{
  /* The added pixels keep the dividend positive; no window is that wide. */
  const int lane = (at + 1024 * a->step) % a->step;
  const int column =
      border_index ((at - lane) / a->step, a->width, a->window.border);
  const bool exists = column >= 0 && a->lane_mask >> lane & 1;

  return to_key (KEYS (exists ? load_sample (row, column * a->step + lane)
                              : SWAP (a->window.border_sample)),
      map)
      .x;
}

/* Writes the keys of `count` samples of row `y` to `to`, starting with sample
 * `first`. They may lie outside the frame. Returns false if none of them is a
 * hole. */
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
    return highest.x > map.last_valid;
  }

  const global uchar *row = ROW (src, a->src, source_y);
  /* The entries from `left` to `right` lie in the frame, and are loaded as
   * vectors. The last vector overlaps the one before it. */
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

  /* The rest is filled in sample by sample. Except for a mirror, a border's
   * pixels are all the same, so all but the nearest copy their neighbour. */
  bool hole = false;
  const bool repeats = a->window.border != CLF_BORDER_MIRROR;
  for (int i = left - 1; i >= 0; i--) {
    to[i] = repeats && i + a->step < left ? to[i + a->step]
                                          : border_key (row, first + i, a, map);
    hole |= to[i] > map.last_valid;
  }
  const int first_copy = max (right, a->width * a->step - first) + a->step;
  for (int i = right; i < count; i++) {
    to[i] = repeats && i >= first_copy ? to[i - a->step]
                                       : border_key (row, first + i, a, map);
    hole |= to[i] > map.last_valid;
  }
  const ulong4 above =
      as_ulong4 (keys_max (highest, KEYS (map.last_valid)) ^ map.last_valid);
  return hole || (above.x | above.y | above.z | above.w);
}

typedef struct {
  global uchar *dst;
  const global uchar *original, *other;
  /* Entry i is a mask of the filtered samples in a vector that starts with lane
   * i. */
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

/* Loads the first `count` samples of a vector, so as not to read beyond the
 * row. */
INLINE keys
load_partial (const global uchar *row, int at, int count)
{
  keys value = KEYS (0);

  if (count == VECTOR_WIDTH)
    return LOAD (row + at * SAMPLE_BYTES);
  for (int i = 0; i < count; i++)
    value[i] = load_sample (row, at + i);
  return value;
}

/* Stores `count` results in row `y` of the frame, from sample `x` on. */
OUTLINE void
store_row (const Outputs *to, const global sample *restrict results, int x,
    int count, int y, const ClfRankArgs *args, KeyMap map)
{
  const ClfRankArgs a = *args;
  const bool all_lanes = a.lane_mask + 1 == 1u << a.step;
  global uchar *row = ROW (to->dst, a.dst, y);

  /* Usually the results are stored as they are, and the input need not be read
   * again. */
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
    const int n_samples = min (count - i, VECTOR_WIDTH);
    const keys original = load_partial (original_row, at, n_samples);
    keys value = from_key (LOAD (results + i), map);

    if (a.finish)
      value = finish (a.finish, value, original,
          a.finish == CLF_FINISH_MINUS_OTHER
              ? load_partial (other_row, at, n_samples)
              : original,
          &a);
    if (!all_lanes) {
      /* A vector holds a whole number of pixels, unless they have three
       * lanes. */
      const keys filtered = to->filtered[a.step == 3 ? at % 3 : 0];
      value = (value & filtered) |
          ((a.keep_dst ? load_partial (row, at, n_samples) : original) &
              ~filtered);
    }
    if (n_samples == VECTOR_WIDTH) {
      STORE (row + at * SAMPLE_BYTES, value);
    } else {
      for (int k = 0; k < n_samples; k++)
        store_sample (row, at + k, value[k]);
    }
  }
}

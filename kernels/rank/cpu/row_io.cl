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

/* Returns whether any of the keys is a hole. */
INLINE bool
has_hole (keys key, KeyMap map)
{
  typedef ulong words __attribute__ ((ext_vector_type (sizeof (keys) / 8)));
  const words above =
      __builtin_astype (keys_max (key, KEYS (map.last_valid)) ^ map.last_valid,
          words);
  ulong any_above = 0;

  UNROLL
  for (int i = 0; i < sizeof (keys) / 8; i++)
    any_above |= above[i];
  return any_above;
}

/* Returns the sample of a row that stands for sample `at`, which may lie to its
 * left or right. Returns -1 where the constant border does. */
INLINE int
border_place (int at, int step, const ClfRankArgs *a)
{
  /* The added pixels keep the dividend positive; no window is that wide. */
  const uint moved = at + 1024 * step;
  const int lane = moved % step;
  const int column =
      border_index ((int) (moved / step) - 1024, a->width, a->window.border);

  return column >= 0 && a->lane_mask >> lane & 1 ? column * step + lane : -1;
}

/* Returns the key of such a sample. */
INLINE sample
border_key (const global uchar *row, int at, const ClfRankArgs *a, KeyMap map)
{
  const int place = border_place (at, a->step, a);

  return to_key (KEYS (place >= 0 ? load_sample (row, place)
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
      const int at = LOWER (i, right - VECTOR_WIDTH);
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
  return hole || has_hole (highest, map);
}

typedef struct {
  global uchar *dst;
  const global uchar *original, *other;
  /* This has all bits set for each filtered sample, from a pixel's start on. */
  sample filtered[VECTOR_WIDTH + 3];
} Outputs;

INLINE void
init_outputs (Outputs *to, global uchar *dst, const global uchar *original,
    const global uchar *other, const ClfRankArgs *a)
{
  to->dst = dst;
  to->original = original;
  to->other = other;
  for (int lane = 0; lane < a->step; lane++) {
    for (int i = lane; i < VECTOR_WIDTH + 3; i += a->step)
      to->filtered[i] = -(a->lane_mask >> lane & 1);
  }
}

/* This says where one row's results go, and what they are finished with. */
typedef struct {
  global uchar *dst;
  const global uchar *original, *other, *unfiltered;
} OutputRow;

INLINE OutputRow
output_row (const Outputs *to, int y, const ClfRankArgs *a)
{
  global uchar *dst = ROW (to->dst, a->dst, y);
  const global uchar *original = ROW (to->original, a->original, y);

  return (OutputRow){ dst, original, ROW (to->other, a->other, y),
    a->keep_dst ? dst : original };
}

/* Returns the mask of the filtered samples in a vector that starts with sample
 * `x`. */
INLINE keys
filtered_lanes (const Outputs *to, uint x, uint step)
{
  return *(const unaligned_keys *) (to->filtered +
      (step == 3 ? x % 3 : x & (step - 1)));
}

/* A sample that is stored twice gets the same value both times. So the last
 * vector of a row can overlap the one before it, and only a row that is shorter
 * than a vector needs these two, which keep to its first `count` samples. */
INLINE keys
load_partial (const global uchar *row, int at, int count)
{
  union {
    keys all;
    sample each[VECTOR_WIDTH];
  } value = { KEYS (0) };

  if (count == VECTOR_WIDTH)
    return LOAD (row + at * SAMPLE_BYTES);
#pragma unroll 1
  for (int i = 0; i < count; i++)
    value.each[i] = load_sample (row, at + i);
  return value.all;
}

INLINE void
store_partial (global uchar *row, int at, int count, keys value)
{
  if (count == VECTOR_WIDTH) {
    STORE (row + at * SAMPLE_BYTES, value);
    return;
  }
#pragma unroll 1
  for (int i = 0; i < count; i++)
    store_sample (row, at + i, value[i]);
}

/* Finishes `count` results, which are samples again, and stores them from
 * sample `x` on. `how` is a CLF_FINISH_ value. Unless `all_lanes`, the samples
 * outside `filtered` stay as they are. */
INLINE void
store_results (OutputRow row, int x, int count, keys value, uint how,
    bool all_lanes, keys filtered, const ClfRankArgs *a)
{
  if (how != CLF_FINISH_NONE) {
    const keys original = load_partial (row.original, x, count);

    value = finish (how, value, original,
        how == CLF_FINISH_MINUS_OTHER ? load_partial (row.other, x, count)
                                      : original,
        a);
  }
  if (!all_lanes)
    value = (value & filtered) |
        (load_partial (row.unfiltered, x, count) & ~filtered);
  store_partial (row.dst, x, count, value);
}

/* Stores `count` results, which are keys, in row `y` of the frame from sample
 * `x` on. Without `holes` in their windows, they need no finish for those. */
OUTLINE void
store_row (const Outputs *to, const global sample *restrict results, int x,
    int count, int y, bool holes, const ClfRankArgs *args, KeyMap map)
{
  const ClfRankArgs a = *args;
  const bool all_lanes = a.lane_mask + 1 == 1u << a.step;
  const uint how = a.finish == CLF_FINISH_HOLES && !holes ? CLF_FINISH_NONE
                                                          : a.finish;
  const OutputRow row = output_row (to, y, &a);
  const int part = min (count, VECTOR_WIDTH);

  /* Usually the results are stored as they are, which gets a loop without
   * branches. */
  if (all_lanes && !how && part == VECTOR_WIDTH) {
    for (int i = 0; i < count; i += VECTOR_WIDTH) {
      const int at = LOWER (i, count - VECTOR_WIDTH);
      STORE (row.dst + (x + at) * SAMPLE_BYTES,
          from_key (LOAD (results + at), map));
    }
    return;
  }

  for (int i = 0; i < count; i += VECTOR_WIDTH) {
    const int at = LOWER (i, count - part);
    store_results (row, x + at, part, from_key (LOAD (results + at), map), how,
        all_lanes, filtered_lanes (to, x + at, a.step), &a);
  }
}

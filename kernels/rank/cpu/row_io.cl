/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves rows of keys between the frame and a worker's slab, a vector at a
 * time. Components stay interleaved: a neighbour is `step` samples away. */

typedef keys loose_keys __attribute__ ((aligned (1)));

#define LOAD(from) (*(const global loose_keys *) (from))
#define STORE(to, value) (*(global loose_keys *) (to) = (value))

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

/* In samples and rows. */
typedef struct {
  int x, y, width, height;
} Tile;

INLINE Tile
tile_at (int index, const ClfOrderArgs *a)
{
  const int x = index % a->tiles_x * a->tile_width;
  const int y = index / a->tiles_x * a->tile_height;
  const Tile tile = { x, y, min (a->tile_width, a->row_samples - x),
    min (a->tile_height, a->height - y) };
  return tile;
}

INLINE sample
border_key (const global uchar *row, int at, const ClfOrderArgs *a, Order order)
{
  const int lane = (at + 1024 * a->step) % a->step;
  const int column =
      border_index ((at - lane) / a->step, a->width, a->window.border);
  const bool exists = column >= 0 && a->lanes >> lane & 1;

  return to_key (KEYS (exists ? load_sample (row, column * a->step + lane)
                              : SWAP (a->window.border_sample)),
      order)
      .x;
}

/* Puts the keys of samples `first` to `first + count` of row `y` at `to`, and
 * returns whether there may be a hole among them. */
OUTLINE bool
stage_row (global sample *restrict to, const global uchar *restrict src,
    int first, int count, int y, const ClfOrderArgs *a, Order order)
{
  const int source_y = border_index (y, a->height, a->window.border);
  keys highest = KEYS (0);

  if (source_y < 0) {
    highest = to_key (KEYS (SWAP (a->window.border_sample)), order);
    for (int i = 0; i < count; i += KEY_LANES)
      STORE (to + i, highest);
    return highest.x > order.span;
  }

  const global uchar *row = ROW (src, a->src, source_y);
  const int left = max (-first, 0);
  int right = min (count, a->row_samples - first);
  if (right - left >= KEY_LANES) {
    const global uchar *from = row + first * SAMPLE_BYTES;
    for (int i = left; i < right; i += KEY_LANES) {
      const int at = min (i, right - KEY_LANES);
      const keys key = to_key (LOAD (from + at * SAMPLE_BYTES), order);
      STORE (to + at, key);
      highest = keys_max (highest, key);
    }
  } else {
    right = left;
  }

  bool hole = false;
  const bool repeats = a->window.border != CLF_BORDER_MIRROR;
  for (int i = left - 1; i >= 0; i--) {
    to[i] = repeats && i + a->step < left
        ? to[i + a->step]
        : border_key (row, first + i, a, order);
    hole |= to[i] > order.span;
  }
  const int settled = max (right, a->width * a->step - first) + a->step;
  for (int i = right; i < count; i++) {
    to[i] = repeats && i >= settled ? to[i - a->step]
                                    : border_key (row, first + i, a, order);
    hole |= to[i] > order.span;
  }
  const ulong4 above =
      as_ulong4 (keys_max (highest, KEYS (order.span)) ^ order.span);
  return hole || (above.x | above.y | above.z | above.w);
}

typedef struct {
  global uchar *dst;
  const global uchar *original, *other;
  /* All ones for the filtered samples from lane i on. */
  keys filtered[4];
} Outputs;

INLINE void
init_outputs (Outputs *to, global uchar *dst, const global uchar *original,
    const global uchar *other, const ClfOrderArgs *a)
{
  to->dst = dst;
  to->original = original;
  to->other = other;
  for (int lane = 0; lane < a->step; lane++) {
    for (int i = 0; i < KEY_LANES; i++)
      to->filtered[lane][i] = a->lanes >> (lane + i) % a->step & 1 ? ~0u : 0;
  }
}

INLINE keys
load_some (const global uchar *row, int at, int count)
{
  keys value = KEYS (0);

  if (count == KEY_LANES)
    return LOAD (row + at * SAMPLE_BYTES);
  for (int i = 0; i < count; i++)
    value[i] = load_sample (row, at + i);
  return value;
}

/* Stores `count` results from sample `x` of row `y` on. */
OUTLINE void
emit_row (const Outputs *to, const global sample *restrict results, int x,
    int count, int y, const ClfOrderArgs *args, Order order)
{
  const ClfOrderArgs a = *args;
  const bool all_lanes = a.lanes + 1 == 1u << a.step;
  global uchar *row = ROW (to->dst, a.dst, y);

  if (all_lanes && !a.finish && count >= KEY_LANES) {
    for (int i = 0; i < count; i += KEY_LANES) {
      const int at = min (i, count - KEY_LANES);
      STORE (row + (x + at) * SAMPLE_BYTES,
          from_key (LOAD (results + at), order));
    }
    return;
  }

  const global uchar *original_row = ROW (to->original, a.original, y);
  const global uchar *other_row = ROW (to->other, a.other, y);
  for (int i = 0; i < count; i += KEY_LANES) {
    const int at = x + i;
    const int some = min (count - i, KEY_LANES);
    const keys original = load_some (original_row, at, some);
    keys value = from_key (LOAD (results + i), order);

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
    if (some == KEY_LANES) {
      STORE (row + at * SAMPLE_BYTES, value);
    } else {
      for (int k = 0; k < some; k++)
        store_sample (row, at + k, value[k]);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The minimum or maximum of any window, as a union of vertical chords.
 *
 * Level k of a padded plane of keys holds the minimum of 2^k rows, and two
 * overlapping reads of it cover any chord up to twice that long. One launch
 * folds in the chords of one level and makes the next. The scratch memory
 * holds two levels and the running result, each `slab_bytes` long. */

#define ITEM_ROWS 8

INLINE global sample *
scratch_plane (global uchar *scratch, int index, const ClfOrderArgs *a)
{
  return (global sample *) (scratch + index * (size_t) a->slab_bytes);
}

KERNEL (GROUP, 1)
void
pad (const global uchar *src, global uchar *scratch, ClfOrderArgs a)
{
  const Order order = make_order (&a, a.pick);
  const int x = get_global_id (0);
  const int top = get_global_id (1) * ITEM_ROWS;
  global sample *level = scratch_plane (scratch, 0, &a);

  if (x >= a.pitch)
    return;
  UNROLL
  for (int y = top; y < top + ITEM_ROWS; y++)
    level[y * a.pitch + x] =
        load_key (src, x - a.window.rx, y - a.window.ry, &a, order);
}

KERNEL (GROUP, 1)
void
fold (global uchar *scratch, global uchar *dst, const global uchar *original,
    const global uchar *other, ClfOrderArgs a)
{
  const int x = get_global_id (0);
  const int top = get_global_id (1) * ITEM_ROWS;
  const int span = 1 << a.level;
  const bool is_last = 2 * span > 2 * a.window.ry + 1;
  const global sample *level = scratch_plane (scratch, a.level % 2, &a) +
      top * a.pitch + x;
  global sample *running = scratch_plane (scratch, 2, &a) + top * a.pitch + x;

  if (x >= a.pitch)
    return;
  if (!is_last) {
    global sample *next = scratch_plane (scratch, 1 - a.level % 2, &a) +
        top * a.pitch + x;
    const int below = min (span, max (a.tile_height - top - ITEM_ROWS, 0)) *
        a.pitch;
    UNROLL
    for (int i = 0; i < ITEM_ROWS; i++)
      next[i * a.pitch] = min (level[i * a.pitch], level[i * a.pitch + below]);
  }
  if (x >= a.width || top >= a.height || a.n_chords == 0)
    return;

  sample lowest[ITEM_ROWS];
  UNROLL
  for (int i = 0; i < ITEM_ROWS; i++)
    lowest[i] = a.first_chord + a.n_chords > a.window.rx ? (sample) ~0u
                                                         : running[i * a.pitch];

  for (int dx = a.first_chord; dx < a.first_chord + a.n_chords; dx++) {
    const int reach =
        window_reach (a.window.shape, dx, a.window.ry, a.window.rx);
    const global sample *upper = level + (a.window.ry - reach) * a.pitch +
        a.window.rx;
    const global sample *lower = upper + (2 * reach + 1 - span) * a.pitch;
    UNROLL
    for (int i = 0; i < ITEM_ROWS; i++) {
      const int row = i * a.pitch;
      lowest[i] = min (lowest[i],
          min (min (upper[row - dx], upper[row + dx]),
              min (lower[row - dx], lower[row + dx])));
    }
  }

  const Order order = make_order (&a, a.pick);
  UNROLL
  for (int i = 0; i < ITEM_ROWS; i++) {
    if (!is_last)
      running[i * a.pitch] = lowest[i];
    else if (top + i < a.height)
      store_key (dst, original, other, x, top + i, lowest[i], &a, order);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the minimum or the maximum of any window on a GPU, as that of small
 * boxes which together cover the window. They may overlap, as a sample can
 * count twice in a minimum. Large disks are filtered so, and so is any window
 * whose specialised program is not ready.
 *
 * The host has chosen the largest box that fits the window's flat top and
 * sides, and has filtered the frame with it. So one read gives the extreme of a
 * whole box, and a window takes one read for each step of its outline and a few
 * for its inside.
 *
 * pad() copies that frame as keys and adds a border, so that cover() can read
 * without checking bounds.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   PAIRED      whether 32 bits hold two keys, which are half a frame apart
 *   U16X2, F16X2
 *               whether NVIDIA's instructions of that type can take the pairs
 *   GROUP       the number of work-items in a work-group
 *   MAX_RADIUS  the largest radius of a window */

#include "rank/keys.cl"
#include "rank/gpu/packed_keys.cl"

#define ITEM_SIZE (CLF_COVER_COLUMNS * CLF_COVER_ROWS)
#define ITEMS_X CLF_COVER_ITEMS_X (GROUP)

/* Keys that are not paired keep their own size in the padded frame. */
#if PAIRED
typedef packed_keys padded_keys;
#else
typedef sample padded_keys;
#endif

/* Returns the distance from a window's centre to those of its outermost boxes.
 */
INLINE int2
box_range (const ClfRankArgs *a)
{
  return (int2) (a->window.rx - a->box_rx, a->window.ry - a->box_ry);
}

/* Returns the key at (x, y), which may lie outside the frame. A mirrored border
 * only repeats samples that are in the window anyway, so clamping serves for it
 * too. */
INLINE sample
load_with_border (const global uchar *restrict src, int x, int y,
    const ClfRankArgs *a, KeyMap map)
{
  const int column = clamp (x, 0, a->width - 1);
  const int row = clamp (y, 0, a->height - 1);
  const sample key =
      to_key (load_sample (ROW (src, a->src, row), column * a->step), map);

  return a->window.border == CLF_BORDER_CONSTANT && (column != x || row != y)
      ? min (key, to_key (SWAP (a->window.border_sample), map))
      : key;
}

/* If PAIRED, the second key of a pair is from `tile_height` rows further down,
 * which is half the frame. */
KERNEL (GROUP, 1)
void
pad (const global uchar *restrict src, global padded_keys *padded,
    ClfRankArgs a)
{
  const KeyMap map = make_key_map (&a, a.pick);
  const int x = get_global_id (0);
  const int top = get_global_id (1) * CLF_PAD_ROWS;
  const int2 start = (int2) (x, top) - box_range (&a);
  packed_keys column[CLF_PAD_ROWS] = { 0 };

  if (x >= a.pitch)
    return;
  UNROLL
  for (int i = 0; i < CLF_PAD_ROWS * HALVES; i++)
    column[i / HALVES] |=
        pack_key (load_with_border (src, start.x,
                      start.y + i / HALVES + i % HALVES * a.tile_height, &a,
                      map),
            i % HALVES);
  UNROLL
  for (int i = 0; i < CLF_PAD_ROWS; i++)
    padded[(top + i) * a.pitch + x] = column[i];
}

/* Takes the minimum of each of a work-item's results and the four boxes at
 * (+-x, +-y) from its centre. A work-item's outputs lie ITEMS_X columns apart,
 * so that neighbouring work-items read neighbouring keys. */
INLINE void
add_boxes (packed_keys *lowest, const global padded_keys *restrict centre,
    int x, int y, int pitch)
{
  UNROLL
  for (int row = 0; row < CLF_COVER_ROWS; row++) {
    UNROLL
    for (int side = -1; side <= 1; side += 2) {
      const int middle = (row + side * y) * pitch;
      const global padded_keys *left = centre + (middle - x);
      const global padded_keys *right = centre + (middle + x);
      UNROLL
      for (int i = 0; i < CLF_COVER_COLUMNS; i++) {
        packed_keys *result = &lowest[row * CLF_COVER_COLUMNS + i];
        *result = packed_min (packed_min (*result, left[i * ITEMS_X]),
            right[i * ITEMS_X]);
      }
    }
  }
}

KERNEL (ITEMS_X, GROUP / ITEMS_X)
void
cover (const global padded_keys *restrict padded, global uchar *dst,
    const global uchar *original, const global uchar *other, ClfRankArgs a)
{
  local short reaches[MAX_RADIUS + 2];
  const int2 range = box_range (&a);
  const int left = get_group_id (0) * ITEMS_X * CLF_COVER_COLUMNS +
      get_local_id (0);
  const int top = a.first_row + get_global_id (1) * CLF_COVER_ROWS;

  /* A box whose centre is `x` columns from the window's must fit the window at
   * its outer side. The table gives the window's vertical reach there. */
  for (int x = get_local_id (1) * ITEMS_X + get_local_id (0); x <= range.x + 1;
       x += GROUP)
    reaches[x] = x > range.x
        ? -1
        : window_reach (a.window.shape, x + a.box_rx, a.window.ry, a.window.rx);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (top >= a.tile_height)
    return;

  const global padded_keys *centre = padded + (top + range.y) * a.pitch + left +
      range.x;
  packed_keys lowest[ITEM_SIZE];
  UNROLL
  for (int i = 0; i < ITEM_SIZE; i++)
    lowest[i] = HIGHEST_KEYS;

  /* This covers one quadrant from its side inwards, and add_boxes() repeats it
   * in the other three. Once in each width of a box, a stack of boxes covers
   * the full height down to the middle row. At the columns between two stacks,
   * boxes only cover the rows by which the window has become taller. */
  for (int x = range.x, next_stack = x; x >= 0; x--) {
    int covered = reaches[x + 1];
    if (x == next_stack) {
      covered = -1;
      next_stack = x > a.box_rx ? max (x - 2 * a.box_rx - 1, 0) : -1;
    }
    for (int y = reaches[x]; y > covered; y -= 2 * a.box_ry + 1)
      add_boxes (lowest, centre, x, max (y - a.box_ry, 0), a.pitch);
  }

  const KeyMap map = make_key_map (&a, a.pick);
  UNROLL
  for (int i = 0; i < ITEM_SIZE * HALVES; i++) {
    const int x = left + i % CLF_COVER_COLUMNS * ITEMS_X;
    const int side = i / ITEM_SIZE;
    const int y = top + i / CLF_COVER_COLUMNS % CLF_COVER_ROWS +
        side * a.tile_height;
    if (x < a.width && y < a.height)
      store_key (dst, original, other, x, y,
          key_in_half (lowest[i % ITEM_SIZE], side), &a, map);
  }
}

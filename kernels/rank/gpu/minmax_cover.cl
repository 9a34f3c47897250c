/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The minimum or maximum of any window, as a union of overlapping bricks.
 *
 * A brick is a box that fits into the window's flat edges. The source already
 * holds each brick's extreme, so a window takes one read for each step of its
 * outline and a few for its inside. */

#include "lib/prelude.cl"
#include "rank/keys.cl"
#include "rank/gpu/packed_keys.cl"

#define ITEM_WORDS (CLF_COVER_COLUMNS * CLF_COVER_ROWS)
#define ITEMS_X (GROUP < 32 ? GROUP : 32)

/* Lone keys need no more room than they take. */
#if PAIRED
typedef word stored_word;
#else
typedef sample stored_word;
#endif

/* From a window's centre to its outermost bricks' centres. */
INLINE int2
margin (const ClfOrderArgs *a)
{
  return (int2) (a->window.rx - a->brick_rx, a->window.ry - a->brick_ry);
}

/* The samples that a mirror shows are in the window anyway. */
INLINE sample
load_padded (const global uchar *restrict src, int x, int y,
    const ClfOrderArgs *a, Order order)
{
  const int column = clamp (x, 0, a->width - 1);
  const int row = clamp (y, 0, a->height - 1);
  const sample key =
      to_key (load_sample (ROW (src, a->src, row), column * a->step), order);

  return a->window.border == CLF_BORDER_CONSTANT && (column != x || row != y)
      ? min (key, to_key (SWAP (a->window.border_sample), order))
      : key;
}

KERNEL (GROUP, 1)
void
pad (const global uchar *restrict src, global stored_word *padded,
    ClfOrderArgs a)
{
  const Order order = make_order (&a, a.pick);
  const int x = get_global_id (0);
  const int top = get_global_id (1) * CLF_PAD_ROWS;
  const int2 start = (int2) (x, top) - margin (&a);
  word words[CLF_PAD_ROWS] = { 0 };

  if (x >= a.pitch)
    return;
  UNROLL
  for (int i = 0; i < CLF_PAD_ROWS * HALVES; i++)
    words[i / HALVES] |= (word) load_padded (src, start.x,
                             start.y + i / HALVES + i % HALVES * a.tile_height,
                             &a, order)
        << i % HALVES * 16;
  UNROLL
  for (int i = 0; i < CLF_PAD_ROWS; i++)
    padded[(top + i) * a.pitch + x] = words[i];
}

/* Takes in the four bricks that lie `x` and `y` from the centres. */
INLINE void
fold_bricks (word *lowest, const global stored_word *restrict centre, int x,
    int y, int pitch)
{
  UNROLL
  for (int row = 0; row < CLF_COVER_ROWS; row++) {
    UNROLL
    for (int side = -1; side <= 1; side += 2) {
      const int middle = (row + side * y) * pitch;
      const global stored_word *left = centre + (middle - x);
      const global stored_word *right = centre + (middle + x);
      UNROLL
      for (int i = 0; i < CLF_COVER_COLUMNS; i++) {
        word *result = &lowest[row * CLF_COVER_COLUMNS + i];
        *result = word_min (word_min (*result, left[i * ITEMS_X]),
            right[i * ITEMS_X]);
      }
    }
  }
}

KERNEL (ITEMS_X, GROUP / ITEMS_X)
void
cover (const global stored_word *restrict padded, global uchar *dst,
    const global uchar *original, const global uchar *other, ClfOrderArgs a)
{
  local short reaches[MAX_RADIUS + 2];
  const int2 reach = margin (&a);
  const int left = get_group_id (0) * ITEMS_X * CLF_COVER_COLUMNS +
      get_local_id (0);
  const int top = get_global_id (1) * CLF_COVER_ROWS;

  /* How high the window is at the outer side of a brick `x` from the centre. */
  for (int x = get_local_id (1) * ITEMS_X + get_local_id (0); x <= reach.x + 1;
       x += GROUP)
    reaches[x] = x > reach.x ? -1
                             : window_reach (a.window.shape, x + a.brick_rx,
                                   a.window.ry, a.window.rx);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (top >= a.tile_height)
    return;

  const global stored_word *centre = padded + (top + reach.y) * a.pitch + left +
      reach.x;
  word lowest[ITEM_WORDS];
  UNROLL
  for (int i = 0; i < ITEM_WORDS; i++)
    lowest[i] = ~0u;

  /* Stacks that reach the middle row stand side by side. Between them, bricks
   * only cover what the window has gained in height. */
  for (int x = reach.x, next_stack = x; x >= 0; x--) {
    int covered = reaches[x + 1];
    if (x == next_stack) {
      covered = -1;
      next_stack = x > a.brick_rx ? max (x - 2 * a.brick_rx - 1, 0) : -1;
    }
    for (int y = reaches[x]; y > covered; y -= 2 * a.brick_ry + 1)
      fold_bricks (lowest, centre, x, max (y - a.brick_ry, 0), a.pitch);
  }

  const Order order = make_order (&a, a.pick);
  UNROLL
  for (int i = 0; i < ITEM_WORDS * HALVES; i++) {
    const int x = left + i % CLF_COVER_COLUMNS * ITEMS_X;
    const int side = i / ITEM_WORDS;
    const int y = top + i / CLF_COVER_COLUMNS % CLF_COVER_ROWS +
        side * a.tile_height;
    if (x < a.width && y < a.height)
      store_key (dst, original, other, x, y,
          lowest[i % ITEM_WORDS] >> side * 16, &a, order);
  }
}

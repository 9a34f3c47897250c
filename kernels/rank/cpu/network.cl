/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of a small window. A generated selection network makes ITEM_HEIGHT
 * rows of one vector each, which share the sorting of their common rows. */

#include "lib/prelude.cl"
#include "rank/keys.cl"
#include "rank/cpu/row_io.cl"

typedef keys word;
typedef struct {
  const global uchar *restrict centre;
  long stride;
} Window;

typedef struct {
  keys last_valid;
} Constants;

#define IN(x, y) LOAD (in.centre + (y) *in.stride + (x) *STEP * SAMPLE_BYTES)
#define OUT(x, y, value) out[y] = (value)
#define LO(a, b) (REVERSED ? keys_max (a, b) : keys_min (a, b))
#define HI(a, b) (REVERSED ? keys_min (a, b) : keys_max (a, b))
#define IS_HOLE(key) ((key) > c.last_valid ? KEYS (1) : KEYS (0))
#define RANK_BIT(rank, bit) \
  (((rank) &KEYS (1 << (bit))) != KEYS (0) ? KEYS (~0u) : KEYS (0))
#define CHOOSE(mask, clear, set) (((set) & (mask)) | ((clear) & ~(mask)))
#define LOWERED(key, flag) ((key) & ((flag) -KEYS (1)))

/* Which of its answers a window wants, given its holes. */
INLINE keys
rank_given (keys holes)
{
  if (BALANCED)
    return (KEYS (2 * RX + 1) - holes) >> 1;

  typedef uint wide __attribute__ ((ext_vector_type (KEY_LANES)));
  const wide valid = __builtin_convertvector(KEYS (WINDOW_SIZE) - holes, wide);

  return __builtin_convertvector(valid * (uint) RANK_FACTOR >> 16, keys);
}

INLINE void select_plain (Window in, word *out, Constants c);
INLINE void select_among_holes (Window in, word *out, Constants c);

#define SELECT_ROWS(select, from, from_stride, to, to_stride, width) \
  for (int i = 0; i < (width); i += KEY_LANES) { \
    const int at = SAMPLE_BYTES * min (i, max ((width) -KEY_LANES, 0)); \
    const Window in = { (const global uchar *) (from) + at, from_stride }; \
    word out[ITEM_HEIGHT]; \
    select (in, out, c); \
    UNROLL \
    for (int row = 0; row < ITEM_HEIGHT; row++) \
      STORE ((global uchar *) (to) + row * (long) (to_stride) + at, out[row]); \
  }

/* By way of keys in the slab, which serves any border, format and finish. */
OUTLINE void
filter_staged (Tile tile, global sample *results, const global uchar *src,
    const Outputs *to, const ClfOrderArgs *a)
{
  global sample *rows = results + ITEM_HEIGHT * PITCH +
      DIV_UP (RX * STEP, KEY_LANES) * KEY_LANES;
  const Order order = make_order (a, a->pick && !REVERSED);
  const Constants c = { KEYS (order.span) };
  const int stride = PITCH * SAMPLE_BYTES;
  int staged = 0;
  int last_hole = -1;

  for (int y = 0; y < tile.height && tile.width > 0; y += ITEM_HEIGHT) {
    for (; staged < y + ITEM_HEIGHT + 2 * RY; staged++) {
      if (stage_row (rows + staged * PITCH - RX * STEP, src, tile.x - RX * STEP,
              tile.width + 2 * RX * STEP, tile.y + staged - RY, a, order))
        last_hole = staged;
    }

    const global sample *centre = rows + (y + RY) * PITCH;
#if RANKS_AMONG_HOLES
    if (last_hole >= y)
      SELECT_ROWS (select_among_holes, centre, stride, results, stride,
          tile.width)
    else
#endif
      SELECT_ROWS (select_plain, centre, stride, results, stride, tile.width)

    for (int row = 0; row < min (ITEM_HEIGHT, tile.height - y); row++)
      emit_row (to, results + row * PITCH, tile.x, tile.width, tile.y + y + row,
          a, order);
  }
}

/* Where samples are their own keys, the part of a tile whose windows lie inside
 * the frame goes straight from frame to frame. Returns that part. */
INLINE Tile
filter_inside (Tile tile, const global uchar *src, global uchar *dst,
    const ClfOrderArgs *a)
{
  const int left = max (tile.x, KEY_LANES);
  const int top = max (tile.y, RY);
  const int width = min (tile.x + tile.width, a->row_samples - KEY_LANES) -
      left;
  const int height = (min (tile.y + tile.height, a->height - RY) - top) /
      ITEM_HEIGHT * ITEM_HEIGHT;
  const Constants c = { 0 };

  if (!DIRECT || width < KEY_LANES || height <= 0)
    return (Tile){ tile.x, tile.y };
  for (int y = top; y < top + height; y += ITEM_HEIGHT) {
    const global uchar *from = ROW (src, a->src, y) + left * SAMPLE_BYTES;
    global uchar *to = ROW (dst, a->dst, y) + left * SAMPLE_BYTES;
    const int from_stride = a->src.stride;
    const int to_stride = a->dst.stride;
    SELECT_ROWS (select_plain, from, from_stride, to, to_stride, width)
  }
  return (Tile){ left, top, width, height };
}

KERNEL (1, 1)
void
filter (const global uchar *src, global uchar *dst,
    const global uchar *original, const global uchar *other,
    global uchar *slabs, global int *tickets, ClfOrderArgs a)
{
  global sample *slab =
      (global sample *) (slabs + get_group_id (0) * a.slab_bytes);
  Outputs to;

  init_outputs (&to, dst, original, other, &a);
  FOR_EACH_TILE (ticket, tickets, a.n_tiles) {
    const Tile tile = tile_at (ticket, &a);
    const Tile done = filter_inside (tile, src, dst, &a);
    const int right = done.x + done.width;
    const int bottom = done.y + done.height;
    const Tile around[] = {
      { tile.x, tile.y, tile.width, done.y - tile.y },
      { tile.x, done.y, done.x - tile.x, done.height },
      { right, done.y, tile.x + tile.width - right, done.height },
      { tile.x, bottom, tile.width, tile.y + tile.height - bottom },
    };

#pragma unroll 1
    for (int i = 0; i < 4; i++)
      filter_staged (around[i], slab, src, &to, &a);
  }
}

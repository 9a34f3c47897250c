/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of a small window. A generated selection network makes ITEM_HEIGHT
 * rows of one vector each, which share the sorting of their common rows. */

typedef keys word;
typedef const global sample *restrict Window;

typedef struct {
  keys last_valid;
} Constants;

#define IN(x, y) LOAD (in + (y) * PITCH + (x) * STEP)
#define OUT(x, y, value) out[y] = (value)
#define LO(a, b) keys_min (a, b)
#define HI(a, b) keys_max (a, b)
#define IS_HOLE(key) ((key) > c.last_valid ? KEYS (1) : KEYS (0))
#define RANK_BIT(rank, bit) (((rank) & KEYS (1 << (bit))) != KEYS (0) ? KEYS (~0u) : KEYS (0))
#define CHOOSE(mask, clear, set) (((set) & (mask)) | ((clear) & ~(mask)))

/* The rank that is wanted of a window with this many holes. */
INLINE keys
rank_given (keys holes)
{
  typedef uint wide __attribute__ ((ext_vector_type (KEY_LANES)));
  const wide valid = __builtin_convertvector (KEYS (WINDOW_SIZE) - holes, wide);

  return __builtin_convertvector (valid * (uint) RANK_FACTOR >> 16, keys);
}

INLINE void select_plain (Window in, word *out, Constants c);
INLINE void select_among_holes (Window in, word *out, Constants c);

#define SELECT_ROWS(select) \
  for (int x = 0; x < tile.width; x += KEY_LANES) { \
    word out[ITEM_HEIGHT]; \
    select (centre + x, out, c); \
    UNROLL \
    for (int row = 0; row < ITEM_HEIGHT; row++) \
      STORE (results + row * PITCH + x, out[row]); \
  }

KERNEL (1, 1) void
filter (const global uchar *src, global uchar *dst, const global uchar *original, const global uchar *other, global uchar *slabs, global int *tickets, ClfOrderArgs a)
{
  global sample *results = (global sample *) (slabs + get_group_id (0) * a.slab_bytes);
  global sample *rows = results + ITEM_HEIGHT * PITCH + DIV_UP (RX * STEP, KEY_LANES) * KEY_LANES;
  const Order order = make_order (&a, a.pick);
  const Constants c = { KEYS (order.span) };
  Outputs to;

  init_outputs (&to, dst, original, other, &a);
  FOR_EACH_TICKET (ticket, tickets, a.n_tiles) {
    const Tile tile = tile_at (ticket, &a);
    int staged = 0;
    int last_hole = -1;

    for (int y = 0; y < tile.height; y += ITEM_HEIGHT) {
      for (; staged < y + ITEM_HEIGHT + 2 * RY; staged++) {
        if (stage_row (rows + staged * PITCH - RX * STEP, src, tile.x - RX * STEP, tile.width + 2 * RX * STEP, tile.y + staged - RY, &a, order))
          last_hole = staged;
      }

      const global sample *centre = rows + (y + RY) * PITCH;
#if RANKS_AMONG_HOLES
      if (last_hole >= y)
        SELECT_ROWS (select_among_holes)
      else
#endif
        SELECT_ROWS (select_plain)

      for (int row = 0; row < min (ITEM_HEIGHT, tile.height - y); row++)
        emit_row (&to, results + row * PITCH, tile.x, tile.width, tile.y + y + row, &a, order);
    }
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves a work-group's tile of keys from the frame to local memory.
 *
 * Each filtered lane gets a tile of its own. A tile's row holds the first pixel
 * of every quad, then the second, and so on, so that neighbouring work-items
 * never meet in one memory bank. */

#define HALO_QUADS DIV_UP (RX, 4)
#define QUADS (TILE_WIDTH / 4 + 2 * HALO_QUADS)
#define ROWS (TILE_HEIGHT + 2 * RY)
#define LANE_WORDS (ROWS * 4 * QUADS)
#define LANES_BELOW(lane) \
  ((LANES & 1 && (lane) > 0) + (LANES & 2 && (lane) > 1) + \
      (LANES & 4 && (lane) > 2) + (LANES & 8 && (lane) > 3))
#define N_LANES LANES_BELOW (4)

/* The key `x` pixels right of and `y` rows below a quad's first. */
#define AT(quad, x, y) \
  (quad)[((y) *4 + ((x) &3)) * QUADS + (((x) + 4 * HALO_QUADS) >> 2) - \
      HALO_QUADS]

INLINE word
unpack_key (const Quad *quads, int i, Order order)
{
#if PAIRED
  const uint byte = i % PER_UINT * SAMPLE_BYTES;
  const uint bytes = SAMPLE_BYTES == 1 ? byte * 0x11
                                       : byte * 0x11 + (SWAPPED ? 0x01 : 0x10);
  const uint flip = order.flip ? ~0u : 0;
  const word key = permute (quads[0].part[i / PER_UINT] ^ flip,
                       quads[1].part[i / PER_UINT] ^ flip,
                       bytes * 0x0101 + 0x4400) &
      word_of (~0u << SHIFT);

  return HOLES ? word_add (key, word_negated (order.base)) : key;
#else
  return to_key (quad_sample (quads, i), order);
#endif
}

/* Returns the highest keys that it stored. */
INLINE word
stage_quad (local word *tile, uint column, uint row, const Quad *quads,
    Order order)
{
  local word *to = tile + row * 4 * QUADS + column;
  word highest = 0;

  UNROLL
  for (int i = 0; i < 4 * STEP; i++) {
    if (LANES >> i % STEP & 1) {
      const word key = unpack_key (quads, i, order);
      to[LANES_BELOW (i % STEP) * LANE_WORDS + i / STEP * QUADS] = key;
      highest = word_max (highest, key);
    }
  }
  return highest;
}

INLINE int2
tile_origin (void)
{
  return (int2) (get_group_id (0) * TILE_WIDTH,
      get_group_id (1) * TILE_HEIGHT * HALVES);
}

/* Without holes the valid range is the type's, which saves a subtraction. */
INLINE Order
tile_order (const ClfOrderArgs *a, bool flipped)
{
  Order order = make_order (a, flipped);

  if (!HOLES)
    order.base = 0;
  return order;
}

/* A work-item keeps to one column of quads and one of the halo, so that its
 * addresses are a constant apart. */
#define HALO_COLUMNS (HALO_QUADS ? 2 * HALO_QUADS : 1)
#define BODY_ROUNDS DIV_UP (ROWS, GROUP / (TILE_WIDTH / 4))
#define ROUNDS \
  (BODY_ROUNDS + (HALO_QUADS ? DIV_UP (ROWS, GROUP / HALO_COLUMNS) : 0))

typedef struct {
  uint column;
  uint row, rows_down; /* their sum is the row */
  bool wanted;
} Place;

INLINE Place
place_in_round (const int round)
{
  const bool body = round < BODY_ROUNDS;
  const uint columns = body ? TILE_WIDTH / 4 : HALO_COLUMNS;
  const uint sweep = GROUP / columns;
  const uint column = (uint) get_local_id (0) % columns;
  const uint row = (uint) get_local_id (0) / columns;
  const uint down = (body ? round : round - BODY_ROUNDS) * sweep;
  const Place place = { body
        ? HALO_QUADS + column
        : column + (column < HALO_QUADS ? 0 : TILE_WIDTH / 4),
    row, down,
    (GROUP % columns == 0 && down + sweep <= ROWS) ||
        row < min (sweep, ROWS - down) };

  return place;
}

/* All the loads come first, so that they overlap. */
INLINE word
stage_rounds (local word *tile, const global uchar *src, int2 start,
    const bool inside, const ClfOrderArgs *a, Order order)
{
  Quad quads[ROUNDS][HALVES] = { 0 };
  word highest = 0;

  UNROLL
  for (int i = 0; i < ROUNDS * HALVES; i++) {
    const Place place = place_in_round (i / HALVES);
    const int x = start.x + 4 * place.column;
    const int y = start.y + place.row;
    const int down = place.rows_down + i % HALVES * TILE_HEIGHT;
    if (!inside)
      quads[i / HALVES][i % HALVES] = load_quad_clamped (src, x, y + down, a);
    else if (place.wanted)
      quads[i / HALVES][i % HALVES] = load_quad (ROW (src, a->src, y) +
              (uint) x * QUAD_UINTS + (long) down * a->src.stride,
          0);
  }
  UNROLL
  for (int round = 0; round < ROUNDS; round++) {
    const Place place = place_in_round (round);
    if (place.wanted)
      highest = word_max (highest,
          stage_quad (tile + place.rows_down * 4 * QUADS, place.column,
              place.row, quads[round], order));
  }
  return highest;
}

/* Redoes the quads that clamping got wrong, by the work-items that did. */
INLINE word
mend_border (local word *tile, const global uchar *src, int2 start,
    const ClfOrderArgs *a, Order order)
{
  const bool replicates = a->window.border == CLF_BORDER_REPLICATE;
  word highest = 0;

#pragma unroll 1
  for (int round = 0; round < ROUNDS; round++) {
    const Place place = place_in_round (round);
    const int x = start.x + 4 * place.column;
    const int y = start.y + place.row + place.rows_down;
    const bool right = replicates ||
        (x >= 0 && y >= 0 && y + (HALVES - 1) * TILE_HEIGHT < a->height);
    if (!place.wanted || (right && last_quad (a) >= 0 && x <= last_quad (a)))
      continue;

    Quad quads[HALVES];
    UNROLL
    for (int side = 0; side < HALVES; side++)
      quads[side] = load_quad_bordered (src, x, y + side * TILE_HEIGHT, a);
    highest = word_max (highest,
        stage_quad (tile, place.column, place.row + place.rows_down, quads,
            order));
  }
  return highest;
}

/* Returns whether this work-item may have stored a hole. Needs a barrier. */
INLINE bool
stage_tile (local word *tile, const global uchar *src, const ClfOrderArgs *a,
    Order order)
{
  const int2 start = tile_origin () - (int2) (4 * HALO_QUADS, RY);
  const bool past_right = start.x + 4 * (QUADS - 1) > last_quad (a);
  word highest = 0;

  if (start.x >= 0 && start.y >= 0 && !past_right &&
      start.y + ROWS + (HALVES - 1) * TILE_HEIGHT <= a->height) {
    highest = stage_rounds (tile, src, start, true, a, order);
  } else {
    if (last_quad (a) >= 0)
      highest = stage_rounds (tile, src, start, false, a, order);
    if (a->window.border != CLF_BORDER_REPLICATE || (RAGGED && past_right))
      highest = word_max (highest, mend_border (tile, src, start, a, order));
  }
  return word_max (highest, word_of (order.span)) != word_of (order.span);
}

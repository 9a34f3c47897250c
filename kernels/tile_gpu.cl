/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves a work-group's tile of keys between the frame and local memory.
 *
 * The unit is a quad: four pixels, moved in pieces of CHUNK bytes. Each
 * filtered lane gets a tile of its own. A tile's row holds the first pixel of
 * every quad, then the second, and so on, so that neighbouring work-items
 * never meet in one memory bank. */

#define HALO_QUADS DIV_UP (RX, 4)
#define QUADS (TILE_WIDTH / 4 + 2 * HALO_QUADS)
#define ROWS (TILE_HEIGHT + 2 * RY)
#define LANE_WORDS (ROWS * 4 * QUADS)
#define LANES_BELOW(lane) \
  ((LANES & 1 && (lane) > 0) + (LANES & 2 && (lane) > 1) + (LANES & 4 && (lane) > 2) + (LANES & 8 && (lane) > 3))
#define N_LANES LANES_BELOW (4)
#define QUAD_UINTS (STEP * SAMPLE_BYTES)
#define PER_UINT (4 / SAMPLE_BYTES)

/* The key `x` pixels right of and `y` rows below a quad's first. */
#define AT(quad, x, y) \
  (quad)[((y) * 4 + ((x) & 3)) * QUADS + (((x) + 4 * HALO_QUADS) >> 2) - HALO_QUADS]

/* Stored bytes. */
typedef struct {
  uint part[QUAD_UINTS];
} Quad;

INLINE sample
quad_sample (const Quad *quad, int i)
{
  return quad->part[i / PER_UINT] >> 8 * SAMPLE_BYTES * (i % PER_UINT);
}

/* The place must hold zero. */
INLINE void
quad_put (Quad *quad, int i, sample value)
{
  quad->part[i / PER_UINT] |= (uint) value << 8 * SAMPLE_BYTES * (i % PER_UINT);
}

INLINE Quad
load_quad (const global uchar *row, int x)
{
  const global uchar *from = row + (uint) x * QUAD_UINTS;
  Quad quad;

  UNROLL
  for (int i = 0; i < QUAD_UINTS; i += DIV_UP (CHUNK, 4)) {
    const global uchar *piece = from + 4 * i;
#if CHUNK == 16
    vstore4 (*(const global uint4 *) piece, 0, quad.part + i);
#elif CHUNK == 8
    vstore2 (*(const global uint2 *) piece, 0, quad.part + i);
#elif CHUNK == 4
    quad.part[i] = *(const global uint *) piece;
#else
    quad.part[i] = as_uint (vload4 (0, piece));
#endif
  }
  return quad;
}

INLINE void
store_quad (global uchar *row, int x, Quad quad)
{
  global uchar *to = row + (uint) x * QUAD_UINTS;

  UNROLL
  for (int i = 0; i < QUAD_UINTS; i += DIV_UP (CHUNK, 4)) {
    global uchar *piece = to + 4 * i;
#if CHUNK == 16
    *(global uint4 *) piece = vload4 (0, quad.part + i);
#elif CHUNK == 8
    *(global uint2 *) piece = vload2 (0, quad.part + i);
#elif CHUNK == 4
    *(global uint *) piece = quad.part[i];
#else
    vstore4 (as_uchar4 (quad.part[i]), 0, piece);
#endif
  }
}

INLINE bool
quad_is_whole (int x, const ClfOrderArgs *a)
{
  return x >= 0 && (x + 4) * STEP <= a->row_samples;
}

/* For a quad that is not whole, or lies above or below the frame. */
INLINE Quad
load_quad_bordered (const global uchar *src, int x, int y, const ClfOrderArgs *a)
{
  const int row = border_index (y, a->height, a->window.border);
  Quad quad = { { 0 } };

  if (row >= 0 && quad_is_whole (x, a))
    return load_quad (ROW (src, a->src, row), x);
  UNROLL
  for (int pixel = 0; pixel < 4; pixel++) {
    const int column = border_index (x + pixel, a->width, a->window.border);
    UNROLL
    for (int lane = 0; lane < STEP; lane++) {
      if (LANES >> lane & 1)
        quad_put (&quad, pixel * STEP + lane, (row | column) < 0 ? SWAP (a->window.border_sample) : load_sample (ROW (src, a->src, row), column * STEP + lane));
    }
  }
  return quad;
}

INLINE word
unpack_key (const Quad *quads, int i, Order order)
{
#if PAIRED
  const uint byte = i % PER_UINT * SAMPLE_BYTES;
  const uint bytes = SAMPLE_BYTES == 1 ? byte * 0x11 : byte * 0x11 + (SWAPPED ? 0x01 : 0x10);
  word key = permute (quads[0].part[i / PER_UINT], quads[1].part[i / PER_UINT], bytes * 0x0101 + 0x4400);

  key = (key & word_of (~0u << SHIFT)) ^ word_of (order.flip);
  return HOLES ? word_add (key, word_negated (order.base)) : key;
#else
  return to_key (quad_sample (quads, i), order);
#endif
}

/* Returns the highest keys that it stored. */
INLINE word
stage_quad (local word *tile, int index, const Quad *quads, Order order)
{
  local word *to = tile + index / QUADS * 3 * QUADS + index;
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
  return (int2) (get_group_id (0) * TILE_WIDTH, get_group_id (1) * TILE_HEIGHT * HALVES);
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

/* Returns whether this work-item may have stored a hole. Needs a barrier. */
INLINE bool
stage_tile (local word *tile, const global uchar *src, const ClfOrderArgs *a, Order order)
{
  const int2 start = tile_origin () - (int2) (4 * HALO_QUADS, RY);
  const int last_x = (a->row_samples / (4 * STEP) - 1) * 4;
  word highest = 0;

  /* Clamped loads have no branch between them, so they overlap. */
  if (last_x >= 0) {
    Quad quads[DIV_UP (ROWS * QUADS, GROUP)][HALVES];
    UNROLL
    for (int round = 0; round < DIV_UP (ROWS * QUADS, GROUP); round++) {
      const uint index = round * GROUP + (uint) get_local_id (0);
      const int x = clamp (start.x + (int) (index % QUADS) * 4, 0, last_x);
      UNROLL
      for (int side = 0; side < HALVES; side++) {
        const int y = clamp (start.y + (int) (index / QUADS) + side * TILE_HEIGHT, 0, a->height - 1);
        quads[round][side] = load_quad (ROW (src, a->src, y), x);
      }
    }
    UNROLL
    for (int round = 0; round < DIV_UP (ROWS * QUADS, GROUP); round++) {
      const uint index = round * GROUP + (uint) get_local_id (0);
      if ((round + 1) * GROUP <= ROWS * QUADS || index < ROWS * QUADS)
        highest = word_max (highest, stage_quad (tile, index, quads[round], order));
    }
  }

  /* At the frame's edges, redo what the clamping got wrong. */
  const bool clamps_rows = a->window.border == CLF_BORDER_REPLICATE;
  const int bottom = start.y + ROWS + (HALVES - 1) * TILE_HEIGHT;
  if (start.x < 0 || start.x + 4 * (QUADS - 1) > last_x || (!clamps_rows && (start.y < 0 || bottom > a->height))) {
    for (uint index = get_local_id (0); index < ROWS * QUADS; index += GROUP) {
      const int x = start.x + (int) (index % QUADS) * 4;
      const int y = start.y + (int) (index / QUADS);
      const bool rows_right = clamps_rows || (y >= 0 && y + (HALVES - 1) * TILE_HEIGHT < a->height);
      if (rows_right && x >= 0 && x <= last_x)
        continue;

      Quad quads[HALVES];
      UNROLL
      for (int side = 0; side < HALVES; side++)
        quads[side] = load_quad_bordered (src, x, y + side * TILE_HEIGHT, a);
      highest = word_max (highest, stage_quad (tile, index, quads, order));
    }
  }
  return word_max (highest, word_of (order.span)) != word_of (order.span);
}

/* Four pixels' results, lane by lane. */
typedef struct {
  word key[N_LANES][4];
} Results;

INLINE word
result_of (const Results *results, int i, Order order)
{
  if (!(LANES >> i % STEP & 1))
    return 0;

  const word key = results->key[LANES_BELOW (i % STEP)][i / STEP];
#if PAIRED
  return HOLES ? word_add (key, word_of (order.base)) : key;
#else
  return from_key (key, order);
#endif
}

INLINE void
pack_results (Quad *quads, const Results *results, Order order)
{
  UNROLL
  for (int part = 0; part < QUAD_UINTS; part++) {
    word v[PER_UINT];
    UNROLL
    for (int i = 0; i < PER_UINT; i++)
      v[i] = result_of (results, part * PER_UINT + i, order);
#if !PAIRED
    quads[0].part[part] = 0;
    UNROLL
    for (int i = 0; i < PER_UINT; i++)
      quad_put (quads, part * PER_UINT + i, v[i]);
#elif SAMPLE_BYTES == 1
    const uint left = permute (v[0], v[1], 0x6240);
    const uint right = permute (v[2], v[3], 0x6240);
    quads[0].part[part] = permute (left, right, 0x5410) ^ word_of (order.flip);
    quads[1].part[part] = permute (left, right, 0x7632) ^ word_of (order.flip);
#else
    const word flip = word_of (order.flip);
    quads[0].part[part] = permute (v[0] ^ flip, v[1] ^ flip, SWAPPED ? 0x4501 : 0x5410);
    quads[1].part[part] = permute (v[0] ^ flip, v[1] ^ flip, SWAPPED ? 0x6723 : 0x7632);
#endif
  }
}

typedef struct {
  global uchar *dst;
  const global uchar *original, *other;
  uint finish; /* a constant, unlike the one in the arguments */
} Outputs;

/* The slow way, for the quad that the row ends in. */
INLINE void
emit_partial_quad (Outputs to, int x, int y, Quad quad, const ClfOrderArgs *a)
{
  global uchar *row = ROW (to.dst, a->dst, y);

  UNROLL
  for (int i = 0; i < 4 * STEP; i++) {
    const int at = x * STEP + i;
    const bool filtered = LANES >> i % STEP & 1;
    if (at >= a->row_samples || (!filtered && a->keep_dst))
      continue;

    sample value = quad_sample (&quad, i);
    if (!filtered || to.finish) {
      const sample original = load_sample (ROW (to.original, a->original, y), at);
      const sample other = to.finish == CLF_FINISH_MINUS_OTHER ? load_sample (ROW (to.other, a->other, y), at) : 0;
      value = filtered ? finish (to.finish, value, original, other, a) : original;
    }
    store_sample (row, at, value);
  }
}

INLINE void
emit_whole_quad (Outputs to, int x, int y, Quad quad, const ClfOrderArgs *a)
{
  global uchar *row = ROW (to.dst, a->dst, y);

  if (to.finish) {
    const Quad original = load_quad (ROW (to.original, a->original, y), x);
    const Quad other = to.finish == CLF_FINISH_MINUS_OTHER ? load_quad (ROW (to.other, a->other, y), x) : original;
    Quad finished = { { 0 } };
    UNROLL
    for (int i = 0; i < 4 * STEP; i++) {
      if (LANES >> i % STEP & 1)
        quad_put (&finished, i, finish (to.finish, quad_sample (&quad, i), quad_sample (&original, i), quad_sample (&other, i), a));
    }
    quad = finished;
  }

  if (N_LANES < STEP) {
    const Quad rest = load_quad (a->keep_dst ? row : ROW (to.original, a->original, y), x);
    Quad filtered = { { 0 } };
    UNROLL
    for (int i = 0; i < 4 * STEP; i++)
      quad_put (&filtered, i, LANES >> i % STEP & 1 ? ~0u : 0);
    UNROLL
    for (int i = 0; i < QUAD_UINTS; i++)
      quad.part[i] = bitselect (rest.part[i], quad.part[i], filtered.part[i]);
  }
  store_quad (row, x, quad);
}

/* Stores `count` rows of results from (x, y) down. */
INLINE void
emit (Outputs to, int x, int y, const Results *results, const int count, const ClfOrderArgs *a, Order order)
{
  Quad quads[HALVES];

  if (quad_is_whole (x, a)) {
    UNROLL
    for (int row = 0; row < count; row++) {
      pack_results (quads, &results[row], order);
      UNROLL
      for (int side = 0; side < HALVES; side++) {
        if (y + row + side * TILE_HEIGHT < a->height)
          emit_whole_quad (to, x, y + row + side * TILE_HEIGHT, quads[side], a);
      }
    }
  } else if (RAGGED && x < a->width) {
    UNROLL
    for (int row = 0; row < count; row++) {
      pack_results (quads, &results[row], order);
      UNROLL
      for (int side = 0; side < HALVES; side++) {
        if (y + row + side * TILE_HEIGHT < a->height)
          emit_partial_quad (to, x, y + row + side * TILE_HEIGHT, quads[side], a);
      }
    }
  }
}

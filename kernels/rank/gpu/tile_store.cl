/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves a work-item's results to the frame. */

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
    quads[0].part[part] =
        permute (v[0] ^ flip, v[1] ^ flip, SWAPPED ? 0x4501 : 0x5410);
    quads[1].part[part] =
        permute (v[0] ^ flip, v[1] ^ flip, SWAPPED ? 0x6723 : 0x7632);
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
      const sample original =
          load_sample (ROW (to.original, a->original, y), at);
      const sample other = to.finish == CLF_FINISH_MINUS_OTHER
          ? load_sample (ROW (to.other, a->other, y), at)
          : 0;
      value = filtered ? finish (to.finish, value, original, other, a)
                       : original;
    }
    store_sample (row, at, value);
  }
}

INLINE void
emit_whole_quad (Outputs to, int x, int top, const int down, Quad quad,
    const ClfOrderArgs *a)
{
  global uchar *place = ROW (to.dst, a->dst, top) + (uint) x * QUAD_UINTS +
      (long) down * a->dst.stride;
  const int y = top + down;

  if (to.finish) {
    const Quad original = load_quad (ROW (to.original, a->original, y), x);
    const Quad other = to.finish == CLF_FINISH_MINUS_OTHER
        ? load_quad (ROW (to.other, a->other, y), x)
        : original;
    Quad finished = { { 0 } };
    UNROLL
    for (int i = 0; i < 4 * STEP; i++) {
      if (LANES >> i % STEP & 1)
        quad_put (&finished, i,
            finish (to.finish, quad_sample (&quad, i),
                quad_sample (&original, i), quad_sample (&other, i), a));
    }
    quad = finished;
  }

  if (N_LANES < STEP) {
    const Quad rest = load_quad (a->keep_dst
            ? place
            : ROW (to.original, a->original, y) + (uint) x * QUAD_UINTS,
        0);
    Quad filtered = { { 0 } };
    UNROLL
    for (int i = 0; i < 4 * STEP; i++)
      quad_put (&filtered, i, LANES >> i % STEP & 1 ? ~0u : 0);
    UNROLL
    for (int i = 0; i < QUAD_UINTS; i++)
      quad.part[i] = bitselect (rest.part[i], quad.part[i], filtered.part[i]);
  }
  store_quad (place, 0, quad);
}

INLINE void
emit_rows (Outputs to, int x, int y, const Results *results, const int count,
    const bool whole, const ClfOrderArgs *a, Order order)
{
  Quad quads[HALVES];

  UNROLL
  for (int row = 0; row < count; row++) {
    pack_results (quads, &results[row], order);
    UNROLL
    for (int side = 0; side < HALVES; side++) {
      const int down = row + side * TILE_HEIGHT;
      if (y + down < a->height && whole)
        emit_whole_quad (to, x, y, down, quads[side], a);
      else if (y + down < a->height)
        emit_partial_quad (to, x, y + down, quads[side], a);
    }
  }
}

/* Stores `count` rows of results from (x, y) down. */
INLINE void
emit (Outputs to, int x, int y, const Results *results, const int count,
    const ClfOrderArgs *a, Order order)
{
  if (quad_is_whole (x, a))
    emit_rows (to, x, y, results, count, true, a, order);
  else if (RAGGED && x < a->width)
    emit_rows (to, x, y, results, count, false, a, order);
}

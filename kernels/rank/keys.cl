/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What medians, minima and maxima share.
 *
 * A sample's ordinal is an unsigned integer that sorts as the sample does. Its
 * key counts up from the low end of the valid range, or down from the high end
 * when flipped, and wraps: holes thus get the highest keys, and a maximum is
 * the lowest flipped key. */

#include "lib/prelude.cl"
#include "rank/args.h"

#ifndef VECTOR_KEYS
#define VECTOR_KEYS 0
#endif

#if VECTOR_KEYS
#define KEY_LANES (CLF_VECTOR_BYTES / SAMPLE_BYTES)
typedef sample keys __attribute__ ((ext_vector_type (KEY_LANES)));
#else
typedef sample keys;
#endif

#define KEYS(scalar) ((keys) (sample) (scalar))
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) < (b) ? (b) : (a))

typedef struct {
  sample flip, base;
  sample span; /* keys above it are holes */
} Order;

INLINE Order
make_order (const ClfOrderArgs *a, bool flipped)
{
  const Order order = { flipped ? ~0u << SHIFT : 0,
    flipped ? a->valid_max ^ ~0u << SHIFT : a->valid_min,
    a->valid_max - a->valid_min };
  return order;
}

INLINE keys
to_ordinal (keys stored)
{
  const keys v = SWAP (stored);
#if IS_FLOAT
  return v ^ (-(v >> 31) | 0x80000000u);
#else
  return v & KEYS (~0u << SHIFT);
#endif
}

INLINE keys
from_ordinal (keys v)
{
#if IS_FLOAT
  v ^= -(~v >> 31) | 0x80000000u;
#endif
  return SWAP (v);
}

INLINE keys
to_key (keys stored, Order order)
{
  return (to_ordinal (stored) ^ order.flip) - order.base;
}

INLINE keys
from_key (keys key, Order order)
{
  return from_ordinal ((keys) (key + order.base) ^ order.flip);
}

INLINE uint
rank_among (uint count, const ClfOrderArgs *a)
{
  return min (count - 1,
      (uint) (count * upsample (a->rank_high, a->rank_low) >> CLF_RANK_SHIFT));
}

#if IS_FLOAT
#if VECTOR_KEYS
#define AS_FLOATS as_float8
#define AS_KEYS as_uint8
#else
#define AS_FLOATS as_float
#define AS_KEYS as_uint
#endif

/* How far ordinal `high` lies above `low`, as a sample's bits; at least 0. */
INLINE keys
excess (keys high, keys low)
{
  const keys a = from_ordinal (high);
  const keys b = from_ordinal (low);
  return high > low ? AS_KEYS (AS_FLOATS (SWAP (a)) - AS_FLOATS (SWAP (b)))
                    : KEYS (0);
}
#else
INLINE keys
excess (keys high, keys low)
{
  return HIGHER (high, low) - low;
}
#endif

/* The sample to store, given the window's result; all as stored. */
INLINE keys
finish (uint how, keys result, keys original, keys other, const ClfOrderArgs *a)
{
  const keys base = KEYS (a->valid_min);
  const keys span = KEYS (a->valid_max - a->valid_min);
  const keys found = to_ordinal (result);
  const keys centre = to_ordinal (original);
  const keys centre_key = centre - base;
  keys out = result;

  if (how == CLF_FINISH_THRESHOLD) {
    const keys change = excess (HIGHER (found, centre), LOWER (found, centre));
    out = change > KEYS (a->threshold) ? result : original;
    out = centre_key > span ? result : out;
  } else if (how > CLF_FINISH_THRESHOLD) {
    const keys low = how == CLF_FINISH_MINUS_OTHER ? to_ordinal (other)
                                                   : centre;
    keys difference = how == CLF_FINISH_FROM_ORIGINAL ? excess (low, found)
                                                      : excess (found, low);
    if (how != CLF_FINISH_MINUS_OTHER)
      difference = centre_key > span ? KEYS (0) : difference;
    difference = LOWER (difference, KEYS (a->white - a->black)) +
        KEYS (a->black);
    out = SWAP (difference);
  }

  if (!a->fill_holes)
    out = centre_key > span ? original : out;
  return (keys) (found - base) > span ? original : out;
}

#if !VECTOR_KEYS
/* For kernels that take one component a sample at a time. */

INLINE sample
load_key (const global uchar *src, int x, int y, const ClfOrderArgs *a,
    Order order)
{
  return to_key (load_bordered (src, a->src, a->step,
                     (int2) (a->width, a->height), x, y, a->window),
      order);
}

INLINE void
store_key (global uchar *dst, const global uchar *original,
    const global uchar *other, int x, int y, sample key, const ClfOrderArgs *a,
    Order order)
{
  sample result = from_key (key, order);

  x *= a->step;
  if (a->finish) {
    const sample low = a->finish == CLF_FINISH_MINUS_OTHER
        ? load_sample (ROW (other, a->other, y), x)
        : 0;
    result = finish (a->finish, result,
        load_sample (ROW (original, a->original, y), x), low, a);
  }
  store_sample (ROW (dst, a->dst, y), x, result);
}
#endif

/* The arguments for writing the minimum, when both extremes are wanted. */
INLINE ClfOrderArgs
first_of_both (const ClfOrderArgs *a)
{
  ClfOrderArgs first = *a;

  first.dst = a->other;
  first.finish = min (a->finish, (uint) CLF_FINISH_HOLES);
  return first;
}

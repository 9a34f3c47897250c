/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns samples into keys and back, for medians, minima and maxima.
 *
 * A sample's ordinal is an unsigned integer that sorts as the sample does. Its
 * key counts up from the low end of the valid range, or down from the high end
 * when flipped, and wraps: holes thus get the highest keys, and a maximum is
 * the lowest flipped key.
 *
 * The type `keys` is one key. If a file defines VECTOR_KEYS before it includes
 * this one, it is a vector of them. */

#pragma once

#include "lib/prelude.cl"
#include "rank/args.h"

#ifdef VECTOR_KEYS
#define VECTOR_WIDTH (CLF_VECTOR_BYTES / SAMPLE_BYTES)
typedef sample keys __attribute__ ((ext_vector_type (VECTOR_WIDTH)));
#else
typedef sample keys;
#endif

#define KEYS(scalar) ((keys) (sample) (scalar))
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) < (b) ? (b) : (a))

typedef struct {
  sample flip, base;
  sample span; /* Keys above this are holes. */
} KeyMap;

INLINE KeyMap
make_key_map (const ClfRankArgs *a, bool flipped)
{
  const KeyMap map = { flipped ? SAMPLE_MASK : 0,
    flipped ? a->valid_max ^ SAMPLE_MASK : a->valid_min,
    a->valid_max - a->valid_min };
  return map;
}

INLINE keys
to_ordinal (keys stored)
{
  const keys v = SWAP (stored);
#if IS_FLOAT
  return v ^ (-(v >> 31) | 0x80000000u);
#else
  return v & KEYS (SAMPLE_MASK);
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
to_key (keys stored, KeyMap map)
{
  return (to_ordinal (stored) ^ map.flip) - map.base;
}

INLINE keys
from_key (keys key, KeyMap map)
{
  return from_ordinal ((keys) (key + map.base) ^ map.flip);
}

/* Returns the rank that the filter wants among `count` valid samples. */
INLINE uint
rank_among (uint count, const ClfRankArgs *a)
{
  const uint high = count * a->rank_high + mul_hi (count, a->rank_low);

  return min (count - 1, high >> (CLF_RANK_SHIFT - 32));
}

#if IS_FLOAT
#ifdef VECTOR_KEYS
#define AS_FLOATS as_float8
#define AS_KEYS as_uint8
#else
#define AS_FLOATS as_float
#define AS_KEYS as_uint
#endif

/* Returns how far the ordinal `high` lies above `low`, as a sample's bits. That
 * is 0 if it lies below. */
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

/* Returns the sample to store, given the window's result. All the samples are
 * in their stored form, and `how` is a CLF_FINISH_ value. */
INLINE keys
finish (uint how, keys result, keys original, keys other, const ClfRankArgs *a)
{
  const keys base = KEYS (a->valid_min);
  const keys span = KEYS (a->valid_max - a->valid_min);
  const keys found = to_ordinal (result);
  const keys centre = to_ordinal (original);
  const keys centre_key = centre - base;
  keys out = result;

  original &= (keys) SWAP (KEYS (SAMPLE_MASK));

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

#ifndef VECTOR_KEYS
/* These two serve the kernels that take one sample of one lane at a time. */

INLINE sample
load_key (const global uchar *src, int x, int y, const ClfRankArgs *a,
    KeyMap map)
{
  return to_key (load_bordered (src, a->src, a->step,
                     (int2) (a->width, a->height), x, y, a->window),
      map);
}

INLINE void
store_key (global uchar *dst, const global uchar *original,
    const global uchar *other, int x, int y, sample key, const ClfRankArgs *a,
    KeyMap map)
{
  sample result = from_key (key, map);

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

/* Returns the arguments that store the minimum, when both extremes are wanted.
 */
INLINE ClfRankArgs
args_for_minimum (const ClfRankArgs *a)
{
  ClfRankArgs first = *a;

  first.dst = a->other;
  first.finish = min (a->finish, (uint) CLF_FINISH_HOLES);
  return first;
}

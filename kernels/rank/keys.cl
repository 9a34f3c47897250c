/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns samples into keys and back, and makes the sample to store out of a
 * window's result. All the median, minimum and maximum kernels compare keys, so
 * none of them needs to know of floats, byte order or the valid range.
 *
 * A sample's ordinal is an unsigned integer that sorts as the sample does. Its
 * key is ordinal - valid_min, which wraps around. The valid samples thus have
 * the keys 0 to valid_max - valid_min, and every hole has a higher key, whether
 * it lies below the valid range or above it.
 *
 * For a maximum the keys are flipped: they are valid_max - ordinal. The lowest
 * key is then the highest valid sample, so the kernels only ever look for a
 * minimum.
 *
 * The type `keys` is one key. If a file defines VECTOR_KEYS before it includes
 * this one, it is a vector of them. */

#pragma once

#include "lib/prelude.cl"
#include "rank/args.h"

#ifdef VECTOR_KEYS
/* Other CPUs would run out of registers with vectors as wide as AVX-512's. */
#ifdef __AVX512BW__
#define VECTOR_WIDTH (CLF_VECTOR_BYTES / SAMPLE_BYTES)
#else
#define VECTOR_WIDTH (CLF_VECTOR_BYTES / 2 / SAMPLE_BYTES)
#endif
typedef sample keys __attribute__ ((ext_vector_type (VECTOR_WIDTH)));
#else
typedef sample keys;
#endif

/* Gives `keys` that all have one value. */
#define KEYS(scalar) ((keys) (sample) (scalar))
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) < (b) ? (b) : (a))

/* A key is (ordinal ^ flip) - base. */
typedef struct {
  sample flip, base;
  sample last_valid; /* Keys above this are holes. */
} KeyMap;

INLINE KeyMap
make_key_map (const ClfRankArgs *a, bool flipped)
{
  const KeyMap map = { flipped ? SAMPLE_MASK : 0,
    flipped ? a->valid_max ^ SAMPLE_MASK : a->valid_min,
    a->valid_max - a->valid_min };
  return map;
}

/* The bits of a positive float sort as an integer, and those of a negative one
 * in reverse. So the former get their top bit set, and the latter are inverted.
 * NaNs end up beyond the infinities. */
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

/* Returns the rank that the percentile gives among `count` valid samples,
 * counted from 0: min (count - 1, floor (count * percentile / 100)). */
INLINE uint
rank_among (uint count, const ClfRankArgs *a)
{
  const uint high = count * a->rank_high + mul_hi (count, a->rank_low);

  return min (count - 1, high >> (CLF_RANK_SHIFT - 32));
}

#if IS_FLOAT
#ifdef VECTOR_KEYS
typedef float floats __attribute__ ((ext_vector_type (VECTOR_WIDTH)));
#define AS_FLOATS(v) __builtin_astype (v, floats)
#define AS_KEYS(v) __builtin_astype (v, keys)
#else
#define AS_FLOATS as_float
#define AS_KEYS as_uint
#endif

/* Returns the difference of the samples whose ordinals are `high` and `low`, or
 * 0 if that is negative. It has a sample's bits, in the host's byte order. */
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

/* Returns the sample to store, given the `result` of a window and the
 * `original` sample at its centre. `how` is a CLF_FINISH_ value, and `other` is
 * the window's minimum if that needs it. All the samples are in the form in
 * which they are stored. */
INLINE keys
finish (uint how, keys result, keys original, keys other, const ClfRankArgs *a)
{
  const keys base = KEYS (a->valid_min);
  const keys last_valid = KEYS (a->valid_max - a->valid_min);
  const keys found = to_ordinal (result);
  const keys centre = to_ordinal (original);
  const keys centre_key = centre - base;
  keys out = result;

  original &= (keys) SWAP (KEYS (SAMPLE_MASK));

  /* A key above `last_valid` is a hole, which has no distance from the
   * result. */
  if (how == CLF_FINISH_THRESHOLD) {
    const keys change = excess (HIGHER (found, centre), LOWER (found, centre));
    out = change > KEYS (a->threshold) ? result : original;
    out = centre_key > last_valid ? result : out;
  } else if (how > CLF_FINISH_THRESHOLD) {
    const keys low = how == CLF_FINISH_MINUS_OTHER ? to_ordinal (other)
                                                   : centre;
    keys difference = how == CLF_FINISH_FROM_ORIGINAL ? excess (low, found)
                                                      : excess (found, low);
    if (how != CLF_FINISH_MINUS_OTHER)
      difference = centre_key > last_valid ? KEYS (0) : difference;
    /* No difference gives black, and the largest ones give white. */
    difference = LOWER (difference, KEYS (a->white - a->black)) +
        KEYS (a->black);
    out = SWAP (difference);
  }

  if (!a->fill_holes)
    out = centre_key > last_valid ? original : out;
  /* The result is itself a hole if the window has no valid sample. */
  return (keys) (found - base) > last_valid ? original : out;
}

#ifndef VECTOR_KEYS
/* The next two functions serve the kernels that take one sample at a time. */

/* Returns the key of pixel (x, y), which may lie outside the frame. */
INLINE sample
load_key (const global uchar *src, int x, int y, const ClfRankArgs *a,
    KeyMap map)
{
  return to_key (load_bordered (src, a->src, a->step,
                     (int2) (a->width, a->height), x, y, a->window),
      map);
}

/* Finishes a window's result, which is `key`, and stores it at pixel (x, y). */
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

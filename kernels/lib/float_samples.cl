/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Converts between samples as the frame stores them, and values. A value is a
 * float in sample units, such as 0 to 1023 for a 10-bit format, whatever the
 * byte order and the position of the bits.
 *
 * CPUs also get functions that load and store sixteen values as a vector. */

#pragma once

#include "lib/prelude.cl"

#if SAMPLE_BYTES == 1
typedef uchar16 sample16;
#elif SAMPLE_BYTES == 2
typedef ushort16 sample16;
#else
typedef uint16 sample16;
#endif

INLINE float
to_value (sample stored)
{
  const sample bits = SWAP (stored);
#if IS_FLOAT
  return as_float (bits);
#else
  return (bits & SAMPLE_MASK) >> SHIFT;
#endif
}

/* Returns the sample to store. An integer format gets the nearest code from 0
 * to `max_code`. */
INLINE sample
from_value (float value, float max_code)
{
#if IS_FLOAT
  const sample bits = as_uint (value);
#else
  /* Floats from 2^23 to 2^24 are one apart. Adding 2^23 thus rounds the value
   * to an integer, which is then the low bits of the float. */
  const sample bits = as_uint (fmin (fmax (value, 0.0f), max_code) + 0x1p23f)
      << SHIFT;
#endif
  return SWAP (bits);
}

INLINE bool
is_valid (float value, const ClfChannels *planes)
{
  return value >= planes->valid_min && value <= planes->valid_max;
}

/* Returns rows[channel]. A variable index would make a GPU's compiler copy the
 * kernel's arguments to slow memory, so this uses constant ones. */
INLINE ClfRows
rows_of_channel (const ClfRows *rows, size_t channel)
{
  return channel == 0 ? rows[0] : channel == 1 ? rows[1] : rows[2];
}

/* Returns the rows of the channel that the third axis of the launch selects. */
INLINE ClfRows
channel_rows (const ClfRows *rows)
{
  return rows_of_channel (rows, get_group_id (2));
}

#if CPU_SHAPE
typedef sample16 unaligned_sample16 __attribute__ ((aligned (1)));
typedef float16 unaligned_float16 __attribute__ ((aligned (4)));

/* Loads sixteen samples that lie `step` apart, as those of one channel of an
 * interleaved frame do. */
OUTLINE sample16
gather_samples (const global uchar *row, int x, int step)
{
  sample16 stored;

  UNROLL
  for (int i = 0; i < 16; i++)
    stored[i] = load_sample (row, (x + i) * step);
  return stored;
}

/* Stores the first `count` of sixteen samples, `step` apart. */
OUTLINE void
scatter_samples (global uchar *row, int x, int step, int count, sample16 stored)
{
  if (count >= 16) {
    UNROLL
    for (int i = 0; i < 16; i++)
      store_sample (row, (x + i) * step, stored[i]);
  } else {
#pragma unroll 1
    for (int i = 0; i < count; i++)
      store_sample (row, (x + i) * step, stored[i]);
  }
}

/* Returns the codes of sixteen pixels of one channel, from pixel `x` on. The
 * code of a float is its bits. */
INLINE sample16
load_codes16 (const global uchar *row, int x, int step)
{
  const sample16 stored = step == 1
      ? *(const global unaligned_sample16 *) (row + x * SAMPLE_BYTES)
      : gather_samples (row, x, step);

  return (SWAP (stored) & SAMPLE_MASK) >> SHIFT;
}

/* Stores sixteen codes from pixel `x` on. If `count` is below 16, it stores
 * only that many. */
INLINE void
store_codes16 (global uchar *row, int x, int step, int count, sample16 codes)
{
  const sample16 bits = codes << SHIFT;

  if (count >= 16 && step == 1)
    *(global unaligned_sample16 *) (row + x * SAMPLE_BYTES) = SWAP (bits);
  else
    scatter_samples (row, x, step, count, SWAP (bits));
}

INLINE float16
load_values (const global uchar *row, int x, int step)
{
#if IS_FLOAT
  return as_float16 (load_codes16 (row, x, step));
#else
  return __builtin_convertvector(load_codes16 (row, x, step), float16);
#endif
}

/* Rounds sixteen values as from_value() does, and stores their codes. */
INLINE void
store_values (global uchar *row, int x, int step, int count, float16 values,
    float max_code)
{
#if IS_FLOAT
  store_codes16 (row, x, step, count, as_uint16 (values));
#else
  values = values > 0.0f ? values : 0.0f;
  values = values < max_code ? values : max_code;
  store_codes16 (row, x, step, count,
      __builtin_convertvector(as_uint16 (values + 0x1p23f), sample16));
#endif
}
#endif

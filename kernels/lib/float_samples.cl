/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Samples as numbers, in sample units. */

#if SAMPLE_BYTES == 1
typedef uchar16 samples;
#elif SAMPLE_BYTES == 2
typedef ushort16 samples;
#else
typedef uint16 samples;
#endif

INLINE float
to_value (sample stored)
{
  const sample bits = SWAP (stored);
#if IS_FLOAT
  return as_float (bits);
#else
  return bits >> SHIFT;
#endif
}

INLINE sample
from_value (float value, float max_code)
{
#if IS_FLOAT
  const sample bits = as_uint (value);
#else
  /* Adding 2^23 rounds to the nearest and leaves it in the low bits. */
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

/* Where the third axis of a launch is the channel. */
INLINE ClfRows
channel_rows (const ClfRows *rows)
{
  return get_group_id (2) == 0 ? rows[0]
      : get_group_id (2) == 1  ? rows[1]
                               : rows[2];
}

#if CPU_SHAPE
typedef samples loose_samples __attribute__ ((aligned (1)));
typedef float16 loose_floats __attribute__ ((aligned (4)));

OUTLINE samples
gather_samples (const global uchar *row, int x, int step)
{
  samples stored;

  UNROLL
  for (int i = 0; i < 16; i++)
    stored[i] = load_sample (row, (x + i) * step);
  return stored;
}

OUTLINE void
scatter_samples (global uchar *row, int x, int step, int count, samples stored)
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

/* Sixteen pixels of one component, from pixel `x` on. */
INLINE float16
load_values (const global uchar *row, int x, int step)
{
  samples stored = step == 1
      ? *(const global loose_samples *) (row + x * SAMPLE_BYTES)
      : gather_samples (row, x, step);

  stored = SWAP (stored);
#if IS_FLOAT
  return as_float16 (stored);
#else
  return __builtin_convertvector(stored >> SHIFT, float16);
#endif
}

INLINE void
store_values (global uchar *row, int x, int step, int count, float16 values,
    float max_code)
{
#if IS_FLOAT
  samples stored = as_uint16 (values);
#else
  values = values > 0.0f ? values : 0.0f;
  values = values < max_code ? values : max_code;
  samples stored =
      __builtin_convertvector(as_uint16 (values + 0x1p23f), samples) << SHIFT;
#endif

  stored = SWAP (stored);
  if (count >= 16 && step == 1)
    *(global loose_samples *) (row + x * SAMPLE_BYTES) = stored;
  else
    scatter_samples (row, x, step, count, stored);
}
#endif

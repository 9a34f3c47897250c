/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Both methods read their counts with these functions. The arithmetic is exact
 * without 64-bit integers, which OpenCL's embedded profile may lack. No count
 * is much above 2^28. */

#pragma once

#include "histeq/levels.cl"

/* Only 8-bit holes are counted. This drops them from a run of `counts`. */
INLINE void
drop_holes (uint *counts, int first_level, int n_levels, const ClfHisteqArgs *a)
{
  for (int i = 0; !DEEP && i < n_levels; i++)
    counts[i] = is_valid_level (first_level + i, a) ? counts[i] : 0;
}

INLINE float
clip_limit (const ClfHisteqArgs *a)
{
  return a->clip_limit * (1.0f / (1 << CLF_CLIP_LIMIT_BITS));
}

/* Returns count * parts / n_parts, for at most 2^16 parts. */
INLINE uint
part_of (uint count, uint parts, uint n_parts)
{
  return count ? count / n_parts * parts + count % n_parts * parts / n_parts
               : 0;
}

/* Returns the most that a bin may hold, if `n_bins` hold `count` in all. */
INLINE uint
bin_limit (uint count, uint n_bins, const ClfHisteqArgs *a)
{
  if (a->clip_limit == 0)
    return UINT_MAX;

  /* This is long division, with digits as wide as the clip limit's fraction. */
  const uint divisor = max (n_bins, 1u);
  const uint high = mul_hi (a->clip_limit, count);
  const uint low = high % divisor << CLF_CLIP_LIMIT_BITS |
      a->clip_limit * count >> CLF_CLIP_LIMIT_BITS;
  return high / divisor >> CLF_CLIP_LIMIT_BITS
      ? UINT_MAX
      : max (high / divisor << CLF_CLIP_LIMIT_BITS | low / divisor, 1u);
}

/* Returns (a * b + c) / divisor, rounded down. That must be at most 2^16, so
 * that floats estimate it to within one. The products overflow, but their
 * difference does not. */
INLINE uint
small_quotient (uint a, uint b, uint c, uint divisor)
{
  const uint estimate = (uint) (((float) a * b + c) * (1.0f / divisor));
  const int remainder = as_int (a * b + c - estimate * divisor);

  return estimate + (remainder >= (int) divisor) - (remainder < 0);
}

/* Returns (float) a / (float) b rounded correctly, which OpenCL's division need
 * not be. */
INLINE float
rounded_quotient (uint a, uint b)
{
#if NVIDIA
  float quotient;
  asm("div.rn.f32 %0, %1, %2;"
      : "=f"(quotient)
      : "f"((float) a), "f"((float) b));
  return quotient;
#else
  /* The remainder corrects the last few bits of the mantissa. */
  const uint rounded_b = (uint) (float) b;
  const uint dividend = a << clz (a) >> 8;
  const int divisor = rounded_b << clz (rounded_b) >> 8;
  const int shift = dividend < (uint) divisor ? 24 : 23;
  const uint estimate = (uint) ((float) dividend / divisor * (1 << shift));
  const int remainder = as_int ((dividend << shift) - estimate * divisor);
  const int correction =
      (remainder + (remainder < 0 ? -divisor : divisor) / 2) / divisor;

  return ldexp ((float) (estimate + correction),
      (int) clz (rounded_b) - (int) clz (a) - shift);
#endif
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Divides products of counts exactly, without the 64-bit integers that OpenCL's
 * embedded profile may lack. Counts and divisors must be below 2^30. */

#pragma once

#include "lib/prelude.cl"

/* Returns count * parts / n_parts, rounded down, for at most 2^16 parts. */
INLINE uint
part_of (uint count, uint parts, uint n_parts)
{
  return count ? count / n_parts * parts + count % n_parts * parts / n_parts
               : 0;
}

/* Returns (a * b + c) / divisor, rounded down. That must be at most 2^16, so
 * that floats estimate it to within one. The remainder corrects the estimate:
 * both of its products overflow, but their difference does not. */
INLINE uint
small_quotient (uint a, uint b, uint c, uint divisor)
{
  const uint estimate = (uint) (((float) a * b + c) * (1.0f / divisor));
  const int remainder = as_int (a * b + c - estimate * divisor);

  return estimate + (remainder >= (int) divisor) - (remainder < 0);
}

/* Returns (float) a / (float) b rounded correctly, as a CPU's division is.
 * OpenCL's may be off by 2.5 units in the last place. */
INLINE float
rounded_quotient (uint a, uint b)
{
  /* This divides the two 24-bit mantissas. Floats give an estimate, and the
   * remainder corrects its last few bits. */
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
}

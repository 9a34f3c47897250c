/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the orthonormal DCT, of two 8x8 blocks at a time. */

#pragma once

#include "denoise/block.cl"

/* cos (k pi / 16) / 2 */
#define C1 0.49039264f
#define C2 0.46193977f
#define C3 0.41573481f
#define C4 0.35355339f
#define C5 0.27778512f
#define C6 0.19134172f
#define C7 0.09754516f

/* The part for odd frequencies is its own inverse. */
INLINE void
odd_part (twin *out, twin a, twin b, twin c, twin d)
{
  out[0] = a * C1 + b * C3 + c * C5 + d * C7;
  out[1] = a * C3 - b * C7 - c * C1 - d * C5;
  out[2] = a * C5 - b * C1 + c * C7 + d * C3;
  out[3] = a * C7 - b * C5 + c * C3 - d * C1;
}

INLINE void
forward_columns (twin *r)
{
  const twin outer = r[0] + r[7], second = r[1] + r[6];
  const twin third = r[2] + r[5], inner = r[3] + r[4];
  twin odd[4];

  odd_part (odd, r[0] - r[7], r[1] - r[6], r[2] - r[5], r[3] - r[4]);
  r[0] = ((outer + inner) + (second + third)) * C4;
  r[4] = ((outer + inner) - (second + third)) * C4;
  r[2] = (outer - inner) * C2 + (second - third) * C6;
  r[6] = (outer - inner) * C6 - (second - third) * C2;
  UNROLL
  for (int i = 0; i < 4; i++)
    r[2 * i + 1] = odd[i];
}

INLINE void
inverse_columns (twin *r)
{
  const twin sum = (r[0] + r[4]) * C4, difference = (r[0] - r[4]) * C4;
  const twin wide = r[2] * C2 + r[6] * C6, narrow = r[2] * C6 - r[6] * C2;
  const twin even[4] = { sum + wide, difference + narrow, difference - narrow,
    sum - wide };
  twin odd[4];

  odd_part (odd, r[1], r[3], r[5], r[7]);
  UNROLL
  for (int i = 0; i < 4; i++) {
    r[i] = even[i] + odd[i];
    r[7 - i] = even[i] - odd[i];
  }
}

/* Leaves the coefficients transposed, which is how inverse_dct() takes them. */
ALWAYS_INLINE void
forward_dct (twin *rows, Exchange exchange)
{
  forward_columns (rows);
  transpose (rows, exchange);
  forward_columns (rows);
}

ALWAYS_INLINE void
inverse_dct (twin *rows, Exchange exchange)
{
  inverse_columns (rows);
  transpose (rows, exchange);
  inverse_columns (rows);
}

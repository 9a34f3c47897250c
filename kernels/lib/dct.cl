/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Computes the orthonormal DCT of an 8x8 block, which is held as eight rows. */

#pragma once

#include "lib/prelude.cl"

/* COS_k is cos (k pi / 16) / 2. */
#define COS_1 0.49039264f
#define COS_2 0.46193977f
#define COS_3 0.41573481f
#define COS_4 0.35355339f
#define COS_5 0.27778512f
#define COS_6 0.19134172f
#define COS_7 0.09754516f

#define DOT4(a, ka, b, kb, c, kc, d, kd) \
  MUL_ADD (a, ka, MUL_ADD (b, kb, MUL_ADD (c, kc, (d) * (kd))))

/* Transforms the odd frequencies. This step is its own inverse. */
INLINE void
odd_part (float8 *out, float8 a, float8 b, float8 c, float8 d)
{
  out[0] = DOT4 (a, COS_1, b, COS_3, c, COS_5, d, COS_7);
  out[1] = DOT4 (a, COS_3, b, -COS_7, c, -COS_1, d, -COS_5);
  out[2] = DOT4 (a, COS_5, b, -COS_1, c, COS_7, d, COS_3);
  out[3] = DOT4 (a, COS_7, b, -COS_5, c, COS_3, d, -COS_1);
}

INLINE void
forward_columns (float8 *r)
{
  const float8 outer = r[0] + r[7], second = r[1] + r[6];
  const float8 third = r[2] + r[5], inner = r[3] + r[4];
  float8 odd[4];

  odd_part (odd, r[0] - r[7], r[1] - r[6], r[2] - r[5], r[3] - r[4]);
  r[0] = ((outer + inner) + (second + third)) * COS_4;
  r[4] = ((outer + inner) - (second + third)) * COS_4;
  r[2] = MUL_ADD (outer - inner, COS_2, (second - third) * COS_6);
  r[6] = MUL_ADD (outer - inner, COS_6, (second - third) * -COS_2);
  UNROLL
  for (int i = 0; i < 4; i++)
    r[2 * i + 1] = odd[i];
}

INLINE void
inverse_columns (float8 *r)
{
  const float8 sum = (r[0] + r[4]) * COS_4, difference = (r[0] - r[4]) * COS_4;
  const float8 wide = MUL_ADD (r[2], COS_2, r[6] * COS_6),
               narrow = MUL_ADD (r[2], COS_6, r[6] * -COS_2);
  const float8 even[4] = { sum + wide, difference + narrow, difference - narrow,
    sum - wide };
  float8 odd[4];

  odd_part (odd, r[1], r[3], r[5], r[7]);
  UNROLL
  for (int i = 0; i < 4; i++) {
    r[i] = even[i] + odd[i];
    r[7 - i] = even[i] - odd[i];
  }
}

/* Each of the three rounds uses a shuffle that CPUs have. */
INLINE void
transpose (float8 *r)
{
  float8 pairs[8];
  float8 fours[8];

  UNROLL
  for (int i = 0; i < 8; i += 2) {
    const float8 a = r[i], b = r[i + 1];
    pairs[i] = (float8) (a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5);
    pairs[i + 1] = (float8) (a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7);
  }
  UNROLL
  for (int i = 0; i < 8; i += 2) {
    const float8 a = pairs[(i & 4) + (i & 2) / 2],
                 b = pairs[(i & 4) + (i & 2) / 2 + 2];
    fours[i] = (float8) (a.s01, b.s01, a.s45, b.s45);
    fours[i + 1] = (float8) (a.s23, b.s23, a.s67, b.s67);
  }
  UNROLL
  for (int i = 0; i < 4; i++) {
    r[i] = (float8) (fours[i].lo, fours[i + 4].lo);
    r[i + 4] = (float8) (fours[i].hi, fours[i + 4].hi);
  }
}

/* Leaves the coefficients transposed, which is how inverse_dct() takes them. */
INLINE void
forward_dct (float8 *rows)
{
  forward_columns (rows);
  transpose (rows);
  forward_columns (rows);
}

INLINE void
inverse_dct (float8 *rows)
{
  inverse_columns (rows);
  transpose (rows);
  inverse_columns (rows);
}

INLINE float
sum_of (float8 v)
{
  const float4 four = v.lo + v.hi;
  const float2 two = four.lo + four.hi;

  return two.x + two.y;
}

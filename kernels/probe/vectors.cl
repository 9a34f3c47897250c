/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds where the compiler has clang's vectors of any length. */
typedef uchar bytes __attribute__ ((ext_vector_type (32), aligned (1)));

kernel void
probe (global bytes *rows)
{
  rows[0] = rows[1] < rows[2] ? rows[1] : rows[2];
}

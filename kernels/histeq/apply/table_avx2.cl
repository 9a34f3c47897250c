/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes a plane of bytes through the global table with AVX2, 32 at a time.
 *
 * A byte shuffle looks up 16 entries, and gives 0 for a negative index. So the
 * table is cut into 16 parts, and each is looked up with the level less the
 * part's start. Every part up to the level's own then answers. Each part is
 * stored as its XOR with the one before, so the XOR of the answers is the
 * level's entry. An index has only 7 bits, so each half of the table is looked
 * up by itself. */

#pragma once

#include "lib/prelude.cl"
#include "levels/levels.cl"

#if CPU_SHAPE && !DEEP && CHANNELS == 1 && STEP == 1 && defined(__AVX2__)
#define TABLE_BY_SHUFFLES 1

typedef char bytes __attribute__ ((ext_vector_type (32), aligned (1)));
typedef char plain_bytes __attribute__ ((vector_size (32)));

#define PLAIN(v) __builtin_astype (v, plain_bytes)
#define SHUFFLE(part, index) \
  __builtin_astype (__builtin_ia32_pshufb256 (PLAIN (part), PLAIN (index)), \
      bytes)

INLINE bytes
look_up (const bytes *parts, bytes levels)
{
  bytes halves[2] = { 0, 0 };

  UNROLL
  for (int i = 0; i < 8; i++) {
    const bytes index = (levels & (char) 127) - (char) (16 * i);
    halves[0] ^= SHUFFLE (parts[i], index);
    halves[1] ^= SHUFFLE (parts[8 + i], index);
  }
  return levels < (char) 0 ? halves[1] : halves[0];
}

/* Returns how many of the row's pixels it has mapped. */
INLINE int
row_through_shuffles (const global uchar *restrict src,
    global uchar *restrict dst, int y, const global uchar *restrict table,
    const ClfChannels *planes)
{
  const global bytes *from =
      (const global bytes *) ROW (src, planes->src[0], y);
  global bytes *to = (global bytes *) ROW (dst, planes->dst[0], y);
  const int n_vectors = planes->width / 32;
  bytes parts[16];

  UNROLL
  for (int i = 0; i < 16; i++) {
    const char16 part = as_char16 (vload16 (i, table) ^
        (i % 8 ? vload16 (i - 1, table) : (uchar16) 0));
    parts[i] = (bytes) (part, part);
  }
  for (int i = 0; i < n_vectors; i++)
    to[i] = look_up (parts, from[i]);
  return 32 * n_vectors;
}
#else
#define TABLE_BY_SHUFFLES 0
#endif

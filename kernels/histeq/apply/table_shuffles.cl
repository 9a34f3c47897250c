/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes a plane of bytes through the global table with a CPU's byte shuffles,
 * a vector at a time. The table is held in registers, as 16 parts. */

#pragma once

#include "lib/prelude.cl"
#include "levels/levels.cl"

#if CPU_SHAPE && !DEEP && CHANNELS == 1 && STEP == 1 && \
    (defined(__AVX2__) || defined(__aarch64__))
#define TABLE_BY_SHUFFLES 1

#ifdef __AVX2__
/* AVX2's shuffle looks up 16 entries, and gives 0 for a negative index. So each
 * part is looked up with the level less the part's start. Every part up to the
 * level's own then answers. Each part is stored as its XOR with the one before,
 * so the XOR of the answers is the level's entry. An index has only 7 bits, so
 * each half of the table is looked up by itself. */
typedef char bytes __attribute__ ((ext_vector_type (32), aligned (1)));
typedef char plain_bytes __attribute__ ((vector_size (32)));

#define PLAIN(v) __builtin_astype (v, plain_bytes)
#define SHUFFLE(part, index) \
  __builtin_astype (__builtin_ia32_pshufb256 (PLAIN (part), PLAIN (index)), \
      bytes)

INLINE bytes
load_part (const global uchar *table, int i)
{
  const char16 part = as_char16 (vload16 (i, table) ^
      (i % 8 ? vload16 (i - 1, table) : (uchar16) 0));

  return (bytes) (part, part);
}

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
#else
/* NEON's tbl looks up four parts at once, and gives 0 for an index beyond them.
 * So just one quarter of the table answers for each level. */
typedef uchar bytes __attribute__ ((ext_vector_type (16), aligned (1)));
typedef signed char plain_bytes __attribute__ ((vector_size (16)));

#define PLAIN(v) __builtin_astype (v, plain_bytes)
/* Clang's NEON builtins take the type of their vectors as a number. */
#define SIXTEEN_BYTES 48

INLINE bytes
load_part (const global uchar *table, int i)
{
  return ((const global bytes *) table)[i];
}

INLINE bytes
look_up (const bytes *parts, bytes levels)
{
  plain_bytes entries = PLAIN ((bytes) 0);

  UNROLL
  for (int i = 0; i < 16; i += 4)
    entries |= __builtin_neon_vqtbl4q_v (PLAIN (parts[i]), PLAIN (parts[i + 1]),
        PLAIN (parts[i + 2]), PLAIN (parts[i + 3]),
        PLAIN (levels - (uchar) (16 * i)), SIXTEEN_BYTES);
  return __builtin_astype (entries, bytes);
}
#endif

/* Returns how many of the row's pixels it has mapped. */
INLINE int
row_through_shuffles (const global uchar *restrict src,
    global uchar *restrict dst, int y, const global uchar *restrict table,
    const ClfChannels *planes)
{
  const global bytes *from =
      (const global bytes *) ROW (src, planes->src[0], y);
  global bytes *to = (global bytes *) ROW (dst, planes->dst[0], y);
  const int n_vectors = planes->width / sizeof (bytes);
  bytes parts[16];

  UNROLL
  for (int i = 0; i < 16; i++)
    parts[i] = load_part (table, i);
  for (int i = 0; i < n_vectors; i++)
    to[i] = look_up (parts, from[i]);
  return n_vectors * sizeof (bytes);
}
#else
#define TABLE_BY_SHUFFLES 0
#endif

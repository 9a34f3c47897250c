/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A word is one key, or, when PAIRED, the 16-bit keys of two samples that lie
 * a tile's height apart. There a byte fills both halves of its key. */

typedef uint word;

#define HALVES (PAIRED ? 2 : 1)

/* Result byte i is byte `selector >> 4i & 7` of b:a. */
INLINE uint
permute (uint a, uint b, uint selector)
{
  uint result = 0;
#if PTX
  asm("prmt.b32 %0, %1, %2, %3;"
      : "=r"(result)
      : "r"(a), "r"(b), "r"(selector));
#else
  UNROLL
  for (int i = 0; i < 4; i++) {
    const uint byte = selector >> 4 * i & 7;
    result |= ((byte < 4 ? a : b) >> 8 * (byte & 3) & 0xff) << 8 * i;
  }
#endif
  return result;
}

#if PAIRED && PTX
#define WORD_OPERATION(name, instruction, expression) \
  INLINE word name (word a, word b) \
  { \
    word result; \
    asm(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b)); \
    return result; \
  }
#elif PAIRED
#define WORD_OPERATION(name, instruction, expression) \
  INLINE word name (word first, word second) \
  { \
    const ushort2 a = as_ushort2 (first); \
    const ushort2 b = as_ushort2 (second); \
    return as_uint (expression); \
  }
#else
#define WORD_OPERATION(name, instruction, expression) \
  INLINE word name (word a, word b) { return expression; }
#endif

WORD_OPERATION (word_min, "min.u16x2", min (a, b))
WORD_OPERATION (word_max, "max.u16x2", max (a, b))
WORD_OPERATION (word_add, "add.u16x2", a + b)

/* The word whose every key is `key`. */
INLINE word
word_of (sample key)
{
  return PAIRED ? key * (SAMPLE_BYTES == 1 ? 0x01010101u : 0x00010001u) : key;
}

/* What word_add() needs to subtract `key`. */
INLINE word
word_negated (sample key)
{
  return PAIRED ? (-word_of (key) & 0xffff) * 0x00010001u : -(uint) key;
}

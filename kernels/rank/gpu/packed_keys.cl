/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Packs keys into 32 bits. Those hold one key or, if PAIRED, the 16-bit keys of
 * two samples in the same column. An 8-bit key fills both bytes of its half. */

#pragma once

#include "lib/prelude.cl"

typedef uint packed_keys;

#define HALVES (PAIRED ? 2 : 1)

/* Returns four of the eight bytes of `a` and `b`. Each hexadecimal digit of
 * `selector` is the index of one. */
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
    const uint byte = (selector >> 4 * i) & 7;
    result |= ((byte < 4 ? a : b) >> 8 * (byte & 3) & 0xff) << 8 * i;
  }
#endif
  return result;
}

/* Returns the bits of `set` under `mask`, and those of `clear` elsewhere. */
INLINE uint
choose_bits (uint mask, uint clear, uint set)
{
#if PTX
  /* The compiler would split bitselect() into two instructions. */
  uint result;
  asm("lop3.b32 %0, %1, %2, %3, 0xac;"
      : "=r"(result)
      : "r"(mask), "r"(clear), "r"(set));
  return result;
#else
  return bitselect (clear, set, mask);
#endif
}

#if PAIRED && PTX
#define PACKED_OPERATION(name, instruction, expression) \
  INLINE packed_keys name (packed_keys a, packed_keys b) \
  { \
    packed_keys result; \
    asm(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b)); \
    return result; \
  }
#elif PAIRED
#define PACKED_OPERATION(name, instruction, expression) \
  INLINE packed_keys name (packed_keys first, packed_keys second) \
  { \
    const ushort2 a = as_ushort2 (first); \
    const ushort2 b = as_ushort2 (second); \
    return as_uint (expression); \
  }
#else
#define PACKED_OPERATION(name, instruction, expression) \
  INLINE packed_keys name (packed_keys a, packed_keys b) { return expression; }
#endif

/* Intel's CPU compiler crashes on some networks of min() and max(). */
PACKED_OPERATION (packed_min, "min.u16x2", a < b ? a : b)
PACKED_OPERATION (packed_max, "max.u16x2", a < b ? b : a)
PACKED_OPERATION (packed_add, "add.u16x2", a + b)

/* Returns packed keys that are all `key`. */
INLINE packed_keys
broadcast (sample key)
{
  return PAIRED ? key * (SAMPLE_BYTES == 1 ? 0x01010101u : 0x00010001u) : key;
}

/* Returns what packed_add() needs in order to subtract `key`. */
INLINE packed_keys
broadcast_negated (sample key)
{
  return PAIRED ? (-broadcast (key) & 0xffff) * 0x00010001u : -(uint) key;
}

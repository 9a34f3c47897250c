/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets one instruction compare two keys, on GPUs that have minima and maxima of
 * 16-bit pairs.
 *
 * If PAIRED, `packed_keys` holds two keys, one in each half of 32 bits. They
 * come from the same column and from rows far apart, so the two halves go
 * through the same steps and never meet. An 8-bit key fills both bytes of its
 * half. If not PAIRED, `packed_keys` is simply one key. */

#pragma once

#include "lib/prelude.cl"

typedef uint packed_keys;

/* This is the number of keys in `packed_keys`. */
#define HALVES (PAIRED ? 2 : 1)

/* Returns four of the eight bytes of `a` and `b`, which are numbered from the
 * low byte of `a`. Each hexadecimal digit of `selector` picks the byte for its
 * own place in the result. */
INLINE uint
permute (uint a, uint b, uint selector)
{
  uint result = 0;

  UNROLL
  for (int i = 0; i < 4; i++) {
    const uint byte = (selector >> 4 * i) & 7;
    result |= ((byte < 4 ? a : b) >> 8 * (byte & 3) & 0xff) << 8 * i;
  }
  return result;
}

/* Defines a function that applies one operation to each key. It is a PTX
 * `instruction` on NVIDIA's GPUs, and an `expression` elsewhere. */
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

/* These avoid min() and max(), as Intel's CPU compiler crashes on some networks
 * of those. */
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

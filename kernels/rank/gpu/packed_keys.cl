/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets one instruction compare two keys, on GPUs that have minima and maxima of
 * 16-bit pairs.
 *
 * If PAIRED, `packed_keys` holds two keys, one in each half of 32 bits. They
 * come from the same column and from rows far apart, so the two halves go
 * through the same steps and never meet. Each is in the low DEPTH bits of its
 * half. If not PAIRED, `packed_keys` is simply one key. */

#pragma once

#include "lib/prelude.cl"

typedef uint packed_keys;

/* This is the number of keys in `packed_keys`. */
#define HALVES (PAIRED ? 2 : 1)

#define ONES (PAIRED ? 0x00010001u : 1u)
#define HIGHEST_KEYS (PAIRED ? (SAMPLE_MASK >> SHIFT) * ONES : ~0u)

/* Returns four of the eight bytes of `a` and `b`, which are numbered from the
 * low byte of `a`. Each hexadecimal digit of `selector` picks the byte for its
 * own place in the result. */
INLINE uint
permute (uint a, uint b, uint selector)
{
  uint result = 0;

#if NVIDIA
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

/* Defines a function that applies a PTX instruction. */
#define PTX_OPERATION(name, instruction) \
  INLINE packed_keys name (packed_keys a, packed_keys b) \
  { \
    packed_keys result; \
    asm(instruction " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b)); \
    return result; \
  }

#if U16X2
PTX_OPERATION (packed_min, "min.u16x2")
PTX_OPERATION (packed_max, "max.u16x2")
#elif F16X2
/* Keys of up to 14 bits are the bits of positive, finite half floats, which
 * sort in the same order. Without .ftz, the denormal ones stay as they are. */
PTX_OPERATION (packed_min, "min.f16x2")
PTX_OPERATION (packed_max, "max.f16x2")
#else
#if PAIRED
#define EACH_KEY as_ushort2
#else
#define EACH_KEY as_uint
#endif

/* These avoid min() and max(), as Intel's CPU compiler crashes on some networks
 * of those. */
INLINE packed_keys
packed_min (packed_keys a, packed_keys b)
{
  return as_uint (EACH_KEY (a) < EACH_KEY (b) ? EACH_KEY (a) : EACH_KEY (b));
}

INLINE packed_keys
packed_max (packed_keys a, packed_keys b)
{
  return as_uint (EACH_KEY (a) < EACH_KEY (b) ? EACH_KEY (b) : EACH_KEY (a));
}
#endif

/* Adds pairs of keys, which wrap around at DEPTH bits. */
#if U16X2 && DEPTH == 16
PTX_OPERATION (add_pairs, "add.u16x2")
#else
INLINE packed_keys
add_pairs (packed_keys a, packed_keys b)
{
  return DEPTH < 16 ? (a + b) & HIGHEST_KEYS
                    : as_uint (as_ushort2 (a) + as_ushort2 (b));
}
#endif

/* Returns packed keys that have `key` in half `side`, and 0 in any other. */
INLINE packed_keys
pack_key (sample key, int side)
{
  return PAIRED ? (uint) (key & SAMPLE_MASK) >> SHIFT << 16 * side : key;
}

/* This is the reverse of pack_key(). */
INLINE sample
key_in_half (packed_keys both, int side)
{
  return PAIRED ? both >> 16 * side << SHIFT : both;
}

/* Returns packed keys that are all `key`. */
INLINE packed_keys
broadcast (sample key)
{
  return pack_key (key, 0) * ONES;
}

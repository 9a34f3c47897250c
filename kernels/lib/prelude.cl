/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every program includes this file. It has the macros that adapt functions and
 * loops to the compiler, and the functions that read samples, apply borders and
 * measure windows.
 *
 * Most algorithms come in two forms. The GPU form has work-groups that share a
 * tile in local memory. The CPU form, which CPU_SHAPE selects, has work-groups
 * of a single work-item that computes with explicit vectors. The host calls
 * these the GPU shape and the CPU shape; in the kernels, a shape is that of a
 * window.
 *
 * The host defines these parameters for every program:
 *   SAMPLE_BYTES  1 or 2 for integers, and 4 for floats
 *   DEPTH         the number of bits of a sample that hold its value
 *   SHIFT         the number of unused bits below those
 *   SWAPPED       whether a sample's bytes are in the other order
 *   UNALIGNED     whether a sample may lie at any address
 *   CPU_SHAPE     whether this is the CPU form
 *   NVIDIA        whether the device is NVIDIA's, and takes inline PTX
 *   FORCE_INLINE  whether the compiler handles always_inline correctly
 *   HAS_FMA       whether fma() is an instruction
 * It also defines PLAIN_BUILD when it tries again after a miscompilation. */

#pragma once

#include "lib/args.h"

/* A stream changes from a general kernel to a specialised one as it runs, and
 * its pixels must not change with it. So the compiler may not fuse
 * multiplications and additions as it likes, and code asks for that with
 * MUL_ADD. Where the device lacks the instruction, fma() is a slow software
 * routine. */
#pragma OPENCL FP_CONTRACT OFF
#if HAS_FMA
#define MUL_ADD(a, b, c) fma (a, b, c)
#else
#define MUL_ADD(a, b, c) ((a) * (b) + (c))
#endif

/* A function needs this if it has no barrier itself, but calls a function that
 * has one. Mesa 25.0 would not inline it, and its llvmpipe driver then
 * crashes. */
#define ALWAYS_INLINE static inline __attribute__ ((always_inline))

#if FORCE_INLINE && !defined(PLAIN_BUILD)
#define INLINE ALWAYS_INLINE
#else
#define INLINE static inline
#endif

/* CPU drivers are slow to compile repeated code, and the first frame waits for
 * them. So on a CPU an OUTLINE function is not inlined, and an UNROLL_ON_GPU
 * loop is not unrolled. An OUTLINE function must not take local memory, as PoCL
 * 3.1 miscompiles that. */
#if CPU_SHAPE
#define OUTLINE static __attribute__ ((noinline))
#define UNROLL_ON_GPU _Pragma ("unroll 1")
#else
#define OUTLINE INLINE
#define UNROLL_ON_GPU UNROLL
#endif

#ifdef PLAIN_BUILD
#define UNROLL
#else
#define UNROLL _Pragma ("unroll")
#endif

/* Declares a kernel whose work-groups have x by y work-items. The vector hint
 * keeps Intel's CPU compiler from vectorising across work-items, which can take
 * it many minutes. */
#if CPU_SHAPE
#define KERNEL(x, y) \
  kernel __attribute__ ((reqd_work_group_size (x, y, 1), vec_type_hint (uint8)))
#else
#define KERNEL(x, y) kernel __attribute__ ((reqd_work_group_size (x, y, 1)))
#endif

/* Returns 1, but NVIDIA's compiler cannot know that. It then keeps a
 * multiplication that it would have replaced with slower shifts or additions.
 * No launch has an offset. */
INLINE uint
opaque_one (void)
{
  return NVIDIA ? (uint) get_global_offset (2) + 1 : 1;
}

#define DIV_UP(a, b) (((a) + (b) -1) / (b))
#define IS_FLOAT (SAMPLE_BYTES == 4)

#if SAMPLE_BYTES == 1
typedef uchar sample;
#elif SAMPLE_BYTES == 2
typedef ushort sample;
#else
typedef uint sample;
#endif

/* These bits of a sample hold its value. Filters ignore the others. */
#define SAMPLE_MASK ((sample) (~0u >> (32 - DEPTH) << SHIFT))

/* Converts a sample, or a vector of them, to or from the stored byte order. */
#if !SWAPPED
#define SWAP(v) (v)
#elif SAMPLE_BYTES == 2
#define SWAP(v) ((v) << 8 | (v) >> 8)
#else
#define SWAP(v) \
  ((v) << 24 | ((v) &0xff00u) << 8 | ((v) >> 8 & 0xff00u) | (v) >> 24)
#endif

/* Gives the address of row `y`. The offset wraps at 32 bits, which makes
 * negative strides work. */
#define ROW(memory, rows, y) \
  ((memory) + ((rows).offset + (uint) (y) * (uint) (rows).stride))

/* Returns sample `i` of a row, as it is stored. */
INLINE sample
load_sample (const global uchar *row, int i)
{
#if UNALIGNED
  sample value = 0;
  for (int byte = 0; byte < SAMPLE_BYTES; byte++)
    value |= (sample) row[i * SAMPLE_BYTES + byte] << 8 * byte;
  return value;
#else
  return ((const global sample *) row)[i];
#endif
}

INLINE void
store_sample (global uchar *row, int i, sample value)
{
#if UNALIGNED
  for (int byte = 0; byte < SAMPLE_BYTES; byte++)
    row[i * SAMPLE_BYTES + byte] = value >> 8 * byte;
#else
  ((global sample *) row)[i] = value;
#endif
}

/* Returns the row or column that the border rule reads for index `i`, which may
 * lie outside 0 to size - 1. Returns -1 where the constant border applies.
 *
 * A mirror does not repeat the edge, so with a size of 4 the indices run 0 1 2
 * 3 2 1 0 1 and so on. */
INLINE int
border_index (int i, int size, uint border)
{
  if ((uint) i < (uint) size)
    return i;
  if (border == CLF_BORDER_CONSTANT)
    return -1;
  if (border == CLF_BORDER_REPLICATE || size == 1)
    return i < 0 ? 0 : size - 1;

  const uint period = 2 * size - 2;
  const uint phase = abs (i) % period;
  return min (phase, period - phase);
}

/* Returns the sample at (x, y) as it is stored, or what the border gives if
 * that is outside the plane. */
INLINE sample
load_bordered (const global uchar *memory, ClfRows rows, int step, int2 size,
    int x, int y, ClfWindowArgs window)
{
  x = border_index (x, size.x, window.border);
  y = border_index (y, size.y, window.border);
  if ((x | y) < 0)
    return SWAP (window.border_sample);
  return load_sample (ROW (memory, rows, y), x * step);
}

/* Returns a window's reach on one of its rows or columns: the line has the
 * samples from -reach to reach. The line is `distance` from the centre. `along`
 * is the window's radius in the direction of the line, and `across` is the
 * other radius. */
INLINE int
window_reach (uint shape, int distance, int along, int across)
{
  if (shape == CLF_SHAPE_BOX || distance == 0)
    return along;
  if (shape == CLF_SHAPE_CROSS)
    return 0;

  /* A disk is the ellipse with the axes a and b, so the reach is the largest r
   * with (2 r b)^2 <= a^2 (b^2 - 4 distance^2). Floats give an estimate that
   * may be one too high, and integers then check it. The two sides may
   * overflow, but their difference fits in 31 bits. */
  const uint a = 2 * along + 1;
  const uint b = 2 * across + 1;
  const uint room = b * b - 4 * distance * distance;
  const uint reach =
      (uint) (native_sqrt ((float) room) * native_divide (0.5f * a, (float) b) +
          0.5f);
  const uint extent = 2 * reach * b;
  return reach - (as_int (extent * extent - a * a * room) > 0);
}

/* Returns the index of the next tile that nobody has taken. This is how the
 * work-groups of a CPU form share out `count` tiles, so that a slow thread
 * holds up no others. Each stops at its first index of `count` or more, and the
 * last one to stop zeroes the counter for the next launch. */
INLINE int
take_tile (global int *counter, int count)
{
  const int index = atomic_inc (counter);

  if (index == count + (int) get_num_groups (0) - 1)
    atomic_xchg (counter, 0);
  return index;
}

#define FOR_EACH_TILE(index, counter, count) \
  for (int index; (index = take_tile (counter, count)) < (count);)

/* This is a barrier for both local and global memory, which a work-group of one
 * can do without. A program that uses it has the parameter GROUP, the number of
 * work-items in a work-group. */
#define GROUP_SYNC() \
  do { \
    if (GROUP > 1) \
      barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
  } while (0)

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Samples, rows, borders and window shapes: the start of every program. */

#include "lib/args.h"

/* Variants must round alike, so only what says fma() is fused. */
#pragma OPENCL FP_CONTRACT OFF

#if FORCE_INLINE && !defined(PLAIN_BUILD)
#define INLINE static inline __attribute__ ((always_inline))
#else
#define INLINE static inline
#endif
/* CPU drivers take long over repeated code, and the first frame waits.
 * PoCL 3.1 miscompiles an outlined function that takes local memory. */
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
#define KERNEL(x, y) kernel __attribute__ ((reqd_work_group_size (x, y, 1)))
#define DIV_UP(a, b) (((a) + (b) -1) / (b))
#define IS_FLOAT (SAMPLE_BYTES == 4)

#if SAMPLE_BYTES == 1
typedef uchar sample;
#elif SAMPLE_BYTES == 2
typedef ushort sample;
#else
typedef uint sample;
#endif

/* Between the stored byte order and ours, for one sample or a vector. */
#if !SWAPPED
#define SWAP(v) (v)
#elif SAMPLE_BYTES == 2
#define SWAP(v) ((v) << 8 | (v) >> 8)
#else
#define SWAP(v) \
  ((v) << 24 | ((v) &0xff00u) << 8 | ((v) >> 8 & 0xff00u) | (v) >> 24)
#endif

/* Wraps at 32 bits, which is what makes negative strides work. */
#define ROW(memory, rows, y) \
  ((memory) + ((rows).offset + (uint) (y) * (uint) (rows).stride))

/* Sample `i` of a row, as stored. */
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

/* The index that stands for `i`, or -1 for the border's constant. */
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

/* Pixel (x, y) of a plane, as stored, wherever that is. */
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

/* How far a window of radii `along` and `across` reaches, `distance` lines
 * from its centre line. */
INLINE int
window_reach (uint shape, int distance, int along, int across)
{
  if (shape == CLF_SHAPE_BOX || distance == 0)
    return along;
  if (shape == CLF_SHAPE_CROSS)
    return 0;

  /* Estimate in floats, then settle it in integers. */
  const uint a = 2 * along + 1;
  const uint b = 2 * across + 1;
  const uint room = b * b - 4 * distance * distance;
  const uint reach =
      (uint) (native_sqrt ((float) room) * native_divide (0.5f * a, (float) b) +
          0.5f);
  const uint extent = 2 * reach * b;
  return reach - ((ulong) extent * extent > (ulong) (a * a) * room);
}

/* Hands out 0 to count - 1 among the workers. Each draws one ticket too many,
 * and the last to do so rewinds the counter for the next launch. */
INLINE int
draw_ticket (global int *counter, int count)
{
  const int ticket = atomic_inc (counter);

  if (ticket == count + (int) get_num_groups (0) - 1)
    atomic_xchg (counter, 0);
  return ticket;
}

#define FOR_EACH_TICKET(ticket, counter, count) \
  for (int ticket; (ticket = draw_ticket (counter, count)) < (count);)

/* A barrier, where there is anyone to wait for. */
#define GROUP_SYNC() \
  do { \
    if (GROUP > 1) \
      barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
  } while (0)

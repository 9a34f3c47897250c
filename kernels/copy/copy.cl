/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies planes, and fills them with one value. The second axis of a launch is
 * the row.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group */

#include "lib/prelude.cl"
#include "copy/args.h"

KERNEL (GROUP, 1)
void
copy_rows (const global uchar *restrict src, global uchar *restrict dst,
    ClfCopyArgs a)
{
  const global uchar *from = ROW (src, a.src, get_global_id (1));
  global uchar *to = ROW (dst, a.dst, get_global_id (1));
  const int first = get_global_id (0);
  const int items = get_global_size (0);
  int copied = 0;

#if CPU_SHAPE
  typedef uchar block __attribute__ ((ext_vector_type (32), aligned (1)));
  for (; copied + 32 <= a.width; copied += 32)
    *(global block *) (to + copied) = *(const global block *) (from + copied);
#else
  const uint misalignment = (uint) (size_t) from | (uint) (size_t) to;
  if (misalignment % 16 == 0) {
    for (int i = first; i < a.width / 16; i += items)
      ((global uint4 *) to)[i] = ((const global uint4 *) from)[i];
    copied = a.width & ~15;
  } else if (misalignment % 4 == 0) {
    for (int i = first; i < a.width / 4; i += items)
      ((global uint *) to)[i] = ((const global uint *) from)[i];
    copied = a.width & ~3;
  }
#endif
  for (int i = copied + first; i < a.width; i += items)
    to[i] = from[i];
}

KERNEL (GROUP, 1)
void
fill_plane (const global uchar *unused, global uchar *dst, ClfCopyArgs a)
{
  global uchar *row = ROW (dst, a.dst, get_global_id (1));

  for (int x = get_global_id (0); x < a.width; x += get_global_size (0))
    store_sample (row, x * a.step, SWAP (a.value));
}

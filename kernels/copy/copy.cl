/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies the planes that a filter leaves alone, and fills those that it sets to
 * one value. The second axis of a launch is the row, and the work-items along
 * the first share that row.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group */

#include "lib/prelude.cl"
#include "copy/args.h"

/* A CPU has one work-item for each row. A constant lets its compiler vectorise
 * the loops. */
#define ROW_ITEMS (CPU_SHAPE ? 1 : (int) get_global_size (0))

KERNEL (GROUP, 1)
void
copy_rows (const global uchar *restrict src, global uchar *restrict dst,
    ClfCopyArgs a)
{
  const global uchar *from = ROW (src, a.src, get_global_id (1));
  global uchar *to = ROW (dst, a.dst, get_global_id (1));

  for (int i = get_global_id (0); i < a.width; i += ROW_ITEMS)
    to[i] = from[i];
}

/* This takes the same buffers as copy_rows(), so that the host launches both
 * alike. */
KERNEL (GROUP, 1)
void
fill_plane (const global uchar *unused, global uchar *dst, ClfCopyArgs a)
{
  global uchar *row = ROW (dst, a.dst, get_global_id (1));

  for (int x = get_global_id (0); x < a.width; x += ROW_ITEMS)
    store_sample (row, x * a.step, SWAP (a.value));
}

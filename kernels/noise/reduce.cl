/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Adds up vectors across a work-group. */

#pragma once

#include "lib/prelude.cl"

/* Returns the sum of `part` over the first `count` work-items: 1, or a multiple
 * of 16 up to 256. `parts` has room for as many. */
INLINE float16
sum_over_items (local float16 *parts, float16 part, const int count)
{
  if (count == 1)
    return part;

  const int item = get_local_id (0);
  local float *column = (local float *) parts + item;
  GROUP_SYNC ();
  if (item < count)
    parts[item] = part;
  GROUP_SYNC ();
  if (item < count) {
    float sum = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
      sum += column[i * count];
    *column = sum;
  }
  GROUP_SYNC ();
  if (count > 16) {
    if (item < 16) {
      float sum = 0;
      UNROLL
      for (int i = 0; i < count / 16; i++)
        sum += column[16 * i];
      *column = sum;
    }
    GROUP_SYNC ();
  }
  return parts[0];
}

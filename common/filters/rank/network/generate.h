/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Generates selection networks: straight-line OpenCL C that finds one rank in
 * each window of a tile, and sorts what the windows share only once. */

#pragma once

#include "filters/window.h"

typedef struct {
  ClfWindowArgs window;
  guint tile_width, tile_height;
  guint percentile;
  /* Unless this is 0, there is also a network for holes, whose tile has this
   * height. If it counts them, its window has at most 255 samples. */
  guint holes_height;
  /* The code for the tile's upper half runs again, upside down, for its lower
   * half. That halves the code of a large network. */
  gboolean folded;
  /* Where both the minimum and the maximum of two keys are needed, this many
   * in eight of the maxima are the keys' sum less their minimum. */
  guint derived;
} ClfNetwork;

/* Writes run_network(), and run_network_with_holes() if that is wanted. The
 * program that they are appended to defines:
 *   wire                    the type of a key, or of several at once
 *   IN (x, y)               the key at (x, y) from the first window's centre
 *   OUT (x, y, key)         gives the result of the window at (x, y)
 *   LO (a, b), HI (a, b)    the minimum and the maximum
 * and for holes:
 *   IS_HOLE (key)           a mask, with all bits set for a hole
 *   CHOOSE (mask, a, b)     b where the mask is set, and a elsewhere
 *   LOWERED (key, mask)     0 where the mask is set, and the key elsewhere
 *   wanted_candidate (sum)  a window's rank, from the sum of its masks
 *   RANK_BIT (rank, bit)    a mask of whether that bit of the rank is set
 * and for derived maxima:
 *   HI_GIVEN_LO (a, b, low) what HI is, from what LO gave
 * and for a folded network:
 *   FOR_BOTH_HALVES         the head of the loop over the two halves
 *   OUT_OF_HALF             what OUT is, inside that loop */
void clf_network_write (const ClfNetwork *network, GString *text);

/* Returns whether the network for holes balances them: it gives every second
 * hole the lowest key and leaves the others the highest, which keeps a median
 * in the middle. For other percentiles it counts the holes, and picks the rank
 * by that. */
gboolean clf_network_balances (guint percentile);

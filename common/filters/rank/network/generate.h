/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Generates selection networks: straight-line OpenCL C that finds one rank in
 * each window of a tile, and sorts what the windows share only once. */

#pragma once

#include "filters/window.h"

typedef struct {
  ClfWindowArgs window;
  guint tile_width, tile_height;
  guint percentile;
  /* Of every eight maxima, this many are computed from their minima. */
  guint derived_share;
  /* Unless this is 0, there is also a network for holes, whose tile has this
   * height. If it counts them, its window has at most 255 samples. */
  guint holes_height;
  /* The code for the tile's upper half runs again, mirrored, for its lower one.
   */
  gboolean folded;
} ClfNetwork;

/* Writes run_network(), and perhaps run_network_with_holes(), in terms of the
 * macros in kernels/rank/gpu/network.cl and its CPU twin. */
void clf_network_write (const ClfNetwork *network, GString *text);

/* Returns whether the network for holes sorts every second hole to the low end.
 * If not, it passes their count to wanted_candidate(). */
gboolean clf_network_balances (guint percentile);

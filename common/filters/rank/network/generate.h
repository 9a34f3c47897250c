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
   * height. Its window has at most 255 samples. */
  guint holes_height;
} ClfNetwork;

/* Writes run_network(), and perhaps run_network_with_holes(), in terms of the
 * macros in kernels/rank/gpu/network.cl and its CPU twin. */
void clf_network_write (const ClfNetwork *network, GString *text);

/* Returns whether the network for holes sorts every other hole to the low end.
 * It then passes wanted_candidate() their imbalance rather than their count. */
gboolean clf_network_balances (const ClfWindowArgs *window, guint percentile);

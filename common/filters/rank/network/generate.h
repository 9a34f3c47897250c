/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Generates selection networks: straight-line OpenCL C that finds one rank in
 * each window of a tile, and sorts what the windows share only once. */

#pragma once

#include "filters/window.h"

typedef struct {
  ClfWindowArgs window;
  guint tile_width, tile_height;
  guint percentile;
  /* In eighths, the comparisons whose maximum is derived from their minimum. */
  guint derived_share;
  /* Unless 0, also write select_among_holes() for a tile of this height. That
   * takes windows of at most 255 samples. */
  guint holes_height;
} ClfNetwork;

/* Writes select_plain() in terms of the macros of kernels/network_*.cl. */
void clf_network_write (const ClfNetwork *network, GString *text);

/* Whether select_among_holes() passes rank_given() the imbalance of a window's
 * holes rather than their count. */
gboolean clf_network_balances (const ClfWindowArgs *window, guint percentile);

/* f such that n * f >> 16 is the rank among n samples, for all n <= size. */
guint clf_network_rank_factor (guint size, guint percentile);

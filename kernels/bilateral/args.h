/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for the bilateral filter. */

#pragma once

#include "lib/args.h"

typedef struct {
  ClfChannels planes;
  ClfWindowArgs window;
  cl_float space_x, space_y; /* log2 of the weight one pixel away */
  cl_float sigma_range;
  cl_int noise_set; /* if not negative, its sigma scales sigma_range */
  cl_uint has_holes, fill_holes;
  cl_int tile_width, tile_height, tiles_x, n_tiles, pitch;
  cl_uint slab_bytes;
} ClfBilateralArgs;

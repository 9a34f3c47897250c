/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the arguments and the tile sizes of the bilateral filter, for both
 * its kernels and the host. */

#pragma once

#include "lib/args.h"

/* On a GPU each work-item makes `outputs` pixels, and those of a work-group
 * form a tile. */
#define CLF_BILATERAL_TILE_WIDTH 32
#define CLF_BILATERAL_TILE_HEIGHT(group, outputs) \
  ((group) / CLF_BILATERAL_TILE_WIDTH * (outputs))

/* On a CPU, one vector has this many pixels of a row. */
#define CLF_BILATERAL_VECTOR 16

typedef struct {
  ClfChannels planes;
  ClfWindowArgs window;
  cl_float space_x, space_y; /* log2 of the weight one pixel away */
  /* With an automatic range, this counts sigmas of the noise. */
  cl_float sigma_range;
  /* This is the index of the first channel's ClfNoiseLevel, or -1 if the range
   * is stated. */
  cl_int noise_index;
  cl_uint has_holes, fill_holes;

  /* On a GPU, a launch starts at this pixel. */
  cl_int left, top;

  /* On a CPU, each work-group has scratch memory for one tile and its halo. */
  cl_int tile_width, tile_height, tiles_x, n_tiles;
  cl_int pitch; /* floats from one row of the scratch memory to the next */
  cl_uint worker_bytes;
} ClfBilateralArgs;

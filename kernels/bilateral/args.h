/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for the bilateral filter. */

#pragma once

#include "lib/args.h"

/* On a GPU each work-item makes `outputs` pixels, and those of a work-group
 * form a tile. */
#define CLF_BILATERAL_TILE_WIDTH 32
#define CLF_BILATERAL_TILE_HEIGHT(group, outputs) \
  ((group) / CLF_BILATERAL_TILE_WIDTH * (outputs))

/* The code for such a window is unrolled in full. */
#define CLF_BILATERAL_IS_SMALL(rx, ry) ((2 * (rx) + 1) * (2 * (ry) + 1) <= 25)

/* On a CPU a worker makes up to this many pixels of a row at a time. */
#define CLF_BILATERAL_CPU_RUN 32

typedef struct {
  ClfChannels planes;
  ClfWindowArgs window;
  cl_float space_x, space_y; /* log2 of the weight one pixel away */
  cl_float sigma_range;
  cl_int first_level; /* If this is not negative, the noise scales the range. */
  cl_uint has_holes, fill_holes;

  /* On a GPU, a launch starts at this pixel. */
  cl_int left, top;

  /* On a CPU, each worker has scratch memory for one tile and its margins. */
  cl_int tile_width, tile_height, tiles_x, n_tiles;
  cl_int pitch; /* floats from one row of the scratch memory to the next */
  cl_uint worker_bytes;
} ClfBilateralArgs;

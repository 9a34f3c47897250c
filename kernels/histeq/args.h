/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for equalising.
 *
 * A level is what gets counted and mapped: a sample's code, an RGB pixel's
 * luma, or a float's place in its range. A mapping is the memory that lasts
 * from one frame to the next. */

#pragma once

#include "lib/args.h"

/* The global mapping has a float for each level, which smoothing works on. The
 * table that pixels go through follows, with 16 bits for each level. */
#define CLF_GLOBAL_TABLE_OFFSET(n_levels) ((n_levels) * sizeof (cl_float))
#define CLF_GLOBAL_MAPPING_BYTES(n_levels) \
  (CLF_GLOBAL_TABLE_OFFSET (n_levels) + (n_levels) * sizeof (cl_ushort))

#define CLF_TILE_BINS 256
#define CLF_TILE_EDGES (CLF_TILE_BINS + 1)

/* CLAHE's mapping is an array of float4, which has these parts. */
enum {
  /* x is the level at the first bin's lower edge, and y is the number of bins
   * to a level. z and w are the ends of the range that the bins span. */
  CLF_CLAHE_BINS,
  CLF_CLAHE_PREVIOUS_BINS,
  /* The levels from x to y share the counts that the clip limit cuts off. */
  CLF_CLAHE_SHARING_LEVELS,
  /* Each tile has a float for each edge of a bin: the level that it maps to. */
  CLF_CLAHE_TILES,
};

/* The cells follow. A cell is the area between the centres of four tiles. For
 * each edge it has their four values, in at most one float4. */
#define CLF_CLAHE_CELLS(tiles_x, tiles_y) \
  (CLF_CLAHE_TILES + ((tiles_x) * (tiles_y) *CLF_TILE_EDGES + 3) / 4)
#define CLF_CLAHE_MAPPING_BYTES(tiles_x, tiles_y) \
  (sizeof (cl_float4) * \
      (CLF_CLAHE_CELLS (tiles_x, tiles_y) + \
          ((tiles_x) + 1) * ((tiles_y) + 1) * CLF_TILE_EDGES))

/* The clip limit is a fixed-point number with this many bits of fraction. */
#define CLF_CLIP_LIMIT_BITS 16

typedef struct {
  ClfChannels planes;
  /* A float's level is (value * scale - origin) / unit. The scale is a power of
   * two, which keeps the other terms from overflowing or vanishing. */
  cl_float scale, inverse_scale, origin, unit;
  cl_int n_levels;
  cl_int first_valid, last_valid; /* levels */
  cl_int black, white; /* the levels that the output spans */
  cl_int left, top; /* of the first tile; the global method has only one */
  cl_int tile_width, tile_height, tiles_x, tiles_y;
  cl_uint use_cdf;
  cl_uint clip_limit; /* in mean bins; 0 is no limit */
  cl_uint finds_range; /* CLAHE's bins follow the levels in use. */
  cl_float input_weight, history_weight;
} ClfHisteqArgs;

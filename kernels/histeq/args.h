/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for equalising.
 *
 * A level is what gets counted and mapped: a sample's code, an RGB pixel's
 * luma, or a float's place in its range. A survey is what the kernels find out
 * about one frame's levels. A mapping is the memory that lasts from one frame
 * to the next. It holds the survey too, as a launch costs more for each buffer.
 */

#pragma once

#include "lib/args.h"

#define CLF_MAX_LEVELS 65536

/* A work-group takes a block of levels. The block is small where that gives
 * each work-item one level. */
#define CLF_BLOCK_LEVELS 1024
#define CLF_SMALL_BLOCK_LEVELS 256
#define CLF_MAX_BLOCKS (CLF_MAX_LEVELS / CLF_SMALL_BLOCK_LEVELS)

/* At most this many work-groups share the counting of a tile. */
#define CLF_MAX_SLICES 1024

#define CLF_QUANTILES 32
#define CLF_TILE_BINS 256
#define CLF_TILE_EDGES (CLF_TILE_BINS + 1)

/* The counts of a tile's bins come in runs of this many, and take turns with
 * those of at least seven other tiles. One more run counts work-groups. */
#define CLF_COUNT_RUN 8
#define CLF_COUNT_PITCH(n_tiles) ((n_tiles) > 8 ? (n_tiles) : 8)
#define CLF_COUNTS(n_bins, n_tiles) \
  (((n_bins) + CLF_COUNT_RUN) * CLF_COUNT_PITCH (n_tiles))

/* The clip limit is a fixed-point number with this many bits of fraction. */
#define CLF_CLIP_LIMIT_BITS 16

/* These are the running sums of a number that each level has. They start afresh
 * in each block, and are not written in a block whose total is 0. */
typedef struct {
  cl_uint totals[CLF_MAX_BLOCKS];
  cl_uint running[CLF_MAX_LEVELS];
} ClfLevelSums;

typedef struct {
  ClfLevelSums counts, clipped_counts, share_steps, stretch_steps;
  cl_int first_levels[CLF_MAX_BLOCKS]; /* in use, if a block has any */

  /* quantiles.cl explains these. */
  cl_float narrowness;
  cl_int shift, first_level;
  cl_uint n_pixels;

  /* curves.cl explains these. */
  cl_float share[CLF_MAX_LEVELS], stretch[CLF_MAX_LEVELS];

  /* This is where each edge of a bin lies among the previous frame's edges. */
  cl_float past_edges[CLF_TILE_EDGES];
} ClfSurvey;

/* What has two copies is written to them in turn, so that the other one holds
 * the previous frame's. */
typedef struct {
  /* Pixels go through this, which has 8 or 16 bits for each level. It gives the
   * global method's result, or a place among CLAHE's bins. */
  cl_uint table[CLF_MAX_LEVELS / 2];
  /* This is the same before rounding, which smoothing works on. */
  cl_float curves[2][CLF_MAX_LEVELS];
  cl_int edges[2][CLF_TILE_EDGES]; /* the first level of each bin */
  cl_uint bins[CLF_MAX_LEVELS / 4]; /* CLAHE's, in a byte for each level */
  cl_int quantiles[2][CLF_QUANTILES];
  cl_uint has_uneven_bins;
  cl_int next_slice; /* of the frame, while a CPU counts it */
  ClfSurvey survey;
  cl_int padding[3]; /* to a whole float4 */
} ClfHisteqMapping;

/* CLAHE's tiles follow. Each has a float for each edge of a bin: the level that
 * it maps to. Then come the cells, this many float4 after the first tile. A
 * cell is the area between the centres of four tiles. For each edge it has
 * their four values, in at most one float4. */
#define CLF_CLAHE_CELLS(tiles_x, tiles_y) \
  (((tiles_x) * (tiles_y) *CLF_TILE_EDGES + 3) / 4)
#define CLF_CLAHE_BYTES(tiles_x, tiles_y) \
  (sizeof (cl_float4) * \
      (CLF_CLAHE_CELLS (tiles_x, tiles_y) + \
          ((tiles_x) + 1) * ((tiles_y) + 1) * CLF_TILE_EDGES))

typedef struct {
  ClfChannels planes;
  /* A float's level is (value * scale - origin) / unit. The scale is a power of
   * two, which keeps the other terms from overflowing or vanishing. */
  cl_float scale, inverse_scale, origin, unit;
  cl_int first_valid, last_valid; /* levels */
  cl_int black, white; /* the levels that the output spans */
  cl_int left, top; /* of the first tile; the global method has only one */
  cl_int tile_width, tile_height, tiles_x, tiles_y;
  cl_int n_copies; /* of the counts of all levels, which add up */
  cl_int
      n_bands; /* that have work-groups of their own; see deep_histogram.cl */
  cl_int region_height; /* that a work-group maps */
  cl_uint is_surveyed, makes_curves;
  cl_uint is_clahe, use_cdf, scales_chroma;
  cl_uint clip_limit; /* in mean bins; 0 is no limit */
  cl_uint turn; /* which of a mapping's two copies is this frame's */
  cl_uint follows_shift; /* The previous frame has left its quantiles. */
  cl_float linearity, input_weight, history_weight;
} ClfHisteqArgs;

typedef struct {
  ClfChannels luma, chroma;
  cl_float black, white, neutral;
  cl_float chroma_range; /* from the lowest legal code to the highest */
} ClfChromaArgs;

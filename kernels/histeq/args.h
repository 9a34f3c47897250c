/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for equalising.
 *
 * A tile is an area whose pixels are counted together. CLAHE has a grid of
 * them, and the global method has one. A slice is the part of a tile that one
 * work-group counts. A target is the level that a level or a pixel maps to. */

#pragma once

#include "gain_control/args.h"

#define CLF_MAX_SLICES 1024

/* Atomics on neighbouring addresses wait for each other. So the shared counts
 * of a tile come in chunks, which take turns in memory with those of at least
 * seven other tiles. One more chunk counts the tile's work-groups. */
#define CLF_COUNT_CHUNK 8
#define CLF_COUNT_PITCH(n_tiles) ((n_tiles) > 8 ? (n_tiles) : 8)
#define CLF_COUNTS(n_bins, n_tiles) \
  (((n_bins) + CLF_COUNT_CHUNK) * CLF_COUNT_PITCH (n_tiles))

/* The clip limit is a fixed-point number with this many bits of fraction. */
#define CLF_CLIP_LIMIT_BITS 16

/* Smoothing fades out as a change grows from small to large; see targets.cl. */
#define CLF_SMALL_CHANGE 0.125f
#define CLF_LARGE_CHANGE 0.25f
#define CLF_ERROR_WEIGHT 1.5f

/* `keep-lit` divides a frame into square patches, at most this many each way,
 * and samples each of them CLF_PATCH_SAMPLES times each way. */
#define CLF_MAX_PATCHES 48
#define CLF_PATCH_SAMPLES 8

/* A mapping is the memory that lasts from one frame to the next. It is one
 * buffer, because each further one makes a launch slower. */
typedef struct {
  ClfGain gain; /* first, so that the gain control can take the same buffer */

  /* These belong to the global method. Frames take turns with the two copies of
   * the targets, so that smoothing finds the previous frame's. The table has
   * the same after `strength` and rounding, in 8 or 16 bits for each level. */
  ClfLevelSums clipped_counts;
  cl_float targets[2][CLF_MAX_LEVELS];
  cl_uint table[CLF_MAX_LEVELS / 2];

  /* These belong to `keep-lit`, and count in levels above black. A patch has
   * its surroundings in the low 16 bits, and those of the next in the high
   * ones. */
  cl_uint patch_means[CLF_MAX_PATCHES][CLF_MAX_PATCHES];
  cl_uint surroundings[CLF_MAX_PATCHES + 1][CLF_MAX_PATCHES];

  cl_int next_slice; /* of the frame, while a CPU counts it */
} ClfHisteqMapping;

/* CLAHE's tables and cells follow in the same buffer, at these offsets in
 * float4. A tile's table has the target of each edge as a float. A cell is the
 * area between the centres of four tiles. For each edge it has the targets of
 * those four, in at most one float4. */
#define CLF_CLAHE_TABLES ((cl_uint) sizeof (ClfHisteqMapping) / 16 + 1)
#define CLF_CLAHE_CELLS(tiles_x, tiles_y) \
  (CLF_CLAHE_TABLES + ((tiles_x) * (tiles_y) *CLF_TILE_EDGES + 3) / 4)
#define CLF_CLAHE_END(tiles_x, tiles_y) \
  (CLF_CLAHE_CELLS (tiles_x, tiles_y) + \
      ((tiles_x) + 1) * ((tiles_y) + 1) * CLF_TILE_EDGES)

typedef struct {
  ClfChannels planes;
  /* A float's level is (value * scale - origin) * levels_per_unit. The scale is
   * a power of two that keeps the other terms from overflowing or vanishing. */
  cl_float scale, inverse_scale, origin, levels_per_unit, units_per_level;
  cl_int first_valid, last_valid; /* levels */
  cl_int black, white; /* the levels that the output spans */
  cl_int left, top; /* of the first tile */
  cl_int tile_width, tile_height, tiles_x, tiles_y;
  cl_int patch_size, patches_x, patches_y;
  cl_int patches_per_pixel; /* with 24 bits of fraction */
  cl_int n_copies; /* of the counts of all levels, which add up */
  cl_int rows_per_group; /* while the mapping is applied */
  cl_uint uses_gain; /* The gain control runs after the levels are counted. */
  cl_uint is_clahe, use_cdf, scales_chroma, is_pq;
  cl_uint clip_limit; /* in mean bins; 0 is no limit */
  cl_uint turn; /* which of two copies is this frame's */
  cl_float linearity, keep_lit, input_weight, history_weight;
} ClfHisteqArgs;

typedef struct {
  ClfChannels luma, chroma;
  cl_float black, white, neutral;
  cl_float chroma_range; /* from the lowest legal code to the highest */
  cl_float luma_per_chroma; /* the ratio of their legal ranges */
  cl_float last_valid; /* Higher luma is one of HDR's highlights, and stays. */
  cl_uint is_pq;
} ClfChromaArgs;

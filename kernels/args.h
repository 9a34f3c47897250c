/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The kernels' arguments. The host and the kernels both read this file, so it
 * holds only 32-bit members, which the two lay out alike. */

#ifndef CLF_ARGS_H
#define CLF_ARGS_H

#ifdef __OPENCL_VERSION__
typedef int cl_int;
typedef uint cl_uint;
typedef float cl_float;
enum { CLF_SHAPE_BOX, CLF_SHAPE_CROSS, CLF_SHAPE_DISK };
enum { CLF_BORDER_REPLICATE, CLF_BORDER_MIRROR, CLF_BORDER_CONSTANT };
#else
#include <CL/cl.h>
#endif

/* Where a plane's rows are, in bytes. */
typedef struct {
  cl_uint offset;
  cl_int stride;
} ClfRows;

typedef struct {
  cl_int rx, ry;
  cl_uint shape, border;
  cl_uint border_sample;
} ClfWindowArgs;

typedef struct {
  ClfRows src, dst;
  cl_int width, step;
  cl_uint value;
} ClfCopyArgs;

/* What becomes of a window's result on its way out. */
enum {
  CLF_FINISH_NONE,
  CLF_FINISH_HOLES, /* all that follow see to holes too */
  CLF_FINISH_THRESHOLD,
  CLF_FINISH_MINUS_OTHER,
  CLF_FINISH_MINUS_ORIGINAL,
  CLF_FINISH_FROM_ORIGINAL,
};

enum { CLF_PICK_LOW, CLF_PICK_HIGH, CLF_PICK_BOTH };

#define CLF_RANK_SHIFT 47

/* Of the CPU's vectors of keys, and of a slab in minmax_cpu.cl. */
#define CLF_VECTOR_BYTES 32
#define CLF_WORK_ROWS 10

/* The work of one work-item in bricks_gpu.cl. */
#define CLF_PAD_ROWS 8
#define CLF_COVER_COLUMNS 4
#define CLF_COVER_ROWS 2

/* One pass of a median, minimum or maximum over interleaved components. */
typedef struct {
  ClfRows src, dst;
  ClfRows original; /* the filter's input */
  ClfRows other; /* the minimum, when both extremes are wanted */
  cl_int width, height, step;
  cl_int row_samples; /* the last pixel may lack some */
  cl_uint lanes; /* the samples of a pixel to filter, one bit each */
  cl_uint keep_dst; /* the other lanes come from `dst`, not `original` */
  ClfWindowArgs window;
  cl_uint window_size; /* in samples */
  cl_uint valid_min, valid_max; /* ordinals */
  cl_uint pick; /* the end that ranks count from */
  cl_uint rank_high, rank_low; /* rank = count * this >> CLF_RANK_SHIFT */
  cl_uint finish, fill_holes;
  cl_uint threshold, black, white;
  /* How the work is cut up. */
  cl_int tile_width, tile_height, tiles_x;
  cl_int first_tile, n_tiles;
  cl_int pitch, run;
  cl_uint slab_bytes;
  cl_int brick_rx, brick_ry;
  cl_uint one; /* which the compiler cannot see to be 1 */
} ClfOrderArgs;

/* Up to three components that are filtered together. */
typedef struct {
  ClfRows src[3], dst[3];
  cl_int width, height, step;
  cl_float valid_min, valid_max, max_code;
} ClfChannels;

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

#define CLF_TILE_BINS 256

typedef struct {
  ClfChannels planes;
  cl_float origin, unit; /* of the levels of float samples */
  cl_int n_levels;
  cl_int first_valid, last_valid; /* levels */
  cl_int black, white; /* the levels that the output spans */
  cl_int left, top; /* of the first tile; the global method has only one */
  cl_int tile_width, tile_height, tiles_x, tiles_y;
  cl_uint use_cdf;
  cl_uint clip_limit; /* in 65,536ths of the mean bin */
  cl_uint finds_range;
  cl_float input_weight, history_weight;
} ClfHisteqArgs;

#define CLF_NOISE_SETS 2 /* chroma is the second */
#define CLF_NOISE_BANDS 8

/* What the device knows of the noise. */
typedef struct {
  cl_float sigma;
  cl_float variance[CLF_NOISE_BANDS]; /* from black to white */
  cl_float spectrum[15]; /* scales that, by u + v in an 8x8 DCT */
} ClfNoise;

#define CLF_NOISE_BINS 144
#define CLF_NOISE_SUMS 5

/* Blocks by brightness and by flatness. The last band has them all. */
typedef struct {
  cl_uint blocks[CLF_NOISE_BANDS + 1][CLF_NOISE_BINS];
  cl_uint sums[CLF_NOISE_BANDS + 1][CLF_NOISE_BINS][CLF_NOISE_SUMS];
  cl_uint noiseless_blocks;
} ClfNoiseCounts;

typedef struct {
  ClfChannels planes;
  cl_int set;
  cl_int blocks_x, gap; /* every gap-th block is sampled, along both axes */
  cl_float video_black, video_white;
  cl_float least_weight; /* of this frame against the earlier ones */
} ClfNoiseArgs;

#define CLF_MOTION_BLOCK 16

typedef struct {
  ClfChannels planes;
  cl_int width, height; /* of the working planes: multiples of 8 */
  cl_int log2_sub_x, log2_sub_y;
  cl_int motion_width, motion_height; /* in blocks */
  cl_int noise_set;
  cl_float strength;
  cl_uint has_past, parity;
  /* Bytes into the memory that lasts from frame to frame: */
  cl_uint average, uncertainty[2], miniature[2], vectors[2], mismatches;
  /* and into the memory that does not: */
  cl_uint current, warped, phases, coarse_vectors;
} ClfDenoiseArgs;

#endif

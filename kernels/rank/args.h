/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for medians, minima and
 * maxima. */

#pragma once

#include "lib/args.h"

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

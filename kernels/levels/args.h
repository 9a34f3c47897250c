/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The equaliser and the gain control both work on all the levels of a frame.
 *
 * A level is the whole number by which a pixel is counted and mapped: a gray or
 * luma sample's code, an RGB pixel's luma, or a float in 65,535ths of its
 * range. A block is the run of levels that one work-group takes. */

#pragma once

#include "lib/args.h"

#define CLF_MAX_LEVELS 65536
#define CLF_BLOCK_LEVELS 1024
#define CLF_MAX_BLOCKS (CLF_MAX_LEVELS / CLF_BLOCK_LEVELS)

/* These are the running sums of a number that each level has, such as its count
 * of pixels. They start afresh in each block; see sums.cl. */
typedef struct {
  cl_uint totals[CLF_MAX_BLOCKS];
  cl_uint running[CLF_MAX_LEVELS];
} ClfLevelSums;

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for denoising. */

#pragma once

#include "lib/args.h"

/* Each square of this many pixels has a motion vector. */
#define CLF_MOTION_BLOCK 16

/* The coarse search finds one vector for each square of this many pixels. That
 * is 8x8 samples of a thumbnail, which has a quarter of the frame's width. */
#define CLF_COARSE_BLOCK 32

/* This many overlapping DCT blocks cover `size` samples of a work plane. */
#define CLF_DCT_BLOCKS(size) ((size) / 4 + 1)

/* The blocks of one phase do not overlap, so they tile a plane of this size.
 * Each of the four phases has one for the average and one for the output. */
#define CLF_PHASE_SIZE(size) ((size) + 8)
#define CLF_PHASE_PLANES 8

typedef struct {
  ClfChannels planes;
  cl_int width, height; /* of the work planes, in multiples of 8 */
  cl_int log2_sub_x, log2_sub_y;
  cl_int motion_width, motion_height; /* in blocks */
  cl_int noise_set;
  cl_float strength;
  cl_uint past_frames; /* up to 2 */
  cl_uint parity; /* of the frame's number */

  /* These are byte offsets into `past`, which lasts from frame to frame. A pair
   * has the previous frame's, and then this one's. */
  cl_uint average, uncertainty[2], thumbnail[2], vectors[2], mismatches;

  /* These are byte offsets into `work`, which does not last. */
  cl_uint current, warped, phases, coarse_vectors;
} ClfDenoiseArgs;

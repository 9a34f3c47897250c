/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for denoising. */

#pragma once

#include "lib/args.h"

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

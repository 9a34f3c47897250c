/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for measuring noise. */

#pragma once

#include "lib/args.h"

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

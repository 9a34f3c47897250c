/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for measuring noise. */

#pragma once

#include "lib/args.h"

#define CLF_NOISE_BLOCK 8
#define CLF_NOISE_SETS 2 /* Chroma is the second. */
#define CLF_NOISE_BANDS 8 /* of brightness */
#define CLF_NOISE_FREQUENCIES 15 /* the values of u + v in a block's DCT */

/* This is the result for one set. For floats, only `sigma` is in sample units.
 */
typedef struct {
  cl_float sigma;
  cl_float variance[CLF_NOISE_BANDS]; /* from black to white */
  cl_float spectrum[CLF_NOISE_FREQUENCIES]; /* factors for the variance */
} ClfNoise;

#define CLF_NOISE_BINS 144
#define CLF_NOISE_SUMS 5

/* This counts one frame's blocks by brightness and by roughness, and sums their
 * energy at five groups of frequencies. The extra band is for all the blocks.
 */
typedef struct {
  cl_uint blocks[CLF_NOISE_BANDS + 1][CLF_NOISE_BINS];
  cl_uint sums[CLF_NOISE_BANDS + 1][CLF_NOISE_BINS][CLF_NOISE_SUMS];
  cl_uint noiseless_blocks;
  cl_float unit, white; /* for floats; see noise/float_scale.cl */
} ClfNoiseCounts;

typedef struct {
  ClfChannels planes;
  cl_int set, channels;
  cl_int gap; /* Every gap-th block is sampled, along both axes. */
  cl_int blocks_x, blocks_y; /* sampled */
  cl_float video_black, video_white;
  cl_float least_weight; /* of this frame against the earlier ones */
} ClfNoiseArgs;

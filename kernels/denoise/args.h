/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for denoising. */

#pragma once

#include "noise/args.h"

/* A working plane has mirrored samples around the picture, so that no block
 * hangs over its edge. This many come before the picture. That also keeps every
 * grid of blocks off a codec's grid, whose edges they then smooth. */
#define CLF_MARGIN 6
#define CLF_LEAST_MARGIN 4 /* after the picture */

/* Motion is found at a quarter of the size, then at half, then in full. */
#define CLF_MOTION_LEVELS 3

/* This is what is known of each 8x8 cell of a working plane. */
typedef struct {
  cl_float brightness, variance;
  cl_float change; /* the mean squared difference from the last frame */
} ClfCell;

/* The offsets are bytes into the denoiser's memory. */
typedef struct {
  cl_int across, down; /* in cells */
  cl_uint current, reference, vectors;
} ClfLevel;

typedef struct {
  ClfMix mix;
  cl_int across, down; /* in cells */
  cl_int log2_sub_x, log2_sub_y;
  cl_float strength;
  cl_uint past_frames; /* This counts up to 2. */
  cl_int grid; /* which of the overlapping grids of blocks to filter */
  cl_uint current, average, output, warped, cells, uncertainty[2];
  ClfLevel full; /* The first channel's motion serves all the others. */
  ClfLevel level, parent; /* for the motion search */
  cl_int log2_scale, log2_parent_scale;
  cl_uint matches;
  cl_uint row_groups, rows; /* the work-groups that each channel takes */
  cl_int row_group, row, channel; /* A work-group fills in its own place. */
} ClfDenoiseArgs;

/* A GPU idles while a launch starts and ends, so one takes two mixes. The
 * motion search uses only the first. */
typedef struct {
  ClfDenoiseArgs first, second;
} ClfDenoisePair;

#define CLF_DENOISE_GROUPS(args) \
  ((args).row_groups * (args).rows * (args).mix.count)

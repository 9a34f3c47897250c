/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the arguments of the kernels in this folder, for both them and the
 * host. */

#pragma once

#include "rank/args.h"

/* The kernels take a run of this many samples of a row as one vector. */
#define CLF_REFINE_RUN(cpu_shape) ((cpu_shape) ? 16 : 8)

/* A GPU can do so if the run's address is a multiple of this. */
#define CLF_GPU_RUN_ALIGNMENT(sample_bytes) ((sample_bytes) == 1 ? 8 : 16)

/* A work-group of isolated.cl takes this many rows. */
#define CLF_ISOLATED_ROWS CLF_REFINE_RUN (0)

/* A mask of valid samples has this many words on either side of a row. */
#define CLF_MASK_MARGIN(rx) CLF_DIV_UP (rx, 32)

/* snap.cl looks across this many holes in a row. */
#define CLF_SNAP_MAX_HOLES 16
/* A step is level up to this share of the threshold. */
#define CLF_SNAP_LEVEL 0.25f
/* A surface's slope may be this share of the steepest step of the edge, and may
 * change by this share of itself from step to step. */
#define CLF_SNAP_SLOPE 0.25f

typedef struct {
  ClfRankArgs pass; /* Its `pitch` counts the words in a row of the mask. */
  cl_uint least_valid; /* A window needs this many valid samples. */
  cl_uint hole; /* This sample marks a new hole, in the host's byte order. */
  cl_uint holes_only;
  cl_uint restores_valid; /* The filter has changed valid samples that stay. */
} ClfSparseArgs;

typedef struct {
  ClfRankArgs pass; /* Its `src` is the filter's result. */
  cl_float threshold;

  /* These locate the four pixels that touch a sample in the picture. In a Bayer
   * mosaic they have other colours, and so belong to other planes. The pixels
   * above and below a sample of row y are in rows y + `above` and y + `below`
   * of the `adjacent` rows. Outside a mosaic, those are the sample's own plane.
   */
  ClfRows adjacent_result, adjacent_original;
  cl_int adjacent_height, above, below;
  cl_int whole_row; /* the samples in a row, with those of the other colour */
  cl_int beside; /* the samples from one pixel of the picture to the next */
} ClfIsolatedArgs;

typedef struct {
  ClfRankArgs pass;
  cl_float threshold;
} ClfSnapArgs;

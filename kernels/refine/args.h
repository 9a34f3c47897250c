/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share this layout for refining a filter's result. */

#pragma once

#include "rank/args.h"

/* A work-item takes this many samples of a row. */
#define CLF_REFINE_RUN(cpu_shape) ((cpu_shape) ? 1024 : 4)

typedef struct {
  ClfRankArgs pass; /* Its `src` is the filter's result. */
  cl_uint holes_only;
  cl_uint least_valid; /* A window needs this many valid samples. */
  cl_uint hole; /* This is the ordinal that marks a new hole. */
  cl_int band_height; /* Each band of rows counts from its own top. */

  cl_uint isolated;
  cl_float threshold;
  /* In a mosaic, the pixels around a sample are of other colours. Those above
   * and below lie in these rows, at `above` and `below` from its own. */
  ClfRows cross_result, cross_original;
  cl_int cross_height, above, below;
  cl_int whole_row; /* samples, with those of the other colour */
  cl_int beside; /* samples to the next pixel of the picture */
} ClfRefineArgs;

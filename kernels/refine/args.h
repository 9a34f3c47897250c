/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the arguments of refine.cl, for both it and the host. */

#pragma once

#include "rank/args.h"

/* A work-item takes a run of this many samples of a row. */
#define CLF_REFINE_RUN(cpu_shape) ((cpu_shape) ? 1024 : 4)

typedef struct {
  ClfRankArgs pass; /* Its `src` is the filter's result. */
  cl_uint holes_only;
  cl_uint least_valid; /* A window needs this many valid samples. */
  cl_uint hole; /* This is the ordinal that marks a new hole. */
  cl_int band_height; /* in rows; see count_columns() */

  cl_uint isolated;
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
} ClfRefineArgs;

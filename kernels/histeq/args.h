/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for equalising. */

#pragma once

#include "lib/args.h"

#define CLF_TILE_BINS 256

typedef struct {
  ClfChannels planes;
  cl_float origin, unit; /* of the levels of float samples */
  cl_int n_levels;
  cl_int first_valid, last_valid; /* levels */
  cl_int black, white; /* the levels that the output spans */
  cl_int left, top; /* of the first tile; the global method has only one */
  cl_int tile_width, tile_height, tiles_x, tiles_y;
  cl_uint use_cdf;
  cl_uint clip_limit; /* in 65,536ths of the mean bin */
  cl_uint finds_range;
  cl_float input_weight, history_weight;
} ClfHisteqArgs;

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host, the gain control's kernels and the equaliser's share these layouts.
 * docs/equalising.md states the method and defines its words. */

#pragma once

#include "levels/args.h"

#define CLF_QUANTILES 32

/* Each of CLAHE's tiles has this many bins. An edge is the start of a bin, or
 * the end of the last one. */
#define CLF_TILE_BINS 256
#define CLF_TILE_EDGES (CLF_TILE_BINS + 1)

/* This lasts from one frame to the next. Frames take turns with the two copies
 * of a member, so that the other copy holds the previous frame's. */
typedef struct {
  /* The equaliser counts the frame's pixels into this. */
  ClfLevelSums counts;

  /* Only the gain control uses these. */
  ClfLevelSums share_steps, stretch_steps;
  cl_int quantiles[2][CLF_QUANTILES];
  cl_int darkest; /* level in use */
  cl_float bin_curves[2][CLF_MAX_LEVELS];

  /* These are its results; see scene.cl and curves.cl. */
  cl_int shift;
  cl_float narrowness;
  cl_float share[CLF_MAX_LEVELS], stretch[CLF_MAX_LEVELS];

  /* These are its results for CLAHE on deep gray frames; see bins.cl. */
  cl_int edges[2][CLF_TILE_EDGES];
  cl_float past_edges[CLF_TILE_EDGES];
  cl_uint has_uneven_bins;
  cl_uint places[CLF_MAX_LEVELS / 2]; /* 16 bits for each level */
} ClfGain;

typedef struct {
  cl_int black, white; /* the levels that the output spans */
  cl_uint is_clahe;
  cl_uint needs_stretch;
  cl_uint turn; /* which of two copies is this frame's */
  cl_uint follows_shift; /* The previous frame has left its quantiles. */
  cl_float history_weight;
} ClfGainArgs;

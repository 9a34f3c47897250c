/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host, the gain control's kernels and the equaliser's share these layouts.
 * docs/equalising.md states the method and defines its words. */

#pragma once

#include "levels/args.h"

#define CLF_QUANTILES 32

/* Quantiles, and distances between them, count in these parts of a level. */
#define CLF_QUANTILE_PARTS 256

/* Each of CLAHE's tiles has this many bins. An edge is the start of a bin, or
 * the end of the last one. */
#define CLF_TILE_BINS 256
#define CLF_TILE_EDGES (CLF_TILE_BINS + 1)

/* `keep-lit` measures the light in this many bands from black to white. */
#define CLF_LIGHT_BANDS 32

/* It aims to lift the mean dark shade by this multiple of itself. For that, all
 * shades lose one part of their contrast, and those below mid-gray at most a
 * further one. The pixels that are not dark lose at most the last, on average.
 */
#define CLF_SHADOW_LIFT 3.4f
#define CLF_EVEN_LOSS 0.13f
#define CLF_LOWER_LOSS 0.45f
#define CLF_SUBJECT_LOSS 0.35f

/* This describes the curve for the shadows; see light.cl. */
typedef struct {
  cl_float lit; /* 0 to 1: how far the scene has a lit part */
  cl_float loss, lower_loss, knee;
} ClfLight;

/* This lasts from one frame to the next. Frames take turns with the two copies
 * of a member, so that the other copy holds the previous frame's. */
typedef struct {
  /* The equaliser counts the frame's pixels into this. */
  ClfLevelSums counts;

  /* Only the gain control uses these. */
  ClfLevelSums share_steps, stretch_steps;
  cl_int darkest; /* level in use */
  cl_float bin_curves[2][CLF_MAX_LEVELS];

  /* These are its results; see scene.cl, light.cl and curves.cl. */
  cl_int quantiles[2][CLF_QUANTILES];
  ClfLight light;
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
  cl_uint needs_light, is_pq;
  cl_float most_gain; /* of the shadows, and over 1 */
} ClfGainArgs;

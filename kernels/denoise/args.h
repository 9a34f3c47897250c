/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for denoising. */

#pragma once

#include "denoise/constants.h"
#include "lib/args.h"

/* All state lies in one buffer. Offsets into it count this many bytes, which
 * starts each part on a cache line. */
#define CLF_OFFSET_UNIT 128

/* A work-group that finds a change stores the frame's number in one of this
 * many places, an offset apart. A GPU would queue the stores to a single one.
 */
#define CLF_CHANGE_MARKS 8

/* The rows of the networks' layers lie in one buffer, in this order. */
enum {
  CLF_DESCRIBE_1,
  CLF_DESCRIBE_2 = CLF_DESCRIBE_1 + CLF_DESCRIBE_INPUTS + 1,
  CLF_DECIDE_1 = CLF_DESCRIBE_2 + CLF_UNITS + 1,
  CLF_DECIDE_2 = CLF_DECIDE_1 + CLF_DECIDE_INPUTS + 1,
  CLF_DECIDE_3 = CLF_DECIDE_2 + CLF_UNITS + 1,
  CLF_LAYER_ROWS = CLF_DECIDE_3 + CLF_UNITS + 1
};

/* Up to four planes, and how they are mixed into as many channels. The sites of
 * a mosaic can be a sample smaller than its first. */
typedef struct {
  ClfRows src[4], dst[4];
  cl_int widths[4], heights[4];
  cl_int count, step;
  cl_uint mixing;
  cl_uint colours; /* Each channel that is a difference of colours has a bit. */
  cl_float max_code;
} ClfMix;

/* This is what is known of each 8x8 cell of a channel. */
typedef struct {
  /* This is the average's noise as a share of one frame's, after the filter. */
  cl_float variance;
  cl_float brightness;
  cl_float change; /* the mean squared difference from the last frame */
  cl_float past_variance; /* the variance after the warp */
} ClfCell;

/* This is what is known of each tile of 2x2 cells. Powers are in squared sample
 * units. */
typedef struct {
  /* describe_tiles writes these. */
  cl_float summary[CLF_UNITS];
  cl_float last_noise[CLF_BANDS]; /* log2 of its power, along the motion */
  cl_float step; /* the power of the step, without its outliers */
  cl_float peak; /* the largest squared step of a sample */
  cl_float white; /* the white noise that the frame alone may hold; 0: blank */
  cl_float drift; /* how far its brightness has changed since the last frame */
  cl_float
      followed_step; /* the whole step, or if that is lost, the white noise */
  cl_uint is_explained;

  /* decide_tiles writes these. */
  cl_float per_noise[CLF_BANDS]; /* one over its power */
  cl_float temporal_bias[CLF_BANDS], spatial_bias[CLF_BANDS];
  cl_float memory[CLF_MEMORY];
  cl_float mean_noise; /* its power over all bands */
  cl_float even_step; /* the step that fills the square around the tile */

  cl_float removed; /* the power that the output lacks; bound_tiles writes it */
} ClfTile;

/* This is what is known of a whole channel. It starts with this many parts of
 * 16 means over the sampled tiles. */
#define CLF_OVERVIEW_PARTS 8

typedef struct {
  cl_float summary[CLF_UNITS];
  /* These are the proposals near each knot's brightness, and their weights. */
  cl_float amounts[CLF_KNOTS], weights[CLF_KNOTS];
  cl_float per_shape[64]; /* one over a coefficient's noise within its band */
  cl_float darkest, range; /* of the tiles' brightness */
  cl_float typical_step;
  cl_uint is_followed; /* The motion search has not lost the frame. */
} ClfOverview;

/* This is one level of the motion search's pyramid. */
typedef struct {
  cl_int across, down; /* in cells */
  cl_uint current, reference, vectors;
} ClfLevel;

typedef struct {
  ClfMix mix;
  cl_int across, down; /* in cells; both are even */
  cl_int log2_sub_x, log2_sub_y; /* relative to the first mix */
  cl_float strength, chroma_strength;
  cl_float sigma; /* if the user has stated it */
  cl_uint past_frames; /* This counts up to 2. */
  cl_uint frame_number, has_new_settings;
  cl_int grid; /* which of the overlapping grids of blocks to filter */

  /* These are offsets: of the planes, of the structs above, of the sampled
   * tiles' spectra, and of the marks of change. */
  cl_uint current, past, average, output;
  cl_uint cells, tiles, overviews, spectra, change_marks;

  /* The first channel's motion serves all the others, and its cells give the
   * colours their brightness. */
  ClfLevel full;
  cl_uint guide;

  ClfLevel level, parent; /* for the motion search */
  cl_int log2_scale, log2_parent_scale;
  cl_uint matches;
  cl_uint row_groups, rows; /* the work-groups that each channel takes */
  cl_int row_group, row, channel; /* A work-group fills in its own place. */
  cl_uint is_news; /* The frame is no mere repeat; see frame_args(). */
} ClfDenoiseArgs;

/* A GPU idles while a launch starts and ends, so one takes two mixes. The
 * motion search uses only the first. */
typedef struct {
  ClfDenoiseArgs first, second;
} ClfDenoisePair;

#define CLF_DENOISE_GROUPS(args) \
  ((args).row_groups * (args).rows * (args).mix.count)

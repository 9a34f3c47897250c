/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for the noise model. */

#pragma once

#include "lib/args.h"

enum { CLF_MIX_NONE, CLF_MIX_RGB, CLF_MIX_MOSAIC, CLF_MIX_GREEN_FIRST };

/* Up to four planes, and how they are mixed into as many channels. The sites of
 * a mosaic can be a sample smaller than its first. */
typedef struct {
  ClfRows src[4], dst[4];
  cl_int widths[4], heights[4];
  cl_int count, step;
  cl_int log2_sub_x, log2_sub_y;
  cl_uint mixing;
  cl_int first_model; /* the index of the first channel's ClfNoise */
  cl_uint has_holes;
  cl_float valid_min, valid_max, max_code;
} ClfMix;

#define CLF_PROBE_SIZE 16
#define CLF_MAX_PROBES 512
#define CLF_PROBE_FEATURES 32
#define CLF_NOISE_KNOTS 16

/* A probe is a fixed square of one channel that is watched over time. These are
 * all the probes of a channel. Work-items that take a probe each read what lies
 * side by side, which a GPU does far faster. */
typedef struct {
  cl_float samples[CLF_MAX_PROBES][CLF_PROBE_SIZE * CLF_PROBE_SIZE];
  cl_float last_change[CLF_MAX_PROBES][8][16]; /* DCT coefficients */
  cl_float shape[CLF_MAX_PROBES][64]; /* DCT powers, relative to their bands */
  cl_float features[CLF_PROBE_FEATURES / 4][CLF_MAX_PROBES][4];
  cl_float hidden[4][CLF_MAX_PROBES][4]; /* the network's first layer */
  cl_float detail[CLF_MAX_PROBES][4]; /* of this frame alone */
  cl_float level[CLF_MAX_PROBES]; /* the mean brightness */
  cl_float magnitude[CLF_MAX_PROBES]; /* the mean of the absolute values */
  cl_uint usable[CLF_MAX_PROBES]; /* It has no large hole, and is not flat. */
  cl_uint is_news[CLF_MAX_PROBES]; /* It does not repeat the last frame. */
  cl_uint is_replaced[CLF_MAX_PROBES]; /* It shows something else now. */
  cl_int changes[CLF_MAX_PROBES]; /* -1 before the first usable frame */
  cl_int motion[CLF_MAX_PROBES][2];
} ClfProbes;

/* A piecewise linear function adds to a value, for each of four parts of the
 * range, its gain times as much of the value as lies in that part. */
typedef struct {
  cl_float starts[4], widths[4], gains[4];
} ClfBend;

/* The noise of one channel. Its sigma at a sample is the product of a curve
 * over brightness and a map over the frame. */
typedef struct {
  /* This divides the variance of each coefficient of a transposed DCT. */
  cl_float per_spectrum[64];
  cl_float shape[64]; /* the part of the spectrum that varies within a band */
  cl_float curve[CLF_NOISE_KNOTS];
  ClfBend bend, unbend; /* to values whose noise is even, and back */
  cl_float map[CLF_MAX_PROBES];
  cl_float sigma; /* typical of the frame, in the units of the planes */
  cl_float darkest, per_range; /* Knot k is k * k / 225 of the range up. */
  cl_int probes_x, probes_y;
  cl_float per_gap_x, per_gap_y; /* probes for each sample */
  cl_float gain; /* turns the channel's units into those of the planes */
  cl_float smoothing; /* the share of the sigma that suits a bilateral filter */
  cl_float new_motion; /* log2 of the clarity of a lead that few probes tried */
  cl_float fine; /* log2 of the finest band's power, for the next frame */
  cl_uint repeated; /* No probe has changed since the last frame. */
  cl_uint cut; /* Many probes show something else now. */
  cl_uint updates;
  cl_uint lead, next_lead; /* the clearest motion that any probe has found */
} ClfNoise;

typedef struct {
  ClfMix mix;
  cl_int probes_x, probes_y;
} ClfProbeGrid;

#define CLF_PROBES_IN_GRID(grid) \
  ((grid).probes_x * (grid).probes_y * (grid).mix.count)

typedef struct {
  /* A probe takes long and leaves a GPU idle, so one launch watches two mixes.
   */
  ClfProbeGrid first, second;
  cl_uint frame; /* counts from the last reset */
  cl_float sigma; /* if the user has stated it */
} ClfNoiseArgs;

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernel share these layouts and constants for denoising a
 * frame with holes. Steps and lags are in sigmas of the noise, and variances in
 * their squares. */

#pragma once

#include "lib/args.h"

/* A larger step starts the average afresh. */
#define CLF_TRACK_JUMP 4.0f
/* The lag is the mean step of about this many frames. */
#define CLF_TRACK_LAG_FRAMES 4
/* Noise alone seldom makes the square of the lag exceed the variance by this.
 */
#define CLF_TRACK_LAG_NOISE 0.6f
/* Each frame adds this to the variance, so that old frames fade. */
#define CLF_TRACK_DRIFT 0.001f
/* A frame in a hole adds this, until the average is too old to keep. */
#define CLF_TRACK_HOLE_DRIFT 0.02f
#define CLF_TRACK_MAX_VARIANCE 1.49f
/* This is added to the sigma, in sample units, so that steps stay finite. */
#define CLF_TRACK_MIN_SIGMA 0.0625f

/* A track keeps its variance and its lag as integers, times these. */
#define CLF_TRACK_VARIANCE_SCALE 32768.0f
#define CLF_TRACK_LAG_SCALE 4096.0f

/* Each sample has this history. */
typedef struct {
  cl_float average;
  cl_uint state; /* its variance and its lag, in 16 bits each; 0: no history */
} ClfTrack;

typedef struct {
  ClfChannels plane;
  cl_int level; /* the index of the plane's ClfNoiseLevel */
  cl_float sigma; /* If this is above 0, it replaces that level. */
  cl_float strength;
  cl_uint has_past;
} ClfHolesArgs;

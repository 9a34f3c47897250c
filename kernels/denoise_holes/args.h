/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernel share these layouts and constants for denoising a
 * frame with holes. Steps and lags are in sigmas of the noise, and variances in
 * their squares. */

#pragma once

#include "lib/args.h"

/* The samples of a square tile tell together how their surface moves. */
#define CLF_TRACK_TILE 16
#define CLF_TRACK_TILE_SAMPLES (CLF_TRACK_TILE * CLF_TRACK_TILE)

/* A sample's vicinity is the part of its tile within this distance along both
 * axes. This is the weight of a distance along one. */
#define CLF_TRACK_REACH 3
#define CLF_TRACK_WEIGHT(distance) (1 - (distance) / (CLF_TRACK_REACH + 1.0f))

/* A tile's grain is the power that noise has in a vicinity. It is about 0.6 for
 * white noise, and more as far as neighbours have the same noise. Each tile
 * learns it over this many frames, and counts no power above this many grains.
 */
#define CLF_TRACK_FIRST_GRAIN 2.0f
#define CLF_TRACK_MIN_GRAIN 0.05f
#define CLF_TRACK_MAX_GRAIN 20.0f
#define CLF_TRACK_GRAIN_FRAMES 16.0f
#define CLF_TRACK_GRAIN_LIMIT 8.0f
/* Many small things that move can inflate the estimate of the sigma. So its
 * square is held to this many of the tile's grains, in squared sample units. */
#define CLF_TRACK_SIGMA_LIMIT 3.0f

/* Each of the next pairs is a ramp from no effect to the full one. With no hard
 * threshold, a device's rounding cannot change a result by much. */

/* A sample with a step of this size shows another surface, and has no say. */
#define CLF_TRACK_STRANGER 12.0f, 24.0f
/* A tile's sums count if this many of its samples have a say. */
#define CLF_TRACK_QUORUM 8.0f, 32.0f
/* A tile moves if the power of its mean step is this many grains. */
#define CLF_TRACK_TILE_MOTION 20.0f, 50.0f
/* A tile lags if the steps that are left correlate with the lags like this. */
#define CLF_TRACK_PERSISTENCE 0.35f, 0.65f
/* A vicinity moves if the power of its steps, or of those plus its lags, is
 * this many grains. */
#define CLF_TRACK_NEAR_MOTION 5.5f, 11.0f
/* A sample moves if the square of its lag is this much. */
#define CLF_TRACK_OWN_MOTION 2.5f, 5.0f
/* A sample jumps if its step has this many times the power of noise. */
#define CLF_TRACK_JUMP 12.0f, 16.0f

/* This is added to sums, so that their ratios stay finite. */
#define CLF_TRACK_MIN_SUM 1.0f
/* A step counts up to this size, except towards a jump or the tile's motion. */
#define CLF_TRACK_MAX_STEP 4.0f
/* The lag is the mean step of about this many frames. */
#define CLF_TRACK_LAG_FRAMES 3
/* Each frame adds this to the variance, so that old frames fade. */
#define CLF_TRACK_DRIFT 0.0005f
/* A frame in a hole adds this, until the average is too old to keep. */
#define CLF_TRACK_HOLE_DRIFT 0.02f
#define CLF_TRACK_MAX_VARIANCE 1.49f
/* This is added to the sigma, in sample units, so that steps stay finite. */
#define CLF_TRACK_MIN_SIGMA 0.0625f
#define CLF_TRACK_MIN_POWER (CLF_TRACK_MIN_SIGMA * CLF_TRACK_MIN_SIGMA)

/* A track keeps its variance and its lag as integers, times these. */
#define CLF_TRACK_VARIANCE_SCALE 32768.0f
#define CLF_TRACK_LAG_SCALE 4096.0f

/* This is the history of each sample of a tile. A state has the variance and
 * the lag in 16 bits each, and is 0 if there is no history. */
typedef struct {
  cl_float averages[CLF_TRACK_TILE_SAMPLES];
  cl_uint states[CLF_TRACK_TILE_SAMPLES];
} ClfTracks;

/* This is the history of a tile as a whole. The grain is in squared sample
 * units here, so that it outlasts a wrong estimate of the sigma. */
typedef struct {
  cl_float grain;
  cl_float frames; /* in a row from which it has learned */
} ClfGrain;

typedef struct {
  ClfChannels plane;
  cl_int level; /* the index of the plane's ClfNoiseLevel */
  cl_float sigma; /* If this is above 0, it replaces that level. */
  cl_float strength;
  cl_uint has_past;
} ClfHolesArgs;

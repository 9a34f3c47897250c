/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts and thresholds for measuring the
 * noise level. */

#pragma once

#include "lib/args.h"

#define CLF_PATCH_SIZE 16
#define CLF_MAX_PATCHES 512

/* Samples are multiplied by this, so that no sum over a patch overflows. */
#define CLF_PATCH_SCALE 0x1p-12f
/* A float of a larger magnitude marks missing data, and counts as a hole. */
#define CLF_PATCH_MAX_VALUE 1e38f

/* A camera's own processing makes noise alike in adjacent samples, but hardly
 * in those that are this far apart. */
#define CLF_PATCH_LAG 4

/* These turn the mean magnitude of a second difference into the sigma of white
 * Gaussian noise. Each is sqrt (pi / 2) over the norm of its weights. */
#define CLF_SIGMA_PER_FINE 0.20888569f /* along both axes at once */
#define CLF_SIGMA_PER_COARSE 0.51166335f
#define CLF_SIGMA_PER_CHANGE 0.36180063f /* of the difference of two frames */

/* A mean of fewer second differences says too little. */
#define CLF_PATCH_MIN_TERMS 24
/* A patch is held while fewer of its samples than this have changed. */
#define CLF_PATCH_MIN_CHANGED 32
/* A patch whose mean moves by more sigmas of its change shows something new, or
 * is in another light. */
#define CLF_PATCH_MAX_JUMP 1.5f
/* A patch has moved if its change correlates more with its gradient. */
#define CLF_PATCH_MAX_CORRELATION 0.38f
/* A patch is white if its sigmas by direction and scale agree this well. */
#define CLF_PATCH_WHITE_RATIO 1.45f
/* Detail has stayed if two frames' sum is this much rougher than their change.
 */
#define CLF_PATCH_MATCH_RATIO 1.28f
/* Magnitudes that are clipped at their mean keep 0.70 of their sum if they are
 * Gaussian. Those of text, edges and glitter are sparse, and keep less than
 * this. */
#define CLF_PATCH_GAUSSIAN_SHARE 0.655f
/* A frame with a valid range is usually depth, which has no texture to match.
 * There a change is noise if it is below this share of the distance. */
#define CLF_PATCH_DEPTH_NOISE 0.015625f

/* The low quantile is the bound that one patch in this many stays below. */
#define CLF_NOISE_QUANTILE 5
/* Bounds scatter, so the noise may exceed that quantile by this factor. */
#define CLF_NOISE_SLACK 1.4f
/* Chance explains the confirmations of one patch in this many, and of a few
 * more, which matter in a small plane. A noise counts beyond that, and in full
 * with half as many again and some spare. */
#define CLF_NOISE_QUORUM 32
#define CLF_NOISE_FEW 4
#define CLF_NOISE_SPARE 6
/* One texture can fill a band of brightness, so a band needs a larger share to
 * depart from the noise of the whole plane. */
#define CLF_NOISE_BAND_QUORUM 4
/* Strong evidence confirms a quantile if its bound is less than this many times
 * it. */
#define CLF_NOISE_AGREEMENT 1.6f

/* The range of the patches' means is split into bands. This is the share of it
 * below a band. Dark bands are narrower, as shot noise changes fastest there.
 */
#define CLF_NOISE_BANDS 4
#define CLF_NOISE_BAND_START(band) (0.0625f * (band) * (band))
/* The first and the last band reach this share beyond that range. */
#define CLF_NOISE_BAND_MARGIN 0.25f
#define CLF_NOISE_MAX_SLOPE 16.0f
/* A wider range of scaled means would overflow on that slope, and is one band.
 */
#define CLF_NOISE_MAX_RANGE 0x1p110f

/* A patch may show that its bound is that of noise, and not of the scene. */
enum {
  CLF_EVIDENCE_NONE,
  /* Its detail stayed in place as it changed. So does that under ripples, so
   * this only counts as far as every half of the plane has it. */
  CLF_EVIDENCE_WEAK,
  /* It is white and Gaussian, or is depth that hardly changed. */
  CLF_EVIDENCE_STRONG
};

/* A patch is a fixed square of one plane. Its numbers are in scaled samples. */
typedef struct {
  cl_float mean;
  cl_float detail; /* the sigma of noise that would be as rough as the patch */
  cl_float bound; /* The noise's sigma is no higher. */
  cl_uint is_usable; /* It is neither blank nor full of holes. */
  cl_uint evidence;
  cl_uint has_changed; /* in the latest frame */
  cl_uint is_clean; /* It lies in a still part, and counts with a bound of 0. */
} ClfPatch;

/* This is what a plane keeps from frame to frame. */
typedef struct {
  /* These are the samples when each patch last changed, with NaN for holes. */
  cl_float samples[CLF_MAX_PATCHES][CLF_PATCH_SIZE * CLF_PATCH_SIZE];
  ClfPatch patches[CLF_MAX_PATCHES];
} ClfPatches;

/* A piecewise linear function adds to a value, for each band, its gain times as
 * much of the value as lies in that band. */
typedef struct {
  cl_float starts[CLF_NOISE_BANDS], widths[CLF_NOISE_BANDS];
  cl_float gains[CLF_NOISE_BANDS];
} ClfLevelMap;

/* This is the noise of one plane, in sample units. */
typedef struct {
  ClfLevelMap bend, unbend; /* to values whose noise is even, and back */
  cl_float sigmas[CLF_NOISE_BANDS]; /* in the bands of `bend` */
  cl_float sigma; /* their mean over the patches */
  cl_float noise_share; /* of the patches' detail, on average */
  cl_uint is_repeated; /* No patch has changed. */
} ClfNoiseLevel;

typedef struct {
  ClfRows rows;
  cl_int width, height, step;
  cl_int across, down; /* in patches */
  cl_uint has_bands; /* Chroma's value does not tell its noise. */
} ClfPatchGrid;

typedef struct {
  ClfPatchGrid grids[4];
  cl_float valid_min, valid_max;
  cl_uint has_valid_range, has_past;
} ClfNoiseLevelArgs;

/* Returns which half of an axis has patch `i` of `count`, as 0 or 1. */
#define CLF_PATCH_HALF(i, count) (2 * (i) + 1 >= (count))

/* Returns where patch `i` of `count` starts, on an axis of `size` samples. */
#define CLF_PATCH_START(i, count, size) \
  ((count) > 1 ? (i) * ((size) -CLF_PATCH_SIZE) / ((count) -1) : 0)

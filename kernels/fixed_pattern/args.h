/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The kernels, the host and the reference share these layouts and constants for
 * removing a sensor's fixed pattern. docs/algorithms.md explains the method.
 *
 * A Bayer mosaic counts as one picture. Its `period` is 2, the distance between
 * samples of one colour, and that of other pictures is 1. The link of column x
 * leads to the next column of its colours, x + period. */

#pragma once

#include "lib/args.h"

/* A smaller picture has too few samples to judge by, and passes unchanged. */
#define CLF_PATTERN_MIN_SIZE 12
/* A smaller one than this keeps its stripes. */
#define CLF_STRIPE_MIN_SIZE 32

/* The survey reads this many bands from the top to the bottom, and this many
 * rows of each. */
#define CLF_PATTERN_BANDS 16
#define CLF_PATTERN_ROWS (CLF_PATTERN_BANDS * CLF_PATTERN_BANDS)

/* The survey's results are in codes times this. */
#define CLF_PATTERN_FINE 64

/* A column is stuck if it looks so in this many bands. */
#define CLF_STUCK_BANDS 3
#define CLF_NOT_STUCK (-1)

typedef struct {
  cl_int rise; /* what the link adds to a typical row */
  cl_int disagreement; /* how far the bands differ about that */
  cl_int noise; /* the sigma of a sample */
  cl_int stuck_code; /* or CLF_NOT_STUCK */
} ClfColumn;

/* The strength of the stripes is judged from this many columns, each compared
 * with those up to this many links away. */
#define CLF_STRIPE_SAMPLES 512
#define CLF_STRIPE_LAGS 12
#define CLF_STRIPE_COUNT_LAGS(n_links, period) \
  ((n_links) < 4 * (period) *CLF_STRIPE_LAGS ? (n_links) / (4 * (period)) \
                                             : CLF_STRIPE_LAGS)
/* This is about twice the bend that noise leaves in a picture of that height.
 */
#define CLF_STRIPE_NOISE_BEND(noise, height) \
  ((noise) * ((height) < 64 ? 6 : (height) < 192 ? 3 : 2) / 4)

/* Their statistics come from histograms. Bins 0 to 7 hold one value each, and
 * each further four are twice as wide. */
#define CLF_STRIPE_BINS 80
#define CLF_STRIPE_BIN_START(bin) \
  ((bin) < 4 ? (bin) : (4 + (bin) % 4) << ((bin) / 4 - 1))
#define CLF_STRIPE_BIN_MIDDLE(bin) \
  ((CLF_STRIPE_BIN_START (bin) + CLF_STRIPE_BIN_START ((bin) + 1)) / 2)
/* Values that lie further than this many bins above the median are left out. */
#define CLF_STRIPE_TRIM 8

/* The fit measures rises in the stripes' sigma divided by this. */
#define CLF_STRIPE_UNIT 16
#define CLF_STRIPE_MAX_RISE (16 * CLF_STRIPE_UNIT)
/* Stripes hardly ever make a step of 4.5 sigmas, so that is the scene's edge.
 */
#define CLF_STRIPE_EDGE (CLF_STRIPE_UNIT * 9 / 2)
/* The test for an edge looks this many links to each side, and so does the
 * search for the link where the edge is. */
#define CLF_STRIPE_EDGE_REACH 3
/* The fit takes this many columns to each side. */
#define CLF_STRIPE_REACH 16
#define CLF_STRIPE_FULL_WEIGHT 256
#define CLF_STRIPE_MAX_OFFSET (5 * CLF_STRIPE_UNIT)

/* Each column has a shift of 16 bits, which is subtracted from its samples.
 * This value marks a stuck column instead. */
#define CLF_SHIFT_STUCK (-32768)
#define CLF_MAX_SHIFT 32767

/* A defective pixel stands out by more than this many sigmas of the noise, plus
 * this many codes. */
#define CLF_DEFECT_SIGMAS 5
#define CLF_DEFECT_CODES 3

/* Each pixel has a score. A frame in which it looks defective adds a vote, one
 * in which it looks like a point of light takes two, and every frame takes 1.
 */
#define CLF_DEFECT_VOTE 5
#define CLF_DEFECT_MAX_SCORE ((1 << CLF_DEFECT_SCORE_BITS) - 1)
/* A pixel is repaired once it has the votes of three frames in a row, or of all
 * frames if there have been fewer. */
#define CLF_DEFECT_NEEDED_SCORE(past_frames) \
  (CLF_DEFECT_VOTE + \
      ((past_frames) < 2 ? (past_frames) : 2) * (CLF_DEFECT_VOTE - 1))

/* A pixel's history has its score in the low bits, and above them the number of
 * the frame that wrote it. So only pixels that stand out are read or written.
 */
typedef cl_uint ClfPixelHistory;
#define CLF_DEFECT_SCORE_BITS 6

typedef struct {
  ClfRows src[2], dst[2]; /* the even rows, and the odd ones */
  cl_int width, height, max_code;
  cl_uint removes_stripes, repairs_defects;
  cl_uint frame_number;
  cl_int needed_score;
} ClfPatternArgs;

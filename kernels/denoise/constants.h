/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The kernels and the scalar definition share these constants. None of them is
 * learned. docs/denoiser.md says where each fits in. */

#pragma once

/* A working plane has mirrored samples around the picture, so that no block
 * hangs over its edge. This many come before the picture. That also keeps every
 * grid of blocks off a codec's grid, whose edges they then smooth. */
#define CLF_MARGIN 6
#define CLF_LEAST_MARGIN 4 /* after the picture */

/* Motion */

/* Each level of the pyramid halves the one before it. A full search on the last
 * level finds fast motion, and one on a nearer level finds small things. Each
 * reaches this many of its own samples. */
#define CLF_MOTION_LEVELS 5
#define CLF_FAR_REACH 12
#define CLF_NEAR_LEVEL 2
#define CLF_NEAR_REACH 8
#define CLF_MAX_SPEED 400.0f

/* A mismatch is a cell's sum of squared differences, plus the least mismatch.
 * This share of a change in the cell's brightness does not count. */
#define CLF_LIGHT_DISCOUNT 0.75f
#define CLF_LEAST_MISMATCH 4.0f

/* A mismatch counts for this much more with each sample that a full search
 * moves, and if the vector is not the parent's. Staying in place has a
 * discount, as some shift always matches noise a little better. */
#define CLF_STEP_COST(reach) ((reach) == CLF_NEAR_REACH ? 0.08f : 0.01f)
#define CLF_GUESS_COST(guess) ((guess) == 0 ? 0 : (guess) == 1 ? -0.05f : 0.12f)

/* A central difference would be 0.5, but it understates fine texture. */
#define CLF_GRADIENT 0.6f
/* A cell's equations have this weight, divided by its mismatch. That is about
 * one over the variance of its noise. */
#define CLF_MATCH_WEIGHT 50.0f
#define CLF_DAMPING 2.0f /* This holds a flat cell at its guess. */

/* A neighbour's weight falls with how much worse its vector fits. */
#define CLF_NEIGHBOUR_TOLERANCE 32.0f

/* Motion that noise explains would only blur. So a vector shrinks to nothing as
 * the chi-square that speaks for it falls to this. */
#define CLF_STILLNESS 3.0f

/* The noise estimate */

/* A DCT coefficient's frequency is the sum of its row and its column. The bands
 * are the frequencies 0, 1, 2 to 3, 4 to 6, 7 to 9, and 10 to 14. These tables
 * lie in the digits of a number, from the right, as a GPU is slow to index
 * constant memory with a variable. */
#define CLF_BANDS 6
#define CLF_BAND_DIGITS 0x555554443332210L
#define CLF_BAND_OF(frequency) ((int) (CLF_BAND_DIGITS >> 4 * (frequency) &15))
#define CLF_BAND_SIZE(band) ((int) (0x0f1512070201L >> 8 * (band) &255))

/* A tile is measured in these ways, in each band. The step is the frame minus
 * the past, which is the running average after the warp. */
enum {
  CLF_STEP_POWER,
  CLF_FRAME_POWER,
  CLF_PAST_POWER,
  CLF_STEP_MAGNITUDE,
  CLF_FRAME_MAGNITUDE,
  CLF_MEASURES
};

/* Each power has this added to it before its logarithm is taken. Anything
 * smaller is lost in the rounding to whole codes. */
#define CLF_LEAST_POWER 0.02f

/* This is log2 of pi / 2, by which the power of Gaussian noise exceeds its
 * squared mean magnitude. */
#define CLF_GAUSSIAN_EXCESS 0.65f

/* A tile is also measured by two mean logarithms of its samples: of the squared
 * step, and of the squared slope, which is the difference from the row above.
 * Text, edges and glitter leave most samples flat, and noise does not. Each
 * square has this added to it. */
#define CLF_LEAST_SQUARE 0.1f

/* The mean log2 of the squares of Gaussian noise is this far below log2 of its
 * power. A slope has twice the power of white noise. */
#define CLF_LOG_SHORTFALL 1.83f

/* The first network describes a tile, and the second decides on its noise.
 * Each of their layers has this many outputs. */
#define CLF_UNITS 32
#define CLF_DESCRIBE_INPUTS 58
#define CLF_DECIDE_INPUTS 93
#define CLF_MEMORY 12 /* numbers that a tile hands on to the next frame */

/* These are the places in a tile's summary. The proposal is log2 of the noise
 * in each band, times the weight, so a mean of summaries is a weighted mean of
 * proposals. */
#define CLF_FEATURES 24
#define CLF_PROPOSAL CLF_FEATURES
#define CLF_WEIGHT (CLF_PROPOSAL + CLF_BANDS)
#define CLF_BRIGHTNESS (CLF_WEIGHT + 1)

/* A sigma that the user states is a proposal of this weight, the greatest. */
#define CLF_STATED_WEIGHT 1024.0f

/* The view of the whole frame is taken from a sample of its tiles. An odd
 * stride spreads them over more columns. */
#define CLF_MAX_SAMPLED 512
#define CLF_SAMPLING_STRIDE(tiles) \
  (((tiles) + CLF_MAX_SAMPLED - 1) / CLF_MAX_SAMPLED | 1)

/* The curve of noise over brightness has this many knots. A tile counts a
 * little at every knot, so a knot without tiles takes after the whole frame. */
#define CLF_KNOTS 16
#define CLF_LEAST_NEARNESS 0.002f

/* A flat spectrum has this weight in the mean of the tiles' spectra. */
#define CLF_FLAT_WEIGHT 0.01f

/* The filter */

/* The bits of a float, read as an integer, are its log2 to within 0.05 after
 * they are scaled and this is subtracted. The fit uses the same shortcut. */
#define CLF_LOG_BIAS 126.957f

#define CLF_MAX_RATIO 4096.0f /* of a power to the noise */
#define CLF_LEAST_VARIANCE 0.002f /* The average can always follow a drift. */
/* The average follows a step of this power, relative to the expected one, at
 * least half of the way, whatever the network says. */
#define CLF_SURE_STEP 128.0f

/* A unit of a gain network is a row of these weights. */
enum {
  CLF_COARSENESS,
  CLF_OWN, /* four features of the coefficient; `fast` lacks the last */
  CLF_SHARED = CLF_OWN + 4, /* four features of the block */
  CLF_BIAS = CLF_SHARED + 4,
  CLF_FACTOR,
  CLF_UNIT_SIZE
};

/* The bound */

/* A tile may lose this many times the power of the steps that count as noise,
 * and this much more, in squared codes. */
#define CLF_BOUND_ROOM 2.5f
#define CLF_BOUND_SLACK 0.5f

/* A single picture, or one whose motion was lost, cannot tell uneven noise from
 * grain. So it gets less room, and a step that is not the typical one counts
 * only up to a power that harms nothing. */
#define CLF_LOST_ROOM 1.75f
#define CLF_HARMLESS_STEP 1.0f

/* Noise in one part of a frame has to fill a square of tiles that reaches this
 * far from its centre. */
#define CLF_BOUND_REACH 2

/* The typical step is the lower quartile of the tiles that are not blank. It is
 * found in a histogram with four bins to an octave. */
#define CLF_BLANK_POWER 0.1f
#define CLF_STEP_BINS 176
#define CLF_FIRST_STEP_OCTAVE (-6)

/* A step counts for at most this many octaves above the power that its mean
 * logarithm stands for. Gaussian noise stays below that. */
#define CLF_STEP_TAILS 0.6f

/* The past explains a tile if the step has less than this share of its power. A
 * frame was followed if it explains this share of the tiles, or if the tiles'
 * brightness has changed by less than this share of its range, plus this many
 * sigmas of the step. White noise alone changes it by 0.05 of those sigmas. */
#define CLF_EXPLAINED_STEP 0.5f
#define CLF_EXPLAINED_TILES 0.25f
#define CLF_STEADY_BRIGHTNESS 0.06f
#define CLF_NOISE_DRIFT 0.06f

/* The typical step may rise by the first factor in a frame that was followed,
 * and otherwise by the second. A step that fills only a square may be water, so
 * it rises slowly enough for the networks to find that out. */
#define CLF_QUICK_RISE 4.0f
#define CLF_SLOW_RISE 1.05f
#define CLF_LOCAL_RISE 1.5f

/* Shot noise grows with the height above black, which a frame does not state.
 * It is taken to be this share of the darkest tile's brightness. */
#define CLF_BLACK_SHARE 0.75f

/* So that a step can rise from zero, its last value counts as at least this. */
#define CLF_LEAST_LAST_STEP 0.3f

/* The room above is for noise that is uneven. White noise is not, so only this
 * share of the most that a picture can hold stands in for a step. */
#define CLF_WHITE_SHARE 0.65f

/* A sample is a speck if its squared step is this many times both the noise and
 * its tile's mean. From a third more on, it passes unchanged. */
#define CLF_SPECK_OVER_NOISE 28.0f
#define CLF_SPECK_OVER_STEP 16.0f

/* Noise that is clipped at an end of the range shifts a mean that is up to this
 * many sigmas from that end. */
#define CLF_CLIPPING_REACH 2.5f

/* Tables that the host and the kernels both read are declared with this. */
#ifdef __OPENCL_VERSION__
#define CLF_TABLE constant float
#else
#define CLF_TABLE static const float
#endif

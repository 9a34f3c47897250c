/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the steps of the denoiser's definition. They work on one channel,
 * with its margins, in sample units. */

#pragma once

#include <glib.h>

#include "denoise/constants.h"

/* The sides of a picture are multiples of a cell's. */
typedef struct {
  gfloat *samples;
  gint width, height;
} ClfPicture;

#define CLF_AT(picture, x, y) ((picture)->samples[(y) * (picture)->width + (x)])

/* A cell's vector points to where it was in the last frame. */
typedef struct {
  gfloat x, y;
} ClfVector;

typedef struct {
  ClfVector vector;
  gfloat brightness; /* what the noise depends on: luma, for a colour */
  gfloat change; /* the mean squared difference from the last frame */
  /* This is the average's noise as a share of one frame's, before and after the
   * frame has joined it. */
  gfloat past_variance, variance;
} ClfReferenceCell;

typedef struct {
  gfloat noise[CLF_BANDS]; /* log2 of its power */
  gfloat temporal_bias[CLF_BANDS], spatial_bias[CLF_BANDS];
  gfloat memory[CLF_MEMORY];
  gfloat powers[CLF_MEASURES][CLF_BANDS];
  gfloat log_step, log_slope; /* These are means of log2 of squares. */
  gfloat speed; /* the sum of its vector's two magnitudes */
  gfloat brightness, drift; /* The drift is its change since the last frame. */
  gfloat light; /* its brightness: 0 for black, and 1 for the frame's mean */
  gfloat even_step; /* the step that fills the square around it */
  gfloat removed; /* the power that the output lacks */
} ClfReferenceTile;

typedef struct {
  gboolean is_first, is_colour, best;
  gfloat strength;
  gfloat stated_power; /* of white noise; 0: estimate it */
} ClfChannelSettings;

typedef struct {
  ClfChannelSettings settings;
  ClfPicture frame, past, average, output;
  ClfReferenceCell *cells;
  ClfReferenceTile *tiles;
  gfloat shape[64]; /* the noise in each coefficient, relative to its band */
  gfloat range; /* of the sampled tiles' brightness */
  gfloat typical_step;
  gboolean is_followed; /* The motion search has not lost the frame. */
} ClfChannel;

static inline ClfPicture
clf_picture_new (gint width, gint height)
{
  return (ClfPicture){ g_new0 (gfloat, (gsize) width * height), width, height };
}

typedef union {
  gfloat value;
  gint32 bits;
} ClfFloatBits;

static inline gfloat
clf_rough_log2 (gfloat value)
{
  return (gfloat) (ClfFloatBits){ value }.bits * 0x1p-23F - CLF_LOG_BIAS;
}

static inline gfloat
clf_rough_exp2 (gfloat value)
{
  return (ClfFloatBits){ .bits = (gint32) ((value + CLF_LOG_BIAS) * 0x1p23F) }
      .value;
}

/* A level is the logarithm of a ratio, with a floor. */
static inline gfloat
clf_level (gfloat ratio)
{
  return clf_rough_log2 (ratio + 1 / 32.0F);
}

static inline gint
clf_nearest (gfloat value)
{
  return (gint) (value + 1024.5F) - 1024;
}

static inline gint
clf_band_of (gint coefficient)
{
  return CLF_BAND_OF (coefficient / 8 + coefficient % 8);
}

/* Returns the index of the square of `side` samples that holds sample (x, y) of
 * the channel, or of the nearest such square. */
static inline gint
clf_square_at (const ClfChannel *channel, gint side, gint x, gint y)
{
  const ClfPicture *frame = &channel->frame;

  return CLAMP (y, 0, frame->height - 1) / side * (frame->width / side) +
      CLAMP (x, 0, frame->width - 1) / side;
}

ClfChannel *clf_channel_new (gint width, gint height);
void clf_channel_free (ClfChannel *channel);

/* A channel goes through the next four with each frame. */

/* Returns whether the frame differs from the last one. */
gboolean clf_channel_take_frame (ClfChannel *channel,
    const ClfChannelSettings *settings, const ClfPicture *frame);

/* Gives the cells the `vectors` that were found in `guide`, which may be this
 * channel or a larger one. A colour takes its brightness from there too. */
void clf_channel_follow (ClfChannel *channel, const ClfChannel *guide,
    const ClfVector *vectors, gint log2_sub_x, gint log2_sub_y);

/* Does all that is fitted, and returns the output. */
const ClfPicture *clf_channel_filter (ClfChannel *channel);

/* Takes back what the output has lost beyond the bound. */
void clf_channel_bound (ClfChannel *channel);

/* Replaces the `vectors` of the last frame with those of this one. */
void clf_reference_motion (const ClfPicture *frame, const ClfPicture *past,
    ClfVector *vectors);

/* Moves the average and its variance along the cells' vectors, into the past.
 */
void clf_reference_warp (ClfChannel *channel);

/* These are the orthonormal DCT of the block at (left, top), and its inverse.
 */
void clf_reference_dct (const ClfPicture *picture, gint left, gint top,
    gfloat *coefficients);
void clf_reference_inverse_dct (const gfloat *coefficients, gfloat *block);

/* Fills in the tiles and the shape. */
void clf_reference_estimate_noise (ClfChannel *channel);

/* Makes the average, its variance and the output. */
void clf_reference_filter (ClfChannel *channel);

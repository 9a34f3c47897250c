/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the filter on the DCT of overlapping blocks; see "Filter" in
 * docs/denoiser.md. */

#include "filters/denoise/reference/steps.h"

#include <math.h>

#include "denoise/weights/gains.h"

/* These are the inputs of a gain network for one block. */
typedef struct {
  gfloat own[4][64];
  gfloat shared[4];
} Features;

typedef struct {
  const ClfChannelSettings *settings;
  const ClfReferenceTile *tile;
  gfloat noise[64], average[64], step[64];
  gfloat variances[64]; /* of the new average, relative to the noise */
  gfloat variance; /* their mean, and at first that of the past */
  gfloat change, peak, surprise; /* These are levels. */
} Block;

/* The first unit of a network is linear, and the others rectify. */
static gfloat
network_factor (const Block *block, gboolean spatial, const Features *features,
    gint k)
{
  const gboolean best = block->settings->best;
  const gfloat (*units)[CLF_UNIT_SIZE] = best
      ? (spatial ? clf_best_spatial : clf_best_temporal)
      : (spatial ? clf_fast_spatial : clf_fast_temporal);
  const gsize count = best ? G_N_ELEMENTS (clf_best_spatial)
                           : G_N_ELEMENTS (clf_fast_spatial);
  const gint frequency = k / 8 + k % 8;
  gfloat exponent = (spatial ? block->tile->spatial_bias
                             : block->tile->temporal_bias)[clf_band_of (k)];

  for (gsize u = 0; u < count; u++) {
    gfloat sum = units[u][CLF_BIAS] +
        units[u][CLF_COARSENESS] * 8 / (gfloat) (frequency + 1);
    for (gint i = 0; i < 4; i++)
      sum += units[u][CLF_SHARED + i] * features->shared[i] +
          units[u][CLF_OWN + i] * features->own[i][k];
    exponent += units[u][CLF_FACTOR] * (u == 0 || sum > 0 ? sum : 0);
  }
  return clf_rough_exp2 (CLAMP (exponent, -20, 20));
}

/* Gives the mean of each value's four neighbours, which are reflected at the
 * block's edges. */
static void
blur (const gfloat *values, gfloat *means)
{
  for (gint k = 0; k < 64; k++)
    means[k] =
        (values[k % 8 > 0 ? k - 1 : k + 1] + values[k % 8 < 7 ? k + 1 : k - 1] +
            values[k >= 8 ? k - 8 : k + 8] + values[k < 56 ? k + 8 : k - 8]) /
        4;
}

static Features
describe_ratios (const Block *block, const gfloat *ratios, const gfloat *third)
{
  Features features = { .shared = { block->surprise, block->peak,
                            clf_level (16 * block->variance) } };
  gfloat near[64];
  gfloat far[64];

  blur (ratios, near);
  blur (near, far);
  for (gint k = 0; k < 64; k++) {
    features.own[0][k] = clf_level (ratios[k]);
    features.own[1][k] = clf_level (near[k]);
    features.own[2][k] = clf_level (third[k]);
    features.own[3][k] = block->settings->best ? clf_level (far[k]) : 0;
  }
  return features;
}

/* A few large ratios must not outweigh the rest. */
static gfloat
mean_level (const gfloat *ratios)
{
  gfloat sum = 0;

  for (gint k = 0; k < 64; k++)
    sum += MIN (ratios[k], 32);
  return clf_level (sum / 64);
}

/* A block's mean is no detail, so it counts as if it were noise. */
static gfloat
detail (gint k, gfloat ratio)
{
  return k == 0 ? 1 : MIN (ratio, CLF_MAX_RATIO);
}

static void
filter_in_time (Block *block)
{
  gfloat surprises[64];
  gfloat details[64];
  gfloat near_details[64];
  gfloat sum = 0;

  for (gint k = 0; k < 64; k++) {
    surprises[k] = fminf (block->step[k] * block->step[k] /
            (block->noise[k] * (1 + block->variance)),
        CLF_MAX_RATIO);
    details[k] =
        detail (k, block->average[k] * block->average[k] / block->noise[k]);
  }
  blur (details, near_details);
  block->surprise = mean_level (surprises);

  Features features = describe_ratios (block, surprises, near_details);
  features.shared[3] = block->change;
  for (gint k = 0; k < 64; k++) {
    const gfloat excess = surprises[k] / CLF_SURE_STEP;
    const gfloat prior = excess * excess +
        (block->variance + CLF_LEAST_VARIANCE) *
            network_factor (block, FALSE, &features, k);
    const gfloat gain = block->settings->is_first ? 1 : prior / (1 + prior);

    block->average[k] += gain * block->step[k];
    block->variances[k] = (1 - gain) * (1 - gain) * block->variance +
        gain * gain;
    sum += block->variances[k];
  }
  block->variance = sum / 64;
}

static void
filter_in_space (const Block *block, gfloat *output)
{
  gfloat ratios[64];
  gfloat details[64];
  gfloat variances[64];

  for (gint k = 0; k < 64; k++) {
    ratios[k] = fminf (block->average[k] * block->average[k] /
            (block->noise[k] * block->variances[k]),
        1e12F);
    details[k] = detail (k, ratios[k]);
    variances[k] = 16 * block->variances[k];
  }

  Features features = describe_ratios (block, details, variances);
  features.shared[3] = mean_level (details);
  for (gint k = 0; k < 64; k++) {
    const gfloat odds = (ratios[k] + 1 / 32.0F) *
        network_factor (block, TRUE, &features, k);
    output[k] = block->average[k] * (k == 0 ? 1 : odds / (1 + odds));
  }
}

static Block
load_block (const ClfChannel *channel, gint left, gint top)
{
  const gfloat strength = fmaxf (channel->settings.strength, 1e-4F);
  Block block = { &channel->settings,
    &channel->tiles[clf_square_at (channel, 16, left + 4, top + 4)] };
  gfloat mean_noise = 0;

  clf_reference_dct (&channel->past, left, top, block.average);
  clf_reference_dct (&channel->frame, left, top, block.step);
  for (gint k = 0; k < 64; k++) {
    const gint x = left + k % 8;
    const gint y = top + k / 8;
    const ClfReferenceCell *cell =
        &channel->cells[clf_square_at (channel, 8, x, y)];
    const gfloat step = CLF_AT (&channel->frame, x, y) -
        CLF_AT (&channel->past, x, y);
    const gfloat noise = strength * strength *
        clf_rough_exp2 (block.tile->noise[clf_band_of (k)]);

    block.step[k] -= block.average[k];
    block.noise[k] = noise * channel->shape[k];
    block.variance += cell->past_variance / 64;
    block.change += cell->change / 64;
    block.peak = MAX (block.peak, step * step);
    mean_noise += noise / 64;
  }
  block.change = clf_level (fminf (block.change / mean_noise, 16));
  block.peak = clf_level (fminf (block.peak / mean_noise, CLF_MAX_RATIO));
  return block;
}

/* The weights of two blocks that lie 4 apart add up to 1. */
static gfloat
window (gint position)
{
  return 0.15F + (gfloat) MIN (position, 7 - position) * (0.7F / 3);
}

/* Blends a block with the grids before its own, so that in the end each counts
 * by its window. */
static void
blend (const ClfPicture *picture, gint left, gint top, gint grid,
    const gfloat *coefficients)
{
  gfloat block[64];

  clf_reference_inverse_dct (coefficients, block);
  for (gint k = 0; k < 64; k++) {
    const gfloat own = window (k % 8) * window (k / 8);
    const gfloat opposite = (1 - window (k % 8)) * (1 - window (k / 8));
    const gfloat so_far[] = { own, own + opposite, 1 - opposite, 1 };
    const gfloat share = own / so_far[grid];
    gfloat *sample = &CLF_AT (picture, left + k % 8, top + k / 8);

    *sample = *sample * (1 - share) + block[k] * share;
  }
}

void
clf_reference_filter (ClfChannel *channel)
{
  static const gint corners[][2] = { { 0, 0 }, { 4, 4 }, { 4, 0 }, { 0, 4 } };

  for (gint grid = 0; grid < (channel->settings.best ? 4 : 2); grid++) {
    for (gint y = corners[grid][1]; y + 8 <= channel->frame.height; y += 8) {
      for (gint x = corners[grid][0]; x + 8 <= channel->frame.width; x += 8) {
        Block block = load_block (channel, x, y);
        gfloat output[64];

        filter_in_time (&block);
        filter_in_space (&block, output);
        blend (&channel->average, x, y, grid, block.average);
        blend (&channel->output, x, y, grid, output);
        if (grid == 0)
          channel->cells[clf_square_at (channel, 8, x, y)].variance =
              block.variance;
      }
    }
  }
}

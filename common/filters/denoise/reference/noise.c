/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the noise estimate; see "Noise" in docs/denoiser.md. */

#include "filters/denoise/reference/steps.h"

#include <math.h>
#include <string.h>

#include "denoise/weights/noise.h"

/* This is what the first network leaves for the second. */
typedef struct {
  gfloat summary[CLF_UNITS];
  gfloat last_noise[CLF_BANDS];
  gfloat shape[64];
} Description;

/* These are means over the sampled tiles. */
typedef struct {
  gfloat summary[CLF_UNITS];
  gfloat amounts[CLF_KNOTS], weights[CLF_KNOTS];
  gfloat darkest, range;
} Overview;

/* The last row of `weights` is the bias. */
static void
apply_layer (const gfloat (*weights)[CLF_UNITS], const gfloat *in, gint count,
    gboolean rectifies, gfloat *out)
{
  for (gint unit = 0; unit < CLF_UNITS; unit++) {
    gfloat sum = weights[count][unit];
    for (gint i = 0; i < count; i++)
      sum += in[i] * weights[i][unit];
    out[unit] = rectifies ? MAX (sum, 0) : sum;
  }
}

/* Scales a difference of logarithms to the size that a network's inputs have.
 */
static gfloat
octaves (gfloat difference)
{
  return CLAMP (difference, -16, 16) / 4;
}

static gfloat
soft_sign (gfloat value)
{
  return value / (1 + fabsf (value));
}

static gfloat
gate (gfloat value)
{
  return 1 / (1 + clf_rough_exp2 (CLAMP (-4 * value, -20, 20)));
}

/* The lowest band has too few coefficients to count. */
static gfloat
mean_of_bands (const gfloat *bands)
{
  return (bands[1] + bands[2] + bands[3] + bands[4] + bands[5]) / 5;
}

typedef struct {
  gfloat mean;
  gfloat peak; /* the largest squared step */
  gfloat log_step, log_slope; /* These are means of log2 of squares. */
} SampleMeasures;

static SampleMeasures
measure_samples (const ClfChannel *channel, gint left, gint top)
{
  SampleMeasures measures = { 0 };

  for (gint y = top; y < top + 16; y++) {
    for (gint x = left; x < left + 16; x++) {
      const gfloat now = CLF_AT (&channel->frame, x, y);
      const gfloat step = now - CLF_AT (&channel->past, x, y);
      /* The first row of a cell takes the row below it instead. */
      const gfloat slope = now -
          CLF_AT (&channel->frame, x, y % 8 ? y - 1 : y + 1);

      measures.mean += now / 256;
      measures.peak = MAX (measures.peak, step * step);
      measures.log_step += clf_rough_log2 (step * step + CLF_LEAST_SQUARE) /
          256;
      measures.log_slope += clf_rough_log2 (slope * slope + CLF_LEAST_SQUARE) /
          256;
    }
  }
  return measures;
}

/* Fills in the tile's powers, and the `shape` of its step. */
static void
measure_bands (const ClfChannel *channel, gint left, gint top, gfloat mean,
    ClfReferenceTile *tile, gfloat *shape)
{
  memset (tile->powers, 0, sizeof (tile->powers));
  for (gint cell = 0; cell < 4; cell++) {
    const gint x = left + cell % 2 * 8;
    const gint y = top + cell / 2 * 8;
    gfloat now[64];
    gfloat past[64];

    clf_reference_dct (&channel->frame, x, y, now);
    clf_reference_dct (&channel->past, x, y, past);
    now[0] -= 8 * mean;
    past[0] -= 8 * mean;
    for (gint k = 0; k < 64; k++) {
      /* A first frame counts as a step from a flat picture. */
      const gfloat before = channel->settings.is_first ? 0 : past[k];
      const gfloat step = now[k] - before;
      const gfloat measures[CLF_MEASURES] = { step * step, now[k] * now[k],
        before * before, fabsf (step), fabsf (now[k]) };
      const gint band = clf_band_of (k);

      for (gint m = 0; m < CLF_MEASURES; m++)
        tile->powers[m][band] += measures[m] / 4 /
            (gfloat) CLF_BAND_SIZE (band);
      shape[k] += step * step / 4;
    }
  }
  for (gint m = 0; m < CLF_MEASURES; m++) {
    for (gint band = 0; band < CLF_BANDS; band++) {
      gfloat *power = &tile->powers[m][band];
      *power = *power * (m >= CLF_STEP_MAGNITUDE ? *power : 1) +
          CLF_LEAST_POWER;
    }
  }
  for (gint k = 0; k < 64; k++)
    shape[k] = (shape[k] + CLF_LEAST_POWER) /
        tile->powers[CLF_STEP_POWER][clf_band_of (k)];
}

/* Returns the mean of a tile's cells, and the mean distance of their vectors
 * from that. */
static ClfReferenceCell
mean_cell (const ClfChannel *channel, gint left, gint top, gfloat *spread)
{
  const ClfReferenceCell *cells[4];
  ClfReferenceCell mean = { 0 };

  for (gint i = 0; i < 4; i++) {
    cells[i] = &channel->cells[clf_square_at (channel, 8, left + i % 2 * 8,
        top + i / 2 * 8)];
    mean.vector.x += cells[i]->vector.x / 4;
    mean.vector.y += cells[i]->vector.y / 4;
    mean.brightness += cells[i]->brightness / 4;
    mean.change += cells[i]->change / 4;
    mean.past_variance += cells[i]->past_variance / 4;
  }
  *spread = 0;
  for (gint i = 0; i < 4; i++)
    *spread += (fabsf (cells[i]->vector.x - mean.vector.x) +
                   fabsf (cells[i]->vector.y - mean.vector.y)) /
        4;
  return mean;
}

static void
describe (ClfChannel *channel, gint left, gint top, Description *description)
{
  const gboolean is_first = channel->settings.is_first;
  const gfloat stated = channel->settings.stated_power;
  ClfReferenceTile *tile =
      &channel->tiles[clf_square_at (channel, 16, left, top)];
  const SampleMeasures samples = measure_samples (channel, left, top);
  gfloat spread;
  const ClfReferenceCell cell = mean_cell (channel, left, top, &spread);
  const ClfReferenceTile *last = &channel->tiles[clf_square_at (channel, 16,
      left + 16 * clf_nearest (cell.vector.x / 16),
      top + 16 * clf_nearest (cell.vector.y / 16))];
  gfloat logs[CLF_MEASURES * CLF_BANDS];
  gfloat inputs[CLF_DESCRIBE_INPUTS];
  gfloat hidden[CLF_UNITS];
  gfloat *summary = description->summary;
  gint n = 0;

  measure_bands (channel, left, top, samples.mean, tile, description->shape);
  tile->log_step = samples.log_step;
  tile->log_slope = samples.log_slope;
  for (gint i = 0; i < CLF_MEASURES * CLF_BANDS; i++)
    logs[i] = clf_rough_log2 (tile->powers[i / CLF_BANDS][i % CLF_BANDS]);

  /* Powers are relative to this, so the network works at any scale. */
  const gfloat origin = mean_of_bands (logs);
  for (; n < CLF_STEP_MAGNITUDE * CLF_BANDS; n++)
    inputs[n] = octaves (logs[n] - origin);
  for (; n < CLF_MEASURES * CLF_BANDS; n++)
    inputs[n] = logs[n] - logs[n - CLF_STEP_MAGNITUDE * CLF_BANDS] +
        CLF_GAUSSIAN_EXCESS;
  inputs[n++] =
      octaves (clf_rough_log2 (cell.change + CLF_LEAST_POWER) - origin);
  inputs[n++] =
      octaves (clf_rough_log2 (samples.peak + CLF_LEAST_POWER) - origin);
  inputs[n++] = octaves (clf_level (16 * cell.past_variance));
  tile->speed = fabsf (cell.vector.x) + fabsf (cell.vector.y);
  inputs[n++] = octaves (clf_level (tile->speed));
  inputs[n++] = octaves (clf_level (spread));
  inputs[n++] = octaves (MIN (origin, 0));
  inputs[n++] = octaves (samples.log_step - origin);
  inputs[n++] = octaves (samples.log_slope - origin);
  inputs[n++] = (gfloat) is_first;
  inputs[n++] = (gfloat) channel->settings.is_colour;
  for (gint band = 0; band < CLF_BANDS; band++) {
    description->last_noise[band] = last->noise[band];
    inputs[n++] = is_first ? 0 : octaves (last->noise[band] - origin);
  }
  for (gint i = 0; i < CLF_MEMORY; i++)
    inputs[n++] = is_first ? 0 : last->memory[i];

  apply_layer (clf_describe_1, inputs, CLF_DESCRIBE_INPUTS, TRUE, hidden);
  apply_layer (clf_describe_2, hidden, CLF_UNITS, FALSE, summary);
  for (gint i = 0; i < CLF_FEATURES; i++)
    summary[i] = MAX (summary[i], 0);
  summary[CLF_WEIGHT] = stated > 0
      ? CLF_STATED_WEIGHT
      : clf_rough_exp2 (10 * soft_sign (summary[CLF_WEIGHT] / 4));
  for (gint band = 0; band < CLF_BANDS; band++)
    summary[CLF_PROPOSAL + band] = summary[CLF_WEIGHT] *
        (stated > 0 ? clf_rough_log2 (stated)
                    : logs[band] + 2 * summary[CLF_PROPOSAL + band]);
  tile->drift = fabsf (cell.brightness - tile->brightness);
  summary[CLF_BRIGHTNESS] = tile->brightness = cell.brightness;
}

/* The knots lie closer in the dark, where shot noise changes fastest. */
static gfloat
distance_from_knot (const Overview *overview, const gfloat *summary, gint knot)
{
  const gfloat share = (summary[CLF_BRIGHTNESS] - overview->darkest) /
      (overview->range + 1e-3F);

  return (CLF_KNOTS - 1) * sqrtf (CLAMP (share, 0, 1)) - (gfloat) knot;
}

/* Also fills in the channel's shape. */
static Overview
survey (ClfChannel *channel, const Description *descriptions, gint count)
{
  const gint stride = CLF_SAMPLING_STRIDE (count);
  const gint sampled = (count + stride - 1) / stride;
  Overview overview = { .darkest = INFINITY };
  gfloat brightest = -INFINITY;
  gfloat shape[64] = { 0 };

  for (gint i = 0; i < count; i += stride) {
    const gfloat brightness = descriptions[i].summary[CLF_BRIGHTNESS];
    overview.darkest = MIN (overview.darkest, brightness);
    brightest = MAX (brightest, brightness);
  }
  channel->range = overview.range = brightest - overview.darkest;
  for (gint i = 0; i < count; i += stride) {
    const gfloat *summary = descriptions[i].summary;

    for (gint n = 0; n < CLF_UNITS; n++)
      overview.summary[n] += summary[n] / (gfloat) sampled;
    for (gint k = 0; k < 64; k++)
      shape[k] += summary[CLF_WEIGHT] * descriptions[i].shape[k];
    for (gint knot = 0; knot < CLF_KNOTS; knot++) {
      const gfloat distance = distance_from_knot (&overview, summary, knot);
      const gfloat nearness =
          (powf (1 + distance * distance, -3) + CLF_LEAST_NEARNESS) /
          (gfloat) sampled;
      overview.amounts[knot] += nearness *
          mean_of_bands (summary + CLF_PROPOSAL);
      overview.weights[knot] += nearness * summary[CLF_WEIGHT];
    }
  }
  for (gint k = 0; k < 64; k++)
    channel->shape[k] = channel->settings.stated_power > 0
        ? 1
        : (shape[k] / (gfloat) sampled + CLF_FLAT_WEIGHT) /
            (overview.summary[CLF_WEIGHT] + CLF_FLAT_WEIGHT);
  return overview;
}

/* Gives what the whole frame says of the noise at a tile's brightness, and
 * returns the weight of that evidence. */
static gfloat
noise_by_brightness (const Overview *overview, const gfloat *summary,
    gfloat *noise)
{
  const gfloat *proposal = overview->summary + CLF_PROPOSAL;
  gfloat amount = 0;
  gfloat weight = 0;

  for (gint knot = 0; knot < CLF_KNOTS; knot++) {
    const gfloat share =
        fmaxf (1 - fabsf (distance_from_knot (overview, summary, knot)), 0);
    amount += share * overview->amounts[knot];
    weight += share * overview->weights[knot];
  }
  for (gint band = 0; band < CLF_BANDS; band++)
    noise[band] = amount / weight +
        (proposal[band] - mean_of_bands (proposal)) /
            overview->summary[CLF_WEIGHT];
  return weight;
}

static void
decide (ClfChannel *channel, gint left, gint top,
    const Description *descriptions, const Overview *overview)
{
  const ClfChannelSettings *settings = &channel->settings;
  const gint index = clf_square_at (channel, 16, left, top);
  const Description *own = &descriptions[index];
  ClfReferenceTile *tile = &channel->tiles[index];
  gfloat near[CLF_UNITS] = { 0 };
  const gfloat *summaries[] = { own->summary, near, overview->summary };
  enum { OWN, FRAME, LAST, NEAR };
  gfloat estimates[4][CLF_BANDS];
  gfloat inputs[CLF_DECIDE_INPUTS];
  gfloat hidden[2][CLF_UNITS];
  gfloat out[CLF_UNITS];
  gint n = 0;

  for (gint i = 0; i < 9; i++) {
    const Description *other = &descriptions[clf_square_at (channel, 16,
        left + (i % 3 - 1) * 16, top + (i / 3 - 1) * 16)];
    for (gint unit = 0; unit < CLF_UNITS; unit++)
      near[unit] += other->summary[unit] / 9;
  }

  const gfloat frame_weight =
      noise_by_brightness (overview, own->summary, estimates[FRAME]);
  for (gint band = 0; band < CLF_BANDS; band++) {
    estimates[OWN][band] = own->summary[CLF_PROPOSAL + band] /
        own->summary[CLF_WEIGHT];
    estimates[NEAR][band] = near[CLF_PROPOSAL + band] / near[CLF_WEIGHT];
    estimates[LAST][band] = settings->is_first ? estimates[NEAR][band]
                                               : own->last_noise[band];
  }
  for (gint i = 0; i < 3 * CLF_FEATURES; i++)
    inputs[n++] = summaries[i / CLF_FEATURES][i % CLF_FEATURES];
  for (gint i = 0; i < NEAR * CLF_BANDS; i++)
    inputs[n++] = octaves (estimates[i / CLF_BANDS][i % CLF_BANDS] -
        estimates[NEAR][i % CLF_BANDS]);
  inputs[n++] = octaves (clf_rough_log2 (near[CLF_WEIGHT]));
  inputs[n++] = octaves (clf_rough_log2 (frame_weight));
  inputs[n] = octaves (clf_rough_log2 (overview->range * overview->range +
                           CLF_LEAST_POWER) -
      8 - mean_of_bands (estimates[NEAR]));

  apply_layer (clf_decide_1, inputs, CLF_DECIDE_INPUTS, TRUE, hidden[0]);
  apply_layer (clf_decide_2, hidden[0], CLF_UNITS, TRUE, hidden[1]);
  apply_layer (clf_decide_3, hidden[1], CLF_UNITS, FALSE, out);
  for (gint band = 0; band < CLF_BANDS; band++) {
    gfloat noise = estimates[NEAR][band];

    noise += (estimates[FRAME][band] - noise) * gate (out[CLF_UNITS - 1]);
    if (!settings->is_first)
      noise += (estimates[LAST][band] - noise) * gate (out[CLF_UNITS - 2]);
    tile->noise[band] = settings->stated_power > 0
        ? clf_rough_log2 (settings->stated_power)
        : CLAMP (noise + out[band], -8, 36);
    tile->temporal_bias[band] = 4 * out[CLF_BANDS + band];
    tile->spatial_bias[band] = 4 * out[2 * CLF_BANDS + band];
  }
  for (gint i = 0; i < CLF_MEMORY; i++)
    tile->memory[i] = soft_sign (out[3 * CLF_BANDS + i]);

  const gfloat black = CLF_BLACK_SHARE * overview->darkest;
  tile->light = (own->summary[CLF_BRIGHTNESS] - black) /
      (overview->summary[CLF_BRIGHTNESS] - black + 0.1F);
}

void
clf_reference_estimate_noise (ClfChannel *channel)
{
  const gint across = channel->frame.width / 16;
  const gint count = across * (channel->frame.height / 16);
  g_autofree Description *descriptions = g_new0 (Description, count);

  for (gint i = 0; i < count; i++)
    describe (channel, i % across * 16, i / across * 16, &descriptions[i]);

  const Overview overview = survey (channel, descriptions, count);
  for (gint i = 0; i < count; i++)
    decide (channel, i % across * 16, i / across * 16, descriptions, &overview);
}

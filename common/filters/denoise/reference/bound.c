/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the limit on what the filter may remove; see "The bound" in
 * docs/denoiser.md. */

#include "filters/denoise/reference/steps.h"

#include <math.h>

#define SQUARE_SIDE (2 * CLF_BOUND_REACH + 1)
#define SQUARE_TILES (SQUARE_SIDE * SQUARE_SIDE)

typedef struct {
  gfloat step; /* its power, without the outliers */
  gfloat
      followed_step; /* the whole step, or if that is lost, the white noise */
  gfloat white; /* the white noise that the frame alone may hold; 0: blank */
  gboolean is_explained;
} Evidence;

static gfloat
mean_power (const gfloat *bands)
{
  gfloat sum = 0;

  for (gint k = 0; k < 64; k++)
    sum += bands[clf_band_of (k)] / 64;
  return sum;
}

static Evidence
find_evidence (const ClfChannel *channel, const ClfReferenceTile *tile)
{
  const gfloat *bands = tile->powers[CLF_FRAME_POWER];
  const gfloat power = mean_power (bands);
  const gfloat step = mean_power (tile->powers[CLF_STEP_POWER]);
  const gfloat roughness =
      clf_rough_exp2 (tile->log_slope + CLF_LOG_SHORTFALL - 1);
  /* White noise is no stronger than the finest band, or than the roughness. */
  const gfloat white = CLF_WHITE_SHARE * fminf (bands[5], roughness);
  Evidence evidence = { step, fminf (step, white) };

  /* For the whole frame, it counts for less as far as the spectrum falls. */
  if (power > CLF_BLANK_POWER)
    evidence.white = fminf (white, bands[5] * bands[5] / bands[3]);
  if (channel->settings.is_first)
    return evidence;

  /* Noise moves every sample, and a mismatch mostly those at edges. */
  evidence.step = fminf (step,
      clf_rough_exp2 (tile->log_step + CLF_LOG_SHORTFALL + CLF_STEP_TAILS));
  evidence.is_explained = step < CLF_EXPLAINED_STEP * power;
  if (evidence.is_explained || tile->speed < 1)
    evidence.followed_step = step;
  return evidence;
}

static gint
bin_of (gfloat power)
{
  const gfloat place = 4 * (clf_rough_log2 (power) - CLF_FIRST_STEP_OCTAVE);

  return (gint) CLAMP (place, 0, CLF_STEP_BINS - 1);
}

static gfloat
lower_quartile (const gint *bins, gint total)
{
  gint bin = 0;

  for (gint below = bins[0]; 4 * below < total; below += bins[bin])
    bin++;
  return clf_rough_exp2 (((gfloat) bin + 0.5F) / 4 + CLF_FIRST_STEP_OCTAVE);
}

/* Finds whether the frame was followed, and its typical step. */
static void
judge_frame (ClfChannel *channel, const Evidence *evidence, gint count)
{
  const gboolean has_past = !channel->settings.is_first;
  const gfloat last =
      has_past ? fmaxf (channel->typical_step, CLF_LEAST_LAST_STEP) : 0;
  gint steps[CLF_STEP_BINS] = { 0 };
  gint whites[CLF_STEP_BINS] = { 0 };
  gint filled = 0;
  gfloat sampled = 0;
  gfloat explained = 0;
  gfloat drift = 0;

  for (gint i = 0; i < count; i += CLF_SAMPLING_STRIDE (count)) {
    sampled++;
    drift += channel->tiles[i].drift;
    if (evidence[i].white > 0) {
      filled++;
      explained += (gfloat) evidence[i].is_explained;
      steps[bin_of (evidence[i].step)]++;
      whites[bin_of (evidence[i].white)]++;
    }
  }

  const gfloat step = lower_quartile (steps, filled);
  const gfloat steady = CLF_STEADY_BRIGHTNESS * channel->range +
      CLF_NOISE_DRIFT * sqrtf (step);
  channel->is_followed = has_past &&
      (explained >= CLF_EXPLAINED_TILES * (gfloat) filled ||
          drift < steady * sampled);
  channel->typical_step = fminf (step,
      fmaxf (lower_quartile (whites, filled),
          last * (channel->is_followed ? CLF_QUICK_RISE : CLF_SLOW_RISE)));
}

/* Returns the index of tile `i` of the square of `side` tiles around tile
 * `centre`. */
static gint
in_square (const ClfChannel *channel, gint side, gint centre, gint i)
{
  const gint across = channel->frame.width / 16;

  return clf_square_at (channel, 16,
      16 * (centre % across + i % side - side / 2),
      16 * (centre / across + i / side - side / 2));
}

/* Returns the nearest tile whose square lies wholly within the frame. */
static gint
move_inwards (const ClfChannel *channel, gint index)
{
  const gint across = channel->frame.width / 16;
  const gint down = channel->frame.height / 16;
  const gint x = MIN (index % across, across - 1 - CLF_BOUND_REACH);
  const gint y = MIN (index / across, down - 1 - CLF_BOUND_REACH);

  return clf_square_at (channel, 16, 16 * MAX (x, CLF_BOUND_REACH),
      16 * MAX (y, CLF_BOUND_REACH));
}

static gfloat
even_step (const ClfChannel *channel, const Evidence *evidence, gint centre)
{
  gfloat least = INFINITY;
  gfloat sum = 1e-6F;

  for (gint i = 0; i < SQUARE_TILES; i++) {
    const gfloat step =
        evidence[in_square (channel, SQUARE_SIDE, centre, i)].followed_step;

    least = MIN (least, step);
    sum += step;
  }
  return least * powf (least * SQUARE_TILES / sum, 2);
}

/* Returns the most power that a tile may lose at a strength of 1. */
static gfloat
find_bound (const ClfChannel *channel, gint index)
{
  const gfloat stated = channel->settings.stated_power;
  /* The rim of a noisy part runs through tiles that no even square holds, so
   * the squares that only touch this tile count too. */
  const gint side = SQUARE_SIDE + 2;
  const gfloat typical = channel->typical_step;
  gfloat uneven = typical * channel->tiles[index].light;

  for (gint i = 0; i < side * side; i++)
    uneven = fmaxf (uneven,
        channel->tiles[in_square (channel, side, index, i)].even_step);
  if (stated > 0)
    return CLF_BOUND_SLACK + CLF_BOUND_ROOM * stated;
  if (channel->is_followed)
    return CLF_BOUND_SLACK + CLF_BOUND_ROOM * fmaxf (typical, uneven);
  return CLF_BOUND_SLACK +
      CLF_LOST_ROOM * fmaxf (typical, fminf (uneven, CLF_HARMLESS_STEP));
}

static void
limit_tile (ClfChannel *channel, gint index, gfloat tile_step, gfloat most)
{
  const gint across = channel->frame.width / 16;
  const gint left = index % across * 16;
  const gint top = index / across * 16;
  const gfloat scale = powf (channel->settings.strength, 2);
  ClfReferenceTile *tile = &channel->tiles[index];
  gfloat noise[CLF_BANDS];
  gfloat moves[256];
  gfloat removed = 0;

  for (gint band = 0; band < CLF_BANDS; band++)
    noise[band] = clf_rough_exp2 (tile->noise[band]);
  for (gint i = 0; i < 256; i++) {
    moves[i] = CLF_AT (&channel->output, left + i % 16, top + i / 16) -
        CLF_AT (&channel->frame, left + i % 16, top + i / 16);
    removed += moves[i] * moves[i] / 256;
  }
  tile->removed = MIN (removed, scale * most);

  const gfloat share = removed > 0 ? sqrtf (tile->removed / removed) : 1;
  const gfloat speck = fmaxf (CLF_SPECK_OVER_STEP * tile_step,
      CLF_SPECK_OVER_NOISE * scale * fminf (mean_power (noise), most));
  for (gint i = 0; i < 256; i++) {
    const gint x = left + i % 16;
    const gint y = top + i / 16;
    const gfloat now = CLF_AT (&channel->frame, x, y);
    const gfloat step = now - CLF_AT (&channel->past, x, y);

    CLF_AT (&channel->output, x, y) = now +
        moves[i] * share * CLAMP (4 - 3 * step * step / speck, 0, 1);
  }
}

void
clf_channel_bound (ClfChannel *channel)
{
  const gint count = channel->frame.width * channel->frame.height / 256;
  g_autofree Evidence *evidence = g_new0 (Evidence, count);

  for (gint i = 0; i < count; i++)
    evidence[i] = find_evidence (channel, &channel->tiles[i]);
  judge_frame (channel, evidence, count);
  for (gint i = 0; i < count; i++) {
    gfloat *step = &channel->tiles[i].even_step;
    *step = fminf (even_step (channel, evidence, move_inwards (channel, i)),
        channel->settings.is_first
            ? INFINITY
            : CLF_LOCAL_RISE * fmaxf (*step, CLF_LEAST_LAST_STEP));
  }
  for (gint i = 0; i < count; i++)
    limit_tile (channel, i, evidence[i].step, find_bound (channel, i));
}

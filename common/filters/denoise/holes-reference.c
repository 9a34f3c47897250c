/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the denoising of a frame with holes: a Kalman filter for each sample.
 *
 * Such a frame is usually depth, where a value between two surfaces is a point
 * that does not exist. So no sample's value is mixed with another's, and one
 * that jumps starts afresh.
 *
 * A sample's step is its value less its average. One step cannot tell a slow
 * motion from noise, but many together can. So the averages follow the motion
 * that a tile has in common. They give way to the input where motion is left
 * over: in the tile, in a sample's vicinity, or in the sample itself. */

#include "filters/denoise/holes-reference.h"

#include <math.h>

#include "denoise_holes/args.h"

#define FOR_SAMPLES(sample, tile) \
  for (Sample *sample = (tile)->samples; \
       (sample) < (tile)->samples + (tile)->count; (sample)++)

typedef struct {
  ClfTrackReference *track;
  gdouble *value;
  gint x, y;
  gboolean is_valid;
  gdouble sigma, step;
  gdouble say; /* its weight in the tile's sums */
  gdouble stir; /* the power of its vicinity's motion, in grains */
} Sample;

typedef struct {
  Sample samples[CLF_TRACK_TILE_SAMPLES];
  guint count;
  gdouble says;
  gdouble noise_power; /* the mean of the squared sigmas */
  gdouble grain;
} Tile;

/* Rounds a track to the bits that it has on a device. */
static void
store (ClfTrackReference *track)
{
  track->variance = round (track->variance * CLF_TRACK_VARIANCE_SCALE) /
      CLF_TRACK_VARIANCE_SCALE;
  track->lag = trunc (track->lag * CLF_TRACK_LAG_SCALE) / CLF_TRACK_LAG_SCALE;
}

static gdouble
sigma_at (const ClfNoiseLevel *level, gdouble value)
{
  gint band = CLF_NOISE_BANDS - 1;

  while (band > 0 &&
      (level->bend.widths[band] == 0 || value < level->bend.starts[band]))
    band--;
  return level->sigmas[band];
}

static gdouble
ramp (gdouble value, gdouble start, gdouble end)
{
  return CLAMP ((value - start) / (end - start), 0, 1);
}

static gdouble
limited (gdouble step)
{
  return CLAMP (step, -CLF_TRACK_MAX_STEP, CLF_TRACK_MAX_STEP);
}

/* This is infinite for a tile that has learned nothing. */
static gdouble
highest_sigma (const ClfTrackReference *past)
{
  return sqrt ((CLF_TRACK_SIGMA_LIMIT * past->grain + CLF_TRACK_MIN_POWER) /
      fmin (past->frames, 1));
}

static void
recall_grain (Tile *tile)
{
  const ClfTrackReference *past = tile->samples[0].track;
  gdouble power = CLF_TRACK_MIN_POWER;

  FOR_SAMPLES (sample, tile)
  power += sample->say * sample->sigma * sample->sigma;
  tile->noise_power = power / tile->says;

  const gdouble learned = CLAMP (past->grain / tile->noise_power,
      CLF_TRACK_MIN_GRAIN, CLF_TRACK_MAX_GRAIN);
  tile->grain = CLF_TRACK_FIRST_GRAIN +
      fmin (past->frames, 1) * (learned - CLF_TRACK_FIRST_GRAIN);
}

static void
learn_grain (Tile *tile, gdouble measured)
{
  ClfTrackReference *past = tile->samples[0].track;
  const gdouble share = ramp (tile->says, CLF_TRACK_QUORUM);
  const gdouble grain = tile->grain +
      (measured - tile->grain) /
          fmin (past->frames + 2, CLF_TRACK_GRAIN_FRAMES);

  past->grain += share * (grain * tile->noise_power - past->grain);
  past->frames = share * (past->frames + 1);
}

/* Moves the averages by the mean step, as far as that stands out of the noise.
 */
static void
follow_motion (Tile *tile)
{
  gdouble sum = 0;

  FOR_SAMPLES (sample, tile)
  sum += sample->say * sample->step;

  const gdouble mean = sum / tile->says;
  const gdouble motion = mean *
      ramp (mean * sum / tile->grain, CLF_TRACK_TILE_MOTION) *
      ramp (tile->says, CLF_TRACK_QUORUM);
  FOR_SAMPLES (sample, tile)
  {
    sample->track->average += motion * sample->sigma;
    sample->step -= motion;
  }
}

/* Sets each sample's stir, and returns the grain of this frame. A steady motion
 * is in both the steps and the lags, so their difference has only noise.
 * Samples count by the age of their averages, which leaves out things that
 * shake. The grain leaves out the `strength` that the sigmas include. */
static gdouble
survey_vicinities (Tile *tile, gdouble strength)
{
  gdouble grains = 0;
  gdouble weights = CLF_TRACK_MIN_SUM;

  FOR_SAMPLES (sample, tile)
  {
    gdouble says = CLF_TRACK_MIN_SUM;
    gdouble steps = 0;
    gdouble lags = 0;

    FOR_SAMPLES (other, tile)
    {
      const gint dx = ABS (other->x - sample->x);
      const gint dy = ABS (other->y - sample->y);
      if (MAX (dx, dy) > CLF_TRACK_REACH)
        continue;

      const gdouble say = other->say * CLF_TRACK_WEIGHT (dx) *
          CLF_TRACK_WEIGHT (dy);
      says += say;
      steps += say * limited (other->step);
      lags += say * other->track->lag;
    }
    sample->stir = pow (fmax (fabs (steps), fabs (steps + lags)), 2) / says /
        tile->grain;

    const gdouble weight = sample->say /
        (sample->track->variance + CLF_TRACK_DRIFT);
    weights += weight;
    grains += weight *
        fmin (pow (strength * (steps - lags), 2) / says,
            CLF_TRACK_GRAIN_LIMIT * tile->grain);
  }
  return grains / weights;
}

/* Returns the share of the averages that has to go, because parts of the tile
 * keep moving in ways of their own. This holds whatever the sigma is. */
static gdouble
doubt_in (Tile *tile)
{
  gdouble power = CLF_TRACK_MIN_SUM;
  gdouble lag_power = CLF_TRACK_MIN_SUM;
  gdouble product = 0;

  FOR_SAMPLES (sample, tile)
  {
    const gdouble step = limited (sample->step);

    power += sample->say * step * step;
    lag_power += sample->say * sample->track->lag * sample->track->lag;
    product += sample->say * step * sample->track->lag;
  }
  return ramp (product / sqrt (power * lag_power), CLF_TRACK_PERSISTENCE);
}

/* A repeated frame tells nothing new, except where a sample jumps. */
static void
update (const Sample *sample, gdouble doubt, gboolean is_repeated)
{
  ClfTrackReference *track = sample->track;

  if (!sample->is_valid) {
    if (track->variance > 0 && !is_repeated)
      track->variance += CLF_TRACK_HOLE_DRIFT;
    if (track->variance > CLF_TRACK_MAX_VARIANCE)
      track->variance = 0;
    return;
  }
  if (track->variance == 0) {
    track->average = *sample->value;
    track->variance = 1;
    return;
  }

  gdouble gain = fmax (1 - sample->say,
      ramp (sample->step * sample->step / (1 + track->variance),
          CLF_TRACK_JUMP));
  if (is_repeated) {
    track->variance += gain * (1 - track->variance);
  } else {
    track->lag += (limited (sample->step) - track->lag) / CLF_TRACK_LAG_FRAMES;
    gain = fmax (gain, ramp (track->lag * track->lag, CLF_TRACK_OWN_MOTION));
    doubt = fmax (doubt, ramp (sample->stir, CLF_TRACK_NEAR_MOTION));
    track->variance = gain = 1 -
        (1 - gain) * (1 - doubt) / (1 + CLF_TRACK_DRIFT + track->variance);
  }
  track->average += gain * (*sample->value - track->average);
}

static void
denoise_tile (ClfGrid *grid, ClfTrackReference *tracks, gint left, gint top,
    const ClfNoiseLevel *level, const ClfDenoiseParams *params)
{
  const gdouble min = ceil (params->valid.min);
  const gdouble max = floor (params->valid.max);
  const gboolean is_repeated = params->sigma == 0 && level->is_repeated;
  const gdouble highest = highest_sigma (&tracks[top * grid->width + left]);
  Tile tile = { .says = CLF_TRACK_MIN_SUM };

  for (gint y = top; y < MIN (top + CLF_TRACK_TILE, grid->height); y++) {
    for (gint x = left; x < MIN (left + CLF_TRACK_TILE, grid->width); x++) {
      Sample *sample = &tile.samples[tile.count++];
      const gdouble value = CLF_GRID_AT (grid, x, y);

      *sample = (Sample){ &tracks[y * grid->width + x],
        &CLF_GRID_AT (grid, x, y), x, y, value >= min && value <= max };
      sample->sigma = CLF_TRACK_MIN_SIGMA +
          (params->sigma > 0
                  ? params->strength * params->sigma
                  : fmin (params->strength * sigma_at (level, value), highest));
      sample->step = (value - sample->track->average) / sample->sigma;
      if (sample->is_valid && sample->track->variance > 0)
        sample->say = 1 - ramp (fabs (sample->step), CLF_TRACK_STRANGER);
      tile.says += sample->say;
    }
  }
  if (!is_repeated) {
    recall_grain (&tile);
    follow_motion (&tile);
    learn_grain (&tile, survey_vicinities (&tile, params->strength));
  }

  const gdouble doubt = doubt_in (&tile);
  FOR_SAMPLES (sample, &tile)
  {
    update (sample, doubt, is_repeated);
    store (sample->track);
    if (sample->is_valid)
      *sample->value = CLAMP (sample->track->average, min, max);
  }
}

void
clf_track_reference_update (ClfGrid *grid, ClfTrackReference *tracks,
    const ClfNoiseLevel *level, const ClfDenoiseParams *params)
{
  for (gint y = 0; y < grid->height; y += CLF_TRACK_TILE) {
    for (gint x = 0; x < grid->width; x += CLF_TRACK_TILE)
      denoise_tile (grid, tracks, x, y, level, params);
  }
}

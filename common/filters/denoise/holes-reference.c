/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the denoising of a frame with holes: a Kalman filter for each sample.
 *
 * Such a frame is usually depth, where a value between two surfaces is a point
 * that does not exist. So no sample is mixed with another, and one that jumps
 * starts afresh. */

#include "filters/denoise/holes-reference.h"

#include <math.h>

#include "denoise_holes/args.h"

/* A device's rounding moves the threshold of a jump by less than the first
 * share of it, and the average by less than the second. */
#define JUMP_ROUNDING 5e-4
#define AVERAGE_ROUNDING 1e-6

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

gdouble
clf_track_reference_update (ClfTrackReference *track, gdouble value,
    const ClfNoiseLevel *level, const ClfDenoiseParams *params)
{
  const gdouble min = ceil (params->valid.min);
  const gdouble max = floor (params->valid.max);
  const gboolean is_repeated = params->sigma == 0 && level->is_repeated;

  if (value < min || value > max) {
    if (track->variance > 0 && !is_repeated)
      track->variance += CLF_TRACK_HOLE_DRIFT;
    if (track->variance > CLF_TRACK_MAX_VARIANCE)
      track->variance = 0;
    store (track);
    return value;
  }
  if (track->variance == 0) {
    *track = (ClfTrackReference){ value, 1, 0, track->is_ambiguous };
    return value;
  }

  const gdouble sigma = CLF_TRACK_MIN_SIGMA +
      params->strength *
          (params->sigma > 0 ? params->sigma : sigma_at (level, value));
  const gdouble step = (value - track->average) / sigma;
  const gdouble speed = track->lag * sigma;
  const gdouble jump = fabs (step) /
      (CLF_TRACK_JUMP * sqrt (1 + track->variance));

  track->is_ambiguous |= fabs (jump - 1) <
      JUMP_ROUNDING + AVERAGE_ROUNDING * value / (CLF_TRACK_JUMP * sigma);
  if (jump > 1 || !is_repeated)
    track->lag += (CLAMP (step, -CLF_TRACK_JUMP, CLF_TRACK_JUMP) - track->lag) /
        CLF_TRACK_LAG_FRAMES;
  if (jump > 1) {
    track->average = value;
    track->variance = 1;
  } else if (!is_repeated) {
    /* A lag that noise cannot explain is a surface that moves. The average is
     * then less certain, and moves on with that surface. */
    const gdouble excess =
        fmax (track->lag * track->lag - (CLF_TRACK_LAG_NOISE + track->variance),
            0);
    const gdouble prior = track->variance + CLF_TRACK_DRIFT + excess;

    track->average += speed * excess / (1 + excess);
    track->variance = prior / (1 + prior);
    track->average += track->variance * (value - track->average);
  }
  store (track);
  return CLAMP (track->average, min, max);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the limit on what the filter may remove; see "The bound" in
 * docs/denoiser.md. */

#include "filters/denoise/reference/steps.h"

#include <math.h>

#define SQUARE_SIDE (2 * CLF_BOUND_REACH + 1)
#define SQUARE_TILES (SQUARE_SIDE * SQUARE_SIDE)

typedef struct {
  gfloat step;
  gfloat white; /* the white noise that the frame alone may hold; 0: blank */
  gboolean is_followed;
  gfloat even_step;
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
  const gfloat *frame = tile->powers[CLF_FRAME_POWER];
  const gfloat step = mean_power (tile->powers[CLF_STEP_POWER]);

  /* The finest band counts as white noise as far as the spectrum is flat, and
   * the typical sample is as rough. */
  return (Evidence){ step,
    mean_power (frame) > CLF_BLANK_POWER
        ? fminf (frame[5] * fminf (frame[5] / frame[3], 1),
              clf_rough_exp2 (tile->log_slope + CLF_SLOPE_SHORTFALL))
        : 0,
    !channel->settings.is_first &&
        (tile->speed < 1 || step < CLF_FOLLOWED_STEP * mean_power (frame)) };
}

static gfloat
typical_step (const ClfChannel *channel, const Evidence *evidence, gint count)
{
  const gint stride = CLF_SAMPLING_STRIDE (count);
  const gfloat last = channel->settings.is_first ? 0 : channel->typical_step;
  gint bins[CLF_STEP_BINS] = { 0 };
  gint filled = 0;
  gint followed = 0;
  gint bin = 0;

  for (gint i = 0; i < count; i += stride) {
    filled += evidence[i].white > 0;
    followed += evidence[i].white > 0 && evidence[i].is_followed;
  }
  for (gint i = 0; i < count; i += stride) {
    const gfloat step = (gfloat) followed >=
            CLF_FOLLOWED_SHARE * (gfloat) filled
        ? evidence[i].step
        : fminf (evidence[i].step, fmaxf (evidence[i].white, last));
    const gfloat place = 4 * (clf_rough_log2 (step) - CLF_FIRST_STEP_OCTAVE);

    bins[(gint) CLAMP (place, 0, CLF_STEP_BINS - 1)] += evidence[i].white > 0;
  }
  for (gint below = bins[0]; 4 * below < filled; below += bins[bin])
    bin++;
  return clf_rough_exp2 (((gfloat) bin + 0.5F) / 4 + CLF_FIRST_STEP_OCTAVE);
}

/* Returns the index of tile `i` of the square around tile `centre`. */
static gint
in_square (const ClfChannel *channel, gint centre, gint i)
{
  const gint across = channel->frame.width / 16;

  return clf_square_at (channel, 16,
      16 * (centre % across + i % SQUARE_SIDE - CLF_BOUND_REACH),
      16 * (centre / across + i / SQUARE_SIDE - CLF_BOUND_REACH));
}

static gfloat
even_step (const ClfChannel *channel, const Evidence *evidence, gint centre)
{
  gfloat least = INFINITY;
  gfloat sum = 1e-6F;

  for (gint i = 0; i < SQUARE_TILES; i++) {
    const Evidence *e = &evidence[in_square (channel, centre, i)];
    const gfloat step = e->is_followed ? e->step : MIN (e->step, e->white);

    least = MIN (least, step);
    sum += step;
  }
  return least * powf (least * SQUARE_TILES / sum, 2);
}

static void
limit_tile (ClfChannel *channel, gint index, gfloat most)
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
  const gfloat speck =
      fmaxf (CLF_SPECK_OVER_STEP * mean_power (tile->powers[CLF_STEP_POWER]),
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
  const gfloat stated = channel->settings.stated_power;
  g_autofree Evidence *evidence = g_new0 (Evidence, count);

  for (gint i = 0; i < count; i++)
    evidence[i] = find_evidence (channel, &channel->tiles[i]);
  for (gint i = 0; i < count; i++)
    evidence[i].even_step = even_step (channel, evidence, i);
  channel->typical_step = typical_step (channel, evidence, count);
  for (gint i = 0; i < count; i++) {
    gfloat step = channel->typical_step * MAX (channel->tiles[i].light, 1);

    for (gint n = 0; n < SQUARE_TILES; n++)
      step = fmaxf (step, evidence[in_square (channel, i, n)].even_step);
    limit_tile (channel, i,
        CLF_BOUND_SLACK + CLF_BOUND_ROOM * (stated > 0 ? stated : step));
  }
}

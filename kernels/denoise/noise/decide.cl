/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the last step of the noise estimate. A network sees the summaries of
 * a tile, of the 3x3 tiles around it, and of the frame. It blends their
 * proposals with the last frame's noise, corrects the blend, and sets the
 * biases of the filter's gains. */

#pragma once

#include "denoise/bound.cl"
#include "denoise/noise/layer.cl"

/* These are the estimates of log2 of the noise that the network chooses among.
 */
enum { OWN_NOISE, FRAME_NOISE, LAST_NOISE, NEAR_NOISE };

typedef struct {
  float summaries[3][CLF_UNITS];
  float inputs[CLF_DECIDE_INPUTS + 3], hidden[2][CLF_UNITS], out[CLF_UNITS];
  float estimates[4][8];
  float noise[8];
} Deciding;

INLINE float
gate (float value)
{
  return native_recip (1 + rough_exp2 (within (-4 * value, -20, 20)));
}

INLINE void
gather_summaries (local Deciding *d, const global ClfTile *tiles,
    const global ClfOverview *overview, int x, const ClfDenoiseArgs *a)
{
  FOR_OWN_UNITS (first, CLF_UNITS) {
    units near = 0;

    UNROLL
    for (int i = 0; i < 9; i++) {
      const int index = tile_near (x + i % 3 - 1, a->row + i / 3 - 1, a);
      const units summary = LOAD_UNITS (tiles[index].summary + first);

      near += summary;
      if (i == 4)
        STORE_UNITS (d->summaries[0] + first, summary);
    }
    STORE_UNITS (d->summaries[1] + first, near * (1 / 9.0f));
    STORE_UNITS (d->summaries[2] + first,
        LOAD_UNITS (overview->summary + first));
  }
}

INLINE void
gather_estimates (local Deciding *d, const global ClfTile *tile,
    const global ClfOverview *overview, const ClfDenoiseArgs *a)
{
  const local float *own = d->summaries[0];
  const local float *near = d->summaries[1];
  const local float *whole = d->summaries[2];
  const float position =
      knot_position (own[CLF_BRIGHTNESS], overview->darkest, overview->range);
  const int knot = clamp ((int) position, 0, CLF_KNOTS - 2);
  const float2 shares = (float2) (knot + 1 - position, position - knot);
  const float weight = inner (shares, vload2 (0, overview->weights + knot));
  const float amount =
      native_divide (inner (shares, vload2 (0, overview->amounts + knot)),
          weight);
  const float per_near = native_recip (near[CLF_WEIGHT]);
  local float *differences = d->inputs + 3 * CLF_FEATURES;
  local float *scalars = differences + NEAR_NOISE * CLF_BANDS;

  FOR_OWN_ITEMS (i, 3 * CLF_FEATURES)
    d->inputs[i] = d->summaries[i / CLF_FEATURES][i % CLF_FEATURES];
  FOR_OWN_ITEMS (band, CLF_BANDS) {
    const int proposal = CLF_PROPOSAL + band;
    const float around = near[proposal] * per_near;
    const float estimates[] = {
      [OWN_NOISE] = own[proposal] * native_recip (own[CLF_WEIGHT]),
      [FRAME_NOISE] = amount +
          (whole[proposal] - MEAN_OF_BANDS (whole + CLF_PROPOSAL)) *
              native_recip (whole[CLF_WEIGHT]),
      [LAST_NOISE] = a->past_frames ? tile->last_noise[band] : around,
    };

    UNROLL
    for (int i = 0; i < NEAR_NOISE; i++) {
      d->estimates[i][band] = estimates[i];
      differences[i * CLF_BANDS + band] = octaves (estimates[i] - around);
    }
    d->estimates[NEAR_NOISE][band] = around;
  }
  if (IS_FIRST_ITEM) {
    const float contrast =
        rough_log2 (overview->range * overview->range + CLF_LEAST_POWER);

    scalars[0] = octaves (rough_log2 (near[CLF_WEIGHT]));
    scalars[1] = octaves (rough_log2 (weight));
    scalars[2] =
        octaves (contrast - 8 - MEAN_OF_BANDS (near + CLF_PROPOSAL) * per_near);
  }
}

INLINE void
blend_estimates (local Deciding *d, const ClfDenoiseArgs *a)
{
  const float frame_share = gate (d->out[CLF_UNITS - 1]);
  const float last_share = a->past_frames ? gate (d->out[CLF_UNITS - 2]) : 0;

  FOR_OWN_ITEMS (band, CLF_BANDS) {
    float noise = d->estimates[NEAR_NOISE][band];

    noise += (d->estimates[FRAME_NOISE][band] - noise) * frame_share;
    noise += (d->estimates[LAST_NOISE][band] - noise) * last_share;
    d->noise[band] = a->sigma > 0
        ? stated_power (a)
        : rough_exp2 (within (noise + d->out[band], -8, 36));
  }
}

INLINE void
store_decision (global ClfTile *tile, const local Deciding *d)
{
  FOR_OWN_ITEMS (band, CLF_BANDS) {
    tile->per_noise[band] = native_recip (d->noise[band]);
    tile->temporal_bias[band] = 4 * d->out[CLF_BANDS + band];
    tile->spatial_bias[band] = 4 * d->out[2 * CLF_BANDS + band];
  }
  FOR_OWN_ITEMS (i, CLF_MEMORY)
    tile->memory[i] = soft_sign (d->out[3 * CLF_BANDS + i]);
  if (IS_FIRST_ITEM)
    tile->mean_noise = mean_power (d->noise);
}

KERNEL (TILE_ITEMS, 1)
void
decide_tiles (global uchar *restrict memory,
    const global float *restrict weights, ClfDenoisePair pair)
{
  local Deciding d __attribute__ ((aligned (64)));
  local float steps[32];
  const ClfDenoiseArgs a = frame_args (memory, &pair);
  global ClfTile *tiles = tiles_of (memory, a.channel, &a);
  const global ClfOverview *overview = overview_of (memory, &a);

  FOR_OWN_TILES (x, a) {
    global ClfTile *tile = tiles + a.row * (a.across / 2) + x;

    gather_summaries (&d, tiles, overview, x, &a);
    gather_steps (steps, tiles, x, &a);
    TILE_SYNC ();
    gather_estimates (&d, tile, overview, &a);
    apply_layer (d.hidden[0], d.inputs, CLF_DECIDE_INPUTS,
        LAYER (weights, CLF_DECIDE_1), true);
    apply_layer (d.hidden[1], d.hidden[0], CLF_UNITS,
        LAYER (weights, CLF_DECIDE_2), true);
    apply_layer (d.out, d.hidden[1], CLF_UNITS, LAYER (weights, CLF_DECIDE_3),
        false);
    blend_estimates (&d, &a);
    TILE_SYNC ();
    if (a.is_news)
      store_decision (tile, &d);
    if (IS_FIRST_ITEM && a.is_news)
      tile->even_step = min (even_step (steps),
          a.past_frames
              ? CLF_LOCAL_RISE * max (tile->even_step, CLF_LEAST_LAST_STEP)
              : INFINITY);
  }
}

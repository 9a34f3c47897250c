/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Filters the DCT of overlapping 8x8 blocks, over time and then in space.
 *
 * Each coefficient of the running average moves towards the frame's by a Kalman
 * gain, which rises to 1 where the two differ by more than noise explains. A
 * Wiener filter then takes the noise that the average still holds out of the
 * output. The average itself is never filtered in space, so a still scene
 * converges on its true detail. A network adjusts each of the two gains. */

#pragma once

#include "denoise/dct.cl"
#include "denoise/gains/network.cl"
#include "denoise/work_planes.cl"

typedef struct {
  const global ClfTile *tile;
  float variance; /* the share of a frame's noise that the average has */
  /* These are levels of powers relative to the noise: of the difference from
   * the last frame, and of the step's largest sample and mean coefficient. */
  float change, peak, surprise;
} Block;

/* Gives the levels of each ratio, of its neighbours, and of theirs. */
ALWAYS_INLINE void
describe_ratios (strip features[][STRIPS], const strip *ratios, const bool best,
    Exchange exchange)
{
  strip near[STRIPS], far[STRIPS];

  blur (near, ratios, exchange);
  FOR_STRIPS (i) {
    features[0][i] = levels (ratios[i]);
    features[1][i] = levels (near[i]);
  }
  if (best) {
    blur (far, near, exchange);
    FOR_STRIPS (i)
      features[3][i] = levels (far[i]);
  }
}

/* Moves `average` by a share of `step`. It leaves in `step` the share of the
 * noise that each coefficient then has. */
ALWAYS_INLINE void
filter_in_time (strip *average, strip *step, const strip *per_noise,
    Block *block, float least_prior, const bool best, Exchange exchange)
{
  const float per_expected = native_recip (1 + block->variance);
  strip features[4][STRIPS];
  strip ratios[STRIPS], factors[STRIPS];

  /* A block's mean is no detail, so it counts as if it were noise. */
  FOR_STRIPS (i)
    ratios[i] = AT_MOST (average[i] * average[i] * per_noise[i], CLF_MAX_RATIO);
  ratios[0] = FREQUENCY (0) == 0 ? 1.0f : ratios[0];
  blur (features[2], ratios, exchange);
  FOR_STRIPS (i) {
    features[2][i] = levels (features[2][i]);
    ratios[i] = AT_MOST (step[i] * step[i] * per_noise[i] * per_expected,
        CLF_MAX_RATIO);
  }
  describe_ratios (features, ratios, best, exchange);
  block->surprise = level (mean_of (ratios, 32, exchange));

  const float shared[] = { block->surprise, block->peak,
    level (16 * block->variance), block->change };
  apply_network (factors, block->tile->temporal_bias, false, best, features,
      shared);
  FOR_STRIPS (i) {
    const strip excess = ratios[i] * (1 / CLF_SURE_STEP);
    const strip prior = (block->variance + CLF_LEAST_VARIANCE) * factors[i] +
        (excess * excess + least_prior);
    const strip rest = native_recip (1 + prior);
    const strip gain = 1 - rest;

    average[i] += gain * step[i];
    step[i] = rest * rest * block->variance + gain * gain;
  }
  block->variance = mean_of (step, 1, exchange);
}

/* Turns `variances` into the output's coefficients. */
ALWAYS_INLINE void
filter_in_space (strip *variances, const strip *average, const strip *per_noise,
    const Block *block, const bool best, Exchange exchange)
{
  strip features[4][STRIPS];
  strip ratios[STRIPS], details[STRIPS], factors[STRIPS];

  FOR_STRIPS (i) {
    features[2][i] = levels (16 * variances[i]);
    ratios[i] = AT_MOST (average[i] * average[i] * per_noise[i] *
            native_recip (variances[i]),
        1e12f);
    details[i] = AT_MOST (ratios[i], CLF_MAX_RATIO);
  }
  details[0] = FREQUENCY (0) == 0 ? 1.0f : details[0];
  describe_ratios (features, details, best, exchange);

  const float shared[] = { block->surprise, block->peak,
    level (16 * block->variance), level (mean_of (details, 32, exchange)) };
  apply_network (factors, block->tile->spatial_bias, true, best, features,
      shared);
  FOR_STRIPS (i) {
    const strip odds = (ratios[i] + 1 / 32.0f) * factors[i];
    variances[i] = average[i] - average[i] * native_recip (1 + odds);
  }
  variances[0] = FREQUENCY (0) == 0 ? average[0] : variances[0];
}

/* Returns a block's weight in the blend, along one axis. The weights of two
 * blocks that lie 4 apart add up to 1. */
INLINE slice
window (slice position)
{
  const slice inside = AT_MOST (position, 7 - position);

  return 0.15f + inside * (0.7f / 3);
}

/* Gives a block's share in the blend of its grid with those before it. The
 * lower rows mirror these four. */
INLINE void
find_shares (slice *shares, int grid)
{
  const slice across = window (COLUMN);

  UNROLL
  for (int i = 0; i < 4; i++) {
    const slice own = across * window (i);
    const slice opposite = (1 - across) * (1 - window (i));
    shares[i] = own *
        native_recip (grid == 1 ? own + opposite : 1 - (grid == 2) * opposite);
  }
}

/* Blends a block each into the average and the output. */
INLINE void
blend_blocks (global precise *average, global precise *output, int pitch,
    twin *rows, const slice *shares, int grid)
{
  /* A store would hold up the loads after it, so all loads come first. */
  if (grid > 0) {
    FOR_ROWS (i) {
      const twin before = load_twin (average + i * pitch, output + i * pitch);
      const slice share = shares[i < 4 ? i : 7 - i];
      rows[i] = before + (rows[i] - before) * (twin) (share, share);
    }
  }
  FOR_ROWS (i)
    store_twin (average + i * pitch, output + i * pitch, rows[i]);
}

/* Returns the mean change and past variance of the cells that a block overlaps.
 */
INLINE float2
mean_of_cells (const global ClfCell *cell, int2 shift, int across)
{
  const global ClfCell *below = cell + shift.y * across;

  return (vload2 (0, &cell->change) + vload2 (0, &cell[shift.x].change) +
             vload2 (0, &below->change) + vload2 (0, &below[shift.x].change)) /
      4;
}

/* Filters one grid of blocks. The second lies 4 samples down and to the right,
 * the third only to the right, and the fourth only down. */
ALWAYS_INLINE void
filter_grid (global uchar *restrict memory, const ClfDenoiseArgs *a,
    const bool best, Exchange exchange)
{
  const int2 shift = (int2) (a->grid == 1 || a->grid == 2, a->grid % 2);
  const int pitch = 8 * a->across;
  const int y = a->row;
  const Plane now = own_plane (memory, a->current, a);
  const Plane past = own_plane (memory, a->past, a);
  const Plane averages = own_plane (memory, a->average, a);
  const Plane output = own_plane (memory, a->output, a);
  global ClfCell *cells = cells_of (memory, a->channel, a) + y * a->across;
  const global ClfTile *tiles = tiles_of (memory, a->channel, a) +
      (y + shift.y) / 2 * (a->across / 2);
  const global float *per_shape = overview_of (memory, a)->per_shape;
  const float strength = max (own_strength (a), 1e-4f);
  const float scale = native_recip (strength * strength * UNIT * UNIT);
  const bool stores = a->is_news &&
      IS_WANTED (a->row_group, a->across - shift.x);
  slice shares[4];

  find_shares (shares, a->grid);
  FOR_EACH_BLOCK (x, a->row_group, a->across - shift.x) {
    const int corner = (8 * y + 4 * shift.y) * pitch + 8 * x + 4 * shift.x;
    const float2 means = mean_of_cells (cells + x, shift, a->across);
    Block block = { tiles + (x + shift.x) / 2, means.y };
    const float per_mean_noise = scale * native_recip (block.tile->mean_noise);
    twin rows[8];
    slice peaks = 0;

    prefetch_next_row (now, x, y + shift.y);
    prefetch_next_row (past, x, y + shift.y);
    prefetch_next_row (averages, x, y + shift.y);
    prefetch_next_row (output, x, y + shift.y);
    FOR_ROWS (i) {
      rows[i] = load_twin (past.samples + corner + i * pitch,
          now.samples + corner + i * pitch);
      rows[i].hi -= rows[i].lo;
      peaks = AT_LEAST (rows[i].hi * rows[i].hi, peaks);
    }

    const float peak = highest_of (gather ((twin) (peaks, peaks), exchange).lo);
    strip average[STRIPS], step[STRIPS], per_noise[STRIPS];
    block.peak = level (AT_MOST (peak * per_mean_noise, CLF_MAX_RATIO));
    block.change =
        level (AT_MOST (means.x * UNIT * UNIT * per_mean_noise, 16.0f));
    forward_dct (rows, exchange);
    split_twins (average, step, rows);
    spread_bands (per_noise, block.tile->per_noise);
    FOR_STRIPS (i)
      per_noise[i] *= scale * LOAD_STRIP (per_shape, i);
    /* A first frame has a gain of 1. */
    filter_in_time (average, step, per_noise, &block,
        a->past_frames ? 0 : 1e18f, best, exchange);
    filter_in_space (step, average, per_noise, &block, best, exchange);
    join_twins (rows, average, step);
    inverse_dct (rows, exchange);

    if (!stores)
      continue;
    blend_blocks (averages.samples + corner, output.samples + corner, pitch,
        rows, shares, a->grid);
    if (FIRST_COLUMN == 0 && a->grid == 0)
      cells[x].variance = block.variance;
  }
}

/* The qualities are kernels apart, so that the fast one needs fewer registers.
 */
KERNEL (GROUP, 1)
void
filter_fast (global uchar *restrict memory, ClfDenoisePair pair)
{
  DECLARE_EXCHANGE;
  const ClfDenoiseArgs a = frame_args (memory, &pair);

  filter_grid (memory, &a, false, exchange);
}

KERNEL (GROUP, 1)
void
filter_best (global uchar *restrict memory, ClfDenoisePair pair)
{
  DECLARE_EXCHANGE;
  const ClfDenoiseArgs a = frame_args (memory, &pair);

  filter_grid (memory, &a, true, exchange);
}

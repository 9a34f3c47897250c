/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Filters the DCT of overlapping 8x8 blocks, over time and then in space.
 *
 * Each coefficient of the running average moves towards the frame's by a Kalman
 * gain, which rises to 1 where the two differ by more than noise explains. The
 * gain is also the share of the noise that the average then holds, and a Wiener
 * filter takes that out of the output. The average itself is never filtered in
 * space, so a still scene converges on its true detail. A network sets each of
 * the two gains. tools/fit_denoiser.py has the same filter in PyTorch. */

#pragma once

#include "denoise/dct.cl"
#include "denoise/motion_compensate.cl"
#include "denoise/network/layer.cl"

#define LEAST_PRIOR \
  0.002f /* This lets the average follow the slowest change. */
/* A speck's squared step is this far above the noise and its block's mean. */
#define SPECK_OVER_NOISE 19.0f
#define SPECK_OVER_BLOCK 9.0f

/* These describe a block. Powers are in variances of the noise. */
typedef struct {
  float uncertainty; /* the share of a frame's noise that the average has */
  float change; /* the power of the difference from the last frame */
  float speed;
  float peak, surprise; /* the levels of the difference from the average */
  bool is_new, is_repeated;
} Block;

/* Gives the levels of each power, of its neighbours, and of theirs. */
ALWAYS_INLINE void
describe_powers (strip features[][STRIPS], const strip *power, const bool best,
    Exchange exchange)
{
  strip near[STRIPS], far[STRIPS];

  blur (near, power, exchange);
  FOR_STRIPS (i) {
    features[0][i] = levels (power[i]);
    features[1][i] = levels (near[i]);
  }
  if (best) {
    blur (far, near, exchange);
    FOR_STRIPS (i)
      features[3][i] = levels (far[i]);
  }
}

/* Moves `average` by a share of `step`, which it leaves holding those shares.
 */
ALWAYS_INLINE void
filter_in_time (strip *average, strip *step, const strip *per_noise,
    Block *block, const bool best, Exchange exchange)
{
  const float per_expected = native_recip (1 + block->uncertainty);
  strip features[OWN_FEATURES][STRIPS];
  strip power[STRIPS];

  FOR_STRIPS (i)
    power[i] = AT_MOST (average[i] * average[i] * per_noise[i], MAX_POWER);
  power[0] = FREQUENCY (0) == 0 ? 1.0f : power[0];
  blur (features[2], power, exchange);
  FOR_STRIPS (i) {
    features[2][i] = levels (features[2][i]);
    power[i] =
        AT_MOST (step[i] * step[i] * per_noise[i] * per_expected, MAX_POWER);
  }
  describe_powers (features, power, best, exchange);
  block->surprise = level (mean_of (power, 32, exchange));

  const float shared[] = { block->surprise, level (block->change), block->peak,
    level (block->uncertainty), block->speed * FEATURE_SCALE };
  const float learns = !block->is_new && !block->is_repeated;
  const float kept = !block->is_new && block->is_repeated ? block->uncertainty
                                                          : 0;
  apply_network (power, false, best, features, shared);
  FOR_STRIPS (i) {
    /* No network may hold back a difference that is far beyond the noise, or a
     * clear one in the coarsest coefficients, which would show as a trail. */
    const strip surprise =
        AT_MOST (step[i] * step[i] * per_noise[i] * per_expected, 1e8f);
    const strip excess = FREQUENCY (i) < 2
        ? AT_LEAST (surprise - 4, 0.0f) * 0.2f
        : surprise * (1 / 128.0f);
    const strip prior = block->uncertainty * power[i] + LEAST_PRIOR +
        excess * excess;
    const strip gain = prior * native_recip (1 + prior) * learns +
        block->is_new;
    average[i] += gain * step[i];
    step[i] = gain + kept;
  }
  block->uncertainty = mean_of (step, 1, exchange);
}

/* Turns `gains` into the output's coefficients. */
ALWAYS_INLINE void
filter_in_space (strip *gains, const strip *average, const strip *per_noise,
    const Block *block, const bool best, Exchange exchange)
{
  strip features[OWN_FEATURES][STRIPS];
  strip power[STRIPS];

  FOR_STRIPS (i) {
    const strip ratio = average[i] * average[i] * per_noise[i] *
        native_recip (gains[i]);
    features[2][i] = levels (gains[i]);
    gains[i] = AT_MOST (ratio, 1e20f);
    power[i] = AT_MOST (ratio, MAX_POWER);
  }
  power[0] = FREQUENCY (0) == 0 ? 1.0f : power[0];
  describe_powers (features, power, best, exchange);

  const float seen = !block->is_new;
  const float shared[] = { seen * block->surprise, seen * level (block->change),
    seen * block->peak, level (block->uncertainty),
    level (mean_of (power, 32, exchange)) };
  apply_network (power, true, best, features, shared);
  FOR_STRIPS (i) {
    const strip odds = (gains[i] + 1 / 32.0f) * power[i];
    gains[i] = average[i] * (odds * native_recip (1 + odds));
  }
  gains[0] = FREQUENCY (0) == 0 ? average[0] : gains[0];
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

/* A DCT spreads a speck over so many coefficients that each looks like noise.
 * So where a sample's step stands far out of its block, this puts the frame's
 * sample back into the output. */
INLINE void
restore_specks (global precise *output, const global precise *now,
    const global precise *past, int pitch, float threshold)
{
#pragma unroll 1
  for (int i = 0; i < 8 * pitch; i += pitch) {
    const slice value = load_slice (now + i);
    const slice step = value - load_slice (past + i);
    const slice filtered = load_slice (output + i);
    const slice share =
        AT_MOST (AT_LEAST (3 * (step * step / threshold - 1), 0.0f), 1.0f);
    store_slice (output + i, filtered + (value - filtered) * share);
  }
}

INLINE global ushort *
uncertainties (global uchar *memory, uint offset, const ClfDenoiseArgs *a)
{
  return (global ushort *) (memory + offset) +
      (a->grid * a->mix.count + a->channel) * a->across * a->down;
}

/* Returns the mean of the cells that a block overlaps. */
INLINE ClfCell
mean_cell (const global ClfCell *cells, int x, int y, int2 shift, int across)
{
  const global float *row = &cells[y * across + x].brightness;
  const float3 sum = vload3 (0, row) + vload3 (shift.x, row) +
      vload3 (shift.y * across, row) + vload3 (shift.y * across + shift.x, row);
  const ClfCell mean = { sum.x / 4, sum.y / 4, sum.z / 4 };

  return mean;
}

/* Filters one grid of blocks. The second lies 4 samples down and to the right,
 * the third only to the right, and the fourth only down. */
ALWAYS_INLINE void
filter_grid (global uchar *restrict memory,
    const global ClfNoise *restrict models, const ClfDenoiseArgs *a,
    const bool best, Exchange exchange)
{
  const int channel = a->channel;
  const global ClfNoise *noise = models + a->mix.first_model + channel;
  const int2 shift = (int2) (a->grid == 1 || a->grid == 2, a->grid % 2);
  const int2 blocks = (int2) (a->across, a->down) - shift;
  const int pitch = 8 * a->across;
  const int y = a->row;
  slice shares[4];

  find_shares (shares, a->grid);
  FOR_EACH_BLOCK (x, a->row_group, blocks.x) {
    const int2 at = 8 * (int2) (x, y) + 4 * shift;
    const int corner = at.y * pitch + at.x;
    const float brightness =
        mean_cell (cells_of (memory, brightness_channel (&a->mix, channel), a),
            x, y, shift, a->across)
            .brightness;
    const float per_variance =
        native_recip (variance_at (noise, brightness, at.x + 4, at.y + 4, a));
    Block block = { 1, .is_new = true };

    if (a->past_frames && !models->cut) {
      const float2 vector = cell_vector (memory, x + shift.x, y + shift.y, a);
      const int2 from =
          clamp ((int2) (x, y) + nearest (vector / 8), (int2) 0, blocks - 1);
      const float change = per_variance *
          mean_cell (cells_of (memory, channel, a), x, y, shift, a->across)
              .change;
      const float speed = 4 * (fabs (vector.x) + fabs (vector.y));
      const int stored = uncertainties (memory, a->uncertainty[0],
          a)[from.y * a->across + from.x];

      /* A repeated block is no news, so it is filtered as it was before. */
      block.uncertainty = stored / 65535.0f;
      block.is_repeated = change == 0;
      block.is_new = block.is_repeated && stored == 65535;
      block.change = change == 0 ? 2 : change < 16 ? change : 16;
      block.speed = speed < 4 ? speed : 4;
    }

    const Plane now = own_plane (memory, a->current, a);
    const Plane past = own_plane (memory,
        a->past_frames && !models->cut ? a->warped : a->current, a);
    const Plane averages = own_plane (memory, a->average, a);
    const Plane output = own_plane (memory, a->output, a);
    prefetch_next_row (now, x, y + shift.y);
    prefetch_next_row (past, x, y + shift.y);
    prefetch_next_row (averages, x, y + shift.y);
    prefetch_next_row (output, x, y + shift.y);

    twin rows[8];
    slice squares = 0;
    slice peaks = 0;
    FOR_ROWS (i) {
      rows[i] = load_twin (past.samples + corner + i * pitch,
          now.samples + corner + i * pitch);
      rows[i].hi -= rows[i].lo;
      squares += rows[i].hi * rows[i].hi;
      peaks = AT_LEAST (rows[i].hi * rows[i].hi, peaks);
    }

    const float16 all = gather ((twin) (peaks, squares), exchange);
    const float peak = highest_of (all.lo);
    const float speck = max (SPECK_OVER_BLOCK / 64 * sum_of (all.hi),
        SPECK_OVER_NOISE * (1 + block.uncertainty) / per_variance);
    strip average[STRIPS], step[STRIPS], per_noise[STRIPS];
    block.peak = level (min (peak * per_variance, MAX_POWER));
    forward_dct (rows, exchange);
    split_twins (average, step, rows);
    FOR_STRIPS (i)
      per_noise[i] = per_variance * LOAD_STRIP (noise->per_spectrum, i);
    filter_in_time (average, step, per_noise, &block, best, exchange);
    filter_in_space (step, average, per_noise, &block, best, exchange);
    join_twins (rows, average, step);
    inverse_dct (rows, exchange);

    if (!IS_WANTED (a->row_group, blocks.x))
      continue;
    blend_blocks (averages.samples + corner, output.samples + corner, pitch,
        rows, shares, a->grid);
    if (peak > speck && a->grid == (best ? 3 : 1))
      restore_specks (output.samples + corner, now.samples + corner,
          past.samples + corner, pitch, speck);
    if (FIRST_COLUMN == 0)
      uncertainties (memory, a->uncertainty[1], a)[y * a->across + x] =
          (int) (block.uncertainty * 65535.25f);
  }
}

/* The qualities are kernels apart, so that the fast one needs fewer registers.
 */
KERNEL (GROUP, 1)
void
filter_fast (global uchar *restrict memory,
    const global ClfNoise *restrict models, ClfDenoisePair pair)
{
  DECLARE_EXCHANGE;
  const ClfDenoiseArgs a = own_args (&pair);

  filter_grid (memory, models, &a, false, exchange);
}

KERNEL (GROUP, 1)
void
filter_best (global uchar *restrict memory,
    const global ClfNoise *restrict models, ClfDenoisePair pair)
{
  DECLARE_EXCHANGE;
  const ClfDenoiseArgs a = own_args (&pair);

  filter_grid (memory, models, &a, true, exchange);
}

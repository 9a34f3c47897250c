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
#include "denoise/network.cl"

#define LEAST_DOUBT 0.002f /* lets the average follow the slowest change */
/* A speck's squared step is this far above the noise and its block's mean. */
#define SPECK_OVER_NOISE 19.0f
#define SPECK_OVER_BLOCK 9.0f

/* These describe a block. Powers are in variances of the noise. */
typedef struct {
  float uncertainty; /* the share of a frame's noise that the average has */
  float change; /* the power of the difference from the last frame */
  float speed;
  float peak, surprise; /* the levels of the difference from the average */
  bool is_new, is_repeated, best;
} Block;

/* Replaces each value with the mean of its four neighbours. */
USES_BOARD void
spread (lanes *rows, local float *board)
{
  lanes sums[8];

  add_sideways (sums, rows, board);
  FOR_ROWS (i)
    sums[i] += rows[i ? i - 1 : 1] + rows[i < 7 ? i + 1 : 6];
  FOR_ROWS (i)
    rows[i] = sums[i] * 0.25f;
}

/* Gives the levels of each power, of its neighbours, and of theirs. */
USES_BOARD void
describe_powers (lanes features[][8], const lanes *power, bool best,
    local float *board)
{
  lanes near[8];

  FOR_ROWS (i) {
    near[i] = power[i];
    features[0][i] = levels (power[i]);
  }
  spread (near, board);
  FOR_ROWS (i)
    features[1][i] = levels (near[i]);
  /* PoCL 3.1 miscompiles a barrier that only one quality would meet. */
  if (best || !CPU_SHAPE) {
    spread (near, board);
    FOR_ROWS (i)
      features[3][i] = levels (near[i]);
  }
}

USES_BOARD float
mean_level (const lanes *power, local float *board)
{
  lanes sum = 0;

  FOR_ROWS (i)
    sum += at_most (power[i], 32.0f);
  return level (total (sum, board) / 64);
}

/* Moves `average` by a share of `step`, which it leaves holding those shares.
 */
USES_BOARD void
filter_in_time (lanes *average, lanes *step, const lanes *per_noise,
    Block *block, local float *board)
{
  const float per_expected = native_recip (1 + block->uncertainty);
  lanes features[OWN_FEATURES][8];
  lanes power[8];

  FOR_ROWS (i)
    power[i] = at_most (average[i] * average[i] * per_noise[i], MAX_POWER);
  power[0] = LANE == 0 ? 1.0f : power[0];
  spread (power, board);
  FOR_ROWS (i) {
    features[2][i] = levels (power[i]);
    power[i] =
        at_most (step[i] * step[i] * per_noise[i] * per_expected, MAX_POWER);
  }
  describe_powers (features, power, block->best, board);
  block->surprise = mean_level (power, board);

  const float shared[] = { block->surprise, level (block->change), block->peak,
    level (block->uncertainty), block->speed };
  const float learns = !block->is_new && !block->is_repeated;
  const float kept = !block->is_new && block->is_repeated ? block->uncertainty
                                                          : 0;
  apply_network (power, false, block->best, features, shared);
  FOR_ROWS (i) {
    /* No network may hold back a difference that is far beyond the noise, or a
     * clear one in the coarsest coefficients, which would show as a trail. */
    const lanes surprise =
        at_most (step[i] * step[i] * per_noise[i] * per_expected, 1e8f);
    const lanes excess = LANE + i < 2 ? at_least (surprise - 4, 0.0f) * 0.2f
                                      : surprise * (1 / 128.0f);
    const lanes doubt = block->uncertainty * power[i] + LEAST_DOUBT +
        excess * excess;
    const lanes gain = doubt * native_recip (1 + doubt) * learns +
        block->is_new;
    average[i] += gain * step[i];
    step[i] = gain + kept;
  }
  block->uncertainty = total (add_rows (step), board) / 64;
}

/* Turns `gains` into the output's coefficients. */
USES_BOARD void
filter_in_space (lanes *gains, const lanes *average, const lanes *per_noise,
    const Block *block, local float *board)
{
  lanes features[OWN_FEATURES][8];
  lanes power[8];

  FOR_ROWS (i) {
    features[2][i] = levels (gains[i]);
    gains[i] = at_most (average[i] * average[i] * per_noise[i] *
            native_recip (gains[i]),
        1e20f);
    power[i] = at_most (gains[i], MAX_POWER);
  }
  power[0] = LANE == 0 ? 1.0f : power[0];
  describe_powers (features, power, block->best, board);

  const float seen = !block->is_new;
  const float shared[] = { seen * block->surprise, seen * level (block->change),
    seen * block->peak, level (block->uncertainty), mean_level (power, board) };
  apply_network (power, true, block->best, features, shared);
  FOR_ROWS (i) {
    const lanes odds = (gains[i] + 1 / 32.0f) * power[i];
    gains[i] = average[i] * (odds * native_recip (1 + odds));
  }
  gains[0] = LANE == 0 ? average[0] : gains[0];
}

/* Returns a block's weight in the blend, along one axis. The weights of two
 * blocks that lie 4 apart add up to 1. */
INLINE lanes
window (lanes position)
{
  const lanes inside = at_most (position, 7 - position);

  return 0.15f + inside * (0.7f / 3);
}

/* Gives a block's share in the blend of its grid with those before it. The
 * lower rows mirror these four. */
INLINE void
find_shares (lanes *shares, int grid)
{
  const lanes across = window (LANE);

  UNROLL
  for (int i = 0; i < 4; i++) {
    const lanes own = across * window (i);
    const lanes opposite = (1 - across) * (1 - window (i));
    shares[i] = own *
        native_recip (grid == 1 ? own + opposite : 1 - (grid == 2) * opposite);
  }
}

INLINE void
blend_block (global precise *to, int pitch, const lanes *rows,
    const lanes *shares, int grid)
{
  if (grid == 0) {
    FOR_ROWS (i)
      store_lanes (to + i * pitch, rows[i]);
    return;
  }
  FOR_ROWS (i) {
    const lanes before = load_lanes (to + i * pitch);
    store_lanes (to + i * pitch,
        before + (rows[i] - before) * shares[i < 4 ? i : 7 - i]);
  }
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
    const lanes value = load_lanes (now + i);
    const lanes step = value - load_lanes (past + i);
    const lanes filtered = load_lanes (output + i);
    const lanes share =
        at_most (at_least (3 * (step * step / threshold - 1), 0.0f), 1.0f);
    store_lanes (output + i, filtered + (value - filtered) * share);
  }
}

INLINE global ushort *
uncertainties (global uchar *memory, uint offset, const ClfDenoiseArgs *a)
{
  return (global ushort *) (memory + offset) +
      (a->grid * a->mix.count + get_group_id (2)) * a->across * a->down;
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
KERNEL (GROUP, 1)
void
filter_blocks (global uchar *restrict memory,
    const global ClfNoise *restrict models, ClfDenoiseArgs a)
{
  DECLARE_BOARD;
  const int channel = get_group_id (2);
  const global ClfNoise *noise = models + a.mix.first_model + channel;
  const int2 shift = (int2) (a.grid == 1 || a.grid == 2, a.grid % 2);
  const int2 blocks = (int2) (a.across, a.down) - shift;
  const int pitch = 8 * a.across;
  const int y = get_group_id (1);
  lanes shares[4];

  find_shares (shares, a.grid);
  FOR_EACH_BLOCK (x, blocks.x) {
    const int2 at = 8 * (int2) (x, y) + 4 * shift;
    const int corner = at.y * pitch + at.x;
    const float brightness =
        mean_cell (cells_of (memory, brightness_channel (&a.mix, channel), &a),
            x, y, shift, a.across)
            .brightness;
    const float per_variance =
        native_recip (variance_at (noise, brightness, at.x + 4, at.y + 4, &a));
    Block block = { 1, .is_new = true, .best = a.best };

    if (a.past_frames && !models->cut) {
      const float2 vector = cell_vector (memory, x + shift.x, y + shift.y, &a);
      const int2 from =
          clamp ((int2) (x, y) + nearest (vector / 8), (int2) 0, blocks - 1);
      const float change = per_variance *
          mean_cell (cells_of (memory, channel, &a), x, y, shift, a.across)
              .change;
      const float speed = 4 * (fabs (vector.x) + fabs (vector.y));
      const int stored = uncertainties (memory, a.uncertainty[0],
          &a)[from.y * a.across + from.x];

      /* A repeated block is no news, so it is filtered as it was before. */
      block.uncertainty = stored / 65535.0f;
      block.is_repeated = change == 0;
      block.is_new = block.is_repeated && stored == 65535;
      block.change = change == 0 ? 2 : change < 16 ? change : 16;
      block.speed = speed < 4 ? speed : 4;
    }

    const global precise *now = own_plane (memory, a.current, &a).samples;
    const global precise *past = own_plane (memory,
        a.past_frames && !models->cut ? a.warped : a.current, &a)
                                     .samples;
    lanes average[8], step[8], per_noise[8];
    lanes squares = 0;
    lanes peaks = 0;
    FOR_ROWS (i) {
      average[i] = load_lanes (past + corner + i * pitch);
      step[i] = load_lanes (now + corner + i * pitch) - average[i];
      squares += step[i] * step[i];
      peaks = at_least (step[i] * step[i], peaks);
      per_noise[i] = per_variance * LOAD_FLOATS (noise->per_spectrum + 8 * i);
    }

    const float peak = own_highest (gather (peaks, board));
    const float speck = max (SPECK_OVER_BLOCK / 64 * total (squares, board),
        SPECK_OVER_NOISE * (1 + block.uncertainty) / per_variance);
    block.peak = level (min (peak * per_variance, MAX_POWER));
    forward_dct (average, board);
    forward_dct (step, board);
    filter_in_time (average, step, per_noise, &block, board);
    filter_in_space (step, average, per_noise, &block, board);
    inverse_dct (average, board);
    inverse_dct (step, board);

    if (!IS_WANTED (blocks.x))
      continue;
    blend_block (own_plane (memory, a.average, &a).samples + corner, pitch,
        average, shares, a.grid);
    blend_block (own_plane (memory, a.output, &a).samples + corner, pitch, step,
        shares, a.grid);
    if (peak > speck && a.grid == (a.best ? 3 : 1))
      restore_specks (own_plane (memory, a.output, &a).samples + corner,
          now + corner, past + corner, pitch, speck);
    if (FIRST_LANE == 0)
      uncertainties (memory, a.uncertainty[1], &a)[y * a.across + x] =
          (int) (block.uncertainty * 65535.25f);
  }
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program estimates the noise from the flattest 8x8 blocks of a frame.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group */

#include "noise/count_blocks.cl"

#define FLATTEST_SHARE 0.1f
#define FEWEST_BLOCKS 24

/* This sums up the flattest blocks of one band of brightness. */
typedef struct {
  float blocks, chosen;
  float variance[CLF_NOISE_SUMS];
} Band;

INLINE void
choose_blocks (local Band *band, const local uint *blocks,
    const global uint (*sums)[CLF_NOISE_SUMS], int sum)
{
  uint total = 0;
  uint chosen = 0;
  int first = 0;
  int end = 0;
  float energy = 0;

  for (int bin = 0; bin < CLF_NOISE_BINS; bin++)
    total += blocks[bin];
  for (; end < CLF_NOISE_BINS &&
       chosen <
           min (total,
               max ((uint) (total * FLATTEST_SHARE), (uint) FEWEST_BLOCKS));
       end++) {
    first = chosen ? first : end;
    chosen += blocks[end];
  }
#pragma unroll 4
  for (int bin = first; bin < end; bin++)
    energy += sums[bin][sum] * bin_energy (bin);

  band->variance[sum] = energy /
      (FIXED_POINT * COEFFICIENTS (sum) * max (chosen, 1u));
  if (sum == 0) {
    band->blocks = total;
    band->chosen = chosen;
  }
}

/* The highest frequencies hold the least of the picture, so they measure the
 * noise best. */
INLINE float
high_frequency_variance (const local Band *band)
{
  return (7 * band->variance[3] + 9 * band->variance[4]) / 16;
}

INLINE float
low_to_high_ratio (const local Band *band)
{
  return (band->variance[1] + band->variance[2]) /
      (2 * high_frequency_variance (band) + FLT_MIN);
}

/* Fills in the spectrum, and returns its mean relative to the high frequencies.
 * Flat parts of a picture leave some energy at low frequencies, so the noise
 * counts as white until it clearly exceeds that. Towards the lowest frequencies
 * it may rise no faster than that of blurred noise. */
INLINE float
shape_spectrum (local float *spectrum, const local Band *all)
{
  const float high = high_frequency_variance (all) + FLT_MIN;
  const float colour =
      clamp ((all->variance[2] / high - 1.25f) / 0.35f, 0.0f, 1.0f);
  float level[CLF_NOISE_SUMS];
  float mean = 0;

  for (int i = CLF_NOISE_SUMS - 1; i >= 0; i--) {
    const float measured = mix (1.0f, all->variance[i] / high, colour);
    level[i] = i < 2
        ? clamp (measured, level[i + 1],
              level[i + 1] * fmin (level[2] / level[3], i ? 3.0f : 1.6f))
        : fmax (measured, 0.05f);
    if (i == 2)
      level[2] = fmax (level[2], level[3]);
  }
  UNROLL_ON_GPU
  for (int frequency = 0; frequency < CLF_NOISE_FREQUENCIES; frequency++) {
    const int below = clamp (frequency / 2 - 1, 0, CLF_NOISE_SUMS - 1);
    const int above = clamp ((frequency + 1) / 2 - 1, 0, CLF_NOISE_SUMS - 1);
    spectrum[frequency] = sqrt (level[below] * level[above]);
    mean += spectrum[frequency] * (8 - abs (frequency - 7)) / 64;
  }
  for (int frequency = 0; frequency < CLF_NOISE_FREQUENCIES; frequency++)
    spectrum[frequency] /= mean;
  return mean;
}

/* If a band has few blocks, or texture even in its flattest ones, it takes the
 * variance of the nearest band that has neither. */
INLINE float
band_variance (const local Band *bands, int band)
{
  const local Band *all = &bands[CLF_NOISE_BANDS];

  for (int i = 1; i < 2 * CLF_NOISE_BANDS; i++) {
    const int near = band + (i % 2 ? -i / 2 : i / 2);
    if (near >= 0 && near < CLF_NOISE_BANDS &&
        bands[near].blocks >= 3 * FEWEST_BLOCKS &&
        low_to_high_ratio (&bands[near]) <= 1.4f * low_to_high_ratio (all))
      return fmin (high_frequency_variance (&bands[near]),
          12 * high_frequency_variance (all));
  }
  return high_frequency_variance (all);
}

/* Unlike mix(), this leaves nothing of a far larger `before` at a weight of 1.
 */
INLINE float
towards (float before, float now, float weight)
{
  return before * (1 - weight) + now * weight;
}

INLINE void
update_noise (global ClfNoise *noise, local ClfNoise *now,
    const local Band *bands, const global ClfNoiseCounts *counts,
    const ClfNoiseArgs *a)
{
  const local Band *all = &bands[CLF_NOISE_BANDS];
  float variance = 0;
  const uint noiseless_blocks = counts->noiseless_blocks;

  /* A frame with nothing to measure leaves an earlier result standing. */
  if (all->blocks + noiseless_blocks == 0 && a->least_weight < 1)
    return;

  const float gain = shape_spectrum (now->spectrum, all) *
      (noiseless_blocks <= all->blocks);
  for (int band = 0; band < CLF_NOISE_BANDS; band++) {
    now->variance[band] = gain * band_variance (bands, band);
    variance += now->variance[band] * bands[band].blocks /
        fmax (all->blocks, 1);
  }

#if IS_FLOAT
  const float unit = usable_unit (counts);
  const float sigma = fmin (noise->sigma / unit, 1e15f);
#else
  const float unit = 1;
  const float sigma = noise->sigma;
#endif

  /* The result is smoothed over time, but it follows a change of gain or of
   * scene at once. */
  const float before = sigma * sigma;
  const float weight =
      variance > 2 * before || before > 2 * variance ? 1 : a->least_weight;
  noise->sigma = sqrt (towards (before, variance, weight)) * unit;
  for (int i = 0; i < CLF_NOISE_BANDS; i++)
    noise->variance[i] = towards (noise->variance[i], now->variance[i], weight);
  for (int i = 0; i < CLF_NOISE_FREQUENCIES; i++)
    noise->spectrum[i] = towards (noise->spectrum[i], now->spectrum[i], weight);
}

/* Each work-group updates one set, and zeroes its counts for the next frame. */
KERNEL (GROUP, 1)
void
estimate (global ClfNoiseCounts *all_counts, global ClfNoise *noise,
    ClfNoiseArgs a)
{
  local uint blocks[CLF_NOISE_BANDS + 1][CLF_NOISE_BINS];
  local Band bands[CLF_NOISE_BANDS + 1];
  local ClfNoise now; /* In private memory it would spill on Intel GPUs. */
  global ClfNoiseCounts *counts = all_counts + get_group_id (0);
  const int item = get_local_id (0);

  for (int i = item; i < CLF_NOISE_BINS * (CLF_NOISE_SUMS + 1); i += GROUP) {
    const int bin = i % CLF_NOISE_BINS;
    const int sum = i / CLF_NOISE_BINS;
    uint total = 0;
    UNROLL
    for (int band = 0; band < CLF_NOISE_BANDS; band++)
      total += sum < CLF_NOISE_SUMS
          ? counts->sums[band][bin][sum]
          : (blocks[band][bin] = counts->blocks[band][bin]);
    if (sum < CLF_NOISE_SUMS)
      counts->sums[CLF_NOISE_BANDS][bin][sum] = total;
    else
      blocks[CLF_NOISE_BANDS][bin] = total;
  }
  GROUP_SYNC ();

  for (int i = item; i < (CLF_NOISE_BANDS + 1) * CLF_NOISE_SUMS; i += GROUP) {
    const int band = i / CLF_NOISE_SUMS;
    choose_blocks (&bands[band], blocks[band], counts->sums[band],
        i % CLF_NOISE_SUMS);
  }
  GROUP_SYNC ();
  if (item == 0)
    update_noise (noise + get_group_id (0), &now, bands, counts, &a);
  GROUP_SYNC ();

  for (uint i = item; i < sizeof (ClfNoiseCounts) / sizeof (uint); i += GROUP)
    ((global uint *) counts)[i] = 0;
}

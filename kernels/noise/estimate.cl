/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Estimates the noise from the flattest of the counted blocks. */

#include "lib/prelude.cl"
#include "noise/args.h"
#include "lib/float_samples.cl"
#include "lib/dct.cl"
#include "noise/count_blocks.cl"

#define FLATTEST_SHARE 0.1f
#define FEWEST_BLOCKS 24

/* The flattest blocks of one band. */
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

/* Pictures have less in the finest detail than noise has, even blurred noise.
 */
INLINE float
fine_variance (const local Band *band)
{
  return (7 * band->variance[3] + 9 * band->variance[4]) / 16;
}

INLINE float
coarseness (const local Band *band)
{
  return (band->variance[1] + band->variance[2]) /
      (2 * fine_variance (band) + FLT_MIN);
}

/* Coarse noise counts once it stands clear of what flat parts of a picture
 * leave there, and grows no faster than blurring would make it. */
INLINE float
shape_spectrum (float *spectrum, const local Band *all)
{
  const float fine = fine_variance (all) + FLT_MIN;
  const float colour =
      clamp ((all->variance[2] / fine - 1.25f) / 0.35f, 0.0f, 1.0f);
  float level[CLF_NOISE_SUMS];
  float mean = 0;

  for (int i = CLF_NOISE_SUMS - 1; i >= 0; i--) {
    const float measured = mix (1.0f, all->variance[i] / fine, colour);
    level[i] = i < 2
        ? clamp (measured, level[i + 1],
              level[i + 1] * fmin (level[2] / level[3], i ? 3.0f : 1.6f))
        : fmax (measured, 0.05f);
    if (i == 2)
      level[2] = fmax (level[2], level[3]);
  }
  UNROLL_ON_GPU
  for (int frequency = 0; frequency < 15; frequency++) {
    const int below = clamp (frequency / 2 - 1, 0, CLF_NOISE_SUMS - 1);
    const int above = clamp ((frequency + 1) / 2 - 1, 0, CLF_NOISE_SUMS - 1);
    spectrum[frequency] = sqrt (level[below] * level[above]);
    mean += spectrum[frequency] * (8 - abs (frequency - 7)) / 64;
  }
  for (int frequency = 0; frequency < 15; frequency++)
    spectrum[frequency] /= mean;
  return mean;
}

/* A band with few blocks, or with texture in its flattest, takes after the
 * nearest that has neither. */
INLINE float
band_variance (const local Band *bands, int band)
{
  const local Band *all = &bands[CLF_NOISE_BANDS];

  for (int i = 1; i < 2 * CLF_NOISE_BANDS; i++) {
    const int near = band + (i % 2 ? -i / 2 : i / 2);
    if (near >= 0 && near < CLF_NOISE_BANDS &&
        bands[near].blocks >= 3 * FEWEST_BLOCKS &&
        coarseness (&bands[near]) <= 1.4f * coarseness (all))
      return fmin (fine_variance (&bands[near]), 12 * fine_variance (all));
  }
  return fine_variance (all);
}

/* Unlike mix(), leaves nothing of a far larger `before` at a weight of 1. */
INLINE float
towards (float before, float now, float weight)
{
  return before * (1 - weight) + now * weight;
}

INLINE void
update_noise (global ClfNoise *noise, const local Band *bands,
    uint noiseless_blocks, const ClfNoiseArgs *a)
{
  const local Band *all = &bands[CLF_NOISE_BANDS];
  ClfNoise now;
  float variance = 0;

  /* A frame with nothing to measure leaves an earlier result standing. */
  if (all->blocks + noiseless_blocks == 0 && a->least_weight < 1)
    return;

  const float gain = shape_spectrum (now.spectrum, all) *
      (noiseless_blocks <= all->blocks);
  for (int band = 0; band < CLF_NOISE_BANDS; band++) {
    now.variance[band] = gain * band_variance (bands, band);
    variance += now.variance[band] * bands[band].blocks / fmax (all->blocks, 1);
  }

  /* Steady, yet at once with a change of gain or of scene. */
  const float before = noise->sigma * noise->sigma;
  const float weight =
      variance > 2 * before || before > 2 * variance ? 1 : a->least_weight;
  noise->sigma = sqrt (towards (before, variance, weight));
  for (int i = 0; i < CLF_NOISE_BANDS; i++)
    noise->variance[i] = towards (noise->variance[i], now.variance[i], weight);
  for (int i = 0; i < 15; i++)
    noise->spectrum[i] = towards (noise->spectrum[i], now.spectrum[i], weight);
}

/* One work-group for each set. Zeroes the counts for the next frame. */
KERNEL (GROUP, 1)
void
estimate (global ClfNoiseCounts *all_counts, global ClfNoise *noise,
    ClfNoiseArgs a)
{
  local uint blocks[CLF_NOISE_BANDS + 1][CLF_NOISE_BINS];
  local Band bands[CLF_NOISE_BANDS + 1];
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
    update_noise (noise + get_group_id (0), bands, counts->noiseless_blocks,
        &a);
  GROUP_SYNC ();

  for (int i = item; i < sizeof (ClfNoiseCounts) / sizeof (uint); i += GROUP)
    ((global uint *) counts)[i] = 0;
}

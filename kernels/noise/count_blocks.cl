/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts 8x8 blocks by how flat they are, after Ponomarenko et al.
 *
 * DCT coefficients with an odd u + v say how flat a block is, and those with an
 * even one give its noise. The two are independent, so choosing by the first
 * does not bias the second. */

#pragma once

#include "lib/dct.cl"
#include "noise/blocks.cl"
#include "noise/float_scale.cl"

#define BINS_PER_OCTAVE 4
#define LOWEST_OCTAVE (IS_FLOAT ? -24 : -6)
#define FIXED_POINT 512.0f
#define MAX_EVEN_EXCESS 5.0f

/* These say which sum takes the coefficients with an even u + v, and how many
 * coefficients each sum has. */
#define SUM_OF(frequency) min ((frequency) / 2 - 1, CLF_NOISE_SUMS - 1)
#define COEFFICIENTS(sum) ((sum) == 0 ? 3 : (sum) == 1 ? 5 : (sum) == 4 ? 9 : 7)

/* Returns the unit of a bin's fixed-point sums, which is roughly the energy of
 * its blocks. */
INLINE float
bin_energy (int bin)
{
  return as_float (((127 + LOWEST_OCTAVE) << 23) +
      bin * ((1 << 23) / BINS_PER_OCTAVE));
}

INLINE bool
is_clip_level (float value, float white, const ClfNoiseArgs *a)
{
  return value == 0 || value == white || value == a->video_black ||
      value == a->video_white;
}

INLINE void
count_block (const global uchar *src, global ClfNoiseCounts *counts,
    ClfRows rows, int2 place, const ClfNoiseArgs *a)
{
  float8 block[8];
  float2 ends;

  if (!load_sampled_block (block, &ends, src, rows, place, a))
    return;

  const float lowest = ends.x;
  const float highest = ends.y;
  const float white = IS_FLOAT ? counts->white : a->planes.max_code;
  float8 low_ties = 0;
  float8 high_ties = 0;
  UNROLL
  for (int y = 0; y < 8; y++) {
    low_ties += block[y] == lowest ? 1.0f : 0.0f;
    high_ties += block[y] == highest ? 1.0f : 0.0f;
  }

  /* Black bars and clipped parts say nothing about the noise elsewhere. */
  const float at_lowest = sum_of (low_ties);
  const float at_highest = sum_of (high_ties);
  const float clipped_ties = !IS_FLOAT && highest - lowest > 8 ? 4 : 8;
  if ((at_lowest >= clipped_ties && is_clip_level (lowest, white, a)) ||
      (at_highest >= clipped_ties && is_clip_level (highest, white, a)))
    return;
  if (fmax (at_lowest, at_highest) >= 48) {
    atomic_inc (&counts->noiseless_blocks);
    return;
  }

#if IS_FLOAT
  /* The limit keeps the squares of an outlier finite. */
  const float unit = usable_unit (counts);
  UNROLL
  for (int y = 0; y < 8; y++)
    block[y] = fmin ((block[y] - lowest) * (1.0f / unit), 1e15f);
  forward_dct (block);
  const float brightness = (lowest + block[0].x / 8 * unit) / white *
      CLF_NOISE_BANDS;
#else
  forward_dct (block);
  const float brightness = block[0].x / 8 * CLF_NOISE_BANDS / white;
#endif

  float values[64];
  float sums[CLF_NOISE_SUMS] = { 0 };
  float roughness = 0;
  UNROLL
  for (int y = 0; y < 8; y++)
    vstore8 (block[y] * block[y], y, values);
  UNROLL
  for (int i = 1; i < 64; i++) {
    const int frequency = i / 8 + i % 8;
    if (frequency % 2 == 0)
      sums[SUM_OF (frequency)] += values[i];
    else if (frequency <= 7)
      roughness += values[i] * (frequency == 1 ? 0.01f : 0.05f);
  }

  /* A regular texture can lie in the even coefficients alone. */
  roughness =
      fmax (roughness, (sums[0] + sums[1] + sums[2]) / (15 * MAX_EVEN_EXCESS));

  const int bin =
      (int) clamp ((native_log2 (roughness) - LOWEST_OCTAVE) * BINS_PER_OCTAVE,
          0.0f, CLF_NOISE_BINS - 1.0f);
  const int band = (int) clamp (brightness, 0.0f, CLF_NOISE_BANDS - 1.0f);
  const float scale = FIXED_POINT / bin_energy (bin);
  atomic_inc (&counts->blocks[band][bin]);
  UNROLL
  for (int i = 0; i < CLF_NOISE_SUMS; i++)
    atomic_add (&counts->sums[band][bin][i],
        (uint) (fmin (sums[i] * scale, 200 * FIXED_POINT) + 0.5f));
}

KERNEL (GROUP, 1)
void
count_blocks (const global uchar *src, global ClfNoiseCounts *counts,
    ClfNoiseArgs a)
{
  const ClfRows rows = channel_rows (a.planes.src);

  for (int x = get_global_id (0); x < a.blocks_x; x += get_global_size (0))
    count_block (src, counts + a.set, rows, (int2) (x, get_group_id (1)), &a);
}

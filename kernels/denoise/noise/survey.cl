/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the second step of the noise estimate. It sums up a sample of a
 * channel's tiles in a ClfOverview, so that a tile which is unsure can learn
 * from the rest of the frame. */

#pragma once

#include "denoise/noise/layer.cl"

#define KNOTS ((float16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* These are the first parts of the overview that hold each thing. */
enum { SUMMARY_PART, AMOUNTS_PART = 2, WEIGHTS_PART, SHAPE_PART };

#define FOR_OWN_SAMPLES(i, count) \
  _Pragma ("unroll 4") for (int i = get_local_id (0); i < (count); \
                            i += SURVEY_GROUP)

typedef struct {
  float darkest, brightest;
  float weight, drift; /* These are sums over the tiles. */
  float filled, explained; /* These count the tiles that are not blank. */
} Census;

INLINE Census
merge (Census a, Census b)
{
  const Census both = { AT_MOST (a.darkest, b.darkest),
    AT_LEAST (a.brightest, b.brightest), a.weight + b.weight, a.drift + b.drift,
    a.filled + b.filled, a.explained + b.explained };

  return both;
}

ALWAYS_INLINE Census
take_census (local Census *parts, const global ClfTile *tiles, int stride,
    int count)
{
  Census census = { INFINITY, -INFINITY, 0, 0, 0, 0 };

  FOR_OWN_SAMPLES (i, count) {
    const global ClfTile *tile = tiles + i * stride;
    const float filled = tile->white > 0;
    const Census one = { tile->summary[CLF_BRIGHTNESS],
      tile->summary[CLF_BRIGHTNESS], tile->summary[CLF_WEIGHT], tile->drift,
      filled, filled * tile->is_explained };
    census = merge (census, one);
  }
  parts[get_local_id (0)] = census;
  TILE_SYNC ();
  census = parts[0];
#pragma unroll 8
  for (int i = 1; i < SURVEY_GROUP; i++)
    census = merge (census, parts[i]);
  return census;
}

/* Returns what a tile adds to one part of the overview. */
INLINE float16
contribution (int part, const global float *summary,
    const global float *spectrum, const Census *census)
{
  if (part < AMOUNTS_PART)
    return vload16 (part, summary);
  if (part >= SHAPE_PART)
    return vload16 (part - SHAPE_PART, spectrum) * summary[CLF_WEIGHT];

  const float16 distance = KNOTS -
      knot_position (summary[CLF_BRIGHTNESS], census->darkest,
          census->brightest - census->darkest);
  const float16 root = native_recip (1 + distance * distance);
  return (root * root * root + CLF_LEAST_NEARNESS) *
      (part == AMOUNTS_PART ? MEAN_OF_BANDS (summary + CLF_PROPOSAL)
                            : summary[CLF_WEIGHT]);
}

INLINE int
bin_of (float power)
{
  return (int) within (4 * (rough_log2 (power) - CLF_FIRST_STEP_OCTAVE), 0,
      CLF_STEP_BINS - 1);
}

/* Counts the steps and the white noise of the tiles that are not blank, in the
 * even and the odd bins. */
INLINE void
count_evidence (local int *bins, const global ClfTile *tiles, int stride,
    int count)
{
  FOR_OWN_SAMPLES (i, count) {
    const global ClfTile *tile = tiles + i * stride;

    if (tile->white > 0) {
      atomic_inc (bins + 2 * bin_of (tile->step));
      atomic_inc (bins + 2 * bin_of (tile->white) + 1);
    }
  }
}

/* Returns the lower quartiles of the steps and of the white noise. */
INLINE float2
lower_quartiles (const local int *bins, float total)
{
  float2 below = 0;
  float2 octave = CLF_FIRST_STEP_OCTAVE + 1 / 8.0f;

#pragma unroll 16
  for (int i = 0; i < CLF_STEP_BINS; i++) {
    below += convert_float2 (vload2 (i, bins));
    octave += 4 * below < total ? 0.25f : 0.0f;
  }
  return (float2) (rough_exp2 (octave.x), rough_exp2 (octave.y));
}

/* Notes what the bound needs to know of the whole frame. The typical step rises
 * from its last value only by a factor, or up to that of the white noise. */
INLINE void
judge_frame (global ClfOverview *overview, const local int *bins,
    const Census *census, int count, bool has_past)
{
  const float2 quartiles = lower_quartiles (bins, census->filled);
  const float steady = CLF_STEADY_BRIGHTNESS * overview->range +
      CLF_NOISE_DRIFT * native_sqrt (quartiles.x);
  const bool is_followed = has_past &&
      (census->explained >= CLF_EXPLAINED_TILES * census->filled ||
          census->drift < steady * count);
  const float last =
      has_past ? max (overview->typical_step, CLF_LEAST_LAST_STEP) : 0;

  overview->is_followed = is_followed;
  overview->typical_step = min (quartiles.x,
      max (quartiles.y, last * (is_followed ? CLF_QUICK_RISE : CLF_SLOW_RISE)));
}

/* One work-group takes each part of each overview, and one more the typical
 * step. */
KERNEL (SURVEY_GROUP, 1)
void
survey_tiles (global uchar *memory, ClfDenoisePair pair)
{
  local Census censuses[SURVEY_GROUP];
  local float sums[16 * SURVEY_GROUP];
  local int bins[2 * CLF_STEP_BINS];
  const ClfDenoiseArgs a = frame_args (memory, &pair);
  const global ClfTile *tiles = tiles_of (memory, a.channel, &a);
  const global float *spectra = spectra_of (memory, &a);
  global ClfOverview *overview = overview_of (memory, &a);
  const int stride = sampling_stride (&a);
  const int count = DIV_UP (a.across * a.down / 4, stride);
  const int part = a.row_group;
  const bool has_means = part < CLF_OVERVIEW_PARTS;
  float16 sum = 0;

  for (int i = get_local_id (0); i < 2 * CLF_STEP_BINS; i += SURVEY_GROUP)
    bins[i] = 0;

  const Census census = take_census (censuses, tiles, stride, count);
  FOR_OWN_SAMPLES (i, has_means ? count : 0)
    sum += contribution (part, tiles[i * stride].summary, spectra + 64 * i,
        &census);
  vstore16 (sum, get_local_id (0), sums);
  if (!has_means)
    count_evidence (bins, tiles, stride, count);
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  for (int i = get_local_id (0); has_means && i < 16; i += SURVEY_GROUP) {
    float mean = 0;
#pragma unroll 8
    for (int item = 0; item < SURVEY_GROUP; item++)
      mean += sums[16 * item + i];
    mean /= count;
    if (part >= SHAPE_PART)
      mean = a.sigma > 0 ? 1
                         : (census.weight / count + CLF_FLAT_WEIGHT) /
              (mean + CLF_FLAT_WEIGHT);
    ((global float *) overview)[16 * part + i] = mean;
  }
  if (!has_means && IS_FIRST_ITEM && a.is_news) {
    overview->darkest = census.darkest;
    overview->range = census.brightest - census.darkest;
    judge_frame (overview, bins, &census, count, a.past_frames);
  }
}

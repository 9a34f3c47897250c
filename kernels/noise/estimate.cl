/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the probes' evidence into a model of each channel's noise.
 *
 * No single statistic tells noise from the scene. Water changes without being
 * noise, an encoder holds noise still, and grass looks like it. So a small
 * network weighs each probe's statistics, beside those of its neighbours and of
 * the frame. It says how much noise the probe has in each band, and how sure it
 * is, and how much a bilateral filter should smooth. It sees only ratios, so it
 * works at any scale. tools/fit_noise.py has the same model in PyTorch.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP        the work-items that estimate a channel: 1, or 16 to 256
 *   PROBE_GROUP  the work-items that watch a probe: 1, or at least 16 */

#include "noise/doubt.cl"
#include "noise/model.cl"
#include "noise/probe.cl"
#include "noise/weights.cl"

#define KNOTS ((float16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define CURVE_FLOOR 0.002f /* A probe counts this much at any brightness. */
#define CUT_SHARE 0.35f /* of the probes */
#define DRIFT_COST 3.5f /* octaves of power */
#define QUIETER 3.2f /* octaves of power */
#define SHAPE_MEMORY 6 /* frames */
#define SHAPE_RUN 16 /* probes */

/* These loops stay rolled. They run only once or twice on a GPU, where fetching
 * more code would take longer than running it. */
#define FOR_EACH(i, count) \
  _Pragma ("unroll 1") for (int i = get_local_id (0); i < (count); i += GROUP)

/* The work-group of one channel shares this. */
typedef struct {
  float16 parts[GROUP];
  float log_curve[CLF_NOISE_KNOTS];
  float spectrum[64];
  /* The network's opinion of each probe: log2 of its noise, and its weights in
   * its own place and in the spectrum's shape. */
  float amounts[CLF_MAX_PROBES];
  float place_weights[CLF_MAX_PROBES], shape_weights[CLF_MAX_PROBES];
  int extremes[2];
} Estimate;

ALWAYS_INLINE float16
sum_over_group (local float16 *parts, float16 part)
{
  return sum_over_items (parts, part, GROUP);
}

/* Maps a float to an integer of the same order, and back. */
INLINE int
flip_negative (int bits)
{
  return bits < 0 ? bits ^ INT_MAX : bits;
}

#define FOUR_ROWS(rows, index) \
  ((float16) (*(global float4 *) (rows)[0][index], \
      *(global float4 *) (rows)[1][index], \
      *(global float4 *) (rows)[2][index], \
      *(global float4 *) (rows)[3][index]))

/* A probe's powers are relative to this one of them. */
#define REFERENCE(probes, index) FEATURE (probes, MEAN_CHANGE, index).z

INLINE float16
first_layer (global ClfProbes *probes, int index, float mean_reference,
    float new_motion)
{
  const float reference = REFERENCE (probes, index);
  float16 low = FOUR_ROWS (probes->features, index) - reference;
  float16 high = FOUR_ROWS (probes->features + 4, index);
  const float16 bias = VECTOR (network.first[CLF_PROBE_FEATURES + 1]) +
      new_motion * VECTOR (network.first[CLF_PROBE_FEATURES]);

  high.lo -= reference;
  low.se = reference - mean_reference; /* That place would always hold 0. */
  return rectify (apply_layer (apply_layer (bias, clamp (low, -12.0f, 12.0f),
                                   network.first),
      clamp (high, -12.0f, 12.0f), network.first + 16));
}

/* Returns the index of neighbour `i` of nine, with the edges repeated. */
INLINE int
neighbour (int2 grid, int index, int i)
{
  return clamp (index / grid.x + i / 3 - 1, 0, grid.y - 1) * grid.x +
      clamp (index % grid.x + i % 3 - 1, 0, grid.x - 1);
}

/* Returns log2 of the noise in each band, then the probe's weight in the frame
 * and in its own place, and the octaves of that noise that smoothing should
 * add. `bias` has the frame's part of the second layer. */
INLINE float8
judge_probe (global ClfProbes *probes, int2 grid, int index, float16 bias)
{
  float16 near = 0;

#pragma unroll 3
  for (int i = 0; i < 9; i++)
    near += FOUR_ROWS (probes->hidden, neighbour (grid, index, i)) * (1 / 9.0f);
  bias = apply_layer (bias, near, network.second + 16);
  bias = apply_layer (bias, FOUR_ROWS (probes->hidden, index), network.second);

  const float16 hidden =
      apply_layer (VECTOR (network.third[16]), rectify (bias), network.third);
  const float16 out =
      apply_layer (VECTOR (network.last[16]), rectify (hidden), network.last);

  /* No noise goes on changing in the same direction, but a slow pan does. */
  const float drift =
      fmax (FEATURE (probes, HISTORY, index).w - UNRELATED, 0.0f);
  return (float8) (clamp (out.s0123, -16.0f, 8.0f) + REFERENCE (probes, index) -
          DRIFT_COST * drift,
      native_exp2 (clamp (out.s45, -12.0f, 12.0f)), out.s6, 0);
}

/* The map has what the curve leaves unexplained around each probe. It is 1
 * where no probe is sure. */
INLINE void
update_map (global ClfNoise *noise, const global ClfProbes *probes,
    local Estimate *e, int2 grid, int count, float most)
{
  FOR_EACH (i, count) {
    const float position =
        knot_position (probes->level[i], noise->darkest, noise->per_range);
    const int knot = (int) position;
    e->amounts[i] -=
        between (e->log_curve[knot], e->log_curve[knot + 1], position - knot);
  }
  GROUP_SYNC ();
  FOR_EACH (index, count) {
    const bool is_live = probes->changes[index] > 0;
    float2 sum = (float2) (0, 1);
    UNROLL
    for (int i = 0; i < 9; i++) {
      const int near = neighbour (grid, index, i);
      const float weight = i == 4 ? 1 : i % 2 ? 0.25f : 0.0625f;
      /* A still overlay or a bar says nothing about the camera beside it. */
      const bool is_unlike = is_live &&
          (probes->changes[near] <= 0 ||
              e->amounts[near] < fmin (e->amounts[index], 0.0f) - QUIETER);
      sum += (is_unlike ? 0 : weight * e->place_weights[near]) *
          (float2) (e->amounts[near], 1);
    }
    noise->map[index] = native_exp2 (clamp (sum.x / sum.y / 2, -8.0f, most));
  }
}

/* `colour` is log2 of the bands' power, and `weight` the sum of the probes'
 * weights. Returns the mean of the spectrum, before it is scaled to 1. */
INLINE float
update_spectrum (global ClfNoise *noise, const global ClfProbes *probes,
    local Estimate *e, int count, float4 colour, float weight, uint updates)
{
  const int slices = GROUP > 16 ? GROUP / 16 : 1;
  local float *sums = (local float *) e->parts;
  float mean = 0;

  /* A fixed number of probes at a time lets their loads overlap. The last run
   * gives no weight to the probes beyond `count`. */
  FOR_EACH (i, 16 * slices) {
    float4 sum = 0;
#pragma unroll 1
    for (int first = i / 16; first < count; first += SHAPE_RUN * slices) {
      UNROLL
      for (int n = 0; n < SHAPE_RUN; n++) {
        const int probe = first + n * slices;
        sum += (probe < count ? e->shape_weights[probe] : 0) *
            ((const global float4 *) probes->shape[probe])[i % 16];
      }
    }
    vstore4 (sum, i, i < 16 ? e->spectrum : sums);
  }
  GROUP_SYNC ();
  FOR_EACH (i, count ? 64 : 0) {
    const int frequency = i / 8 + i % 8;
    float sum = e->spectrum[i];
    for (int slice = 1; slice < slices; slice++)
      sum += sums[64 * slice + i];
    /* The first change replaces the shape that the first picture suggested. */
    noise->shape[i] = between (noise->shape[i], fmax (sum / weight, 0.02f),
        1.0f / max (updates, 1u));
    e->spectrum[i] = noise->shape[i] *
        native_exp2 (frequency > 2 ? (frequency > 6 ? colour.w : colour.z)
                                   : (frequency > 0 ? colour.y : colour.x));
  }
  GROUP_SYNC ();
#pragma unroll 8
  for (int i = 0; i < 64; i++)
    mean += e->spectrum[i] / 64;
  FOR_EACH (i, count ? 64 : 0)
    noise->per_spectrum[i % 8 * 8 + i / 8] = mean / e->spectrum[i];
  return mean;
}

/* Each part of the range gets the slope that brings its noise to the typical
 * sigma. The outer parts reach on beyond the probes' levels. */
INLINE void
update_bends (global ClfNoise *noise)
{
  const float range = noise->per_range > 0 ? 1 / noise->per_range : 0;
  const float4 sigmas = (float4) (noise->curve[2], noise->curve[6],
      noise->curve[9], noise->curve[13]);
  const float4 slopes = range > 0 && range < 1e36f
      ? clamp (noise->sigma / sigmas, 1 / 16.0f, 16.0f)
      : 1;
  const float4 starts = noise->darkest +
      range * (float4) (-0.25f, 1 / 16.0f, 1 / 4.0f, 9 / 16.0f);
  const float4 widths = range * (float4) (5, 3, 5, 11) / 16;
  const float4 bent = widths * slopes;

  vstore4 (starts, 0, noise->bend.starts);
  vstore4 (widths, 0, noise->bend.widths);
  vstore4 (slopes - 1, 0, noise->bend.gains);
  vstore4 (starts.x +
          (float4) (0, bent.x, bent.x + bent.y, bent.x + bent.y + bent.z),
      0, noise->unbend.starts);
  vstore4 (bent, 0, noise->unbend.widths);
  vstore4 (1 / slopes - 1, 0, noise->unbend.gains);
}

INLINE void
make_white (global ClfNoise *noise, float sigma)
{
#pragma unroll 1
  for (int i = 0; i < 64; i++) {
    noise->per_spectrum[i] = noise->shape[i] = 1;
    noise->curve[i % CLF_NOISE_KNOTS] = sigma;
  }
  noise->sigma = sigma;
  noise->darkest = noise->per_range = 0;
  noise->smoothing = 1;
  noise->updates = noise->lead = noise->repeated = noise->cut = 0;
  update_bends (noise);
}

/* Stands in for the measurement, if the sigma is known or the planes are too
 * small. One work-group takes each channel. */
KERNEL (1, 1)
void
assume_noise (global ClfNoise *models, ClfNoiseArgs a)
{
  global ClfNoise *noise = models + a.first.mix.first_model + get_group_id (2);

  noise->gain = rsqrt (mixed_variance (&a.first.mix, get_group_id (2)));
  make_white (noise, a.sigma / noise->gain);
  noise->sigma = a.sigma;
  noise->probes_x = noise->probes_y = 1;
  noise->per_gap_x = noise->per_gap_y = 0;
  noise->map[0] = 1;
}

/* At a cut the model starts afresh, as the change there is no noise. */
INLINE bool
handle_cut (global ClfProbes *probes, local Estimate *e, int count)
{
  float16 part = 0;

  FOR_EACH (i, count) {
    if (probes->usable[i])
      part.s01 += (float2) (1, probes->is_replaced[i]);
  }
  part = sum_over_group (e->parts, part);

  const bool cut = part.s1 > CUT_SHARE * part.s0;
  FOR_EACH (i, cut ? count : 0)
    forget (probes, i);
  GROUP_SYNC ();
  return cut;
}

/* When a fast pan begins, only a probe that explores there finds it. The others
 * see a change that looks like noise, so the network is told of that find. */
INLINE float
new_motion (const global ClfNoise *noise)
{
  const int2 found = unpack_motion (noise->next_lead);
  const bool was_tried = all (abs (found) <= REACH) ||
      all (abs (found - unpack_motion (noise->lead)) <= REACH);
  const float clarity = as_float (noise->next_lead & ~0xffffu);

  return was_tried ? 0 : native_log2 (clamp (clarity, 1.0f, 64.0f));
}

/* Counts the usable probes and those that changed, adds up their references,
 * and finds the extremes of their levels. */
INLINE float3
take_census (global ClfProbes *probes, local Estimate *e, int count)
{
  int2 extremes = (int2) (INT_MAX, INT_MIN);
  float16 part = 0;

  if (get_local_id (0) == 0)
    vstore2 (extremes, 0, e->extremes);
  FOR_EACH (i, count) {
    const int level = flip_negative (as_int (probes->level[i]));
    const float3 seen = (float3) (1, probes->is_news[i], REFERENCE (probes, i));
    if (probes->usable[i]) {
      part.s012 += seen;
      extremes = (int2) (min (extremes.x, level), max (extremes.y, level));
    }
  }
  part = sum_over_group (e->parts, part);
  atomic_min (e->extremes, extremes.x);
  atomic_max (e->extremes + 1, extremes.y);
  GROUP_SYNC ();
  return part.s012;
}

/* Fills in the network's opinions and the curve. Returns the weighted means of
 * the bands' colour, of the amount and of the amount to smooth, and then the
 * sum of the shape's weights.
 *
 * The curve is a weighted mean of the probes too. A brightness that has no sure
 * probes takes after the rest of the frame. */
INLINE float8
judge_probes (const global ClfNoise *noise, global ClfProbes *probes,
    local Estimate *e, int2 grid, int count, float3 census, bool is_single)
{
  float16 curve = 0;
  float16 curve_weight = 0;
  float16 part = 0;

  FOR_EACH (i, count) {
    float16 hidden =
        first_layer (probes, i, census.z / census.x, noise->new_motion);
    hidden = probes->usable[i] ? hidden : 0;
    *(global float4 *) probes->hidden[0][i] = hidden.s0123;
    *(global float4 *) probes->hidden[1][i] = hidden.s4567;
    *(global float4 *) probes->hidden[2][i] = hidden.s89ab;
    *(global float4 *) probes->hidden[3][i] = hidden.scdef;
    part += hidden;
  }

  const float16 bias = apply_layer (VECTOR (network.second[3 * 16]),
      sum_over_group (e->parts, part) / census.x, network.second + 2 * 16);
  part = 0;
  FOR_EACH (i, count) {
    float8 opinion = judge_probe (probes, grid, i, bias);
    opinion = probes->usable[i] ? opinion : 0;

    const float amount = (opinion.s1 + opinion.s2 + opinion.s3) / 3;
    const float16 distance = KNOTS -
        knot_position (probes->level[i], noise->darkest, noise->per_range);
    const float16 nearness = native_recip (1 + distance * distance);
    const float16 weight = opinion.s4 *
        (nearness * nearness * nearness + CURVE_FLOOR);
    curve += weight * amount;
    curve_weight += weight;
    e->amounts[i] = amount;
    e->place_weights[i] = opinion.s5;

    /* The spectrum and the typical sigma follow where the noise is strong. In a
     * single picture that could be texture, so there only clipped parts count
     * less. */
    const float excess = clamp (amount - census.z / census.x, -16.0f, 16.0f);
    const bool is_clipped = probes->usable[i] &&
        FEATURE (probes, HISTORY, i).z > 0.35f;
    const float loud = opinion.s4 *
        (is_single ? (is_clipped ? 0.01f : 1) : native_exp2 (excess / 2));
    e->shape_weights[i] = probes->is_news[i] ? loud : 0;
    part.lo += (float8) (loud * (opinion.lo - amount), loud * amount,
        loud * (amount + opinion.s6), e->shape_weights[i], loud);
  }
  part = sum_over_group (e->parts, part);
  curve = sum_over_group (e->parts, curve);
  curve /= sum_over_group (e->parts, curve_weight);
  if (get_local_id (0) == 0)
    vstore16 (curve, 0, e->log_curve);
  GROUP_SYNC ();
  return (float8) (part.s0123 / part.s7, part.s45 / part.s7, part.s6, 0);
}

/* One work-group takes each channel. */
KERNEL (GROUP, 1)
void
estimate_noise (global ClfProbes *all_probes, global ClfNoise *models,
    ClfNoiseArgs a)
{
  local Estimate e;
  global ClfNoise *noise = models + get_group_id (2);
  global ClfProbes *probes = all_probes + get_group_id (2);
  const int2 grid = (int2) (noise->probes_x, noise->probes_y);
  const bool cut = handle_cut (probes, &e, grid.x * grid.y);
  const uint updates = a.frame && !cut ? noise->updates : 0;
  const float3 census = take_census (probes, &e, grid.x * grid.y);
  const bool leads = get_local_id (0) == 0;

  /* A frame that is repeated or blank is no evidence, so the model stays. */
  const bool repeated = census.y == 0 && updates > 0;
  const int count = repeated || census.x == 0 ? 0 : grid.x * grid.y;
  FOR_EACH (i, updates ? 0 : CLF_MAX_PROBES)
    noise->map[i] = 1;
  if (leads && updates == 0)
    make_white (noise, 0);
  if (leads && count) {
    const float darkest = as_float (flip_negative (e.extremes[0]));
    const float range = as_float (flip_negative (e.extremes[1])) - darkest;
    noise->darkest = darkest;
    noise->per_range = range > 1e-36f ? 1 / range : 0;
    noise->updates = min (updates + 1, (uint) SHAPE_MEMORY);
    noise->new_motion = updates ? new_motion (noise) : 0;
    noise->lead = a.frame ? noise->next_lead : 0;
  }
  if (leads) {
    noise->repeated = repeated;
    noise->cut = cut;
    noise->next_lead = 0;
  }
  GROUP_SYNC ();

  const float8 means =
      judge_probes (noise, probes, &e, grid, count, census, updates == 0);

  /* In a single picture, a part that seems noisier than the rest is more likely
   * a texture. These limits are octaves of the sigma. */
  update_map (noise, probes, &e, grid, count, updates ? 8 : 0.1f);
  const float most = means.s4 + 2 * (updates ? 16 : 0.3f);
  const float fine = means.s4 + means.s3;
  const float4 doubt = find_doubt (noise, probes, count, fine, updates);
  const float power = native_log2 (update_spectrum (noise, probes, &e, count,
      means.lo - doubt, means.s6, updates));
  FOR_EACH (i, count ? CLF_NOISE_KNOTS : 0)
    noise->curve[i] = exp2 ((fmin (e.log_curve[i], most) + power) / 2);
  GROUP_SYNC ();
  if (leads && count) {
    noise->fine = fine - doubt.w;
    noise->sigma = exp2 ((means.s4 + power) / 2) * noise->gain;
    noise->smoothing =
        exp2 (clamp ((means.s5 - means.s4 - power) / 2, -4.0f, 0.0f));
    update_bends (noise);
  }
}

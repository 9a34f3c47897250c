/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gathers the evidence of noise. Each probe finds its samples of the last frame
 * again in this one, and takes the power of the picture and of the change in
 * four bands of the 8x8 DCT. It keeps running statistics of both. */

#pragma once

#include "noise/mix.cl"
#include "noise/reduce.cl"

#define SIZE CLF_PROBE_SIZE
#define REACH 4
#define SPAN (SIZE + 2 * REACH)
#define CANDIDATES ((2 * REACH + 1) * (2 * REACH + 1))
/* Some shift always matches noise a little better, which would hide it. */
#define CLEAR_MATCH 0.5f
#define NO_DATA 1e37f /* Larger floats are markers, and not measurements. */
#define MEMORY 8 /* frames */
#define YOUTH 3 /* frames */
#define PEAK_DECAY 0.01f /* octaves of power a frame */
/* Fresh noise takes half of each change back with the next, so their sum has a
 * third of the power of their difference. That counts as a lingering of 0, and
 * changes that are unrelated then have log2 (3). */
#define UNRELATED 1.585f
/* A smaller power is rounding. Floats are relative to the probe's samples. */
#define LEAST_POWER (IS_FLOAT ? 1e-15f : 0.02f)

/* These are the rows of ClfProbes.features. The first six are log2 of a power
 * in each band. */
enum {
  DETAIL,
  PEAK_DETAIL,
  CHANGE,
  MEAN_CHANGE,
  MEAN_LOG_CHANGE,
  PEAK_CHANGE,
  /* These are means over the frames that changed: of how uneven the change is,
   * of how much a shift explains, of motion, and of unchanged samples. */
  MANNER,
  /* These are the probe's youth, its share of unchanged frames, its share of
   * samples that equal their neighbour, and how much its changes linger. */
  HISTORY,
};

#define FEATURE(probes, row, index) \
  (*(global float4 *) (probes)->features[row][index])

/* The bands are the mean, coarse, middle and fine detail. */
INLINE int8
bands_of_row (int row)
{
  const int8 frequency = (int8) (0, 1, 2, 3, 4, 5, 6, 7) + row;

  return -(frequency > 0) - (frequency > 2) - (frequency > 6);
}

#define BAND_SIZES \
  ((float4) (0.75f, 5, 22, 36)) /* The means lack their mean. */

INLINE float8
spread_bands (float4 values, int row)
{
  const int8 band = bands_of_row (row);

  return band < 2 ? (band == 0 ? values.x : values.y)
                  : (band == 2 ? values.z : values.w);
}

/* Row n is what sample n adds to each coefficient of the orthonormal DCT. */
constant float dct_basis[8][8] = {
  { .35355f, .49039f, .46194f, .41573f, .35355f, .27779f, .19134f, .09755f },
  { .35355f, .41573f, .19134f, -.09755f, -.35355f, -.49039f, -.46194f,
      -.27779f },
  { .35355f, .27779f, -.19134f, -.49039f, -.35355f, .09755f, .46194f, .41573f },
  { .35355f, .09755f, -.46194f, -.27779f, .35355f, .41573f, -.19134f,
      -.49039f },
  { .35355f, -.09755f, -.46194f, .27779f, .35355f, -.41573f, -.19134f,
      .49039f },
  { .35355f, -.27779f, -.19134f, .49039f, -.35355f, -.09755f, .46194f,
      -.41573f },
  { .35355f, -.41573f, .19134f, .09755f, -.35355f, .49039f, -.46194f, .27779f },
  { .35355f, -.49039f, .46194f, -.41573f, .35355f, -.27779f, .19134f,
      -.09755f },
};

/* The work-group of one probe shares this. */
typedef struct {
  float16 rows[2][SIZE]; /* the picture, then the change */
  float16 before[SIZE];
  float16 sums[SIZE];
  float8 power[2][8];
  float window[SPAN * SPAN];
  float costs[CANDIDATES + 1];
  uint best;
} Shared;

#define FOR_EACH_ITEM(i, count) \
  for (int i = get_local_id (0); i < (count); i += PROBE_GROUP)

INLINE float
sum_of_row (float16 row)
{
  return sum_of (row.lo + row.hi);
}

/* Adds up what the work-items have summed for the probe's rows. */
ALWAYS_INLINE float16
sum_over_rows (local Shared *shared, float16 part)
{
  return sum_over_items (shared->sums, part, PROBE_GROUP > 1 ? SIZE : 1);
}

/* Depth cameras scatter single holes everywhere, so a neighbour stands in for
 * each. A hole that remains is NaN. */
OUTLINE float8
load_around_holes (const global uchar *src, const ClfMix *mix, int channel,
    int x, int y)
{
  float8 values = NAN;

#pragma unroll 1
  for (int i = 0; i < 5 && any (values != values); i++) {
    const float8 near = load_eight (src, mix, channel, x + (i == 3) - (i == 4),
        y + (i == 1) - (i == 2));
    values = values != values && near >= fmax (mix->valid_min, -NO_DATA) &&
            near <= fmin (mix->valid_max, NO_DATA)
        ? near
        : values;
    if (!mix->has_holes)
      return near;
  }
  return values;
}

INLINE int2
unpack_motion (uint bits)
{
  return (int2) ((char) bits, (char) (bits >> 8));
}

/* A probe follows the motion that it has. Of the others, some stay, most try
 * the clearest motion in the frame, and some explore: 49 of those cover 31
 * samples each way. So a fast pan is found within two frames, at the cost of a
 * small search. */
INLINE int2
search_centre (int2 own, const global ClfNoise *noise, uint index, uint frame)
{
  const uint turn = (index + frame) % 4;
  const int tile = (index / 4 + frame % 49 * 17) % 49;

  if (any (own != 0) || turn == 0)
    return clamp (own, -100, 100);
  if (turn < 3)
    return clamp (unpack_motion (noise->lead), -100, 100);
  return ((int2) (tile % 7, tile / 7) - 3) * (2 * REACH + 1);
}

/* Returns the variance of every other row's difference from the last frame. */
INLINE float
mismatch (const local Shared *shared, const local float *samples, int pitch)
{
  float16 sum = 0;
  float16 squares = 0;

#pragma unroll 2
  for (int y = 0; y < SIZE; y += 2) {
    const float16 difference = vload16 (0, samples + y * pitch) -
        shared->before[y];
    sum += difference;
    squares += difference * difference;
  }

  const float total = sum_of_row (sum);
  const float cost = sum_of_row (squares) - total * total / (SIZE * SIZE / 2);
  return cost < 1e30f ? (cost > 0 ? cost : 0) : 1e30f;
}

/* Returns the index of the best shift in the window, or -1 to stay. */
INLINE int
search (local Shared *shared)
{
  uint best = ~0u;

  FOR_EACH_ITEM (i, CANDIDATES + 1) {
    const bool stays = i == CANDIDATES;
    const float cost = mismatch (shared,
        stays
            ? (const local float *) shared->rows
            : shared->window + i / (2 * REACH + 1) * SPAN + i % (2 * REACH + 1),
        stays ? SIZE : SPAN);
    shared->costs[i] = cost;
    /* Costs order as their bits do, which leaves the low ones for the index. */
    best = min (best, (as_uint (cost) & ~0x7fu) | i);
  }
  atomic_min (&shared->best, best);
  GROUP_SYNC ();
  best = shared->best & 0x7f;
  return shared->costs[best] < CLEAR_MATCH * shared->costs[CANDIDATES]
      ? (int) best
      : -1;
}

/* The mean of the two frames has noise that is independent of their change. */
INLINE void
gradients (float16 *across, float16 *down, const local Shared *shared,
    const local float *match, int pitch, int y)
{
  const int above = max (y - 1, 0);
  const int below = min (y + 1, SIZE - 1);
  const float16 row = vload16 (0, match + y * pitch) + shared->before[y];

  *across = (row.s123456789abcdeff - row.s00123456789abcde) *
      (float16) (2, (float8) 1, (float4) 1, 1, 1, 2);
  *down = (vload16 (0, match + below * pitch) + shared->before[below] -
              vload16 (0, match + above * pitch) - shared->before[above]) *
      (below - above == 1 ? 2.0f : 1.0f);
}

/* Leaves the picture and the change in `rows`, each without its mean. The
 * change is also rid of what a shift by a fraction of a sample explains.
 * Returns the power of that part, the shares of the samples that have not
 * changed and that equal their neighbour, and the square of the mean change. */
INLINE float4
separate_change (local Shared *shared, const local float *match, int pitch)
{
  float16 across, down;
  float16 part = 0;

  FOR_EACH_ITEM (y, SIZE) {
    const float16 now = shared->rows[0][y];
    const float16 change = vload16 (0, match + y * pitch) - shared->before[y];
    gradients (&across, &down, shared, match, pitch, y);
    part += (float16) (sum_of_row (across * across), sum_of_row (across * down),
        sum_of_row (down * down), sum_of_row (across * change),
        sum_of_row (down * change), sum_of_row (across), sum_of_row (down),
        sum_of_row (change), sum_of_row (now),
        sum_of_row (now == shared->before[y] ? 1.0f : 0.0f),
        sum_of_row (now == now.s123456789abcdef0 ? 1.0f : 0.0f), (float4) 0, 0);
  }

  const float16 s = sum_over_rows (shared, part) / (SIZE * SIZE);
  const float2 push = s.s34 - s.s56 * s.s7;
  const float size = s.s0 + s.s2 + LEAST_POWER;
  const float3 m = s.s012 / size + (float3) (1e-3f, 0, 1e-3f);
  const float2 shift = (m.zx * push - m.y * push.yx) /
      (size * (m.x * m.z - m.y * m.y));

  FOR_EACH_ITEM (y, SIZE) {
    gradients (&across, &down, shared, match, pitch, y);
    shared->rows[1][y] = vload16 (0, match + y * pitch) - shared->before[y] -
        shift.x * (across - s.s5) - shift.y * (down - s.s6) - s.s7;
  }
  GROUP_SYNC ();
  FOR_EACH_ITEM (y, SIZE)
    shared->rows[0][y] -= s.s8;
  return (float4) (fabs (dot (shift, push)) / 2, s.s9, s.sa, s.s7 * s.s7);
}

/* Fills `power` from the four 8x8 blocks of the picture and of the change.
 * Returns the bands of each, the change's power in each block, and the powers
 * of its sum with `last_change` and of their difference. */
INLINE float16
measure_power (local Shared *shared, global float16 *last_change, bool changed)
{
  local float8 *halves = (local float8 *) shared->rows;
  float16 part = 0;

  GROUP_SYNC ();
  FOR_EACH_ITEM (i, 4 * SIZE) {
    float8 sum = 0;
    UNROLL
    for (int x = 0; x < 8; x++)
      sum += ((local float *) halves)[8 * i + x] * vload8 (0, dct_basis[x]);
    halves[i] = sum;
  }
  GROUP_SYNC ();
  FOR_EACH_ITEM (i, 2 * 8) {
    const int is_change = i / 8;
    const int8 band = bands_of_row (i % 8);
    float16 upper = 0;
    float16 lower = 0;
#pragma unroll 2
    for (int y = 0; y < 8; y++) {
      upper += dct_basis[y][i % 8] * shared->rows[is_change][y];
      lower += dct_basis[y][i % 8] * shared->rows[is_change][8 + y];
    }
    if (is_change && changed) {
      const float16 last = last_change[i % 8];
      const float16 change = (int16) (band, band) >= 2 ? upper + lower : 0.0f;
      part.scd += (float2) (sum_of_row ((change + last) * (change + last)),
          sum_of_row ((change - last) * (change - last)));
      last_change[i % 8] = change;
    }
    upper *= upper;
    lower *= lower;

    /* A change holds the noise of two frames. */
    const float8 power = (upper.lo + upper.hi + lower.lo + lower.hi) /
        (is_change ? 8 : 4);
    const float4 bands = (float4) (sum_of (band == 0 ? power : 0.0f),
        sum_of (band == 1 ? power : 0.0f), sum_of (band == 2 ? power : 0.0f),
        sum_of (band == 3 ? power : 0.0f));
    shared->power[is_change][i % 8] = power;
    if (is_change)
      part.s456789ab += (float8) (bands, sum_of (upper.lo), sum_of (upper.hi),
          sum_of (lower.lo), sum_of (lower.hi));
    else
      part.s0123 += bands;
  }
  return sum_over_rows (shared, part) /
      (float16) (BAND_SIZES, BAND_SIZES, (float8) 128) +
      LEAST_POWER;
}

/* `unit` is log2 of what counts as 1 in `power` and `shares`. */
INLINE void
remember (global ClfProbes *probes, int index, int changes, float16 power,
    float4 shares, float unit, bool moved, bool found_motion)
{
  const float16 logs = native_log2 (power);
  const float4 detail = logs.s0123 + unit;
  const float4 change = logs.s4567 + unit;
  const float whole = dot (power.s89ab, (float4) 0.25f);
  const float unevenness = native_log2 (whole) -
      dot (logs.s89ab, (float4) 0.25f);
  const float4 manner = (float4) (native_log2 (fabs (unevenness) + 0.01f),
      native_log2 (shares.x / whole + 0.01f), moved, shares.y);
  const bool changed = changes >= 0 && shares.y < 1;
  float4 f[HISTORY + 1];

  /* Unlike noise, another scene changes the mean and the coarse detail most.
   * Unlike flicker, it leaves nothing of that detail as it was. */
  probes->is_replaced[index] = changes < 0 ||
      (shares.w > whole && power.s5 > 4 * power.s7 &&
          power.s5 > 0.3f * power.s1);
  *(global float4 *) probes->detail[index] = detail;

  /* Until a probe has changed, its picture is all that is known. */
  UNROLL
  for (int row = 0; row <= HISTORY; row++)
    f[row] = changes >= 0 ? FEATURE (probes, row, index)
                          : (row < MANNER ? detail : 0);
  /* A young probe that only now finds its motion took the scene for noise. */
  if (changed && found_motion && changes <= YOUTH &&
      change.y < f[MEAN_CHANGE].y - 2)
    changes = 0;
  if (changed) {
    /* A camera's gain raises the change for good, and the fine detail with it.
     * Unlike an encoder, it does so evenly. */
    const bool gain_rose = unevenness < 0.1f && shares.y < 0.2f &&
        detail.w > f[DETAIL].w + 0.2f &&
        fmin (change.w, f[CHANGE].w) > f[MEAN_LOG_CHANGE].w + 1.75f;
    const float weight =
        fmax (1.0f / min (changes + 1, MEMORY), gain_rose ? 0.9f : 0.0f);
    const float4 top = changes ? fmax (change, f[MEAN_CHANGE]) : change;

    f[DETAIL] += (detail - f[DETAIL]) / 2;
    f[PEAK_DETAIL] = fmax (f[PEAK_DETAIL] - PEAK_DECAY, detail);
    f[CHANGE] = change;
    f[MEAN_CHANGE] = top +
        native_log2 (native_exp2 (fmin (f[MEAN_CHANGE] - top, 0.0f)) *
                (1 - weight) +
            native_exp2 (change - top) * weight);
    f[MEAN_LOG_CHANGE] += (change - f[MEAN_LOG_CHANGE]) * weight;
    f[PEAK_CHANGE] = changes ? fmax (f[PEAK_CHANGE] - PEAK_DECAY, change)
                             : change;
    f[MANNER] += (manner - f[MANNER]) * weight;
    f[HISTORY].w = changes ? f[HISTORY].w +
            (clamp (logs.sc - logs.sd + UNRELATED, -2.0f, 4.0f) -
                f[HISTORY].w) /
                min (changes, MEMORY)
                           : 0;
  }
  f[HISTORY].y += ((changes >= 0 && !changed) - f[HISTORY].y) / MEMORY;
  changes = min (max (changes, 0) + changed, 2 * MEMORY);
  f[HISTORY].xz = (float2) (1.0f / (1 + changes), shares.z);
  probes->changes[index] = changes;
  UNROLL
  for (int row = 0; row <= HISTORY; row++)
    FEATURE (probes, row, index) = f[row];
}

/* Leaves a probe as if this frame were its first. */
INLINE void
forget (global ClfProbes *probes, int index)
{
  for (int row = 0; row < MANNER; row++)
    FEATURE (probes, row, index) = *(global float4 *) probes->detail[index];
  FEATURE (probes, MANNER, index) = 0;
  FEATURE (probes, HISTORY, index).xyw = (float3) (1, 0, 0);
  probes->changes[index] = min (probes->changes[index], 0);
}

/* One work-group takes each probe of each channel. The groups are numbered
 * without gaps, because PoCL miscompiles a return before the barriers. */
KERNEL (PROBE_GROUP, 1)
void
watch_probes (const global uchar *restrict src, global ClfProbes *all_probes,
    global ClfNoise *models, ClfNoiseArgs a)
{
  local Shared shared;
  const int in_first = CLF_PROBES_IN_GRID (a.first);
  const bool is_first = get_group_id (0) < in_first;
  const ClfProbeGrid grid = is_first ? a.first : a.second;
  const int in_grid = get_group_id (0) - (is_first ? 0 : in_first);
  const int channel = in_grid / (grid.probes_x * grid.probes_y);
  const int index = in_grid % (grid.probes_x * grid.probes_y);
  const int2 last = (int2) (grid.probes_x, grid.probes_y) - 1;
  const int2 room =
      max ((int2) (grid.mix.widths[0], grid.mix.heights[0]) - SIZE, 0);
  const int2 at = (int2) (index % grid.probes_x, index / grid.probes_x) * room /
      max (last, 1);
  global ClfNoise *noise = models + grid.mix.first_model + channel;
  global ClfProbes *probes = all_probes + grid.mix.first_model + channel;
  int changes = a.frame ? probes->changes[index] : -1;
  const int2 last_motion = vload2 (0, probes->motion[index]);
  const int2 centre =
      changes < 0 ? 0 : search_centre (last_motion, noise, index, a.frame);
  const int lit = brightness_channel (&grid.mix, channel);
  float16 part = 0;

  FOR_EACH_ITEM (i, 2 * SIZE)
    ((local float8 *) shared.rows)[i] = load_around_holes (src, &grid.mix,
        channel, at.x + i % 2 * 8, at.y + i / 2);
  FOR_EACH_ITEM (i, SPAN * SPAN / 8)
    vstore8 (load_around_holes (src, &grid.mix, channel,
                 at.x + centre.x - REACH + i % (SPAN / 8) * 8,
                 at.y + centre.y - REACH + i / (SPAN / 8)),
        i, shared.window);
  if (get_local_id (0) == 0)
    shared.best = ~0u;
  GROUP_SYNC ();
  FOR_EACH_ITEM (y, SIZE) {
    const float16 row = shared.rows[0][y];
    const float8 brightness = lit == channel
        ? row.lo / 2 + row.hi / 2
        : load_eight (src, &grid.mix, lit, at.x + y % 2 * 8, at.y + y);
    part.s012 += (float3) (sum_of (brightness / (8 * SIZE)),
        sum_of_row (fabs (row) / (SIZE * SIZE)),
        any (row != shared.rows[0][0].s0));
  }

  /* Floats are scaled, so that their squares neither vanish nor overflow. */
  const float16 whole = sum_over_rows (&shared, part);
  const bool usable = whole.s1 < INFINITY && whole.s2 > 0;
  const float scale = IS_FLOAT && usable ? 1 / fmax (whole.s1, 1e-36f) : 1;
  /* The history of floats of quite another size would only mislead. */
  const float growth = probes->magnitude[index] * scale;
  changes = IS_FLOAT && !(growth > 1 / 4.0f && growth < 4) ? -1 : changes;
  FOR_EACH_ITEM (y, SIZE) {
    const float16 row = shared.rows[0][y];
    global float16 *kept = (global float16 *) probes->samples[index] + y;
    const float16 before = changes < 0 ? row : *kept;
    shared.before[y] = clamp (before * scale, -1e6f, 1e6f);
    shared.rows[0][y] = row * scale;
    *kept = row;
  }
  FOR_EACH_ITEM (i, IS_FLOAT * SPAN * SPAN)
    shared.window[i] *= scale;
  GROUP_SYNC ();

  const int best = search (&shared);
  const int2 shift = (int2) (best % (2 * REACH + 1), best / (2 * REACH + 1));
  const float4 shares = separate_change (&shared,
      best < 0 ? (const local float *) shared.rows
               : shared.window + shift.y * SPAN + shift.x,
      best < 0 ? SIZE : SPAN);
  const bool changed = changes >= 0 && shares.y < 1;
  const float16 power = measure_power (&shared,
      (global float16 *) probes->last_change[index], changed);
  const bool sound = usable && power.s5 + power.s1 < 1e30f;

  FOR_EACH_ITEM (y, 8 * (sound && (changed || changes < 0)))
    vstore8 ((shared.power[changed][y] + LEAST_POWER) /
            spread_bands ((changed ? power.s4567 : power.s0123) *
                    (float4) (BAND_SIZES.x, 1, 1, 1),
                y),
        y, probes->shape[index]);
  if (get_local_id (0) > 0)
    return;

  const int2 motion = best < 0 ? 0 : centre + shift - REACH;
  probes->level[index] = whole.s0;
  probes->usable[index] = sound;
  probes->magnitude[index] = whole.s1;
  probes->is_news[index] = changed || changes < 0;
  vstore2 (motion, 0, probes->motion[index]);
  if (sound && best >= 0) {
    /* A probe that was flat would match any other flat place. */
    const float4 last_detail =
        native_exp2 (*(global float4 *) probes->detail[index] +
            2 * native_log2 (scale));
    const float clarity =
        fmin (shared.costs[CANDIDATES], 4 * dot (last_detail, BAND_SIZES)) /
        (shared.costs[best] + LEAST_POWER);
    atomic_max (&noise->next_lead,
        (as_uint (clarity) & ~0xffffu) | (motion.y & 0xff) << 8 |
            (motion.x & 0xff));
  }
  if (sound)
    remember (probes, index, changes, power, shares, -2 * log2 (scale),
        best >= 0, best >= 0 && all (last_motion == 0));
  else
    probes->changes[index] = -1;
  if (index == 0) {
    noise->probes_x = grid.probes_x;
    noise->probes_y = grid.probes_y;
    noise->per_gap_x = (float) last.x / max (room.x, 1);
    noise->per_gap_y = (float) last.y / max (room.y, 1);
    noise->gain = rsqrt (mixed_variance (&grid.mix, channel));
  }
}

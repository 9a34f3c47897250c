/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program averages each sample of a frame with holes over time, and with
 * no other sample. common/filters/denoise/holes-reference.c defines the result.
 *
 * A work-group takes a tile, in parts. A part is one sample on a GPU, and a row
 * of the tile on a CPU.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group: 1 on a CPU */

#include "lib/float_samples.cl"
#include "denoise_holes/args.h"
#include "noise_level/args.h"

#if CPU_SHAPE
#define PART CLF_TRACK_TILE
typedef float16 floats;
typedef int16 ints;
#define CONVERT(v, type) __builtin_convertvector(v, type##16)
#define GET(place) vload16 (0, place)
#define PUT(place, part) vstore16 (part, 0, place)
#else
#define PART 1
typedef float floats;
typedef int ints;
#define CONVERT(v, type) ((type) (v))
#define GET(place) (*(place))
#define PUT(place, part) (*(place) = (part))
#endif

/* Each work-item has this many parts, one below the other where the work-group
 * is as wide as the tile. Its part n has these tracks, and this place. */
#define PARTS (CLF_TRACK_TILE_SAMPLES / (PART * GROUP))
#define START_OF(n) (((n) *GROUP + (int) get_local_id (0)) * PART)
#define ACROSS (CLF_TRACK_TILE / PART)
#define X_OF(n) (START_OF (n) % CLF_TRACK_TILE)
#define Y_OF(n) \
  (GROUP < ACROSS ? START_OF (n) / CLF_TRACK_TILE \
                  : (int) get_local_id (0) / ACROSS * PARTS + (n))

/* The sums over vicinities are made in layers of local memory. Zeros lie around
 * each, and stand for the samples of other tiles. */
enum { SAYS, STEPS, LAGS, N_LAYERS };
#define PITCH (CLF_TRACK_TILE + CLF_TRACK_REACH)
#define PLACE(layer, x, y) \
  (((layer) *PITCH + (y) + CLF_TRACK_REACH) * PITCH + (x) + CLF_TRACK_REACH)

#define LIMIT(v, low, high) ((v) < (low) ? (low) : (v) > (high) ? (high) : (v))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

INLINE floats
ramps (floats value, float start, float end)
{
  const floats share = (value - start) * (1 / (end - start));
  return LIMIT (share, 0.0f, 1.0f);
}

INLINE float
ramp (float value, float start, float end)
{
  return clamp ((value - start) * (1 / (end - start)), 0.0f, 1.0f);
}

INLINE floats
sigma_at (const global ClfNoiseLevel *level, floats value)
{
  floats sigma = level->sigmas[0];

  UNROLL
  for (int band = 1; band < CLF_NOISE_BANDS; band++) {
    const float start = level->bend.widths[band] > 0 ? level->bend.starts[band]
                                                     : INFINITY;
    sigma = value >= start ? level->sigmas[band] : sigma;
  }
  return sigma;
}

/* A place outside the plane is NaN. */
INLINE floats
load_part (const global uchar *src, const ClfChannels *plane, int x, int y)
{
  const global uchar *row =
      ROW (src, plane->src[0], min (y, plane->height - 1));

#if CPU_SHAPE
  floats part = NAN;

  if (y < plane->height && x + PART <= plane->width)
    return load_values (row, x, plane->step);
  for (int n = 0; y < plane->height && x + n < plane->width; n++)
    part[n] = to_value (load_sample (row, (x + n) * plane->step));
  return part;
#else
  const float value =
      to_value (load_sample (row, min (x, plane->width - 1) * plane->step));
  return x < plane->width && y < plane->height ? value : NAN;
#endif
}

INLINE void
store_part (global uchar *dst, const ClfChannels *plane, int x, int y,
    floats part)
{
  if (x >= plane->width || y >= plane->height)
    return;
#if CPU_SHAPE
  store_values (ROW (dst, plane->dst[0], y), x, plane->step, plane->width - x,
      part, plane->max_code);
#else
  store_sample (ROW (dst, plane->dst[0], y), x * plane->step,
      from_value (part, plane->max_code));
#endif
}

INLINE float
sum_of_part (floats part)
{
#if CPU_SHAPE
  const float8 eight = part.lo + part.hi;
  const float4 four = eight.lo + eight.hi;
  return (four.x + four.z) + (four.y + four.w);
#else
  return part;
#endif
}

/* Gives every work-item the tile's four sums. */
ALWAYS_INLINE float4
add_up (local float4 *shared, floats a, floats b, floats c, floats d)
{
  float4 sums = (float4) (sum_of_part (a), sum_of_part (b), sum_of_part (c),
      sum_of_part (d));

#if GROUP > 1
  const int id = get_local_id (0);
  const int columns = GROUP < 8 ? GROUP : 8;

  shared[id] = sums;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (id < columns) {
    UNROLL
    for (int i = columns; i < GROUP; i += columns)
      sums += shared[id + i];
    shared[id] = sums;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  sums = 0;
  UNROLL
  for (int i = 0; i < columns; i++)
    sums += shared[i];
#endif
  return sums;
}

INLINE floats
sum_along (const local float *middle, int pitch)
{
  floats sum = GET (middle);

  UNROLL
  for (int i = 1; i <= CLF_TRACK_REACH; i++)
    sum += CLF_TRACK_WEIGHT (i) *
        (GET (middle - i * pitch) + GET (middle + i * pitch));
  return sum;
}

/* Replaces the layers with their weighted sums along the rows. */
INLINE void
sum_rows (local float *layers)
{
  for (int i = get_local_id (0); i < N_LAYERS * CLF_TRACK_TILE; i += GROUP) {
    local float *row = layers +
        PLACE (i / CLF_TRACK_TILE, 0, i % CLF_TRACK_TILE);
    floats sums[ACROSS];

    UNROLL
    for (int x = 0; x < ACROSS; x++)
      sums[x] = sum_along (row + x, 1);
    UNROLL
    for (int x = 0; x < ACROSS; x++)
      PUT (row + x, sums[x]);
  }
}

typedef struct {
  floats value, sigma, step;
  floats say; /* the weight in the tile's sums */
  floats weight; /* in the tile's grain */
  floats stir; /* the power of the vicinity's motion, in grains */
  floats average, variance, lag;
} Part;

INLINE ints
are_valid (floats value, const ClfChannels *plane)
{
  return (value >= plane->valid_min) & (value <= plane->valid_max);
}

INLINE floats
limited (floats step)
{
  return LIMIT (step, -CLF_TRACK_MAX_STEP, CLF_TRACK_MAX_STEP);
}

/* A sample without history has no say, and so gets a gain of 1. */
INLINE void
update (Part *p, ints valid, float doubt, bool is_repeated)
{
  const floats jump =
      ramps (p->step * p->step / (1 + p->variance), CLF_TRACK_JUMP);
  floats gain = LARGER (jump, 1 - p->say);
  floats variance = p->variance + gain * (1 - p->variance);
  floats in_hole = p->variance;

  if (!is_repeated) {
    const floats lag = p->lag +
        (limited (p->step) - p->lag) / CLF_TRACK_LAG_FRAMES;
    const floats own = ramps (lag * lag, CLF_TRACK_OWN_MOTION);
    const floats near = ramps (p->stir, CLF_TRACK_NEAR_MOTION);

    variance = gain = 1 -
        (1 - LARGER (gain, own)) * (1 - LARGER (near, (floats) doubt)) /
            (1 + CLF_TRACK_DRIFT + p->variance);
    in_hole += p->variance > 0 ? CLF_TRACK_HOLE_DRIFT : (floats) 0;
    p->lag = (valid & (p->variance > 0)) ? lag : p->lag;
  }
  p->average = valid ? p->value - (1 - gain) * (p->value - p->average)
                     : p->average;
  p->variance = valid ? variance : in_hole;
}

INLINE float
recall_grain (ClfGrain past, float noise_power)
{
  const float learned = clamp (past.grain / noise_power, CLF_TRACK_MIN_GRAIN,
      CLF_TRACK_MAX_GRAIN);

  return CLF_TRACK_FIRST_GRAIN +
      fmin (past.frames, 1) * (learned - CLF_TRACK_FIRST_GRAIN);
}

/* The grains are in squared sample units. The frame counts by its `share`. */
INLINE ClfGrain
learn_grain (ClfGrain past, float recalled, float measured, float share)
{
  const float grain = recalled +
      (measured - recalled) / fmin (past.frames + 2, CLF_TRACK_GRAIN_FRAMES);

  past.grain += share * (grain - past.grain);
  past.frames = share * (past.frames + 1);
  return past;
}

KERNEL (GROUP, 1)
void
average_around_holes (const global uchar *restrict src,
    global uchar *restrict dst, global ClfTracks *restrict tracks,
    global ClfGrain *restrict grains,
    const global ClfNoiseLevel *restrict levels, ClfHolesArgs a)
{
  local float4 shared[2][GROUP];
  local float layers[PLACE (N_LAYERS, 0, 0)];
  const ClfChannels *plane = &a.plane;
  const global ClfNoiseLevel *level = levels + a.level;
  const bool is_repeated = a.sigma == 0 && a.has_past && level->is_repeated;
  const int left = get_group_id (0) * CLF_TRACK_TILE;
  const int top = get_group_id (1) * CLF_TRACK_TILE;
  const int tile = get_group_id (1) * get_num_groups (0) + get_group_id (0);
  const ClfGrain past = { a.has_past ? grains[tile].grain : 0,
    a.has_past ? grains[tile].frames : 0 };
  const float highest_sigma =
      sqrt ((CLF_TRACK_SIGMA_LIMIT * past.grain + CLF_TRACK_MIN_POWER) /
          fmin (past.frames, 1));
  Part parts[PARTS];
  floats says = 0, steps = 0, sigmas = 0, weights = 0;

  for (int i = get_local_id (0); i < PLACE (N_LAYERS, 0, 0); i += GROUP)
    layers[i] = 0;
  tracks += tile;
  UNROLL_ON_GPU
  for (int n = 0; n < PARTS; n++) {
    const int i = START_OF (n);
    const ints state = *(global ints *) &tracks->states[i] & -(int) a.has_past;
    const floats average = *(global floats *) &tracks->averages[i];
    Part *p = &parts[n];

    p->value = load_part (src, plane, left + X_OF (n), top + Y_OF (n));
    p->average = state != 0 ? average : 0.0f;
    p->variance = CONVERT (state >> 16 & 0xffff, float) *
        (1 / CLF_TRACK_VARIANCE_SCALE);
    p->lag = CONVERT (state << 16 >> 16, float) * (1 / CLF_TRACK_LAG_SCALE);
    p->sigma = a.strength * sigma_at (level, p->value);
    p->sigma = CLF_TRACK_MIN_SIGMA +
        (a.sigma > 0 ? a.strength * a.sigma
                     : LIMIT (p->sigma, 0.0f, highest_sigma));

    const ints counts = are_valid (p->value, plane) & (state != 0);
    p->step = counts ? (p->value - p->average) / p->sigma : 0.0f;
    p->say = counts ? 1 - ramps (LARGER (p->step, -p->step), CLF_TRACK_STRANGER)
                    : 0.0f;
    says += p->say;
    steps += p->say * p->step;
    sigmas += p->say * p->sigma * p->sigma;
    p->weight = p->say / (p->variance + CLF_TRACK_DRIFT);
    weights += p->weight;
  }

  const float4 first = add_up (shared[0], says, steps, sigmas, weights);
  const float count = first.x + CLF_TRACK_MIN_SUM;
  const float share = is_repeated ? 0 : ramp (count, CLF_TRACK_QUORUM);
  const float noise_power = (first.z + CLF_TRACK_MIN_POWER) / count;
  const float grain = recall_grain (past, noise_power);
  const float mean = first.y / count;
  const float motion = share * mean *
      ramp (mean * first.y / grain, CLF_TRACK_TILE_MOTION);
  floats power = 0, lag_power = 0, product = 0, measured = 0;

  UNROLL_ON_GPU
  for (int n = 0; n < PARTS; n++) {
    Part *p = &parts[n];

    p->average += motion * p->sigma;
    p->step -= motion;

    const floats step = limited (p->step);
    power += p->say * step * step;
    lag_power += p->say * p->lag * p->lag;
    product += p->say * step * p->lag;
    PUT (layers + PLACE (SAYS, X_OF (n), Y_OF (n)), p->say);
    PUT (layers + PLACE (STEPS, X_OF (n), Y_OF (n)), p->say * step);
    PUT (layers + PLACE (LAGS, X_OF (n), Y_OF (n)), p->say * p->lag);
  }
  GROUP_SYNC ();
  sum_rows (layers);
  GROUP_SYNC ();

  UNROLL_ON_GPU
  for (int n = 0; n < PARTS; n++) {
    floats near[N_LAYERS];

    UNROLL
    for (int i = 0; i < N_LAYERS; i++)
      near[i] = sum_along (layers + PLACE (i, X_OF (n), Y_OF (n)), PITCH);

    const floats per_grain = 1 / ((near[SAYS] + CLF_TRACK_MIN_SUM) * grain);
    const floats moving = near[STEPS] + near[LAGS];
    const floats noisy = a.strength * (near[STEPS] - near[LAGS]);
    const floats in_grains = noisy * noisy * per_grain;

    parts[n].stir = LARGER (moving * moving, near[STEPS] * near[STEPS]) *
        per_grain;
    measured += parts[n].weight *
        LIMIT (in_grains, 0.0f, CLF_TRACK_GRAIN_LIMIT);
  }

  const float4 second =
      add_up (shared[1], power, lag_power, product, measured) +
      CLF_TRACK_MIN_SUM * (float4) (1, 1, 0, 0);
  const float doubt =
      ramp (second.z / sqrt (second.x * second.y), CLF_TRACK_PERSISTENCE);

  if (get_local_id (0) == 0 && !is_repeated)
    grains[tile] = learn_grain (past, grain * noise_power,
        grain * noise_power * second.w / (first.w + CLF_TRACK_MIN_SUM), share);

  UNROLL_ON_GPU
  for (int n = 0; n < PARTS; n++) {
    const int i = START_OF (n);
    Part p = parts[n];
    const ints valid = are_valid (p.value, plane);

    update (&p, valid, doubt, is_repeated);
    *(global floats *) &tracks->averages[i] = p.average;
    *(global ints *) &tracks->states[i] = p.variance > CLF_TRACK_MAX_VARIANCE
        ? 0
        : CONVERT (p.variance * CLF_TRACK_VARIANCE_SCALE + 0.5f, int) << 16 |
            (CONVERT (p.lag * CLF_TRACK_LAG_SCALE, int) & 0xffff);
    store_part (dst, plane, left + X_OF (n), top + Y_OF (n),
        valid ? LIMIT (p.average, plane->valid_min, plane->valid_max)
              : p.value);
  }
}

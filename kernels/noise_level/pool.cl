/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pools the patches of a plane into a sigma for each band of brightness. That
 * is a low quantile of their bounds, as far as enough patches show it to be
 * noise. Work-items share only integers, so their order does not matter. */

#pragma once

#include "noise_level/grid.cl"

/* The pool after the bands holds all the patches. */
#define WHOLE CLF_NOISE_BANDS

/* One integer counts both the usable patches and those that show noise. */
#define USABLE(counts) ((counts) &0xffff)
#define NOISY(counts) ((counts) >> 16)

#define SHARE_UNIT 0x100000

/* Floats that are not negative sort as their bits do. */
typedef struct {
  int counts;
  int quantile; /* the bits of the low quantile of all bounds */
  int median; /* the bits of the median bound of the patches that show noise */
  int confirmations;
} Pool;

typedef struct {
  float bounds[CLF_MAX_PATCHES];
  int counts[CLF_MAX_PATCHES], bands[CLF_MAX_PATCHES];
  Pool pools[WHOLE + 1];
  /* These count patches in the left, right, top and bottom half. */
  int usable[4], weak[4];
  int darkest, brightest; /* by flip_negative() */
  int has_changed, noise_shares;
} Shared;

/* Maps the bits of floats to integers that sort alike, and back. */
INLINE int
flip_negative (int bits)
{
  return bits < 0 ? bits ^ INT_MAX : bits;
}

/* An encoder holds single blocks still. A larger part that stands still beside
 * parts that change, and has shown no noise, is taken to have none. */
INLINE bool
is_clean (const global ClfPatch *patches, const ClfPatchGrid *grid, int index)
{
  bool is_still = patches[index].evidence == CLF_EVIDENCE_NONE;

#pragma unroll 1
  for (int i = 0; i < 9 && is_still; i++) {
    const int x = clamp (index % grid->across + i % 3 - 1, 0, grid->across - 1);
    const int y = clamp (index / grid->across + i / 3 - 1, 0, grid->down - 1);
    is_still = !patches[y * grid->across + x].has_changed;
  }
  return is_still;
}

INLINE void
count_in_half (local Shared *shared, int which, uint evidence)
{
  atomic_inc (&shared->usable[which]);
  if (evidence == CLF_EVIDENCE_WEAK)
    atomic_inc (&shared->weak[which]);
}

/* Returns how many patches would have weak evidence if the whole plane had as
 * little as its poorest half. */
INLINE int
count_widespread (const local Shared *shared)
{
  const int count = shared->usable[0] + shared->usable[1];
  int least = count;

  for (int i = 0; i < 4; i++) {
    if (shared->usable[i] > 0)
      least = min (least, shared->weak[i] * count / shared->usable[i]);
  }
  return least;
}

/* `below` counts the patches of the pool that have a lower bound. */
INLINE void
offer_bound (local Pool *pool, float bound, int counts, int4 below)
{
  const int lower = below.x + below.y + below.z + below.w;

  if (USABLE (lower) <= USABLE (pool->counts) / CLF_NOISE_QUANTILE)
    atomic_max (&pool->quantile, as_int (bound));
  if (NOISY (counts) && NOISY (lower) <= NOISY (pool->counts) / 2)
    atomic_max (&pool->median, as_int (bound));
}

INLINE void
rank_patch (local Shared *shared, int index, int count)
{
  const float bound = shared->bounds[index];
  const int band = shared->bands[index];
  int4 in_whole = 0;
  int4 in_band = 0;

#pragma unroll 4
  for (int i = 0; i < DIV_UP (count, 4); i++) {
    const int4 below = vload4 (i, shared->counts) &
        (vload4 (i, shared->bounds) < bound);
    in_whole += below;
    in_band += below & (vload4 (i, shared->bands) == band);
  }
  offer_bound (&shared->pools[WHOLE], bound, shared->counts[index], in_whole);
  offer_bound (&shared->pools[band], bound, shared->counts[index], in_band);
}

INLINE void
confirm (local Pool *pool, float bound)
{
  if (bound < CLF_NOISE_AGREEMENT * as_float (pool->quantile))
    atomic_inc (&pool->confirmations);
}

/* The fewer patches confirm a pool's noise, the more it is the `fallback`. */
INLINE float
pool_sigma (const local Pool *pool, int quorum, float fallback)
{
  const float quantile = as_float (pool->quantile) * CLF_NOISE_SLACK;
  const float own = fmin (quantile, as_float (pool->median));
  const int needed = USABLE (pool->counts) / quorum + CLF_NOISE_FEW;
  const float trust =
      clamp ((pool->confirmations - needed) / (0.5f * needed + CLF_NOISE_SPARE),
          0.0f, 1.0f);

  return pool->counts ? fmin (quantile, fallback + (own - fallback) * trust)
                      : fallback;
}

INLINE float
band_sigma (const local Shared *shared, int band)
{
  return pool_sigma (&shared->pools[band], CLF_NOISE_BAND_QUORUM,
      pool_sigma (&shared->pools[WHOLE], CLF_NOISE_QUORUM, 0));
}

/* Each band gets the slope that brings its noise to the mean sigma. */
INLINE void
write_level (global ClfNoiseLevel *level, const local Shared *shared,
    float darkest, float range)
{
  const float per_patch =
      inverse_of_count (USABLE (shared->pools[WHOLE].counts));
  float start = (darkest - CLF_NOISE_BAND_MARGIN * range) / CLF_PATCH_SCALE;
  float bent_start = start;
  float sigma = 0;

  for (int band = 0; band < WHOLE; band++) {
    level->sigmas[band] = band_sigma (shared, band) / CLF_PATCH_SCALE;
    sigma += level->sigmas[band] *
        (USABLE (shared->pools[band].counts) * per_patch);
  }
  for (int band = 0; band < WHOLE; band++) {
    const float width = range / CLF_PATCH_SCALE *
        (CLF_NOISE_BAND_START (band + 1) - CLF_NOISE_BAND_START (band) +
            (band == 0 || band == WHOLE - 1 ? CLF_NOISE_BAND_MARGIN : 0));
    const float slope = sigma > 0
        ? clamp (sigma / level->sigmas[band], 1 / CLF_NOISE_MAX_SLOPE,
              CLF_NOISE_MAX_SLOPE)
        : 1;

    level->bend.starts[band] = start;
    level->bend.widths[band] = width;
    level->bend.gains[band] = slope - 1;
    level->unbend.starts[band] = bent_start;
    level->unbend.widths[band] = width * slope;
    level->unbend.gains[band] = 1 / slope - 1;
    start += width;
    bent_start += width * slope;
  }
  level->sigma = sigma;
  level->noise_share = shared->noise_shares * per_patch / SHARE_UNIT;
  level->is_repeated = !shared->has_changed;
}

/* One work-group takes each plane. */
KERNEL (GROUP, 1)
void
pool_patches (global ClfPatches *restrict planes,
    global ClfNoiseLevel *restrict levels, ClfNoiseLevelArgs a)
{
  local Shared shared;
  const ClfPatchGrid grid = grid_of_plane (&a, get_group_id (0));
  const int count = grid.across * grid.down;
  global ClfPatch *patches = planes[get_group_id (0)].patches;

  FOR_EACH (i, WHOLE + 1) {
    local Pool *pool = &shared.pools[i];
    pool->counts = pool->quantile = pool->median = pool->confirmations = 0;
  }
  FOR_EACH (i, 4)
    shared.usable[i] = shared.weak[i] = 0;
  FOR_EACH (i, CLF_MAX_PATCHES)
    shared.bounds[i] = shared.counts[i] = shared.bands[i] = 0;
  if (get_local_id (0) == 0) {
    shared.darkest = INT_MAX;
    shared.brightest = INT_MIN;
    shared.has_changed = shared.noise_shares = 0;
  }
  GROUP_SYNC ();

  FOR_EACH (i, count) {
    if (patches[i].has_changed)
      atomic_inc (&shared.has_changed);
    if (patches[i].is_usable) {
      atomic_min (&shared.darkest, flip_negative (as_int (patches[i].mean)));
      atomic_max (&shared.brightest, flip_negative (as_int (patches[i].mean)));
      count_in_half (&shared, CLF_PATCH_HALF (i % grid.across, grid.across),
          patches[i].evidence);
      count_in_half (&shared, 2 + CLF_PATCH_HALF (i / grid.across, grid.down),
          patches[i].evidence);
    }
  }
  GROUP_SYNC ();

  /* Without a usable patch, these are NaN. */
  const float lowest = as_float (flip_negative (shared.darkest));
  const float span = as_float (flip_negative (shared.brightest)) - lowest;
  const bool has_range = grid.has_bands && span > 0 &&
      span < CLF_NOISE_MAX_RANGE;
  const float darkest = has_range ? lowest : 0;
  const float range = has_range ? span : 0;
  FOR_EACH (i, count) {
    int band = 0;
    for (int next = 1; next < WHOLE && has_range; next++)
      band += patches[i].mean - darkest >= range * CLF_NOISE_BAND_START (next);
    if (shared.has_changed)
      patches[i].is_clean = is_clean (patches, &grid, i);

    shared.bounds[i] = patches[i].is_clean ? 0 : patches[i].bound;
    shared.bands[i] = band;
    shared.counts[i] = patches[i].is_usable
        ? (patches[i].evidence != CLF_EVIDENCE_NONE) << 16 | 1
        : 0;
    atomic_add (&shared.pools[WHOLE].counts, shared.counts[i]);
    atomic_add (&shared.pools[band].counts, shared.counts[i]);
  }
  GROUP_SYNC ();

  FOR_EACH (i, count) {
    if (shared.counts[i])
      rank_patch (&shared, i, count);
  }
  GROUP_SYNC ();

  if (get_local_id (0) == 0)
    atomic_add (&shared.pools[WHOLE].confirmations, count_widespread (&shared));
  FOR_EACH (i, count) {
    if (shared.counts[i] && patches[i].evidence == CLF_EVIDENCE_STRONG) {
      confirm (&shared.pools[WHOLE], shared.bounds[i]);
      confirm (&shared.pools[shared.bands[i]], shared.bounds[i]);
    }
  }
  GROUP_SYNC ();

  FOR_EACH (i, count) {
    const float sigma = band_sigma (&shared, shared.bands[i]);
    const float share = sigma < patches[i].detail ? sigma / patches[i].detail
                                                  : 1;
    if (shared.counts[i])
      atomic_add (&shared.noise_shares, (int) (share * SHARE_UNIT));
  }
  GROUP_SYNC ();

  if (get_local_id (0) == 0)
    write_level (levels + get_group_id (0), &shared, darkest, range);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the noise level of a plane.
 *
 * Noise can be no stronger than a patch is rough, nor than its change between
 * frames. So each patch has an upper bound, and the estimate is a low quantile
 * of those. It only counts as far as enough patches show their bound to be
 * noise: by being white and Gaussian, or, in every half of the plane, by a
 * Gaussian change under which their detail stayed in place.
 *
 * Whatever meets a threshold is computed in floats and in the kernels' order,
 * so that every device decides alike. */

#include "filters/noise-level/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proof/test-frame.h"

#define SIZE CLF_PATCH_SIZE
#define LAG CLF_PATCH_LAG

/* An image holds a number for each sample of a patch, or NaN for none. */
typedef struct {
  gfloat at[SIZE][SIZE];
} Image;

#define FOR_XY(x, y) \
  for (gint y = 0; y < SIZE; y++) \
    for (gint x = 0; x < SIZE; x++)

typedef struct {
  gfloat sum;
  gint count; /* of the terms that the mean is taken over */
  gint valid; /* of all the terms that are not NaN */
} Tally;

static gfloat
get (const Image *image, gint x, gint y)
{
  return x < SIZE && y < SIZE ? image->at[y][x] : NAN;
}

/* Adds up each column, and then the columns in halves. */
static Tally
add_up (const Image *image)
{
  gfloat columns[SIZE] = { 0 };
  gint valid = 0;

  FOR_XY (x, y) {
    if (!isnan (image->at[y][x])) {
      columns[x] += image->at[y][x];
      valid++;
    }
  }
  for (gint half = SIZE / 2; half > 0; half /= 2) {
    for (gint x = 0; x < half; x++)
      columns[x] += columns[x + half];
  }
  return (Tally){ columns[0], valid, valid };
}

static Tally
join (Tally a, Tally b)
{
  return (Tally){ a.sum + b.sum, a.count + b.count, a.valid + b.valid };
}

static gfloat
mean (Tally tally)
{
  const gint inverse = tally.count ? 0x40000000 / tally.count : 0;

  return tally.sum * ((gfloat) inverse * 0x1p-30F);
}

static gfloat
second_difference (const Image *image, gint x, gint y, gint dx, gint dy)
{
  const gfloat middle = get (image, x + dx, y + dy);

  return (get (image, x, y) - middle) +
      (get (image, x + 2 * dx, y + 2 * dy) - middle);
}

/* Tallies the magnitudes of the second differences, up to `limit` each. Those
 * of three equal samples do not count. */
static Tally
clipped_roughness (const Image *image, gint dx, gint dy, gfloat limit)
{
  Image terms;
  gint flat = 0;

  FOR_XY (x, y) {
    const gint start = x + MAX (-2 * dx, 0);
    const gfloat term = fabsf (second_difference (image, start, y, dx, dy));

    terms.at[y][x] = term > limit ? limit : term;
    flat += term == 0 &&
        get (image, start, y) == get (image, start + dx, y + dy);
  }

  Tally tally = add_up (&terms);
  tally.count -= flat;
  return tally;
}

static Tally
roughness (const Image *image, gint dx, gint dy)
{
  return clipped_roughness (image, dx, dy, INFINITY);
}

static Tally
coarse_roughness (const Image *image)
{
  return join (roughness (image, LAG, 0), roughness (image, 0, LAG));
}

/* This is the mask of Immerkaer (1996), which passes the finest detail alone.
 */
static Tally
fine_roughness (const Image *image)
{
  Image along_x;

  FOR_XY (x, y)
    along_x.at[y][x] = second_difference (image, x, y, 1, 0);
  return roughness (&along_x, 0, 1);
}

/* White noise is equally rough at every scale and in every direction. */
static gboolean
is_flat_spectrum (const Image *image, gfloat fine)
{
  static const gint steps[][2] = { { LAG, 0 }, { 0, LAG }, { 1, 1 },
    { -1, 1 } };
  gfloat lowest = fine;
  gfloat highest = fine;

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    const gfloat sigma = CLF_SIGMA_PER_COARSE *
        mean (roughness (image, steps[i][0], steps[i][1]));
    lowest = fminf (lowest, sigma);
    highest = fmaxf (highest, sigma);
  }
  return highest < CLF_PATCH_WHITE_RATIO * lowest;
}

/* Noise is spread over all samples, where a few hold most of a scene's detail.
 */
static gboolean
is_gaussian (const Image *image, gint lag)
{
  const gfloat limit =
      mean (join (roughness (image, lag, 0), roughness (image, 0, lag)));
  const Tally clipped = join (clipped_roughness (image, lag, 0, limit),
      clipped_roughness (image, 0, lag, limit));

  return clipped.sum >
      CLF_PATCH_GAUSSIAN_SHARE * limit * (gfloat) clipped.valid;
}

static gfloat
sign (gfloat value)
{
  return (gfloat) ((value > 0) - (value < 0));
}

static gboolean
follows_gradient (const Image *change, const Image *sum)
{
  Image along_x;
  Image along_y;
  Image magnitudes;

  FOR_XY (x, y) {
    const gfloat dx = get (sum, x + 2, y + 1) - get (sum, x, y + 1);
    const gfloat dy = get (sum, x + 1, y + 2) - get (sum, x + 1, y);
    const gfloat value = isnan (dx + dy) ? NAN : get (change, x + 1, y + 1);

    along_x.at[y][x] = value * sign (dx);
    along_y.at[y][x] = value * sign (dy);
    magnitudes.at[y][x] = fabsf (value);
  }
  return fabsf (add_up (&along_x).sum) + fabsf (add_up (&along_y).sum) >
      CLF_PATCH_MAX_CORRELATION * add_up (&magnitudes).sum;
}

/* Two frames with nothing in common have a sum as rough as their difference. */
static gboolean
has_stayed (const Image *change, const Image *sum, gint dx, gint dy)
{
  return mean (roughness (sum, dx, dy)) >
      CLF_PATCH_MATCH_RATIO * mean (roughness (change, dx, dy));
}

static ClfPatch
judge_patch (const Image *now, const Image *before, gboolean is_depth)
{
  Image difference;
  Image sum;

  FOR_XY (x, y) {
    difference.at[y][x] = now->at[y][x] - before->at[y][x];
    sum.at[y][x] = now->at[y][x] + before->at[y][x];
  }

  const Tally fines = fine_roughness (now);
  const Tally changes = coarse_roughness (&difference);
  const gfloat fine = mean (fines) * CLF_SIGMA_PER_FINE;
  const gfloat coarse = mean (coarse_roughness (now)) * CLF_SIGMA_PER_COARSE;
  const gfloat change = mean (changes) * CLF_SIGMA_PER_CHANGE;
  const gboolean is_white = is_flat_spectrum (now, fine);
  const gboolean is_white_noise = is_white && is_gaussian (now, 1);
  ClfPatch patch = { .mean = mean (add_up (now)),
    .detail = coarse,
    .bound = is_white ? fminf (fine, coarse) : coarse,
    .is_usable = fines.count >= CLF_PATCH_MIN_TERMS,
    .evidence = is_white_noise ? CLF_EVIDENCE_STRONG : CLF_EVIDENCE_NONE,
    .has_changed = TRUE };

  if (changes.count < CLF_PATCH_MIN_TERMS ||
      fabsf (mean (add_up (&difference))) >= CLF_PATCH_MAX_JUMP * change)
    return patch;

  const gboolean is_matched = is_gaussian (&difference, LAG) &&
      has_stayed (&difference, &sum, LAG, 0) &&
      has_stayed (&difference, &sum, 0, LAG);
  const gboolean is_depth_noise = is_depth &&
      change < CLF_PATCH_DEPTH_NOISE * patch.mean;
  patch.bound = fminf (patch.bound, change);
  if (follows_gradient (&difference, &sum))
    patch.evidence = CLF_EVIDENCE_NONE;
  else if (is_white_noise || is_depth_noise)
    patch.evidence = CLF_EVIDENCE_STRONG;
  else if (is_matched)
    patch.evidence = CLF_EVIDENCE_WEAK;
  return patch;
}

static Image
read_patch (const ClfFrame *frame, guint plane, const ClfPatchGrid *grid,
    gint index, const ClfValidRange *valid)
{
  const gint left =
      CLF_PATCH_START (index % grid->across, grid->across, grid->width);
  const gint top =
      CLF_PATCH_START (index / grid->across, grid->down, grid->height);
  Image image;

  FOR_XY (x, y) {
    const gdouble value = x < grid->width && y < grid->height
        ? clf_frame_get (frame, plane, left + x, top + y)
        : NAN;
    const gboolean is_valid = fabs (value) <= CLF_PATCH_MAX_VALUE &&
        (!valid->enabled || (value >= valid->min && value <= valid->max));

    image.at[y][x] = is_valid ? (gfloat) value * CLF_PATCH_SCALE : NAN;
  }
  return image;
}

/* A patch that has hardly changed keeps its samples and its verdict. */
static void
update_patch (ClfNoiseReference *reference, gint index, const Image *now,
    gboolean is_depth)
{
  ClfPatch *patch = &reference->past.patches[index];
  gfloat *samples = reference->past.samples[index];
  Image before;
  gint changed = 0;

  FOR_XY (x, y) {
    before.at[y][x] = reference->has_past ? samples[y * SIZE + x] : NAN;
    changed += now->at[y][x] != before.at[y][x] &&
        !(isnan (now->at[y][x]) && isnan (before.at[y][x]));
  }
  patch->has_changed = !reference->has_past || changed >= CLF_PATCH_MIN_CHANGED;
  if (patch->has_changed) {
    *patch = judge_patch (now, &before, is_depth);
    memcpy (samples, now, sizeof (*now));
  }
}

static gboolean
is_in_still_part (const ClfPatch *patches, const ClfPatchGrid *grid, gint index)
{
  const gint column = index % grid->across;
  const gint row = index / grid->across;

  for (gint y = MAX (row - 1, 0); y <= MIN (row + 1, grid->down - 1); y++) {
    for (gint x = MAX (column - 1, 0); x <= MIN (column + 1, grid->across - 1);
         x++) {
      if (patches[y * grid->across + x].has_changed)
        return FALSE;
    }
  }
  return TRUE;
}

/* A pool holds the usable patches of a band, or those of the whole plane. */
typedef struct {
  ClfPatch patches[CLF_MAX_PATCHES];
  gint count;
} Pool;

static int
compare_bounds (const void *a, const void *b)
{
  return (int) sign (((const ClfPatch *) a)->bound -
      ((const ClfPatch *) b)->bound);
}

/* Returns how many patches would have weak evidence if the whole plane had as
 * little as its poorest half: the left, right, top or bottom one. */
static gint
count_widespread (const ClfPatch *patches, const ClfPatchGrid *grid)
{
  gint usable[4] = { 0 };
  gint weak[4] = { 0 };

  for (gint i = 0; i < grid->across * grid->down; i++) {
    const gint halves[] = { CLF_PATCH_HALF (i % grid->across, grid->across),
      2 + CLF_PATCH_HALF (i / grid->across, grid->down) };

    for (gint axis = 0; axis < 2 && patches[i].is_usable; axis++) {
      usable[halves[axis]]++;
      weak[halves[axis]] += patches[i].evidence == CLF_EVIDENCE_WEAK;
    }
  }

  const gint count = usable[0] + usable[1];
  gint least = count;
  for (gint half = 0; half < 4; half++) {
    if (usable[half] > 0)
      least = MIN (least, weak[half] * count / usable[half]);
  }
  return least;
}

/* The pool's strong evidence is added to the `confirmations`. */
static gdouble
pool_sigma (Pool *pool, gint confirmations, gint quorum, gdouble fallback)
{
  gfloat noisy[CLF_MAX_PATCHES] = { 0 };
  gint n_noisy = 0;

  if (pool->count == 0)
    return fallback;
  qsort (pool->patches, pool->count, sizeof (ClfPatch), compare_bounds);

  const gfloat low = pool->patches[pool->count / CLF_NOISE_QUANTILE].bound;
  for (gint i = 0; i < pool->count; i++) {
    const ClfPatch *patch = &pool->patches[i];

    if (patch->evidence != CLF_EVIDENCE_NONE)
      noisy[n_noisy++] = patch->bound;
    confirmations += patch->evidence == CLF_EVIDENCE_STRONG &&
        patch->bound < CLF_NOISE_AGREEMENT * low;
  }

  const gdouble quantile = (gdouble) low * CLF_NOISE_SLACK;
  const gdouble own = fmin (quantile, noisy[n_noisy / 2]);
  const gint needed = pool->count / quorum + CLF_NOISE_FEW;
  const gdouble trust = (confirmations - needed) /
      (0.5 * needed + CLF_NOISE_SPARE);
  return fmin (quantile, fallback + (own - fallback) * CLAMP (trust, 0, 1));
}

/* Gives each band the slope that brings its noise to the mean sigma. */
static void
make_maps (ClfNoiseLevel *level, gdouble darkest, gdouble range)
{
  gdouble start = darkest - CLF_NOISE_BAND_MARGIN * range;
  gdouble bent_start = start;

  for (gint band = 0; band < CLF_NOISE_BANDS; band++) {
    const gdouble end = darkest +
        range *
            (band < CLF_NOISE_BANDS - 1 ? CLF_NOISE_BAND_START (band + 1.0)
                                        : 1 + CLF_NOISE_BAND_MARGIN);
    const gdouble width = end - start;
    const gdouble ratio = (gdouble) level->sigma / level->sigmas[band];
    const gdouble slope = level->sigma > 0
        ? CLAMP (ratio, 1 / CLF_NOISE_MAX_SLOPE, CLF_NOISE_MAX_SLOPE)
        : 1;

    level->bend.starts[band] = (gfloat) start;
    level->bend.widths[band] = (gfloat) width;
    level->bend.gains[band] = (gfloat) (slope - 1);
    level->unbend.starts[band] = (gfloat) bent_start;
    level->unbend.widths[band] = (gfloat) (width * slope);
    level->unbend.gains[band] = (gfloat) (1 / slope - 1);
    start = end;
    bent_start += width * slope;
  }
}

static ClfNoiseLevel
pool_patches (const ClfPatch *patches, const ClfPatchGrid *grid)
{
  const gint count = grid->across * grid->down;
  g_autofree Pool *bands = g_new0 (Pool, CLF_NOISE_BANDS);
  g_autofree Pool *whole = g_new0 (Pool, 1);
  ClfNoiseLevel level = { 0 };
  gfloat darkest = INFINITY;
  gfloat brightest = -INFINITY;

  for (gint i = 0; i < count; i++) {
    if (patches[i].is_usable) {
      whole->patches[whole->count] = patches[i];
      whole->patches[whole->count++].bound =
          patches[i].is_clean ? 0 : patches[i].bound;
      darkest = fminf (darkest, patches[i].mean);
      brightest = fmaxf (brightest, patches[i].mean);
    }
  }

  gfloat range = brightest - darkest;
  if (!grid->has_bands || !(range > 0 && range < CLF_NOISE_MAX_RANGE))
    darkest = range = 0;
  for (gint i = 0; i < whole->count; i++) {
    gint band = 0;
    while (range > 0 && band + 1 < CLF_NOISE_BANDS &&
        whole->patches[i].mean - darkest >=
            range * CLF_NOISE_BAND_START ((gfloat) band + 1))
      band++;
    bands[band].patches[bands[band].count++] = whole->patches[i];
  }

  const gdouble overall =
      pool_sigma (whole, count_widespread (patches, grid), CLF_NOISE_QUORUM, 0);
  gdouble mean_sigma = 0;
  gdouble noise_share = 0;
  for (gint band = 0; band < CLF_NOISE_BANDS; band++) {
    const gdouble sigma =
        pool_sigma (&bands[band], 0, CLF_NOISE_BAND_QUORUM, overall);

    level.sigmas[band] = (gfloat) (sigma / CLF_PATCH_SCALE);
    for (gint i = 0; i < bands[band].count; i++) {
      const gdouble detail = bands[band].patches[i].detail;
      mean_sigma += sigma / whole->count;
      noise_share += (sigma < detail ? sigma / detail : 1) / whole->count;
    }
  }
  level.sigma = (gfloat) (mean_sigma / CLF_PATCH_SCALE);
  level.noise_share = (gfloat) noise_share;
  make_maps (&level, darkest / CLF_PATCH_SCALE, range / CLF_PATCH_SCALE);
  return level;
}

void
clf_noise_reference_update (ClfNoiseReference *reference, const ClfFrame *frame,
    guint plane, const ClfValidRange *valid)
{
  const ClfPatchGrid grid = clf_noise_level_grid (&frame->planes[plane]);
  const gint count = grid.across * grid.down;
  ClfPatch *patches = reference->past.patches;
  gboolean is_repeated = TRUE;

  for (gint i = 0; i < count; i++) {
    const Image now = read_patch (frame, plane, &grid, i, valid);

    update_patch (reference, i, &now, valid->enabled);
    is_repeated &= !patches[i].has_changed;
  }
  /* A part that stands still beside others that change has no noise, unless it
   * has shown some that an encoder now holds. */
  for (gint i = 0; i < count && !is_repeated; i++)
    patches[i].is_clean = patches[i].evidence == CLF_EVIDENCE_NONE &&
        is_in_still_part (patches, &grid, i);
  reference->level = pool_patches (patches, &grid);
  reference->level.is_repeated = is_repeated;
  reference->has_past = TRUE;
}

gdouble
clf_level_map_apply (const ClfLevelMap *map, gdouble value)
{
  gdouble sum = value;

  for (gint band = 0; band < CLF_NOISE_BANDS; band++)
    sum += map->gains[band] *
        CLAMP (value - map->starts[band], 0, map->widths[band]);
  return sum;
}

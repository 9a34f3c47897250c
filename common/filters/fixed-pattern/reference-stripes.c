/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines how the survey's rises are split into stripes and scene. Added up
 * from the left, they give the picture's profile. The scene's part of that is
 * smooth between its edges, and the stripes are white noise on top. */

#include "filters/fixed-pattern/reference.h"

#define UNIT CLF_STRIPE_UNIT
#define FULL CLF_STRIPE_FULL_WEIGHT

typedef struct {
  const ClfColumn *columns;
  gint n_links, period;
  gint sigma; /* of the stripes */
  gint share; /* of the fitted offsets that is removed, up to UNIT */
  gint roughness; /* by how much the scene's profile wanders at each link */
} Profile;

static gint
bin_of (gint value)
{
  gint bin = 0;

  while (bin < CLF_STRIPE_BINS - 1 && CLF_STRIPE_BIN_START (bin + 1) <= value)
    bin++;
  return bin;
}

/* Returns the mean of the values that are at most about four times the median.
 * Each counts as the middle of its bin. */
static gint
trimmed_mean (gint *values, gint n_values)
{
  gint sum = 0;
  gint count = 0;

  clf_pattern_sort (values, n_values);
  const gint last = bin_of (values[n_values / 2]) + CLF_STRIPE_TRIM;
  for (; count < n_values && bin_of (values[count]) <= last; count++)
    sum += CLF_STRIPE_BIN_MIDDLE (bin_of (values[count]));
  return sum / MAX (count, 1);
}

/* Returns the typical size of the profile's second difference over `lag` links,
 * or for a lag of 0 the typical noise. */
static gint
measure (const Profile *profile, gint n_lags, gint lag)
{
  const gint period = profile->period;
  const gint margin = n_lags * period;
  const gint span = profile->n_links + period - 2 * margin;
  const gint count = MIN (span, CLF_STRIPE_SAMPLES);
  gint values[CLF_STRIPE_SAMPLES];

  for (gint i = 0; i < count; i++) {
    const gint x = margin + i * span / count;
    gint bend = 0;

    for (gint link = 0; link < lag; link++)
      bend += profile->columns[x + link * period].rise -
          profile->columns[x - (link + 1) * period].rise;
    values[i] = lag ? ABS (bend) : profile->columns[x].noise;
  }
  return trimmed_mean (values, count);
}

/* Stripes are independent from column to column, so they bend the profile alike
 * at every lag. Returns the sigma of the noise. */
static gint
measure_stripes (Profile *profile, gint height)
{
  const gint n_lags = CLF_STRIPE_COUNT_LAGS (profile->n_links, profile->period);
  gint bends[1 + CLF_STRIPE_LAGS] = { 0 };
  gint least = G_MAXINT;
  gint most = 0;

  for (gint lag = 1; lag <= n_lags; lag++) {
    bends[lag] = measure (profile, n_lags, lag);
    least = MIN (least, bends[lag]);
    most = MAX (most, bends[lag]);
  }

  const gint noise = measure (profile, n_lags, 0);
  const gint first = bends[1];
  /* Three other things bend the profile, and each limits how much of the first
   * bend is believed. A lens blurs the scene, which therefore bends it more at
   * 2 and 3 links than at 1. */
  const gint unless_scene = first -
      4 * MAX ((bends[2] + bends[3]) / 2 - first - first / 3, 0);
  /* A fence hardly bends it at the distance between its bars. */
  const gint unless_fence = 4 * least - first;
  /* Some noise is left in the survey, and more of it with fewer rows. */
  const gint unless_noise = 2 * first - CLF_STRIPE_NOISE_BEND (noise, height);
  const gint believed = MIN (MIN (unless_scene, unless_fence), unless_noise);

  /* In Gaussian noise, the mean bend is about two sigmas. */
  profile->sigma = first / 2;
  profile->share = first < UNIT ? 0 : CLAMP (believed, 0, first) * UNIT / first;
  profile->roughness = MAX (most - first - first / 4, 0) / 8;
  return noise;
}

/* Returns the rise of a link in the fit's units, or 0 if there is no such link.
 */
static gint
rise_at (const Profile *profile, gint x)
{
  if (x < 0 || x >= profile->n_links)
    return 0;

  const gint rise = profile->columns[x].rise * UNIT / profile->sigma;
  return CLAMP (rise, -CLF_STRIPE_MAX_RISE, CLF_STRIPE_MAX_RISE);
}

/* Returns four times what the profile rises from the end of a link to the mean
 * of `count` columns, the first of which is that end. A `side` of -1 gives the
 * rise up to the link's start instead. */
static gint
rise_beside (const Profile *profile, gint x, gint side, gint count)
{
  gint sum = 0;

  for (gint link = 1; link < count; link++)
    sum += (count - link) *
        rise_at (profile, x + side * link * profile->period);
  return sum * 4 / count;
}

/* Compares the means of 1, 2 or 4 columns on either side of a link. Returns the
 * most significant step, scaled so that stripes alone give it a sigma of UNIT.
 */
static gint
edge_at (const Profile *profile, gint x)
{
  gint edge = 0;

  for (gint left = 1; left <= 4; left *= 2) {
    for (gint right = 1; right <= 4; right *= 2) {
      const gint gain = (gint) lround (64 / sqrt (1.0 / left + 1.0 / right));
      const gint step = (4 * rise_at (profile, x) +
                            rise_beside (profile, x, -1, left) +
                            rise_beside (profile, x, 1, right)) *
          gain / 256;

      edge = ABS (step) > ABS (edge) ? step : edge;
    }
  }
  return edge;
}

static gboolean
is_edge (const Profile *profile, gint x)
{
  const gint edge = edge_at (profile, x);
  gboolean is_peak = ABS (edge) > CLF_STRIPE_EDGE;

  for (gint link = -CLF_STRIPE_EDGE_REACH; link <= CLF_STRIPE_EDGE_REACH;
       link++) {
    const gint other = edge_at (profile, x + link * profile->period);

    is_peak &= edge > 0 ? other <= edge : other >= edge;
  }
  /* The two stripes of a single link have a sigma of about 3 / 2 units. */
  return is_peak || ABS (rise_at (profile, x)) > CLF_STRIPE_EDGE * 3 / 2;
}

/* Returns the share of its weight that a column keeps across a link. If the
 * scene may add r sigmas of the stripes there, the best share is about e^-r. */
static gint
weight_at (const Profile *profile, gint x)
{
  if (x < 0 || x >= profile->n_links || is_edge (profile, x))
    return 0;

  /* The noise alone makes the bands disagree by about its sigma. */
  const ClfColumn *column = &profile->columns[x];
  const gint scene = MAX (column->disagreement - column->noise, 0) / 5 +
      profile->roughness;
  const gint r = MIN (scene * UNIT / profile->sigma, CLF_STRIPE_MAX_RISE);
  return FULL * 2 * UNIT * UNIT / (2 * UNIT * UNIT + 2 * UNIT * r + r * r);
}

/* Returns by how much column `x` lies above a line through those around it. */
static gint
fit_shift (const Profile *profile, const gint *weights, gint x)
{
  gint total = FULL;
  gint heights = 0;
  gint places = 0;
  gint rises = 0;
  gint distances = 1;

  for (gint side = -1; side <= 1; side += 2) {
    gint kept = FULL;
    gint height = 0;

    for (gint distance = 1; distance <= CLF_STRIPE_REACH; distance++) {
      const gint link = x +
          (side > 0 ? distance - 1 : -distance) * profile->period;

      if (link < 0 || link >= profile->n_links)
        break;
      kept = kept * weights[link] / FULL;
      height += side * rise_at (profile, link);

      const gint weight = kept * (CLF_STRIPE_REACH + 1 - distance) /
          CLF_STRIPE_REACH;
      total += weight;
      heights += weight * height;
      places += weight * distance * side;
      rises += weight * distance * rise_at (profile, link);
      distances += weight * distance;
    }
  }

  /* The slope matters where the weights are lopsided, as next to an edge. */
  const gint slope = 16 * rises / distances;
  const gint above = (slope * places / 16 - heights) / total;
  const gint fine = profile->sigma *
      CLAMP (above, -CLF_STRIPE_MAX_OFFSET, CLF_STRIPE_MAX_OFFSET) / UNIT *
      profile->share / UNIT;
  const gint codes = (ABS (fine) + CLF_PATTERN_FINE / 2) / CLF_PATTERN_FINE;

  return (fine < 0 ? -1 : 1) * MIN (codes, CLF_MAX_SHIFT);
}

gint
clf_pattern_fit_stripes (const ClfPatternPicture *picture,
    const ClfColumn *columns, gint *shifts)
{
  const gint width = picture->grid.width;
  Profile profile = { columns, width - picture->period, picture->period };
  const gint noise = measure_stripes (&profile, picture->grid.height);
  g_autofree gint *weights = g_new0 (gint, width);

  if (MIN (width, picture->grid.height) < CLF_STRIPE_MIN_SIZE)
    profile.share = 0;
  for (gint x = 0; x < width && profile.share > 0; x++)
    weights[x] = weight_at (&profile, x);
  for (gint x = 0; x < width; x++)
    shifts[x] = profile.share > 0 ? fit_shift (&profile, weights, x) : 0;
  return noise;
}

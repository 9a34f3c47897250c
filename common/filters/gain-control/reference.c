/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/gain-control/reference.h"

#include <math.h>
#include <stdlib.h>

#define PARTS CLF_QUANTILE_PARTS
#define STEP_PARTS 16384 /* of a level, in a step */

typedef struct {
  const ClfGainSettings *settings;
  gint n_levels;
  const gdouble *counts;
  const gdouble *darker; /* the pixels below each level, and last all of them */
  gdouble width;
} Histogram;

static gint
compare_integers (gconstpointer a, gconstpointer b)
{
  return *(const gint *) a - *(const gint *) b;
}

/* Returns the value that has this `fraction` of them below it, or 0 if there is
 * none. */
static gint
percentile (gint *values, gint count, gdouble fraction)
{
  qsort (values, count, sizeof (gint), compare_integers);
  return count ? values[(gint) (count * fraction)] : 0;
}

static void
find_quantiles (const Histogram *histogram, ClfGainResult *result)
{
  for (gint i = 0, level = 0; result->n_pixels > 0 && i < CLF_QUANTILES; i++) {
    const gdouble rank =
        floor ((gdouble) result->n_pixels * (i + 0.5) / CLF_QUANTILES);

    while (histogram->darker[level + 1] <= rank)
      level++;
    result->quantiles[i] = level * PARTS +
        (gint) (PARTS * (rank - histogram->darker[level]) /
            histogram->counts[level]);
  }
}

static gboolean
on_one_level (const gint *quantiles, gint i, gint j)
{
  return j >= 0 && j < CLF_QUANTILES &&
      quantiles[i] / PARTS == quantiles[j] / PARTS;
}

static gint
find_spacing (const gint *quantiles)
{
  gint distances[CLF_QUANTILES];
  gint count = 0;

  for (gint i = 0; i < CLF_QUANTILES - 1; i++) {
    if (!on_one_level (quantiles, i, i + 1))
      distances[count++] = quantiles[i + 1] - quantiles[i];
  }
  return percentile (distances, count, 3 / 8.0);
}

static gint
find_shift (const gint *now, const gint *past)
{
  gint movements[CLF_QUANTILES];
  gint count = 0;

  for (gint i = 0; i < CLF_QUANTILES; i++) {
    const gboolean is_flat = on_one_level (now, i, i - 1) ||
        on_one_level (now, i, i + 1);
    if (!is_flat || now[i] / PARTS != past[i] / PARTS)
      movements[count++] = now[i] - past[i];
  }
  if (count < CLF_QUANTILES / 2)
    return 0;

  const gint median = percentile (movements, count, 0.5);
  const gint spacing = find_spacing (now);
  const gint size = ABS (median);
  if (2 * size <= spacing)
    return 0;

  for (gint i = 0; i < count; i++)
    movements[i] = ABS (movements[i] - median);

  const gdouble scatter = percentile (movements, count, 7 / 8.0) /
      fmax (MIN (size + MIN (size, 4 * spacing), CLF_QUANTILES * spacing), 1);
  return (gint) round (CLAMP (2 - 8 * scatter, 0, 1) * median / PARTS);
}

/* Returns the fraction of the pixels that are within `distance` of `level`. */
static gdouble
fraction_within (const Histogram *histogram, gint level, gint distance)
{
  const gdouble *darker = histogram->darker;

  return (darker[MIN (level + distance + 1, histogram->n_levels)] -
             darker[MAX (level - distance, 0)]) /
      fmax (darker[histogram->n_levels], 1);
}

static gdouble
find_narrowness (const Histogram *histogram, const gint *quantiles)
{
  const gdouble dense = 1.25 - 16 * histogram->width / histogram->n_levels;
  const gdouble held = fraction_within (histogram,
      quantiles[CLF_QUANTILES / 2] / PARTS, histogram->n_levels / 8);

  return fmin (fmax (fmax (dense, 4 * held - 3), 0), 1);
}

/* Returns the step of a level that lies `gap` above the previous one in use. */
static gdouble
find_step (const Histogram *histogram, gint level, gint gap, gdouble weight)
{
  const gdouble earned = 2 * histogram->width * histogram->counts[level] /
      histogram->darker[histogram->n_levels];

  return fmin (fmin (gap, histogram->width / 8), earned * weight);
}

/* Turns steps into a curve that rises by 1 over at least `least` levels. Of
 * what the steps lack, the fraction `below` lies below them. */
static void
accumulate (gdouble *curve, gint n_levels, gdouble least, gdouble below)
{
  for (gint level = 0; level < n_levels; level++)
    curve[level] = (level ? curve[level - 1] : 0) +
        round (curve[level] * STEP_PARTS) / STEP_PARTS;

  const gdouble lacking = fmax (least - curve[n_levels - 1], 0);
  const gdouble total = curve[n_levels - 1] + lacking;
  for (gint level = 0; total > 0 && level < n_levels; level++)
    curve[level] = (lacking * below + curve[level]) / total;
}

static gdouble
brightness (const ClfGainSettings *settings, gint level)
{
  const gdouble range = MAX (settings->white - settings->black, 1);

  return CLAMP ((level - settings->black) / range, 0, 1);
}

static void
make_curves (const Histogram *histogram, ClfGainResult *result)
{
  const ClfGainSettings *settings = histogram->settings;
  const gint n_levels = histogram->n_levels;
  gint darkest = -1;
  gboolean is_flat = TRUE;

  for (gint level = 0, previous = -1; level < n_levels; level++) {
    if (histogram->counts[level] == 0)
      continue;

    const gint gap = previous < 0 ? 1 : level - previous;
    const gdouble nearness = fmin (1,
        2 *
            fraction_within (histogram, level,
                (gint) (2.5 * histogram->width)));

    result->share[level] = clf_blend (1,
        find_step (histogram, level, gap, clf_blend (0.25, 1, nearness)),
        result->narrowness);
    if (previous < 0)
      darkest = level;
    else if (level > settings->black)
      result->stretch[level] = find_step (histogram, level, gap,
          clf_blend (1, 256, pow (nearness, 8)));
    is_flat &= round (result->stretch[level] * STEP_PARTS) == 0;
    previous = level;
  }

  accumulate (result->share, n_levels, settings->is_clahe ? 64 : 0, 0.5);
  accumulate (result->stretch, n_levels,
      settings->levels.deep_gray ? 16 : n_levels / 16.0,
      brightness (settings, darkest));
  for (gint level = 0; is_flat && level < n_levels; level++)
    result->stretch[level] = brightness (settings, level);
}

static gdouble
shade_of (const ClfGainSettings *settings, gdouble part)
{
  return settings->is_pq ? part * part : part;
}

typedef struct {
  gdouble shade;
  gdouble dark, subject; /* as fractions of the pixels above black */
} Band;

static void
find_bands (const Histogram *histogram, Band *bands)
{
  const ClfGainSettings *settings = histogram->settings;
  const gdouble *darker = histogram->darker;
  gint first = settings->black + 1;
  const gdouble total = fmax (darker[histogram->n_levels] - darker[first], 1);

  for (gint i = 0; i < CLF_LIGHT_BANDS; i++) {
    const gint above_black = (settings->white - settings->black) * (i + 1) /
        CLF_LIGHT_BANDS;
    const gint end = i < CLF_LIGHT_BANDS - 1 ? settings->black + 1 + above_black
                                             : histogram->n_levels;
    const gdouble part = (darker[end] - darker[first]) / total;
    const gdouble shade = shade_of (settings, (i + 0.5) / CLF_LIGHT_BANDS);

    bands[i] = (Band){ shade, part * clf_ramp (shade, 0.3, 0.1),
      part * clf_ramp (shade, 0.1, 0.3) };
    first = end;
  }
}

/* Returns how far the scene has a lit part, from 0 to 1. */
static gdouble
find_lit (const Band *bands, gdouble median)
{
  const gdouble least = fmin (0.25 + median, 0.45);
  gdouble lit = 0;

  for (const Band *band = bands; band < bands + CLF_LIGHT_BANDS; band++)
    lit += (band->dark + band->subject) *
        clf_ramp (band->shade, least, least + 0.15);
  return fmax (clf_ramp (lit, 0.001, 0.008), clf_ramp (median, 0.25, 0.4));
}

static gdouble
most_lift (gdouble lower_loss, gdouble shade)
{
  return CLF_EVEN_LOSS * (1 - shade) + lower_loss * fmax (0.5 - shade, 0);
}

static void
make_shadow_curve (const Histogram *histogram, ClfGainResult *result)
{
  const ClfGainSettings *settings = histogram->settings;
  Band bands[CLF_LIGHT_BANDS];
  gdouble dark = 0;
  gdouble dark_shade = 0;
  gdouble subject = 0;
  gdouble lower_subject = 0;

  find_bands (histogram, bands);
  result->lit = find_lit (bands,
      shade_of (settings,
          brightness (settings, result->quantiles[CLF_QUANTILES / 2] / PARTS)));
  for (const Band *band = bands; band < bands + CLF_LIGHT_BANDS; band++) {
    dark += band->dark;
    dark_shade += band->dark * band->shade;
    subject += band->subject;
    lower_subject += band->shade < 0.5 ? band->subject : 0;
  }

  const gdouble wanted = CLF_SHADOW_LIFT * dark_shade / fmax (dark, 1e-4);
  const gdouble affordable = (CLF_SUBJECT_LOSS - CLF_EVEN_LOSS) *
      fmax (subject, 1e-4) / fmax (lower_subject, 1e-6);
  const gdouble lower_loss =
      CLAMP (fmin (2 * (wanted - CLF_EVEN_LOSS), affordable), 0,
          CLF_LOWER_LOSS);
  const gdouble scale = clf_ramp (dark, 0.2, 0.45);
  const gdouble knee = fmax (scale * most_lift (lower_loss, 0) /
          (clf_most_shadow_gain (settings->clip_limit) - 1),
      0.01);
  for (gint level = 0; level < histogram->n_levels; level++) {
    const gdouble shade = shade_of (settings, brightness (settings, level));
    const gdouble lifted = shade +
        scale * most_lift (lower_loss, shade) * shade /
            sqrt (hypot (shade * shade, knee * knee));

    result->shadow_curve[level] = settings->is_pq ? sqrt (lifted) : lifted;
  }
}

static void
place_bins (const ClfGainSettings *settings, ClfGainResult *result,
    const ClfGainResult *past)
{
  const gint n_levels = (gint) settings->levels.count;
  gint edge = 1;

  for (gint level = 0; level < n_levels; level++) {
    gdouble height = clf_blend ((level + 1.0) / n_levels,
        (result->share[level] + result->stretch[level]) / 2 +
            settings->bin_bias,
        result->narrowness);

    if (past && settings->levels.deep_gray)
      height = clf_blend (height,
          past->bin_curve[CLAMP (level - result->shift, 0, n_levels - 1)],
          fmin (settings->history_weight, 0.5));
    result->bin_curve[level] = height;
    while (edge < CLF_TILE_BINS &&
        height + 0.5 / n_levels >= (gdouble) edge / CLF_TILE_BINS)
      result->edges[edge++] = level + 1;
  }
  while (edge <= CLF_TILE_BINS)
    result->edges[edge++] = n_levels;
}

ClfGainResult *
clf_gain_reference (const ClfGainSettings *settings, const gdouble *counts,
    const ClfGainResult *past)
{
  const gint n_levels = (gint) settings->levels.count;
  g_autofree gdouble *darker = g_new0 (gdouble, n_levels + 1);
  Histogram histogram = { settings, n_levels, counts, darker };
  ClfGainResult *result = g_new0 (ClfGainResult, 1);

  for (gint level = 0; level < n_levels; level++)
    darker[level + 1] = darker[level] + counts[level];
  result->n_pixels = (gint64) darker[n_levels];
  result->smooths = settings->history_weight > 0;
  find_quantiles (&histogram, result);

  histogram.width =
      fmax ((gdouble) CLF_QUANTILES * find_spacing (result->quantiles) / PARTS,
          settings->levels.deep_gray ? 128 : n_levels / 8.0);
  if (settings->levels.deep_gray)
    result->narrowness = find_narrowness (&histogram, result->quantiles);
  if (past && past->smooths && past->n_pixels > 0 && result->n_pixels > 0)
    result->shift = find_shift (result->quantiles, past->quantiles);
  make_curves (&histogram, result);
  if (settings->keeps_lit)
    make_shadow_curve (&histogram, result);
  place_bins (settings, result, past);
  return result;
}

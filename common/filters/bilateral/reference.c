/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/bilateral/reference.h"

#include "filters/bilateral/bilateral.h"

/* A pixel's colour is one sample of each of these planes. */
typedef struct {
  guint planes[CLF_MAX_PLANES], count;
} Colour;

/* This says how much a difference in colour counts. */
typedef struct {
  gdouble sigma;
  /* The automatic range measures on a scale on which the noise is even. These
   * lead there and back, and are NULL if the range is stated. */
  const ClfLevelMap *bend, *unbend;
} Range;

typedef struct {
  const ClfBilateralParams *params;
  const ClfNoiseReference *noise;
} Settings;

static Colour
colour_of (const ClfFrame *frame, guint plane)
{
  const ClfRole role = frame->planes[plane].role;
  const gboolean is_joint = role == CLF_ROLE_CHROMA || role == CLF_ROLE_RGB;
  Colour colour = { 0 };

  for (guint i = 0; i < frame->n_planes; i++) {
    if (is_joint ? frame->planes[i].role == role : i == plane)
      colour.planes[colour.count++] = i;
  }
  return colour;
}

/* The automatic range follows the RMS of the planes' noise, and the middle
 * plane's noise by brightness. */
static Range
follow_noise (const Colour *colour, const ClfNoiseReference *noise)
{
  const ClfNoiseLevel *middle = &noise[colour->planes[colour->count / 2]].level;
  gdouble variance = 0;
  gdouble noise_share = 0;

  for (guint c = 0; c < colour->count; c++) {
    const ClfNoiseLevel *level = &noise[colour->planes[c]].level;
    variance += pow (level->sigma, 2) / colour->count;
    noise_share += (gdouble) level->noise_share / colour->count;
  }
  return (Range){ fmax (clf_bilateral_range_per_noise (colour->count) *
                          sqrt (variance * noise_share),
                      G_MINFLOAT),
    &middle->bend, &middle->unbend };
}

static gdouble
map_value (const ClfLevelMap *map, gdouble value)
{
  return map ? clf_level_map_apply (map, value) : value;
}

/* Returns the highest of the nearest valid samples, or NaN. */
static gdouble
nearest_valid (const ClfPlaneWindow *window, gint x, gint y)
{
  gdouble nearest = NAN;
  gint least = G_MAXINT;

  for (guint i = 0; i < window->n_taps; i++) {
    const ClfTap tap = window->taps[i];
    const gdouble value =
        clf_plane_window_get (window, window->plane, x + tap.dx, y + tap.dy);
    const gint distance = tap.dx * tap.dx + tap.dy * tap.dy;

    if (!isnan (value) &&
        (distance < least || (distance == least && value > nearest))) {
      nearest = value;
      least = distance;
    }
  }
  return nearest;
}

/* A hole is infinitely far from any value, and equal to another hole. */
static gdouble
distance_between (gdouble a, gdouble b)
{
  if (isnan (a) || isnan (b))
    return isnan (a) && isnan (b) ? 0 : INFINITY;
  return a - b;
}

static gdouble
weighted_mean (const ClfPlaneWindow *window, gint x, gint y, gconstpointer data)
{
  const Settings *settings = data;
  const ClfPlane *plane = &window->field->frame->planes[window->plane];
  const Colour colour = colour_of (window->field->frame, window->plane);
  const Range range = settings->noise
      ? follow_noise (&colour, settings->noise)
      : (Range){ settings->params->sigma_range };
  const gboolean is_hole =
      isnan (clf_plane_window_get (window, window->plane, x, y));
  gdouble centre[CLF_MAX_PLANES];
  gdouble sum = 0;
  gdouble weights = 0;

  if (is_hole && (!window->params->fill_holes || colour.count > 1))
    return NAN;
  for (guint c = 0; c < colour.count; c++)
    centre[c] = map_value (range.bend,
        is_hole ? nearest_valid (window, x, y)
                : clf_plane_window_get (window, colour.planes[c], x, y));

  for (guint i = 0; i < window->n_taps; i++) {
    const ClfTap tap = window->taps[i];
    gdouble squares = (pow (tap.dx * (1 << plane->log2_sub_x), 2) +
                          pow (tap.dy * (1 << plane->log2_sub_y), 2)) /
        pow (settings->params->sigma_space, 2);
    gdouble own = NAN;

    for (guint c = 0; c < colour.count; c++) {
      const gdouble value = map_value (range.bend,
          clf_plane_window_get (window, colour.planes[c], x + tap.dx,
              y + tap.dy));
      squares += pow (distance_between (value, centre[c]) / range.sigma, 2);
      own = colour.planes[c] == window->plane ? value : own;
    }
    if (!isnan (own)) {
      const gdouble weight = exp (-squares / 2);
      sum += weight * own;
      weights += weight;
    }
  }
  return weights > 0 ? map_value (range.unbend, sum / weights) : NAN;
}

gdouble
clf_bilateral_at (const ClfPlaneWindow *window, gint x, gint y,
    gconstpointer params)
{
  return weighted_mean (window, x, y, &(const Settings){ params });
}

static ClfField
filter_field (const ClfField *field, const ClfWindow *window,
    gconstpointer settings)
{
  return clf_field_filter (field, window, weighted_mean, settings);
}

void
clf_bilateral_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfBilateralParams *params, const ClfNoiseReference *noise)
{
  const ClfValidRange *valid = &params->window.valid;
  ClfWindow window = params->window;

  /* An infinite sample has no mean, so to this filter it is a hole. */
  window.valid = (ClfValidRange){ TRUE,
    fmax (valid->enabled ? valid->min : -INFINITY, -G_MAXDOUBLE),
    fmin (valid->enabled ? valid->max : INFINITY, G_MAXDOUBLE) };
  clf_window_reference (src, dst, &window, filter_field,
      &(const Settings){ params, noise });
}

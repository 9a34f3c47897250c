/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters.h"

#include <math.h>

/* As in the elements, limits that no integer can pass are no valid range. */
static ClfValidRange
valid_range (const Settings *s, const ClfFrame *frame)
{
  const gboolean is_float = frame->format.type == CLF_SAMPLE_F32;
  const gdouble lowest = is_float ? -INFINITY : 0;
  const gdouble highest = is_float ? INFINITY : G_MAXUINT16;

  return (ClfValidRange){ s->valid_min > lowest || s->valid_max < highest,
    fmax (s->valid_min, lowest), fmin (s->valid_max, highest) };
}

static ClfWindow
window_of (const Settings *s, const ClfFrame *frame)
{
  const gint radius = s->radius < 0
      ? (gint) fmin (CLF_MAX_BILATERAL_RADIUS, ceil (2 * s->sigma_space))
      : s->radius;

  return (ClfWindow){
    .radius_x = s->radius_x < 0 ? radius : s->radius_x,
    .radius_y = s->radius_y < 0 ? radius : s->radius_y,
    .shape = s->shape,
    .border = s->border,
    .border_value = s->border_value,
    .valid = valid_range (s, frame),
    .fill_holes = s->fill_holes,
    .holes_only = s->holes_only,
    .min_valid = s->min_valid,
  };
}

static ClfHisteqParams
histeq_params (const Settings *s, const ClfFrame *frame)
{
  return (ClfHisteqParams){
    .method = s->method,
    .mapping = s->mapping,
    .clip_limit = s->clip_limit == 0 ? CLF_CLIP_LIMIT_NONE
                                     : fmax (s->clip_limit, 0),
    .tiles_x = s->tiles_x,
    .tiles_y = s->tiles_y,
    .input_weight = 1 - s->strength,
    .region = { s->roi_x, s->roi_y, s->roi_width, s->roi_height },
    .valid = valid_range (s, frame),
    .linearity = s->linearity,
    .chroma = s->chroma,
    .keep_lit = s->keep_lit,
    .hdr = s->hdr,
  };
}

static ClfDenoiseParams
denoise_params (const Settings *s, const ClfFrame *frame)
{
  return (ClfDenoiseParams){
    .strength = s->strength == 0 ? CLF_STRENGTH_NONE : s->strength,
    .chroma_strength = s->chroma_strength == 0 ? CLF_STRENGTH_NONE
                                               : fmax (s->chroma_strength, 0),
    .sigma = s->sigma,
    .valid = valid_range (s, frame),
    .quality = s->quality,
  };
}

gboolean
filter_run (Filter filter, ClfStream *stream, const ClfFrame *frames,
    const Settings *s, GError **error)
{
  const ClfFrame *src = &frames[0];
  const ClfFrame *dst = &frames[1];
  const ClfWindow window = window_of (s, src);
  const gboolean is_neutral = (window.radius_x == 0 && window.radius_y == 0) ||
      s->sigma_space == 0 || (s->strength == 0 && s->chroma_strength <= 0) ||
      (!s->stripes && !s->defects);

  /* Unrelated images share a stream, so only the filters that have a stream
   * of their own may remember any. */
  if (is_neutral || !(filter & (FILTER_DENOISE | FILTER_FIXED_PATTERN)))
    clf_stream_reset (stream);
  if (is_neutral && filter == FILTER_EXTREMA &&
      !clf_copy (stream, src, &frames[2], error))
    return FALSE;

  switch (is_neutral ? FILTER_COPY : filter) {
    case FILTER_MEDIAN: {
      const ClfMedianParams params = { window,
        s->percentile == 0 ? CLF_PERCENTILE_LOWEST : s->percentile,
        s->threshold, s->isolated };
      return clf_median (stream, src, dst, &params, error);
    }
    case FILTER_MINMAX: {
      const ClfMinmaxParams params = { window, s->mode, s->threshold };
      return clf_minmax (stream, src, dst, &params, error);
    }
    case FILTER_EXTREMA:
      return clf_extrema (stream, src, dst, &frames[2], &window, error);
    case FILTER_BILATERAL: {
      const ClfBilateralParams params = { window, s->sigma_space,
        s->sigma_range, s->iterations };
      return clf_bilateral (stream, src, dst, &params, error);
    }
    case FILTER_HISTEQ: {
      const ClfHisteqParams params = histeq_params (s, src);
      return clf_histeq (stream, src, dst, &params, error);
    }
    case FILTER_DENOISE: {
      const ClfDenoiseParams params = denoise_params (s, src);
      return clf_denoise (stream, src, dst, &params, error);
    }
    case FILTER_FIXED_PATTERN: {
      const ClfFixedPatternParams params = { !s->stripes, !s->defects };
      return clf_fixed_pattern (stream, src, dst, &params, error);
    }
    default:
      return clf_copy (stream, src, dst, error);
  }
}

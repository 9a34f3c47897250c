/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "description.h"

#include <math.h>
#include <string.h>

const gchar *
description_text (const gchar *description, const gchar *key,
    const gchar *otherwise)
{
  g_autofree gchar *start = g_strconcat (" ", key, "=", NULL);
  const gchar *found = g_strrstr (description, start);

  if (!found)
    return otherwise;
  found += strlen (start);
  g_autofree gchar *value = g_strndup (found, strcspn (found, " "));
  return g_intern_string (value);
}

static gdouble
description_number (const gchar *description, const gchar *key,
    gdouble otherwise)
{
  const gchar *text = description_text (description, key, NULL);

  return text ? g_ascii_strtod (text, NULL) : otherwise;
}

/* Returns the index of the key's value among the space-separated `names`, or 0
 * if the key is not there. */
static guint
choice (const gchar *description, const gchar *key, const gchar *names)
{
  g_auto (GStrv) list = g_strsplit (names, " ", -1);
  const gchar *text = description_text (description, key, list[0]);

  for (guint i = 0; list[i]; i++) {
    if (g_str_equal (list[i], text))
      return i;
  }
  g_error ("%s must be one of: %s", key, names);
}

#define NUMBER(key, otherwise) description_number (text, key, otherwise)
#define WHOLE(key, otherwise) ((guint) NUMBER (key, otherwise))

static ClfValidRange
parse_valid_range (const gchar *text)
{
  return (ClfValidRange){ strstr (text, " valid-") != NULL,
    NUMBER ("valid-min", -INFINITY), NUMBER ("valid-max", INFINITY) };
}

static ClfWindow
parse_window (const gchar *text, gdouble radius)
{
  return (ClfWindow){
    .radius_x = WHOLE ("radius-x", NUMBER ("radius", radius)),
    .radius_y = WHOLE ("radius-y", NUMBER ("radius", radius)),
    .shape = choice (text, "shape", "box cross disk"),
    .border = choice (text, "border", "replicate mirror constant"),
    .border_value = NUMBER ("border-value", 0),
    .luma_only = choice (text, "luma-only", "false true") > 0,
    .valid = parse_valid_range (text),
    .fill_holes = choice (text, "fill-holes", "false true") > 0,
    .holes_only = choice (text, "holes-only", "false true") > 0,
    .min_valid = NUMBER ("min-valid", 0),
  };
}

static ClfHisteqParams
parse_histeq (const gchar *text)
{
  const guint method = choice (text, "method", "global clahe");

  return (ClfHisteqParams){
    .method = method,
    .mapping = choice (text, "mapping", "stretch cdf"),
    .clip_limit = NUMBER ("clip-limit", method ? 2 : 0),
    .tiles_x = WHOLE ("tiles-x", 8),
    .tiles_y = WHOLE ("tiles-y", 8),
    .input_weight = 1 - NUMBER ("strength", 1),
    .history_weight = exp (-1 / (30 * NUMBER ("smoothing", 0))),
    .region = { WHOLE ("roi-x", 0), WHOLE ("roi-y", 0), WHOLE ("roi-width", 0),
        WHOLE ("roi-height", 0) },
    .valid = parse_valid_range (text),
    .linearity = NUMBER ("linearity", 0),
    .chroma = choice (text, "chroma", "keep scale"),
    .keep_lit = NUMBER ("keep-lit", 0),
    .hdr = choice (text, "hdr", "none pq hlg"),
  };
}

Filter
description_filter (const gchar *text)
{
  const gdouble sigma_space = NUMBER ("sigma-space", 2);

  if (g_str_has_prefix (text, "medianfilter"))
    return (Filter){ FILTER_MEDIAN,
      .median = { parse_window (text, 1), NUMBER ("percentile", 50),
          NUMBER ("threshold", 0),
          choice (text, "isolated", "false true") > 0 } };
  if (g_str_has_prefix (text, "minmaxfilter"))
    return (Filter){ FILTER_MINMAX,
      .minmax = { parse_window (text, 1),
          choice (text, "mode",
              "min max range open close tophat blackhat snap"),
          NUMBER ("threshold", 0) } };
  if (g_str_has_prefix (text, "bilateral"))
    return (Filter){ FILTER_BILATERAL,
      .bilateral = { parse_window (text, fmin (31, ceil (2 * sigma_space))),
          sigma_space, NUMBER ("sigma-range", 0), WHOLE ("iterations", 1) } };
  if (g_str_has_prefix (text, "histeq"))
    return (Filter){ FILTER_HISTEQ, .histeq = parse_histeq (text) };
  if (g_str_has_prefix (text, "cameradenoise"))
    return (Filter){ FILTER_DENOISE,
      .denoise = { NUMBER ("strength", 1), NUMBER ("sigma", 0),
          parse_valid_range (text), choice (text, "quality", "auto fast best"),
          NUMBER ("chroma-strength", 0) } };
  if (g_str_has_prefix (text, "fixedpattern"))
    return (Filter){ FILTER_FIXED_PATTERN,
      .fixed_pattern = { choice (text, "stripes", "true false") > 0,
          choice (text, "defects", "true false") > 0 } };
  /* Only the library can take both extremes at once. */
  if (g_str_has_prefix (text, "extrema"))
    return (Filter){ FILTER_MINMAX,
      .minmax = { parse_window (text, 1), CLF_MINMAX_MAX } };
  g_error ("Not a filter: %s", text);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads a call's keywords, which are the properties of the elements. */

#pragma once

#include <Python.h>

#include "clfilters.h"

/* The module has these as constants. Each is a bit, so that they form sets. */
typedef enum {
  FILTER_COPY = 1 << 0,
  FILTER_MEDIAN = 1 << 1,
  FILTER_MINMAX = 1 << 2,
  FILTER_EXTREMA = 1 << 3,
  FILTER_BILATERAL = 1 << 4,
  FILTER_HISTEQ = 1 << 5,
  FILTER_DENOISE = 1 << 6,
  FILTER_FIXED_PATTERN = 1 << 7,
} Filter;

/* The values mean what they do to the elements, which is not always what they
 * mean to the library: here a radius of 0 is no window, and not the default. */
typedef struct {
  const gchar *layout; /* such as "bgr" or "rggb"; NULL: by the channels */
  gint bits;
  gdouble valid_min, valid_max;

  gint radius, radius_x, radius_y, shape, border;
  gdouble border_value, min_valid;
  gboolean fill_holes, holes_only;

  gdouble percentile, threshold;
  gboolean isolated;
  gint mode;
  gdouble sigma_space, sigma_range;
  gint iterations;

  gint method, mapping, chroma, hdr, tiles_x, tiles_y;
  gint roi_x, roi_y, roi_width, roi_height;
  gdouble clip_limit, linearity, keep_lit, strength;

  gdouble chroma_strength, sigma;
  gint quality;

  gboolean stripes, defects;
} Settings;

/* Fills `settings` from the defaults and the dictionary `given`. Returns FALSE
 * with a Python exception set if a keyword or its value is wrong. */
gboolean settings_read (Filter filter, PyObject *given, Settings *settings);

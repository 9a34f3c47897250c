/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs any filter, in the library or in its scalar reference, and compares the
 * results. The frames are pictures in host memory. */

#pragma once

#include "filters/window-reference.h"
#include "picture.h"

typedef enum {
  FILTER_MEDIAN,
  FILTER_MINMAX,
  FILTER_BILATERAL,
  FILTER_HISTEQ,
  FILTER_DENOISE,
  FILTER_FIXED_PATTERN
} FilterKind;

typedef struct {
  FilterKind kind;
  union {
    ClfWindow window; /* Each of the next three starts with this. */
    ClfMedianParams median;
    ClfMinmaxParams minmax;
    ClfBilateralParams bilateral;
    ClfHisteqParams histeq;
    ClfDenoiseParams denoise;
    ClfFixedPatternParams fixed_pattern;
  };
} Filter;

/* Returns the parameters as the library's functions take them. */
Filter filter_for_library (const Filter *literal);

/* Runs the library's version. */
gboolean filter_run (const Filter *filter, ClfStream *stream,
    const ClfFrame *src, const ClfFrame *dst, GError **error);

/* Returns how far the library's samples may be from the reference's. */
gdouble filter_tolerance (const Filter *filter, const ClfFrame *picture);

/* Runs the reference. It has no denoising, no automatic sigma-range and no
 * history for histeq or for a fixed pattern. */
void reference_run (const Filter *filter, const ClfFrame *src,
    const ClfFrame *dst);

/* Returns a window filter's result for one sample of a progressive frame. It
 * knows nothing of min_valid, holes_only and isolated. */
gdouble reference_sample (const Filter *filter, const ClfField *field,
    guint plane, gint x, gint y);

/* This is in equalise.c. `src` is the frame that is equalised. */
gdouble histeq_tolerance (const ClfHisteqParams *params, const ClfFrame *src);

/* Returns where the pictures first differ, or NULL if they agree. */
gchar *pictures_differ (const ClfFrame *actual, const ClfFrame *expected,
    gdouble tolerance);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The filters in plain C, a sample at a time, straight from their definitions.
 * Frames are pictures in host memory. */

#pragma once

#include "picture.h"

typedef enum {
  FILTER_MEDIAN,
  FILTER_MINMAX,
  FILTER_BILATERAL,
  FILTER_HISTEQ,
  FILTER_DENOISE
} FilterKind;

typedef struct {
  FilterKind kind;
  union {
    ClfWindow window; /* the start of each of the next three */
    ClfMedianParams median;
    ClfMinmaxParams minmax;
    ClfBilateralParams bilateral;
    ClfHisteqParams histeq;
    ClfDenoiseParams denoise;
  };
} Filter;

/* Returns the parameters as the library's functions take them. */
Filter filter_for_library (const Filter *literal);

/* Runs the library's version. */
gboolean filter_run (const Filter *filter, ClfStream *stream,
    const ClfFrame *src, const ClfFrame *dst, GError **error);

/* How far the library's samples may be from the reference's. */
gdouble filter_tolerance (const Filter *filter, const ClfFrame *picture);

/* All but denoising, an automatic sigma-range, and histeq's history. */
void reference_run (const Filter *filter, const ClfFrame *src,
    const ClfFrame *dst);

/* Of a window filter, for one sample of a progressive frame. */
gdouble reference_sample (const Filter *filter, const Grid *grids,
    const ClfFrame *src, guint plane, gint x, gint y);

/* For reference_run(): equalises `grids`, one for each plane, in place. */
void reference_histeq (const ClfHisteqParams *params, Grid *grids,
    const ClfFrame *src);

/* NULL if the pictures agree, else where they first differ. */
gchar *pictures_differ (const ClfFrame *actual, const ClfFrame *expected,
    gdouble tolerance);

gboolean reference_is_valid (const ClfValidRange *valid, gdouble value);
gboolean reference_in_window (ClfShape shape, gint rx, gint ry, gint dx,
    gint dy);
gint reference_mirror (gint index, gint size);

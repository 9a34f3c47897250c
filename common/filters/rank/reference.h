/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the median, minimum and maximum filters in scalar C, for the proofs
 * and the tests. */

#pragma once

#include "filters/window-reference.h"

void clf_median_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfMedianParams *params);
void clf_minmax_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfMinmaxParams *params);

/* These two are ClfSampleFuncs. The first knows nothing of `isolated`, and the
 * second takes only the modes min, max and range. */
gdouble clf_median_at (const ClfPlaneWindow *window, gint x, gint y,
    gconstpointer params);
gdouble clf_minmax_at (const ClfPlaneWindow *window, gint x, gint y,
    gconstpointer params);

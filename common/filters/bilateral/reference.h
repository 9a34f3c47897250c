/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines one iteration of the bilateral filter in scalar C, for the proofs and
 * the tests. */

#pragma once

#include "filters/noise-level/reference.h"
#include "filters/window-reference.h"

/* `noise` has each plane's noise if the range is automatic, and else is NULL.
 */
void clf_bilateral_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfBilateralParams *params, const ClfNoiseReference *noise);

/* This is a ClfSampleFunc, for a stated range and finite samples. */
gdouble clf_bilateral_at (const ClfPlaneWindow *window, gint x, gint y,
    gconstpointer params);

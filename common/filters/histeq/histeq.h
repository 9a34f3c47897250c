/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The equaliser, its proof and its reference share these. */

#pragma once

#include "runtime/job.h"

/* Gives the values of the first and the last level of floats. An end of the
 * valid range is open if no float lies beyond it. Returns FALSE if the range is
 * open and has nothing between 0 and 1. */
gboolean clf_histeq_float_range (const ClfValidRange *valid, gdouble *low,
    gdouble *high);

/* Returns the value of HDR's reference white, or else of white. */
gdouble clf_histeq_white (ClfHdr hdr, const ClfFormat *format);

/* Returns the range of the values that are equalised. HDR's highlights lie
 * above it, so like holes they are not counted and keep their values. */
ClfValidRange clf_histeq_valid_range (const ClfHisteqParams *params,
    const ClfFormat *format);

void clf_histeq_prove (ClfProof *proof);

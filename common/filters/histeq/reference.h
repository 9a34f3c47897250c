/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines equalising in plain C, as docs/elements.md and docs/equalising.md
 * state it. The proof and the tests both compare the kernels with this. */

#pragma once

#include "filters/gain-control/reference.h"
#include "proof/grid.h"

/* This is the previous frame's mapping. A table is a row: the global method has
 * the target of each level, and each of CLAHE's tiles that of each edge. */
typedef struct {
  ClfGainResult *gain;
  ClfGrid tables;
} ClfHisteqPast;

/* This follows a stream whose frames are all progressive, or all interlaced. It
 * starts as zeros. Clear it where the filter would forget its mapping. */
typedef struct {
  ClfHisteqPast fields[2];

  /* This is added to the bin curve of a narrow scene. An edge of a bin lies at
   * a whole level, so a device's rounding can move it by one. With a small bias
   * either way, a test finds out how much that may change the result. */
  gdouble bin_bias;
} ClfHisteqReference;

void clf_histeq_reference_clear (ClfHisteqReference *reference);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfHisteqReference,
    clf_histeq_reference_clear)

/* The frames are in host memory. `params` has no defaults left to fill in, so a
 * clip limit of 0 is none. */
void clf_histeq_reference (ClfHisteqReference *reference, const ClfFrame *src,
    const ClfFrame *dst, const ClfHisteqParams *params);

/* Returns how far rounding may take a device's samples from the reference's, if
 * both have the same bins. For floats it is a part of their range. */
gdouble clf_histeq_tolerance (const ClfHisteqParams *params,
    const ClfFormat *format);

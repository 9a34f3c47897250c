/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the levels that a scene really uses, for the equaliser. The method is
 * in docs/equalising.md, and the kernels are in kernels/gain_control/. */

#pragma once

#include "gain_control/args.h"
#include "runtime/job.h"

/* This says what the levels of a frame are; see kernels/levels/args.h. */
typedef struct {
  guint count, n_blocks;
  /* Gray of over 12 bits is what thermal cameras give, so only such a frame can
   * count as narrow. */
  gboolean deep_gray;
} ClfLevels;

ClfLevels clf_levels (const ClfFormat *format, ClfRole role);

/* Returns a source with GROUP and DEEP_GRAY defined as well. */
ClfSource clf_levels_source (const ClfJob *job, const ClfSourceKind *kind,
    ClfLevels levels);

typedef struct {
  const ClfProgram *program;
  ClfLevels levels;
  cl_mem memory; /* starts with a ClfGain that has the frame's counts */
  ClfGainArgs args;
} ClfGainControl;

/* The clip limit, of which 0 is none, bounds the gain of the shadows too. */
static inline gdouble
clf_most_shadow_gain (gdouble clip_limit)
{
  return clip_limit > 0 ? CLAMP (clip_limit, 1.01, 5) : 5;
}

const ClfProgram *clf_gain_control_require (const ClfJob *job,
    ClfLevels levels);

/* Measures the shift and the light, which are all that smoothing and `keep-lit`
 * need. */
void clf_gain_control_measure (ClfStream *stream, const ClfGainControl *gain);

/* Does that, and makes the curves. For CLAHE on deep gray it places the bins
 * too. */
void clf_gain_control_run (ClfStream *stream, const ClfGainControl *gain);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the noise level in scalar C, for the proofs and the tests. */

#pragma once

#include "filters/noise-level/noise-level.h"

/* This follows one plane of a stream. It starts as zeros, and is too large for
 * the stack. */
typedef struct {
  ClfPatches past;
  gboolean has_past;
  ClfNoiseLevel level; /* of the latest frame */
} ClfNoiseReference;

/* Measures the next frame, which is in host memory. */
void clf_noise_reference_update (ClfNoiseReference *reference,
    const ClfFrame *frame, guint plane, const ClfValidRange *valid);

gdouble clf_level_map_apply (const ClfLevelMap *map, gdouble value);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A gain network is an array of units, each a row of weights. */

#pragma once

#include "denoise/constants.h"
#include "lib/prelude.cl"

typedef constant float (*Units)[CLF_UNIT_SIZE];

/* GPUs clamp a result between 0 and 1 at no cost. Features are scaled down so
 * far that no unit reaches 1, and that clamp then serves as the rectifier. */
#define FEATURE_SCALE (1 / 128.0f)

/* Returns the part of a unit's input that all coefficients of a block share. */
INLINE float
bias_of (constant float *unit, const float *shared)
{
  float bias = unit[CLF_BIAS] * FEATURE_SCALE;

  UNROLL
  for (int n = 0; n < 4; n++)
    bias += unit[CLF_SHARED + n] * FEATURE_SCALE * shared[n];
  return bias;
}

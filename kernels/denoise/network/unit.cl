/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A network of layer.cl is an array of these hidden units. The first has only
 * a bias, which is that of the output. */

#pragma once

#include "lib/prelude.cl"

#define OWN_FEATURES 4 /* The fast networks do without the last. */
#define SHARED_FEATURES 5

typedef struct {
  float own[1 + OWN_FEATURES]; /* The first is for the coarseness. */
  float shared[SHARED_FEATURES];
  float bias, out;
} Unit;

/* GPUs clamp a result between 0 and 1 at no cost. Features are scaled down so
 * far that no unit reaches 1, and that clamp then serves as the rectifier. */
#define FEATURE_SCALE (1 / 128.0f)

/* Returns the part of a unit's input that all coefficients of a block share. */
INLINE float
bias_of (constant Unit *unit, const float *shared)
{
  float bias = unit->bias * FEATURE_SCALE;

  UNROLL
  for (int n = 0; n < SHARED_FEATURES; n++)
    bias += unit->shared[n] * shared[n];
  return bias;
}

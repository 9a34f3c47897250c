/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes logarithms and powers of two from a float's bits. These are exact
 * inverses of each other, and the networks were fitted with their error. */

#pragma once

#include "denoise/constants.h"
#include "lib/prelude.cl"

INLINE float
rough_log2 (float value)
{
  return as_int (value) * 0x1p-23f - CLF_LOG_BIAS;
}

INLINE float
rough_exp2 (float value)
{
  return as_float ((int) ((value + CLF_LOG_BIAS) * 0x1p23f));
}

/* A level is the logarithm of a ratio, with a floor. */
INLINE float
level (float ratio)
{
  return rough_log2 (ratio + 1 / 32.0f);
}

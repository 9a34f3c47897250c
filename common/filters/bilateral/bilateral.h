/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The bilateral filter and its proof share these. */

#pragma once

#include <math.h>

#include "runtime/job.h"

/* Returns the automatic sigma-range, in sigmas of one channel's noise. */
static inline gdouble
clf_bilateral_range_per_noise (guint channels)
{
  return 2.75 * pow (channels, 0.25);
}

void clf_bilateral_prove (ClfProof *proof);

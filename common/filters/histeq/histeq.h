/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The equaliser and its proof share these. */

#pragma once

#include "runtime/job.h"

#define CLF_FLOAT_LEVELS 65536

/* At greater depths, CLAHE's bins follow the levels that a frame uses. */
#define CLF_MAX_FIXED_BINS_DEPTH 12

void clf_histeq_prove (ClfProof *proof);

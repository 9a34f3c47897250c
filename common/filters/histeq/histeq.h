/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The equaliser and its proof share these. */

#pragma once

#include "runtime/job.h"

#define CLF_FLOAT_LEVELS 65536

/* Returns whether CLAHE's bins follow the levels that a frame uses. Thermal
 * cameras need that, and they give deep gray frames. */
static inline gboolean
clf_histeq_moves_bins (const ClfFormat *format, ClfRole role)
{
  return format->depth > 12 && role == CLF_ROLE_GRAY;
}

void clf_histeq_prove (ClfProof *proof);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for copying. */

#pragma once

#include "lib/args.h"

typedef struct {
  ClfRows src, dst;
  cl_int width; /* in bytes for a copy, and in pixels for a fill */
  cl_int step;
  cl_uint value;
} ClfCopyArgs;

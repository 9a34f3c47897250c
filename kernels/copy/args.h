/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the arguments of copy.cl, for both it and the host. */

#pragma once

#include "lib/args.h"

typedef struct {
  ClfRows src, dst;
  cl_int width; /* in bytes for a copy, and in pixels for a fill */
  cl_int step; /* for a fill: the samples from one pixel to the next */
  cl_uint value; /* for a fill: a sample in the host's byte order */
} ClfCopyArgs;

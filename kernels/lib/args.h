/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Several filters' kernels take these arguments. The host and the kernels both
 * read every args.h, so those hold only 32-bit members, which the two lay out
 * alike. */

#pragma once

#ifdef __OPENCL_VERSION__
typedef int cl_int;
typedef uint cl_uint;
typedef float cl_float;
/* These match the enums in clfilters.h. */
#define CLF_SHAPE_BOX 0
#define CLF_SHAPE_CROSS 1
#define CLF_SHAPE_DISK 2
#define CLF_BORDER_REPLICATE 0
#define CLF_BORDER_MIRROR 1
#define CLF_BORDER_CONSTANT 2
#else
#include <CL/cl.h>
#endif

/* This says where a plane's rows are, in bytes. */
typedef struct {
  cl_uint offset;
  cl_int stride;
} ClfRows;

typedef struct {
  cl_int rx, ry;
  cl_uint shape, border;
  cl_uint border_sample;
} ClfWindowArgs;

/* These are up to three planes that are filtered together, as one pixel. */
typedef struct {
  ClfRows src[3], dst[3];
  cl_int width, height, step;
  cl_float valid_min, valid_max, max_code; /* in sample units */
} ClfChannels;

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the kernel arguments that several filters have in common.
 *
 * Every args.h is compiled both as C, by the host, and as OpenCL C. Its structs
 * hold only 32-bit members, so that the two compilers lay them out alike. */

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

/* Row y of a plane starts `offset + y * stride` bytes into its buffer. */
typedef struct {
  cl_uint offset;
  cl_int stride;
} ClfRows;

/* A window reaches `rx` pixels to the left and right of its centre, and `ry` up
 * and down. */
typedef struct {
  cl_int rx, ry;
  cl_uint shape, border; /* a CLF_SHAPE_ and a CLF_BORDER_ value */
  cl_uint border_sample; /* the constant border, in the host's byte order */
} ClfWindowArgs;

/* Describes up to three planes that are filtered together as the channels of
 * one pixel, such as R, G and B. `step` is the number of samples from one pixel
 * of a row to the next. */
typedef struct {
  ClfRows src[3], dst[3];
  cl_int width, height, step;
  cl_float valid_min, valid_max, max_code; /* in sample units */
} ClfChannels;

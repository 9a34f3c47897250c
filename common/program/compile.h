/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From source text to kernels that are ready to launch. */

#pragma once

#include "opencl/device.h"

#define CLF_MAX_KERNELS 8

typedef struct {
  cl_kernel handle;
  gchar name[64];
  cl_uint n_args;
  size_t group[3];
} ClfKernel;

/* One user's kernels: setting their arguments is not thread-safe. */
typedef struct {
  guint count;
  gsize args_size;
  ClfKernel kernels[CLF_MAX_KERNELS];
} ClfKernels;

cl_program clf_compile (const ClfDevice *device, const gchar *text,
    GError **error);

/* As clf_compile(), and leaves the driver nothing to do at the first launch. */
cl_program clf_compile_fully (const ClfDevice *device, const gchar *text,
    gsize args_size, GError **error);

/* Call clf_kernels_clear() even if this fails. */
gboolean clf_kernels_init (ClfKernels *kernels, const ClfDevice *device,
    cl_program program, gsize args_size, GError **error);
void clf_kernels_clear (ClfKernels *kernels);

/* `groups` counts work-groups along three axes. */
gboolean clf_kernels_launch (const ClfKernels *kernels, const gchar *name,
    cl_command_queue queue, const cl_mem *buffers, gconstpointer args,
    const gsize *groups, GError **error);

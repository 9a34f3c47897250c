/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns source text or a driver's binary into kernels, and launches them. */

#pragma once

#include "opencl/status.h"

typedef struct {
  cl_context context;
  cl_device_id device;
  gboolean flushes_denormals;
} ClfCompiler;

/* Each level asks less of the compiler than the one before, and runs slower. */
typedef enum {
  CLF_BUILD_NORMAL,
  CLF_BUILD_PLAIN, /* Nothing is forced inline or unrolled. */
  CLF_BUILD_UNOPTIMISED,
  CLF_N_BUILD_LEVELS
} ClfBuildLevel;

/* A program's kernels are shared by all streams. Each takes buffers and then
 * one struct of `args_size` bytes, and has a fixed work-group size. */
typedef struct ClfProgram ClfProgram;

/* `name` is static. A compiler's refusal is a CLF_ERROR_DRIVER with its log. */
ClfProgram *clf_program_compile (const ClfCompiler *compiler, const gchar *name,
    const gchar *text, gsize args_size, ClfBuildLevel level, GError **error);

/* A binary is the build level in one byte, and then the driver's own bytes. */
ClfProgram *clf_program_load (const ClfCompiler *compiler, const gchar *name,
    GBytes *binary, gsize args_size, GError **error);
GBytes *clf_program_get_binary (const ClfProgram *program, GError **error);

static inline ClfBuildLevel
clf_binary_level (GBytes *binary)
{
  return *(const guint8 *) g_bytes_get_data (binary, NULL);
}

ClfProgram *clf_program_ref (ClfProgram *program);
void clf_program_unref (ClfProgram *program);
const gchar *clf_program_get_name (const ClfProgram *program);

/* Queues the kernel called `name`. `groups` counts work-groups along three
 * axes. */
gboolean clf_program_launch (const ClfProgram *program, const gchar *name,
    cl_command_queue queue, const cl_mem *buffers, gconstpointer args,
    const gsize *groups, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfProgram, clf_program_unref)

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/compile.h"

#define MAX_KERNELS 24

/* NVIDIA's driver gives this limit for every kernel, yet runs larger groups. */
#define MAX_REPORTED_GROUP 256

typedef struct {
  cl_kernel handle;
  gchar name[64];
  cl_uint n_args;
  size_t group[3];
} Kernel;

struct ClfProgram {
  const gchar *name;
  cl_program handle;
  ClfBuildLevel level;
  gsize args_size;
  GMutex launch_lock; /* Setting a kernel's arguments is not thread-safe. */
  guint n_kernels;
  Kernel kernels[MAX_KERNELS];
};

static void
program_clear (gpointer data)
{
  ClfProgram *program = data;

  for (guint i = 0; i < program->n_kernels; i++)
    clReleaseKernel (program->kernels[i].handle);
  clReleaseProgram (program->handle);
  g_mutex_clear (&program->launch_lock);
}

ClfProgram *
clf_program_ref (ClfProgram *program)
{
  return g_atomic_rc_box_acquire (program);
}

void
clf_program_unref (ClfProgram *program)
{
  g_atomic_rc_box_release_full (program, program_clear);
}

const gchar *
clf_program_get_name (const ClfProgram *program)
{
  return program->name;
}

static gboolean
build (ClfProgram *program, const ClfCompiler *compiler, GError **error)
{
  static const gchar *const level_options[CLF_N_BUILD_LEVELS] = { "",
    " -DPLAIN_BUILD", " -DPLAIN_BUILD -cl-opt-disable" };
  /* Warnings would crowd the errors out of the log; tools/lint shows them. */
  g_autofree gchar *options = g_strconcat ("-cl-std=CL1.2 -w",
      compiler->flushes_denormals ? " -cl-denorms-are-zero" : "",
      level_options[program->level], NULL);
  const cl_int status = clBuildProgram (program->handle, 1, &compiler->device,
      options, NULL, NULL);
  size_t size = 0;

  if (status != CL_BUILD_PROGRAM_FAILURE)
    return clf_check (status, "build a kernel", error);

  clGetProgramBuildInfo (program->handle, compiler->device,
      CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  g_autofree gchar *log = g_malloc0 (size + 1);
  clGetProgramBuildInfo (program->handle, compiler->device,
      CL_PROGRAM_BUILD_LOG, size, log, NULL);
  g_set_error (error, CLF_ERROR, CLF_ERROR_DRIVER,
      "the compiler rejected %s:\n%.2000s", program->name, g_strchomp (log));
  return FALSE;
}

static gboolean
describe_kernel (Kernel *kernel, cl_device_id device, GError **error)
{
  size_t limit = 0;
  cl_int status = clGetKernelInfo (kernel->handle, CL_KERNEL_FUNCTION_NAME,
      sizeof (kernel->name), kernel->name, NULL);

  if (status == CL_SUCCESS)
    status = clGetKernelInfo (kernel->handle, CL_KERNEL_NUM_ARGS,
        sizeof (kernel->n_args), &kernel->n_args, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo (kernel->handle, device,
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof (kernel->group),
        kernel->group, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo (kernel->handle, device,
        CL_KERNEL_WORK_GROUP_SIZE, sizeof (limit), &limit, NULL);
  if (!clf_check (status, "create a kernel", error))
    return FALSE;

  /* A kernel that needs many registers may only run in smaller groups. */
  const gsize items = kernel->group[0] * kernel->group[1] * kernel->group[2];
  if (limit < MIN (items, MAX_REPORTED_GROUP)) {
    g_set_error (error, CLF_ERROR, CLF_ERROR_DRIVER,
        "the kernel %s needs work-groups of %zu, and the device allows it %zu",
        kernel->name, items, limit);
    return FALSE;
  }
  return TRUE;
}

static gboolean
create_kernels (ClfProgram *program, cl_device_id device, GError **error)
{
  cl_kernel handles[MAX_KERNELS];
  cl_uint count = 0;
  gboolean ok = clf_check (clCreateKernelsInProgram (program->handle,
                               MAX_KERNELS, handles, &count),
      "create a kernel", error);

  program->n_kernels = ok ? count : 0;
  for (guint i = 0; i < program->n_kernels; i++) {
    program->kernels[i].handle = handles[i];
    ok = ok && describe_kernel (&program->kernels[i], device, error);
  }
  return ok;
}

/* The program takes over `handle`. */
static ClfProgram *
program_new (const ClfCompiler *compiler, const gchar *name, cl_program handle,
    gsize args_size, ClfBuildLevel level, GError **error)
{
  g_autoptr (ClfProgram) program = g_atomic_rc_box_new0 (ClfProgram);

  program->name = name;
  program->handle = handle;
  program->level = level;
  program->args_size = args_size;
  g_mutex_init (&program->launch_lock);
  if (!build (program, compiler, error) ||
      !create_kernels (program, compiler->device, error))
    return NULL;
  return g_steal_pointer (&program);
}

ClfProgram *
clf_program_compile (const ClfCompiler *compiler, const gchar *name,
    const gchar *text, gsize args_size, ClfBuildLevel level, GError **error)
{
  cl_int status;
  cl_program handle =
      clCreateProgramWithSource (compiler->context, 1, &text, NULL, &status);

  if (!clf_check (status, "create a program", error))
    return NULL;
  return program_new (compiler, name, handle, args_size, level, error);
}

ClfProgram *
clf_program_load (const ClfCompiler *compiler, const gchar *name,
    GBytes *binary, gsize args_size, GError **error)
{
  const size_t size = g_bytes_get_size (binary) - 1;
  /* Drivers may expect the alignment that an allocation has. */
  g_autofree const guchar *bytes =
      g_memdup2 ((const guchar *) g_bytes_get_data (binary, NULL) + 1, size);
  cl_int status;
  cl_program handle = clCreateProgramWithBinary (compiler->context, 1,
      &compiler->device, &size, &bytes, NULL, &status);

  if (!clf_check (status, "load a program", error))
    return NULL;
  return program_new (compiler, name, handle, args_size,
      clf_binary_level (binary), error);
}

GBytes *
clf_program_get_binary (const ClfProgram *program, GError **error)
{
  size_t size = 0;

  if (!clf_check (clGetProgramInfo (program->handle, CL_PROGRAM_BINARY_SIZES,
                      sizeof (size), &size, NULL),
          "save a program", error))
    return NULL;

  g_autofree guint8 *bytes = g_malloc0 (size);
  const guint8 level = program->level;
  if (!clf_check (clGetProgramInfo (program->handle, CL_PROGRAM_BINARIES,
                      sizeof (bytes), &bytes, NULL),
          "save a program", error))
    return NULL;
  return g_byte_array_free_to_bytes (g_byte_array_prepend (
      g_byte_array_new_take (g_steal_pointer (&bytes), size), &level, 1));
}

gboolean
clf_program_launch (const ClfProgram *program, const gchar *name,
    cl_command_queue queue, const cl_mem *buffers, gconstpointer args,
    const gsize *groups, GError **error)
{
  const Kernel *kernel = NULL;
  size_t items[3];

  for (guint i = 0; i < program->n_kernels && !kernel; i++) {
    if (g_str_equal (program->kernels[i].name, name))
      kernel = &program->kernels[i];
  }
  if (!kernel)
    return clf_check (CL_INVALID_KERNEL_NAME, "find a kernel", error);
  for (guint axis = 0; axis < 3; axis++)
    items[axis] = groups[axis] * kernel->group[axis];

  g_autoptr (GMutexLocker)
      locker = g_mutex_locker_new ((GMutex *) &program->launch_lock);
  cl_int status = clSetKernelArg (kernel->handle, kernel->n_args - 1,
      program->args_size, args);
  for (guint i = 0; i + 1 < kernel->n_args && status == CL_SUCCESS; i++)
    status = clSetKernelArg (kernel->handle, i, sizeof (cl_mem), &buffers[i]);
  if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel (queue, kernel->handle, 3, NULL, items,
        kernel->group, 0, NULL, NULL);
  return clf_check (status, "launch a kernel", error);
}

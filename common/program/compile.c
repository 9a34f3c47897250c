/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/compile.h"

#define OPTIONS "-cl-std=CL1.2 -w"
#define MAX_BUFFER_ARGS 12

static void
append_build_log (const ClfDevice *device, cl_program program, GError *error)
{
  size_t size = 0;

  clGetProgramBuildInfo (program, device->info.id, CL_PROGRAM_BUILD_LOG, 0,
      NULL, &size);
  g_autofree gchar *log = g_malloc0 (size + 1);
  g_autofree gchar *summary = error->message;
  clGetProgramBuildInfo (program, device->info.id, CL_PROGRAM_BUILD_LOG, size,
      log, NULL);
  error->message = g_strchomp (g_strdup_printf ("%s\n%.2000s", summary, log));
}

cl_program
clf_compile (const ClfDevice *device, const gchar *text, GError **error)
{
  cl_int status;
  cl_program program =
      clCreateProgramWithSource (device->context, 1, &text, NULL, &status);

  if (!clf_check (status, "create a program", error))
    return NULL;
  /* CPUs are slow at denormals; on NVIDIA's GPUs flushing them costs more. */
  status = clBuildProgram (program, 1, &device->info.id,
      device->info.is_cpu ? OPTIONS " -cl-denorms-are-zero" : OPTIONS, NULL,
      NULL);
  if (clf_check (status, "build a kernel", error))
    return program;
  if (error)
    append_build_log (device, program, *error);
  clReleaseProgram (program);
  return NULL;
}

/* CPU drivers generate code at a kernel's first launch. Every kernel takes
 * zeroed arguments as an empty frame. */
static gboolean
launch_each_once (const ClfDevice *device, const ClfKernels *kernels,
    GError **error)
{
  g_autofree gpointer args = g_malloc0 (kernels->args_size);
  cl_mem buffers[MAX_BUFFER_ARGS];
  cl_mem zeros = clf_device_allocate (device, 1 << 20, error);
  gboolean ok = zeros != NULL;

  for (guint i = 0; i < MAX_BUFFER_ARGS; i++)
    buffers[i] = zeros;
  for (guint i = 0; ok && i < kernels->count; i++)
    ok = clf_kernels_launch (kernels, kernels->kernels[i].name, device->compute,
        buffers, args, (const gsize[]){ 1, 1, 1 }, error);
  ok = clf_device_finish (device, ok ? error : NULL) && ok;
  clf_mem_clear (&zeros);
  return ok;
}

cl_program
clf_compile_fully (const ClfDevice *device, const gchar *text, gsize args_size,
    GError **error)
{
  cl_program program = clf_compile (device, text, error);
  ClfKernels kernels;

  if (!program)
    return program;
  if (!clf_kernels_init (&kernels, device, program, args_size, error) ||
      (device->info.is_cpu && !launch_each_once (device, &kernels, error))) {
    clReleaseProgram (program);
    program = NULL;
  }
  clf_kernels_clear (&kernels);
  return program;
}

static cl_int
describe_kernel (ClfKernel *kernel, const ClfDevice *device)
{
  cl_int status = clGetKernelInfo (kernel->handle, CL_KERNEL_FUNCTION_NAME,
      sizeof (kernel->name), kernel->name, NULL);

  if (status == CL_SUCCESS)
    status = clGetKernelInfo (kernel->handle, CL_KERNEL_NUM_ARGS,
        sizeof (kernel->n_args), &kernel->n_args, NULL);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo (kernel->handle, device->info.id,
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof (kernel->group),
        kernel->group, NULL);
  return status;
}

gboolean
clf_kernels_init (ClfKernels *kernels, const ClfDevice *device,
    cl_program program, gsize args_size, GError **error)
{
  cl_kernel handles[CLF_MAX_KERNELS];
  cl_uint count = 0;
  cl_int status =
      clCreateKernelsInProgram (program, CLF_MAX_KERNELS, handles, &count);

  kernels->args_size = args_size;
  kernels->count = status == CL_SUCCESS ? count : 0;
  for (guint i = 0; i < kernels->count; i++) {
    kernels->kernels[i].handle = handles[i];
    if (status == CL_SUCCESS)
      status = describe_kernel (&kernels->kernels[i], device);
  }
  return clf_check (status, "create a kernel", error);
}

void
clf_kernels_clear (ClfKernels *kernels)
{
  while (kernels->count > 0)
    clReleaseKernel (kernels->kernels[--kernels->count].handle);
}

gboolean
clf_kernels_launch (const ClfKernels *kernels, const gchar *name,
    cl_command_queue queue, const cl_mem *buffers, gconstpointer args,
    const gsize *groups, GError **error)
{
  const ClfKernel *kernel = NULL;
  size_t items[3];

  for (guint i = 0; i < kernels->count && !kernel; i++) {
    if (g_str_equal (kernels->kernels[i].name, name))
      kernel = &kernels->kernels[i];
  }
  g_assert (kernel);

  for (guint axis = 0; axis < 3; axis++)
    items[axis] = groups[axis] * kernel->group[axis];
  cl_int status = clSetKernelArg (kernel->handle, kernel->n_args - 1,
      kernels->args_size, args);
  for (guint i = 0; i + 1 < kernel->n_args && status == CL_SUCCESS; i++)
    status = clSetKernelArg (kernel->handle, i, sizeof (cl_mem), &buffers[i]);
  if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel (queue, kernel->handle, 3, NULL, items,
        kernel->group, 0, NULL, NULL);
  return clf_check (status, "launch a kernel", error);
}

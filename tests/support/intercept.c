/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "intercept.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <gmodule.h>
#include <stdatomic.h>
#include <string.h>

/* Looking a function up takes a lock, which would show in the benchmark. */
#define REAL(name) \
  ({ \
    static gpointer _Atomic real; \
    if (!real) \
      real = dlsym (RTLD_NEXT, #name); \
    (__typeof__ (&(name))) (gpointer) real; \
  })
#define FAILURE CL_OUT_OF_RESOURCES

/* OpenCL 3.0 added this function, with which the library imports memory. */
cl_mem clCreateBufferWithProperties (cl_context context,
    const cl_ulong *properties, cl_mem_flags flags, size_t size, void *data,
    cl_int *status);

static atomic_int countdown, objects, allocations, builds, cuda_copies;
static atomic_long device_bytes;
static const gchar *_Atomic failed_function;

void
intercept_fail_call (gint nth)
{
  failed_function = NULL;
  countdown = nth;
}

const gchar *
intercept_failed_function (void)
{
  return failed_function;
}

Usage
intercept_usage (void)
{
  return (Usage){ objects, allocations, builds, cuda_copies, device_bytes };
}

static gboolean
fails (const gchar *name)
{
  if (countdown <= 0 || --countdown != 0)
    return FALSE;
  failed_function = name;
  return TRUE;
}

static gssize
bytes_on_device (cl_mem mem)
{
  cl_mem_flags flags = 0;
  size_t size = 0;

  REAL (clGetMemObjectInfo) (mem, CL_MEM_FLAGS, sizeof (flags), &flags, NULL);
  REAL (clGetMemObjectInfo) (mem, CL_MEM_SIZE, sizeof (size), &size, NULL);
  return flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR) ? 0
                                                               : (gssize) size;
}

/* clang-format off */
#define CALL(name, parameters, arguments, on_success) \
  cl_int name parameters { \
    const cl_int status = fails (#name) ? FAILURE : REAL (name) arguments; \
    if (status == CL_SUCCESS) { on_success; } \
    return status; \
  }

#define CREATE(type, name, parameters, arguments, on_success) \
  type name parameters { \
    *status = FAILURE; \
    type made = fails (#name) ? NULL : REAL (name) arguments; \
    if (made) { on_success; } \
    return made; \
  }

#define COUNT(name, type, change) \
  cl_int name (type object) { change; return REAL (name) (object); }

#define EVENTS cl_uint n, const cl_event *waits, cl_event *event
#define ENQUEUE(name, parameters, arguments) \
  CALL (name, parameters, arguments, objects += event != NULL)
#define INFO size_t size, void *value, size_t *used

CALL (clGetPlatformIDs, (cl_uint n, cl_platform_id *ids, cl_uint *found),
    (n, ids, found), )
CALL (clGetDeviceIDs, (cl_platform_id platform, cl_device_type type, cl_uint n,
    cl_device_id *ids, cl_uint *found), (platform, type, n, ids, found), )
CALL (clGetDeviceInfo, (cl_device_id id, cl_device_info what, INFO),
    (id, what, size, value, used), )
CALL (clGetKernelInfo, (cl_kernel kernel, cl_kernel_info what, INFO),
    (kernel, what, size, value, used), )
CALL (clGetKernelWorkGroupInfo, (cl_kernel kernel, cl_device_id id,
    cl_kernel_work_group_info what, INFO),
    (kernel, id, what, size, value, used), )
CALL (clGetEventInfo, (cl_event event, cl_event_info what, INFO),
    (event, what, size, value, used), )
CALL (clBuildProgram, (cl_program program, cl_uint n, const cl_device_id *ids,
    const char *options, void (*notify) (cl_program, void *), void *data),
    (program, n, ids, options, notify, data), builds++)
CALL (clCreateKernelsInProgram, (cl_program program, cl_uint n,
    cl_kernel *kernels, cl_uint *made), (program, n, kernels, made),
    objects += (gint) *made)
CALL (clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size,
    const void *value), (kernel, index, size, value), )
CALL (clFlush, (cl_command_queue queue), (queue), )
CALL (clFinish, (cl_command_queue queue), (queue), )
CALL (clWaitForEvents, (cl_uint n, const cl_event *events), (n, events), )

ENQUEUE (clEnqueueNDRangeKernel, (cl_command_queue queue, cl_kernel kernel,
    cl_uint axes, const size_t *offset, const size_t *items,
    const size_t *group, EVENTS),
    (queue, kernel, axes, offset, items, group, n, waits, event))
ENQUEUE (clEnqueueReadBuffer, (cl_command_queue queue, cl_mem mem, cl_bool wait,
    size_t offset, size_t size, void *data, EVENTS),
    (queue, mem, wait, offset, size, data, n, waits, event))
ENQUEUE (clEnqueueWriteBuffer, (cl_command_queue queue, cl_mem mem,
    cl_bool wait, size_t offset, size_t size, const void *data, EVENTS),
    (queue, mem, wait, offset, size, data, n, waits, event))
ENQUEUE (clEnqueueFillBuffer, (cl_command_queue queue, cl_mem mem,
    const void *pattern, size_t unit, size_t offset, size_t size, EVENTS),
    (queue, mem, pattern, unit, offset, size, n, waits, event))
ENQUEUE (clEnqueueUnmapMemObject, (cl_command_queue queue, cl_mem mem,
    void *data, EVENTS), (queue, mem, data, n, waits, event))
ENQUEUE (clEnqueueMarkerWithWaitList, (cl_command_queue queue, EVENTS),
    (queue, n, waits, event))
ENQUEUE (clEnqueueBarrierWithWaitList, (cl_command_queue queue, EVENTS),
    (queue, n, waits, event))

CREATE (cl_context, clCreateContext, (const cl_context_properties *properties,
    cl_uint n, const cl_device_id *ids,
    void (*notify) (const char *, const void *, size_t, void *), void *data,
    cl_int *status), (properties, n, ids, notify, data, status), objects++)
CREATE (cl_command_queue, clCreateCommandQueue, (cl_context context,
    cl_device_id id, cl_command_queue_properties properties, cl_int *status),
    (context, id, properties, status), objects++)
CREATE (cl_program, clCreateProgramWithSource, (cl_context context, cl_uint n,
    const char **texts, const size_t *lengths, cl_int *status),
    (context, n, texts, lengths, status), objects++)
CREATE (cl_program, clCreateProgramWithBinary, (cl_context context, cl_uint n,
    const cl_device_id *ids, const size_t *sizes, const unsigned char **bytes,
    cl_int *each, cl_int *status),
    (context, n, ids, sizes, bytes, each, status), objects++)
CREATE (cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags,
    size_t size, void *data, cl_int *status),
    (context, flags, size, data, status),
    objects++; allocations += !data; device_bytes += bytes_on_device (made))
CREATE (cl_mem, clCreateBufferWithProperties, (cl_context context,
    const cl_ulong *properties, cl_mem_flags flags, size_t size, void *data,
    cl_int *status), (context, properties, flags, size, data, status),
    objects++; allocations++; device_bytes += bytes_on_device (made))
CREATE (gpointer, clEnqueueMapBuffer, (cl_command_queue queue, cl_mem mem,
    cl_bool wait, cl_map_flags flags, size_t offset, size_t size, EVENTS,
    cl_int *status),
    (queue, mem, wait, flags, offset, size, n, waits, event, status), )


COUNT (clRetainCommandQueue, cl_command_queue, objects++)
COUNT (clReleaseProgram, cl_program, objects--)
COUNT (clReleaseKernel, cl_kernel, objects--)
COUNT (clReleaseEvent, cl_event, objects--)
COUNT (clReleaseCommandQueue, cl_command_queue, objects--)
COUNT (clReleaseContext, cl_context, objects--)
COUNT (clReleaseMemObject, cl_mem,
    objects--; device_bytes -= bytes_on_device (object))

/* Each of these takes up to five integers or pointers, and returns 0 for success.
 * The second column says whether it can fail, and the third what it counts. */
#define CUDA_FUNCTIONS(F) \
  F (cuMemGetAllocationGranularity, TRUE, ) \
  F (cuMemCreate, TRUE, objects++) \
  F (cuMemRelease, FALSE, objects--) \
  F (cuMemExportToShareableHandle, TRUE, ) \
  F (cuMemAddressReserve, TRUE, objects++) \
  F (cuMemAddressFree, FALSE, objects--) \
  F (cuMemMap, TRUE, objects++) \
  F (cuMemUnmap, FALSE, objects--) \
  F (cuMemSetAccess, TRUE, ) \
  F (cuMemcpyDtoDAsync_v2, TRUE, cuda_copies++) \
  F (cuEventCreate, TRUE, objects++) \
  F (cuEventDestroy_v2, FALSE, objects--) \
  F (cuEventRecord, TRUE, ) \
  F (cuEventQuery, TRUE, )

#define CUDA_OUT_OF_MEMORY 2
#define WRAP(name, can_fail, on_success) \
  static gint (*real_##name) (gsize, gsize, gsize, gsize, gsize); \
  static gint wrap_##name (gsize a, gsize b, gsize c, gsize d, gsize e) { \
    const gint result = (can_fail) && fails (#name) \
        ? CUDA_OUT_OF_MEMORY : real_##name (a, b, c, d, e); \
    if (result == 0) { on_success; } \
    return result; \
  }
CUDA_FUNCTIONS (WRAP)

#define ENTRY(name, ...) { #name, (gpointer *) &real_##name, wrap_##name },
static const struct {
  const gchar *name;
  gpointer *real, wrapper;
} cuda_functions[] = { CUDA_FUNCTIONS (ENTRY) };
/* clang-format on */

/* The plugin looks up CUDA's functions with this, and so does GStreamer. */
gboolean
g_module_symbol (GModule *module, const gchar *name, gpointer *symbol)
{
  const gboolean found = REAL (g_module_symbol) (module, name, symbol);
  Dl_info caller;

  if (!found || !dladdr (__builtin_return_address (0), &caller) ||
      !strstr (caller.dli_fname, "libgstclfilters"))
    return found;
  for (guint i = 0; i < G_N_ELEMENTS (cuda_functions); i++) {
    if (g_str_equal (name, cuda_functions[i].name)) {
      *cuda_functions[i].real = *symbol;
      *symbol = cuda_functions[i].wrapper;
    }
  }
  return TRUE;
}

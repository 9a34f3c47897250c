/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The rest of the library keeps to OpenCL 1.2, and has to load where the ICD
 * loader is that old. So this file looks up the newer functions by name. */

#include "device/import.h"

#include <dlfcn.h>
#include <unistd.h>

/* cl_khr_external_memory_opaque_fd defines this. */
#define HANDLE_OPAQUE_FD 0x2060

typedef cl_mem (*CreateFunc) (cl_context context, const cl_ulong *properties,
    cl_mem_flags flags, size_t size, void *host, cl_int *status);
typedef cl_int (*HandOverFunc) (cl_command_queue queue, cl_uint n_mems,
    const cl_mem *mems, cl_uint n_events, const cl_event *events,
    cl_event *event);

static CreateFunc
create_func (void)
{
  return (CreateFunc) dlsym (RTLD_DEFAULT, "clCreateBufferWithProperties");
}

gboolean
clf_device_can_import (const ClfDevice *device, ClfHandleType type)
{
  g_return_val_if_fail (device, FALSE);

  /* A buffer's two sides are the same bytes where memory is shared. */
  return type == CLF_HANDLE_OPAQUE_FD && device->info.imports_opaque_fd &&
      !device->capabilities.shares_memory && create_func ();
}

cl_mem
clf_import_memory (const ClfDevice *device, ClfHandleType type, gint fd,
    gsize size, GError **error)
{
  const cl_ulong properties[] = { HANDLE_OPAQUE_FD, (cl_ulong) fd, 0 };
  cl_mem mem = NULL;
  cl_int status;

  if (device && clf_device_can_import (device, type)) {
    mem = create_func () (device->context, properties, CL_MEM_READ_WRITE, size,
        NULL, &status);
    clf_check (status, "import memory", error);
  } else {
    (void) clf_invalid (error, "%s cannot import that type of memory",
        device ? device->identity : "A NULL device");
  }
  /* The driver owns the descriptor once it has imported it. */
  if (!mem)
    close (fd);
  return mem;
}

static gboolean
hand_over (const ClfDevice *device, const gchar *function,
    cl_command_queue queue, cl_mem mem, GError **error)
{
  const HandOverFunc func = (HandOverFunc)
      clGetExtensionFunctionAddressForPlatform (device->info.platform,
          function);

  return clf_check (func ? func (queue, 1, &mem, 0, NULL, NULL)
                         : CL_INVALID_OPERATION,
      "hand over imported memory", error);
}

gboolean
clf_import_acquire (const ClfDevice *device, cl_command_queue queue, cl_mem mem,
    GError **error)
{
  return hand_over (device, "clEnqueueAcquireExternalMemObjectsKHR", queue, mem,
      error);
}

gboolean
clf_import_release (const ClfDevice *device, cl_command_queue queue, cl_mem mem,
    GError **error)
{
  return hand_over (device, "clEnqueueReleaseExternalMemObjectsKHR", queue, mem,
      error);
}

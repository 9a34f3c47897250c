/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "opencl/status.h"

#include <string.h>

#define OUT_OF_MEMORY "is out of memory"
#define OUT_OF_RESOURCES "the device is out of resources"

/* G_DEFINE_QUARK caches the quark without a lock, and builds have threads. */
GQuark
clf_error_quark (void)
{
  return g_quark_from_static_string ("clf_error");
}

static const gchar *
describe (cl_int status)
{
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
      return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "the device " OUT_OF_MEMORY;
    case CL_OUT_OF_RESOURCES:
      return OUT_OF_RESOURCES;
    case CL_OUT_OF_HOST_MEMORY:
      return "the host " OUT_OF_MEMORY;
    case CL_INVALID_BUFFER_SIZE:
      return "it is larger than the device allows";
    case CL_INVALID_WORK_GROUP_SIZE:
      return "the device does not run work-groups of that size";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "earlier work on the device failed";
    default:
      return "the driver refused";
  }
}

gboolean
clf_check (cl_int status, const gchar *action, GError **error)
{
  if (status == CL_SUCCESS)
    return TRUE;
  g_set_error (error, CLF_ERROR, CLF_ERROR_OPENCL,
      "Could not %s: %s (OpenCL error %d)", action, describe (status), status);
  return FALSE;
}

gboolean
clf_error_is_out_of_memory (const GError *error)
{
  return strstr (error->message, OUT_OF_MEMORY) != NULL;
}

gboolean
clf_error_is_out_of_resources (const GError *error)
{
  return strstr (error->message, OUT_OF_RESOURCES) != NULL;
}

void
clf_mem_clear (cl_mem *mem)
{
  if (*mem)
    clReleaseMemObject (*mem);
  *mem = NULL;
}

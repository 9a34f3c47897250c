/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfcudadriver.h"

#include <gmodule.h>

/* GStreamer's CUDA library has no stable ABI, and keeps its soname through
 * changes. 1.24 enlarged the allocator, from which ours derives, and gave its
 * function another argument. */
static gboolean
allocator_is_as_built (void)
{
  GTypeQuery running;

  g_type_query (GST_TYPE_CUDA_ALLOCATOR, &running);
  if (running.instance_size == sizeof (GstCudaAllocator) &&
      running.class_size == sizeof (GstCudaAllocatorClass))
    return TRUE;

  g_autofree gchar *version = gst_version_string ();
  g_warning ("gst-clfilters was built for GStreamer %d.%d, whose CUDA library "
             "differs from that of %s. Frames go through system memory until "
             "you rebuild it",
      GST_VERSION_MAJOR, GST_VERSION_MINOR, version);
  return FALSE;
}

static gpointer
load_driver (gpointer unused)
{
  static GstClfCudaDriver driver;
  GModule *module = gst_cuda_load_library () && allocator_is_as_built ()
      ? g_module_open ("libcuda.so.1", G_MODULE_BIND_LAZY)
      : NULL;

#define LOAD(name, ...) \
  &&g_module_symbol (module, #name, (gpointer *) &driver.name)
  return module GST_CLF_CUDA_FUNCTIONS (LOAD) ? &driver : NULL;
#undef LOAD
}

const GstClfCudaDriver *
gst_clf_cuda_driver (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, load_driver, NULL);
}

gboolean
gst_clf_cuda_check (CUresult result, const gchar *action, GError **error)
{
  const gchar *reason = NULL;

  if (result == CUDA_SUCCESS)
    return TRUE;
  CuGetErrorString (result, &reason);
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
      "Could not %s: %s (CUDA error %d)", action,
      reason ? reason : "the driver refused", result);
  return FALSE;
}

gint
gst_clf_cuda_ordinal_of_context (GstCudaContext *context)
{
  guint ordinal;

  g_object_get (context, "cuda-device-id", &ordinal, NULL);
  return (gint) ordinal;
}

CUmemAllocationProp
gst_clf_cuda_exportable (GstCudaContext *context)
{
  return (CUmemAllocationProp){
    CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    { CU_MEM_LOCATION_TYPE_DEVICE, gst_clf_cuda_ordinal_of_context (context) }
  };
}

gint
gst_clf_cuda_ordinal_of_device (const ClfDevice *device)
{
  gint count = 0;

  if (CuInit (0) != CUDA_SUCCESS || CuDeviceGetCount (&count) != CUDA_SUCCESS)
    return -1;
  for (gint ordinal = 0; ordinal < count; ordinal++) {
    g_autofree gchar *uuid = gst_clf_cuda_uuid (ordinal);
    if (uuid && g_strcmp0 (uuid, clf_device_get_uuid (device)) == 0)
      return ordinal;
  }
  return -1;
}

gchar *
gst_clf_cuda_uuid (gint ordinal)
{
  CUdevice device;
  CUuuid uuid;

  if (CuDeviceGet (&device, ordinal) != CUDA_SUCCESS ||
      gst_clf_cuda_driver ()->cuDeviceGetUuid (&uuid, device) != CUDA_SUCCESS)
    return NULL;

  const guint8 *b = uuid.bytes;
  return g_strdup_printf (
      "%02x%02x%02x%02x-%02x%02x-%02x%02x-%02x%02x-%02x%02x%02x%02x%02x%02x",
      b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11],
      b[12], b[13], b[14], b[15]);
}

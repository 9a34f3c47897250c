/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "device/device.h"

#include "opencl/selection.h"

static GMutex open_lock;
static GSList *open_devices;

static void
device_free (ClfDevice *device)
{
  if (device->upload) {
    clFinish (device->upload);
    clReleaseCommandQueue (device->upload);
  }
  clf_program_cache_clear (&device->programs);
  if (device->context)
    clReleaseContext (device->context);
  g_free (device);
}

static ClfDevice *
device_new (const ClfDeviceInfo *info, GError **error)
{
  ClfDevice *device = g_new0 (ClfDevice, 1);
  cl_int status;

  device->info = *info;
  device->context = clCreateContext (NULL, 1, &info->id, NULL, NULL, &status);
  if (status == CL_SUCCESS)
    device->upload =
        clCreateCommandQueue (device->context, info->id, 0, &status);
  if (!clf_check (status, "open the device", error)) {
    device_free (device);
    return NULL;
  }

  g_autofree gchar *identity =
      g_strdup_printf ("%s with %s", info->name, info->driver);
  device->identity = g_intern_string (identity);
  device->capabilities = clf_capabilities_choose (info);
  device->is_coherent = device->capabilities.shares_memory && info->is_cpu &&
      info->family == CLF_DRIVER_POCL;
  /* CPUs are slow at denormals. On NVIDIA's GPUs, flushing them costs more. */
  device->compiler = (ClfCompiler){ device->context, info->id, info->is_cpu };
  return device;
}

ClfDevice *
clf_device_open (const gchar *selector, GError **error)
{
  ClfDeviceInfo info;

  if (!clf_select_device (selector, &info, error))
    return NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&open_lock);
  for (const GSList *link = open_devices; link; link = link->next) {
    ClfDevice *device = link->data;
    if (device->info.id == info.id) {
      device->references++;
      return device;
    }
  }

  ClfDevice *device = device_new (&info, error);
  if (device) {
    device->references = 1;
    open_devices = g_slist_prepend (open_devices, device);
  }
  return device;
}

ClfDevice *
clf_device_ref (ClfDevice *device)
{
  g_return_val_if_fail (device, NULL);
  g_mutex_lock (&open_lock);
  device->references++;
  g_mutex_unlock (&open_lock);
  return device;
}

void
clf_device_unref (ClfDevice *device)
{
  if (!device)
    return;
  g_mutex_lock (&open_lock);
  const gboolean last = --device->references == 0;
  if (last)
    open_devices = g_slist_remove (open_devices, device);
  g_mutex_unlock (&open_lock);

  if (last)
    device_free (device);
}

const gchar *
clf_device_get_name (const ClfDevice *device)
{
  g_return_val_if_fail (device, NULL);
  return device->info.name;
}

guint
clf_device_get_index (const ClfDevice *device)
{
  g_return_val_if_fail (device, 0);
  return device->info.index;
}

const gchar *
clf_device_get_uuid (const ClfDevice *device)
{
  g_return_val_if_fail (device, NULL);
  return *device->info.uuid ? device->info.uuid : NULL;
}

cl_mem
clf_device_allocate (const ClfDevice *device, cl_command_queue queue,
    gsize size, GError **error)
{
  const cl_uint zero = 0;
  const gsize padded = (size + 3) & ~(gsize) 3;
  /* PoCL would otherwise allocate at the first use, and abort if that fails. */
  const cl_mem_flags at_once = device->info.is_cpu ? CL_MEM_ALLOC_HOST_PTR : 0;
  cl_int status;
  cl_mem mem = clCreateBuffer (device->context, CL_MEM_READ_WRITE | at_once,
      padded, NULL, &status);

  if (status == CL_SUCCESS)
    status = clEnqueueFillBuffer (queue, mem, &zero, sizeof (zero), 0, padded,
        0, NULL, NULL);
  if (!clf_check (status, "allocate device memory", error))
    clf_mem_clear (&mem);
  return mem;
}

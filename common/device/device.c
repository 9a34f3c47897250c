/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "device/device.h"

#include "opencl/selection.h"

static GMutex open_lock;
static GSList *open_devices;

static void
device_free (ClfDevice *device)
{
  const cl_command_queue queues[] = { device->upload, device->compute,
    device->download };

  for (guint i = 0; i < G_N_ELEMENTS (queues); i++) {
    if (queues[i]) {
      clFinish (queues[i]);
      clReleaseCommandQueue (queues[i]);
    }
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
  cl_command_queue *queues[] = { &device->upload, &device->compute,
    &device->download };
  cl_int status;

  device->info = *info;
  device->context = clCreateContext (NULL, 1, &info->id, NULL, NULL, &status);
  for (guint i = 0; i < G_N_ELEMENTS (queues) && status == CL_SUCCESS; i++)
    *queues[i] = clCreateCommandQueue (device->context, info->id, 0, &status);
  if (!clf_check (status, "open the device", error)) {
    device_free (device);
    return NULL;
  }

  g_autofree gchar *identity =
      g_strdup_printf ("%s with %s", info->name, info->driver);
  device->identity = g_intern_string (identity);
  device->capabilities = clf_capabilities_choose (info);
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

/* GPU drivers keep a core busy in clWaitForEvents(), so this polls instead. The
 * sleeps grow with the wait, and add at most an eighth to it. */
static void
sleep_until_settled (cl_event event)
{
  const gint64 start = g_get_monotonic_time ();
  cl_int state;

  while (clGetEventInfo (event, CL_EVENT_COMMAND_EXECUTION_STATUS,
             sizeof (state), &state, NULL) == CL_SUCCESS &&
      state > CL_COMPLETE)
    g_usleep (1 + (g_get_monotonic_time () - start) / 8);
}

gboolean
clf_device_wait (const ClfDevice *device, cl_event *event, GError **error)
{
  if (!*event)
    return TRUE;
  if (!device->info.is_cpu)
    sleep_until_settled (*event);

  const cl_int status = clWaitForEvents (1, event);
  if (status != CL_SUCCESS) {
    /* The caller is about to free memory that queued work may still use. */
    clFinish (device->upload);
    clFinish (device->compute);
    clFinish (device->download);
  }
  clf_event_clear (event);
  return clf_check (status, "wait for the device", error);
}

gboolean
clf_device_finish (const ClfDevice *device, GError **error)
{
  cl_event done = NULL;

  if (clf_queue_mark (device->compute, &done, error))
    return clf_device_wait (device, &done, error);
  clFinish (device->compute);
  clf_event_clear (&done);
  return FALSE;
}

cl_mem
clf_device_allocate (const ClfDevice *device, gsize size, GError **error)
{
  const cl_uint zero = 0;
  const gsize padded = (size + 3) & ~(gsize) 3;
  /* PoCL would otherwise allocate at the first use, and abort if that fails. */
  const cl_mem_flags at_once = device->info.is_cpu ? CL_MEM_ALLOC_HOST_PTR : 0;
  cl_int status;
  cl_mem mem = clCreateBuffer (device->context, CL_MEM_READ_WRITE | at_once,
      padded, NULL, &status);

  if (status == CL_SUCCESS)
    status = clEnqueueFillBuffer (device->compute, mem, &zero, sizeof (zero), 0,
        padded, 0, NULL, NULL);
  if (!clf_check (status, "allocate device memory", error))
    clf_mem_clear (&mem);
  return mem;
}

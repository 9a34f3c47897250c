/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An open device has one context and three queues, which all streams share. */

#pragma once

#include "opencl/capabilities.h"
#include "program/cache.h"

struct ClfDevice {
  guint references; /* under the lock of the open devices */
  ClfDeviceInfo info;
  const gchar *identity; /* the names of the device and its driver; interned */
  ClfCapabilities capabilities;
  cl_context context;
  cl_command_queue upload, compute, download; /* each in order */
  ClfCompiler compiler;
  ClfProgramCache programs;
  GMutex load_lock; /* held while a binary is loaded */
  GMutex wrapped_lock;
  GSList *wrapped_frames; /* host memory that kernels are using where it is */
};

/* Sleeps until `*event`, if there is one, is complete; then clears it. */
gboolean clf_device_wait (const ClfDevice *device, cl_event *event,
    GError **error);

/* Waits for all the kernels that were queued so far. */
gboolean clf_device_finish (const ClfDevice *device, GError **error);

/* Returns device memory, which is zero by the time that a kernel sees it. */
cl_mem clf_device_allocate (const ClfDevice *device, gsize size,
    GError **error);

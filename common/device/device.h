/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An open device has one context, which all streams share. */

#pragma once

#include "opencl/capabilities.h"
#include "program/cache.h"

struct ClfDevice {
  guint references; /* under the lock of the open devices */
  ClfDeviceInfo info;
  const gchar *identity; /* the names of the device and its driver; interned */
  ClfCapabilities capabilities;
  /* Kernels work on the very bytes that a cl_mem wraps, so those need no
   * transfer to hand them over. OpenCL does not promise that, but PoCL's CPU
   * devices have no other memory. */
  gboolean is_coherent;
  cl_context context;
  /* All streams share this queue, so nothing in it may wait for a kernel. */
  cl_command_queue upload;
  ClfCompiler compiler;
  ClfProgramCache programs;
  GMutex load_lock; /* held while a binary is loaded */
  GMutex wrapped_lock;
  GSList *wrapped_frames; /* host memory that kernels are using where it is */
};

/* Returns device memory, which is zero for whatever `queue` gets next. */
cl_mem clf_device_allocate (const ClfDevice *device, cl_command_queue queue,
    gsize size, GError **error);

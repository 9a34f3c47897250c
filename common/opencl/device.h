/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An open device: its context and its queues. */

#pragma once

#include "opencl/discovery.h"
#include "opencl/capabilities.h"

struct ClfDevice {
  guint references; /* under the lock of the open devices */
  ClfDeviceInfo info;
  ClfCapabilities capabilities;
  gboolean shares_memory;
  cl_context context;
  cl_command_queue upload, compute, download; /* each in order */
  GQueue programs; /* under the lock in program.c; most recently used first */
};

/* Sleeps until `*event`, if there is one, is complete; then clears it. */
gboolean clf_device_wait (const ClfDevice *device, cl_event *event,
    GError **error);

/* Waits for all the kernels that were queued so far. */
gboolean clf_device_finish (const ClfDevice *device, GError **error);

/* Device memory, which is zero by the time that a kernel sees it. */
cl_mem clf_device_allocate (const ClfDevice *device, gsize size,
    GError **error);

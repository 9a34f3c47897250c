/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Asks the OpenCL drivers for their devices. */

#pragma once

#include "opencl/status.h"

/* These drivers need kernels or advice of their own. */
typedef enum {
  CLF_DRIVER_OTHER,
  CLF_DRIVER_NVIDIA,
  CLF_DRIVER_POCL,
  CLF_DRIVER_INTEL,
  CLF_DRIVER_RUSTICL,
} ClfDriverFamily;

typedef struct {
  cl_platform_id platform;
  cl_device_id id;
  guint index;
  gchar name[256];
  gchar uuid[37]; /* in lower case with hyphens; empty if the driver has none */
  gchar driver[512]; /* its name and all its version numbers */
  gchar problem[256]; /* why the device cannot be used; empty if it can */
  ClfDriverFamily family;
  gboolean is_gpu;
  gboolean is_cpu;
  gboolean imports_opaque_fd;
  cl_uint vendor_id;
  cl_uint compute_capability, compute_capability_minor; /* NVIDIA's, or 0 */
  cl_uint compute_units;
  cl_uint lanes_per_unit; /* a GPU unit's floats per cycle; otherwise 1 */
  cl_uint clock_mhz;
  cl_bool unified_memory;
  cl_device_fp_config float_support;
  size_t max_group_size;
  cl_ulong local_bytes;
  cl_ulong max_allocation;
} ClfDeviceInfo;

/* Returns a ClfDeviceInfo for each device, usable or not. Appends a line to
 * `notes` for each driver that offers none. */
GArray *clf_discover (GString *notes, GError **error);

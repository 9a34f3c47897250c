/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finding the OpenCL devices and choosing one. */

#pragma once

#include "opencl/status.h"

typedef struct {
  cl_device_id id;
  guint index;
  gchar name[256];
  gboolean is_gpu;
  gboolean is_cpu;
  cl_uint vendor_id;
  cl_uint compute_units;
  cl_uint clock_mhz;
  cl_bool unified_memory;
  size_t max_group_size;
  cl_ulong local_bytes;
  cl_ulong max_allocation;
} ClfDeviceInfo;

/* See clf_device_open() for `selector`. */
gboolean clf_discover (const gchar *selector, ClfDeviceInfo *info,
    GError **error);

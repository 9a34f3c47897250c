/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "opencl/capabilities.h"

#include "program/compile.h"
#include "program/source.h"

#define NVIDIA_VENDOR_ID 0x10de

typedef enum {
  DEBUG_GPU_SHAPE = 1 << 0,
  DEBUG_CPU_SHAPE = 1 << 1,
  DEBUG_PORTABLE = 1 << 2,
  DEBUG_PAIRED = 1 << 3,
  DEBUG_SMALL = 1 << 4,
  DEBUG_GENERAL = 1 << 5,
  DEBUG_SPECIALISED = 1 << 6,
  DEBUG_COPY = 1 << 7,
} DebugFlags;

static DebugFlags
parse_flags (const gchar *flags)
{
  static const GDebugKey keys[] = {
    { "gpu-shape", DEBUG_GPU_SHAPE },
    { "cpu-shape", DEBUG_CPU_SHAPE },
    { "portable", DEBUG_PORTABLE },
    { "paired", DEBUG_PAIRED },
    { "small", DEBUG_SMALL },
    { "general", DEBUG_GENERAL },
    { "specialised", DEBUG_SPECIALISED },
    { "copy", DEBUG_COPY },
  };

  return g_parse_debug_string (flags, keys, G_N_ELEMENTS (keys));
}

void
clf_capabilities_impose (ClfCapabilities *capabilities, const gchar *flags)
{
  const DebugFlags set = parse_flags (flags);

  if (set & (DEBUG_GPU_SHAPE | DEBUG_CPU_SHAPE))
    capabilities->cpu_shape = (set & DEBUG_CPU_SHAPE) != 0;
  if (set & DEBUG_PORTABLE)
    capabilities->nvidia = capabilities->ptx = capabilities->paired = FALSE;
  if (set & DEBUG_PAIRED)
    capabilities->paired = TRUE;
  if (set & DEBUG_SMALL) {
    capabilities->group_size = MIN (capabilities->group_size, 64);
    capabilities->local_bytes = MIN (capabilities->local_bytes, 16 << 10);
  }
  if (set & DEBUG_GENERAL)
    capabilities->specialise = CLF_SPECIALISE_NEVER;
  if (set & DEBUG_SPECIALISED)
    capabilities->specialise = CLF_SPECIALISE_AT_ONCE;
}

static gboolean
can_build (const ClfDevice *device, const gchar *file)
{
  cl_program program = clf_compile (device, clf_kernel_file (file), NULL);

  if (program)
    clReleaseProgram (program);
  return program != NULL;
}

void
clf_capabilities_choose (ClfDevice *device)
{
  const ClfDeviceInfo *info = &device->info;
  const gchar *flags = g_getenv ("CLFILTERS_DEBUG");
  const gboolean ptx = info->vendor_id == NVIDIA_VENDOR_ID &&
      can_build (device, "probe/pairs.cl");
  const gboolean nvidia = ptx ||
      (info->vendor_id == NVIDIA_VENDOR_ID &&
          can_build (device, "probe/ptx.cl"));

  device->capabilities = (ClfCapabilities){
    .cpu_shape = info->is_cpu && can_build (device, "probe/vectors.cl"),
    .nvidia = nvidia,
    .paired = ptx,
    .ptx = ptx,
    .group_size = 1U << (g_bit_storage (MIN (info->max_group_size, 256)) - 1),
    .local_bytes = info->local_bytes,
  };
  clf_capabilities_impose (&device->capabilities, flags);
  device->shares_memory = info->unified_memory &&
      !(parse_flags (flags) & DEBUG_COPY);
}

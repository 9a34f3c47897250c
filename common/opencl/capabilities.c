/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "opencl/capabilities.h"

#define VENDOR_AMD 0x1002

/* The watchdog of a display GPU resets it after as little as half a second. We
 * expect even a weak compute unit to read this many samples in half of that. */
#define TAPS_PER_COMPUTE_UNIT 0x1p28

static guint
nvidia_paired_depth (guint sm)
{
  if (sm >= CLF_SM_INTEGER_PAIRS)
    return 16;
  return sm >= CLF_SM_HALF_PAIRS ? CLF_HALF_KEY_DEPTH : 0;
}

static gboolean
impose_flag (ClfCapabilities *capabilities, const gchar *flag)
{
  guint64 sm;

  if (g_str_equal (flag, "gpu-shape")) {
    capabilities->cpu_shape = FALSE;
  } else if (g_str_equal (flag, "cpu-shape")) {
    capabilities->cpu_shape = TRUE;
  } else if (g_str_equal (flag, "portable")) {
    capabilities->nvidia = capabilities->groups_can_wait = FALSE;
    capabilities->sm = capabilities->paired_depth = 0;
  } else if (g_str_has_prefix (flag, "sm=") &&
      g_ascii_string_to_unsigned (flag + 3, 10, 30, 999, &sm, NULL)) {
    capabilities->sm = MIN (capabilities->sm, sm);
    if (capabilities->nvidia)
      capabilities->paired_depth = nvidia_paired_depth (capabilities->sm);
  } else if (g_str_equal (flag, "small")) {
    capabilities->group_size = MIN (capabilities->group_size, 64);
    capabilities->local_bytes = MIN (capabilities->local_bytes, 16 << 10);
  } else if (g_str_equal (flag, "general")) {
    capabilities->specialise = CLF_SPECIALISE_NEVER;
  } else if (g_str_equal (flag, "specialised")) {
    capabilities->specialise = CLF_SPECIALISE_AT_ONCE;
  } else if (g_str_equal (flag, "copy")) {
    capabilities->shares_memory = FALSE;
  } else {
    return *flag == '\0';
  }
  return TRUE;
}

gboolean
clf_capabilities_impose (ClfCapabilities *capabilities, const gchar *flags)
{
  g_autofree gchar *lower = g_ascii_strdown (flags ? flags : "", -1);
  g_auto (GStrv)
      list = g_strsplit_set (g_strdelimit (lower, "_", '-'), ",:; ", -1);
  gboolean all_known = TRUE;

  for (gchar **flag = list; *flag; flag++)
    all_known &= impose_flag (capabilities, *flag);
  return all_known;
}

ClfCapabilities
clf_capabilities_choose (const ClfDeviceInfo *info)
{
  const gchar *flags = g_getenv ("CLFILTERS_DEBUG");
  const guint sm = 10 * info->compute_capability +
      info->compute_capability_minor;
  const gboolean is_amd_gpu = info->is_gpu && info->vendor_id == VENDOR_AMD;
  ClfCapabilities capabilities = {
    /* The CPU shape needs vectors of more than 16 elements, which are an
     * extension of clang's that SPIR-V cannot express. */
    .cpu_shape = info->is_cpu &&
        (info->family == CLF_DRIVER_POCL || info->family == CLF_DRIVER_INTEL),
    .nvidia = info->family == CLF_DRIVER_NVIDIA,
    .sm = sm,
    .paired_depth = is_amd_gpu ? 16 : nvidia_paired_depth (sm),
    .fma = (info->float_support & CL_FP_FMA) != 0,
    /* Mesa 25.0 loses the loads that feed struct copies in inlined loops. */
    .force_inline = info->family != CLF_DRIVER_RUSTICL,
    .many_registers = info->family == CLF_DRIVER_NVIDIA || is_amd_gpu,
    /* OpenCL does not promise this, but CUDA's execution model does. */
    .groups_can_wait = info->family == CLF_DRIVER_NVIDIA,
    .shares_memory = info->unified_memory != CL_FALSE,
    .group_size = 1U << (g_bit_storage (MIN (info->max_group_size, 256)) - 1),
    .local_bytes = info->local_bytes,
    .taps_per_launch = info->is_gpu
        ? MAX (info->compute_units, 1) * TAPS_PER_COMPUTE_UNIT
        : G_MAXDOUBLE,
  };

  if (!clf_capabilities_impose (&capabilities, flags))
    g_warning ("CLFILTERS_DEBUG=%s has an unknown flag", flags);
  return capabilities;
}

guint
clf_parts_per_launch (const ClfCapabilities *capabilities, guint n_parts,
    gdouble taps_per_part)
{
  const gdouble fitting = capabilities->taps_per_launch / taps_per_part;

  return (guint) MAX (MIN (fitting, n_parts), 1);
}

gchar *
clf_capabilities_describe (const ClfCapabilities *capabilities)
{
  g_autofree gchar *ptx = g_strdup_printf (", PTX for sm_%u", capabilities->sm);

  return g_strdup_printf ("Kernels: %s shape, work-groups of %u, %zu KiB of "
                          "local memory%s%s%s%s",
      capabilities->cpu_shape ? "CPU" : "GPU", capabilities->group_size,
      capabilities->local_bytes >> 10, capabilities->nvidia ? ptx : "",
      capabilities->paired_depth ? ", paired keys" : "",
      capabilities->fma ? ", fma" : "",
      capabilities->shares_memory ? ", shared host memory" : "");
}

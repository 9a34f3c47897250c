/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "opencl/discovery.h"

#include <CL/cl_ext.h>
#include <string.h>

#define MAX_PLATFORMS 16
#define MAX_PLATFORM_DEVICES 64

static gboolean
query (cl_device_id id, ClfDeviceInfo *info, GError **error)
{
  cl_device_type type = 0;
#define FIELD(name, field) \
  { \
    name, sizeof (field), &(field) \
  }
  const struct {
    cl_device_info name;
    gsize size;
    gpointer value;
  } fields[] = {
    FIELD (CL_DEVICE_TYPE, type),
    FIELD (CL_DEVICE_NAME, info->name),
    FIELD (CL_DEVICE_VENDOR_ID, info->vendor_id),
    FIELD (CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units),
    FIELD (CL_DEVICE_MAX_CLOCK_FREQUENCY, info->clock_mhz),
    FIELD (CL_DEVICE_HOST_UNIFIED_MEMORY, info->unified_memory),
    FIELD (CL_DEVICE_MAX_WORK_GROUP_SIZE, info->max_group_size),
    FIELD (CL_DEVICE_LOCAL_MEM_SIZE, info->local_bytes),
    FIELD (CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_allocation),
  };
#undef FIELD

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
    if (!clf_check (clGetDeviceInfo (id, fields[i].name, fields[i].size,
                        fields[i].value, NULL),
            "query a device", error))
      return FALSE;
  }
  g_strstrip (info->name);
  info->id = id;
  info->is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  info->is_cpu = !info->is_gpu && (type & CL_DEVICE_TYPE_CPU);
  return TRUE;
}

static GArray *
enumerate (GError **error)
{
  /* Drivers initialise on the first of these calls, and not all lock that. */
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GArray)
      devices = g_array_new (FALSE, FALSE, sizeof (ClfDeviceInfo));
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint n_platforms = 0;

  const cl_int status =
      clGetPlatformIDs (MAX_PLATFORMS, platforms, &n_platforms);
  if (status != CL_PLATFORM_NOT_FOUND_KHR &&
      !clf_check (status, "list the OpenCL drivers", error))
    return NULL;

  for (guint p = 0; p < MIN (n_platforms, MAX_PLATFORMS); p++) {
    cl_device_id ids[MAX_PLATFORM_DEVICES];
    cl_uint n_ids = 0;

    /* A driver without its hardware must not hide the others. */
    if (clGetDeviceIDs (platforms[p], CL_DEVICE_TYPE_ALL, MAX_PLATFORM_DEVICES,
            ids, &n_ids) != CL_SUCCESS)
      continue;
    for (guint d = 0; d < MIN (n_ids, MAX_PLATFORM_DEVICES); d++) {
      ClfDeviceInfo info = { .index = devices->len };
      if (!query (ids[d], &info, error))
        return NULL;
      g_array_append_val (devices, info);
    }
  }

  if (devices->len == 0) {
    g_set_error_literal (error, CLF_ERROR, CLF_ERROR_NO_DEVICE,
        "No OpenCL device found. Install your GPU's OpenCL driver "
        "(nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd), or "
        "pocl-opencl-icd to run on the CPU");
    return NULL;
  }
  return g_steal_pointer (&devices);
}

static gchar *
format_list (const GArray *devices)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < devices->len; i++) {
    const ClfDeviceInfo *info = &g_array_index (devices, ClfDeviceInfo, i);
    const gchar *other_kind = info->is_cpu ? "cpu" : "accelerator";
    g_string_append_printf (text, "%s%u: %s (%s)", i ? "\n" : "", i, info->name,
        info->is_gpu ? "gpu" : other_kind);
  }
  return g_string_free (text, FALSE);
}

gchar *
clf_device_list (GError **error)
{
  g_autoptr (GArray) devices = enumerate (error);

  return devices ? format_list (devices) : NULL;
}

static gboolean
matches (const ClfDeviceInfo *info, const gchar *selector, guint n_devices)
{
  guint64 index;

  if (g_str_equal (selector, "auto"))
    return TRUE;
  if (g_str_equal (selector, "gpu"))
    return info->is_gpu;
  if (g_str_equal (selector, "cpu"))
    return info->is_cpu;
  /* Longer numbers, such as 4090, are parts of names. */
  if (g_ascii_string_to_unsigned (selector, 10, 0, MAX (n_devices, 99), &index,
          NULL))
    return index == info->index;

  g_autofree gchar *name = g_ascii_strdown (info->name, -1);
  return strstr (name, selector) != NULL;
}

/* Discrete GPUs, then integrated ones, then the rest; the larger first. */
static guint64
merit (const ClfDeviceInfo *info)
{
  const guint64 tier = info->is_gpu ? 1 + !info->unified_memory : 0;

  return (tier << 48) + (guint64) info->compute_units * info->clock_mhz;
}

static gchar *
normalise (const gchar *selector)
{
  gchar *text = g_strstrip (g_ascii_strdown (selector ? selector : "", -1));

  if (*text)
    return text;
  g_free (text);
  return g_strdup ("auto");
}

gboolean
clf_discover (const gchar *selector, ClfDeviceInfo *info, GError **error)
{
  g_autoptr (GArray) devices = enumerate (error);
  g_autofree gchar *wanted = normalise (selector);
  ClfDeviceInfo best = { 0 };

  if (!devices)
    return FALSE;
  if (g_str_equal (wanted, "auto")) {
    g_free (wanted);
    wanted = normalise (g_getenv ("GST_CLFILTERS_DEVICE"));
  }

  for (guint i = 0; i < devices->len; i++) {
    const ClfDeviceInfo *candidate = &g_array_index (devices, ClfDeviceInfo, i);
    if (matches (candidate, wanted, devices->len) &&
        (!best.id || merit (candidate) > merit (&best)))
      best = *candidate;
  }
  if (!best.id) {
    g_autofree gchar *list = format_list (devices);
    g_set_error (error, CLF_ERROR, CLF_ERROR_NO_DEVICE,
        "No OpenCL device matches \"%s\". The devices are:\n%s", wanted, list);
    return FALSE;
  }
  *info = best;
  return TRUE;
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "opencl/discovery.h"

#include <CL/cl_ext.h>
#include <string.h>

#define MAX_PLATFORMS 16
#define MAX_PLATFORM_DEVICES 64

typedef struct {
  const gchar *prefix; /* of the platform's name */
  ClfDriverFamily family;
  const gchar *advice; /* for when the driver offers no device */
} KnownDriver;

static const KnownDriver known_drivers[] = {
  { "NVIDIA CUDA", CLF_DRIVER_NVIDIA,
      "Check that nvidia-smi lists a card and that CUDA_VISIBLE_DEVICES does "
      "not hide it." },
  { "Portable Computing Language", CLF_DRIVER_POCL,
      "It needs a cache directory that it can write to: set HOME or "
      "POCL_CACHE_DIR to one." },
  { "Intel", CLF_DRIVER_INTEL,
      "For a GPU, check that this user may open /dev/dri/renderD*." },
  { "rusticl", CLF_DRIVER_RUSTICL,
      "Set RUSTICL_ENABLE to the Mesa driver of your GPU, such as radeonsi, "
      "iris, panfrost or v3d." },
  { "", CLF_DRIVER_OTHER, "It has not found hardware that it supports." },
};

typedef struct {
  gchar name[128], version[256];
  const KnownDriver *known;
} Platform;

static Platform
query_platform (cl_platform_id id)
{
  Platform platform = { "An unnamed driver", "", known_drivers };

  clGetPlatformInfo (id, CL_PLATFORM_NAME, sizeof (platform.name),
      platform.name, NULL);
  clGetPlatformInfo (id, CL_PLATFORM_VERSION, sizeof (platform.version),
      platform.version, NULL);
  while (!g_str_has_prefix (platform.name, platform.known->prefix))
    platform.known++;
  return platform;
}

/* These answers only decide whether a device is usable, and how it is named. */
typedef struct {
  cl_device_type type;
  gchar driver_version[128], language[128];
  cl_bool available, has_compiler, little_endian;
} Extras;

static cl_int
query_fields (ClfDeviceInfo *info, Extras *extras)
{
#define FIELD(name, field) \
  { \
    name, sizeof (field), &(field) \
  }
  const struct {
    cl_device_info name;
    gsize size;
    gpointer value;
  } fields[] = {
    FIELD (CL_DEVICE_NAME, info->name),
    FIELD (CL_DEVICE_TYPE, extras->type),
    FIELD (CL_DRIVER_VERSION, extras->driver_version),
    FIELD (CL_DEVICE_OPENCL_C_VERSION, extras->language),
    FIELD (CL_DEVICE_AVAILABLE, extras->available),
    FIELD (CL_DEVICE_COMPILER_AVAILABLE, extras->has_compiler),
    FIELD (CL_DEVICE_ENDIAN_LITTLE, extras->little_endian),
    FIELD (CL_DEVICE_VENDOR_ID, info->vendor_id),
    FIELD (CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units),
    FIELD (CL_DEVICE_MAX_CLOCK_FREQUENCY, info->clock_mhz),
    FIELD (CL_DEVICE_HOST_UNIFIED_MEMORY, info->unified_memory),
    FIELD (CL_DEVICE_SINGLE_FP_CONFIG, info->float_support),
    FIELD (CL_DEVICE_MAX_WORK_GROUP_SIZE, info->max_group_size),
    FIELD (CL_DEVICE_LOCAL_MEM_SIZE, info->local_bytes),
    FIELD (CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_allocation),
  };
#undef FIELD
  cl_int status = CL_SUCCESS;

  for (guint i = 0; i < G_N_ELEMENTS (fields) && status == CL_SUCCESS; i++)
    status = clGetDeviceInfo (info->id, fields[i].name, fields[i].size,
        fields[i].value, NULL);
  if (status == CL_SUCCESS && info->family == CLF_DRIVER_NVIDIA)
    status = clGetDeviceInfo (info->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
        sizeof (cl_uint), &info->compute_capability, NULL);
  if (status == CL_SUCCESS && info->family == CLF_DRIVER_NVIDIA)
    status = clGetDeviceInfo (info->id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
        sizeof (cl_uint), &info->compute_capability_minor, NULL);
  return status;
}

static void
query_extensions (ClfDeviceInfo *info)
{
  gchar names[16384] = "";
  guint8 uuid[CL_UUID_SIZE_KHR];

  clGetDeviceInfo (info->id, CL_DEVICE_EXTENSIONS, sizeof (names), names, NULL);
  info->imports_opaque_fd =
      strstr (names, "cl_khr_external_memory_opaque_fd") != NULL;
  if (!strstr (names, "cl_khr_device_uuid") ||
      clGetDeviceInfo (info->id, CL_DEVICE_UUID_KHR, sizeof (uuid), uuid,
          NULL) != CL_SUCCESS)
    return;

  gchar *end = info->uuid;
  for (guint i = 0; i < sizeof (uuid); i++)
    end += g_snprintf (end, 4,
        i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
}

/* Each driver means something else by a compute unit, and no standard query
 * tells its size. A query that a driver does not know leaves the default. */
static cl_uint
query_lanes_per_unit (const ClfDeviceInfo *info)
{
  /* NVIDIA counts multiprocessors, which are half as wide in Volta and Turing.
   */
  if (info->family == CLF_DRIVER_NVIDIA)
    return info->compute_capability == 7 ? 64 : 128;

  /* Intel counts execution units, which are as wide as the smallest sub-group.
   */
  if (info->family == CLF_DRIVER_INTEL) {
    size_t sub_group_sizes[8] = { 8 };
    clGetDeviceInfo (info->id, CL_DEVICE_SUB_GROUP_SIZES_INTEL,
        sizeof (sub_group_sizes), sub_group_sizes, NULL);
    return sub_group_sizes[0];
  }

  /* AMD's own driver counts pairs of units from RDNA on, and answers these two
   * queries. Mesa counts single ones, which have 64 lanes. That size also has
   * to do for all other GPUs. */
  cl_uint simds = 4;
  cl_uint simd_width = 16;
  clGetDeviceInfo (info->id, CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD,
      sizeof (simds), &simds, NULL);
  clGetDeviceInfo (info->id, CL_DEVICE_SIMD_WIDTH_AMD, sizeof (simd_width),
      &simd_width, NULL);
  return simds * simd_width;
}

static gchar *
find_problem (cl_int status, Extras *extras)
{
  if (status != CL_SUCCESS)
    return g_strdup_printf ("its driver failed a query (OpenCL error %d)",
        status);
  if (strverscmp (extras->language, "OpenCL C 1.2") < 0)
    return g_strdup_printf ("it has %s, and the filters need 1.2",
        g_strstrip (extras->language));
  if (!extras->available)
    return g_strdup ("its driver says that it is not available");
  if (!extras->has_compiler)
    return g_strdup ("its driver has no compiler");
  return g_strdup (extras->little_endian ? "" : "it is big-endian");
}

static ClfDeviceInfo
query_device (cl_device_id id, const Platform *platform)
{
  ClfDeviceInfo info = {
    .id = id, .name = "An unnamed device", .family = platform->known->family
  };
  Extras extras = { 0 };
  g_autofree gchar *problem =
      find_problem (query_fields (&info, &extras), &extras);

  query_extensions (&info);
  g_strstrip (info.name);
  g_strlcpy (info.problem, problem, sizeof (info.problem));
  g_snprintf (info.driver, sizeof (info.driver), "%s %s (%s)", platform->name,
      extras.driver_version, platform->version);
  info.is_gpu = (extras.type & CL_DEVICE_TYPE_GPU) != 0;
  info.is_cpu = !info.is_gpu && (extras.type & CL_DEVICE_TYPE_CPU);
  info.lanes_per_unit = info.is_gpu ? query_lanes_per_unit (&info) : 1;
  return info;
}

static void
add_devices (GArray *devices, cl_platform_id platform_id, GString *notes)
{
  const Platform platform = query_platform (platform_id);
  cl_device_id ids[MAX_PLATFORM_DEVICES];
  cl_uint n_ids = 0;
  const cl_int status = clGetDeviceIDs (platform_id, CL_DEVICE_TYPE_ALL,
      MAX_PLATFORM_DEVICES, ids, &n_ids);

  if (status != CL_SUCCESS || n_ids == 0) {
    g_string_append_printf (notes,
        "\nThe driver \"%s\" is installed, but offers no device (OpenCL error "
        "%d). %s",
        platform.name, status, platform.known->advice);
    return;
  }
  for (guint i = 0; i < MIN (n_ids, MAX_PLATFORM_DEVICES); i++) {
    ClfDeviceInfo info = query_device (ids[i], &platform);
    info.platform = platform_id;
    info.index = devices->len;
    g_array_append_val (devices, info);
  }
}

GArray *
clf_discover (GString *notes, GError **error)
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

  for (guint i = 0; i < MIN (n_platforms, MAX_PLATFORMS); i++)
    add_devices (devices, platforms[i], notes);
  if (devices->len > 0)
    return g_steal_pointer (&devices);

  g_set_error (error, CLF_ERROR, CLF_ERROR_NO_DEVICE,
      "No OpenCL device found.%s",
      n_platforms ? notes->str
                  : " No driver is installed, or none could be loaded. Install "
                    "your GPU's (nvidia-opencl-icd, intel-opencl-icd or "
                    "mesa-opencl-icd), or pocl-opencl-icd to run on the CPU");
  return NULL;
}

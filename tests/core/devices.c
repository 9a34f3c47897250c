/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Listing and choosing devices, and what users are told when there is none. */

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "child.h"
#include "clfilters.h"
#include "opencl/capabilities.h"
#include "opencl/selection.h"

/* The second of these has more threads, so "auto" takes it. */
#define TWO_DEVICES "basic pthread"

static gboolean
skip_without_pocl (void)
{
  g_autoptr (GPtrArray) devices = clf_device_enumerate (NULL);
  const ClfDeviceDescription *first = devices->pdata[0];

  if (devices->len == 1 &&
      strstr (first->driver, "Portable Computing Language"))
    return FALSE;
  g_test_skip ("This needs PoCL as the only driver");
  return TRUE;
}

/* The step is what the error has to mention. */
static void
test_errors_name_the_cause (void)
{
  if (child_step ()) {
    g_autoptr (GError) error = NULL;
    g_assert_null (clf_device_open ("auto", &error));
    g_assert_error (error, CLF_ERROR, CLF_ERROR_NO_DEVICE);
    if (!strstr (error->message, child_step ()))
      g_error ("The error is: %s", error->message);
    /* Only a user without a driver is told to install one. */
    g_assert_cmpint (strstr (error->message, "Install") != NULL, ==,
        g_str_has_prefix (child_step (), "Install"));
    return;
  }
  if (skip_without_pocl ())
    return;

  child_run ("OpenCL C 1.1, and the filters need 1.2", "opencl-1.1");
  child_run ("failed a query", "fails-query");
  child_setenv ("HOME", "/dev/null/missing", "XDG_CACHE_HOME", NULL,
      "POCL_CACHE_DIR", NULL, NULL);
  child_run ("set HOME", NULL);
  child_setenv ("OCL_ICD_VENDORS", "/dev/null/missing/", NULL);
  child_run ("Install", NULL);
}

/* Makes the device that "auto" takes the faulty one. */
static void
choose_faulty_device (void)
{
  child_setenv ("POCL_DEVICES", TWO_DEVICES, NULL);
  child_setenv ("BAD_DRIVER_DEVICE", "pthread", NULL);
}

static void
test_bad_device_hides_no_other (void)
{
  if (child_step ()) {
    g_autoptr (GPtrArray) devices = clf_device_enumerate (NULL);
    g_autoptr (ClfDevice) device = clf_device_open (NULL, NULL);
    g_assert_cmpuint (devices->len, ==, 2);

    const guint index = clf_device_get_index (device);
    const ClfDeviceDescription *good = devices->pdata[index];
    const ClfDeviceDescription *bad = devices->pdata[!index];
    g_assert_cmpuint (good->index, ==, index);
    g_assert_cmpint (good->kind, ==, CLF_DEVICE_CPU);
    g_assert_cmpstr (good->name, ==, clf_device_get_name (device));
    g_assert_null (good->problem);
    g_assert_nonnull (bad->problem);
  } else if (!skip_without_pocl ()) {
    choose_faulty_device ();
    child_run ("", "opencl-1.1");
    child_run ("", "fails-query");
  }
}

static gboolean
copies_on_auto (GError **error)
{
  g_autoptr (ClfDevice) device = clf_device_open ("auto", NULL);
  g_autoptr (ClfStream) stream = clf_stream_new (device);
  guint8 samples[2] = { 7, 0 };
  const ClfFrame src = { .data = samples,
    .size = 1,
    .n_planes = 1,
    .planes = { { .width = 1, .height = 1 } } };
  ClfFrame dst = src;

  dst.data = samples + 1;
  return clf_copy (stream, &src, &dst, error) && samples[1] == 7;
}

static void
test_auto_moves_on (void)
{
  if (child_step ()) {
    g_autoptr (GError) error = NULL;
    g_assert_false (copies_on_auto (&error));
    g_assert_error (error, CLF_ERROR, CLF_ERROR_DRIVER);
    g_assert_true (copies_on_auto (NULL));
  } else if (!skip_without_pocl ()) {
    choose_faulty_device ();
    child_run ("", "crash");
  }
}

static cpu_set_t
cores_of (pid_t thread)
{
  cpu_set_t cores;

  g_assert_no_errno (sched_getaffinity (thread, sizeof (cores), &cores));
  return cores;
}

/* The child has two of PoCL's threads. In the step "confined" it has given up
 * its first core, as under taskset. In "declined" the user has asked for no
 * pinning. */
static void
test_threads_are_spread (void)
{
  cpu_set_t allowed = cores_of (0);

  if (!child_step ()) {
    if (CPU_COUNT (&allowed) < 2) {
      g_test_skip ("This needs two cores");
    } else if (!skip_without_pocl ()) {
      child_setenv ("POCL_MAX_PTHREAD_COUNT", "2", "POCL_CPU_MAX_CU_COUNT", "2",
          "POCL_AFFINITY", NULL, NULL);
      child_run ("free", NULL);
      child_run ("confined", NULL);
      child_setenv ("POCL_AFFINITY", "0", NULL);
      child_run ("declined", NULL);
    }
    return;
  }

  if (g_str_equal (child_step (), "confined")) {
    guint first = 0;
    while (!CPU_ISSET (first, &allowed))
      first++;
    CPU_CLR (first, &allowed);
    g_assert_no_errno (sched_setaffinity (0, sizeof (allowed), &allowed));
  }
  g_autoptr (ClfDevice) device = clf_device_open ("auto", NULL);
  g_assert_true (copies_on_auto (NULL));

  g_autoptr (GDir) threads = g_dir_open ("/proc/self/task", 0, NULL);
  cpu_set_t left = allowed;
  guint n_pinned = 0;
  for (const gchar *name; (name = g_dir_read_name (threads));) {
    cpu_set_t cores;
    /* The thread that waited for the build may have ended by now. */
    if (sched_getaffinity ((pid_t) strtol (name, NULL, 10), sizeof (cores),
            &cores) == 0 &&
        !CPU_EQUAL (&cores, &allowed)) {
      CPU_XOR (&left, &left, &cores);
      n_pinned++;
    }
  }

  /* Between them, the two have each allowed core once, and no other. */
  const cpu_set_t own = cores_of (0);
  const gboolean can_spread = CPU_COUNT (&allowed) > 1 &&
      !g_str_equal (child_step (), "declined");
  g_assert_true (CPU_EQUAL (&own, &allowed));
  g_assert_cmpuint (n_pinned, ==, can_spread ? 2 : 0);
  g_assert_cmpint (CPU_COUNT (&left), ==,
      can_spread ? 0 : CPU_COUNT (&allowed));
}

/* What a driver says of one device. The figures below are from the output of
 * clinfo, clpeak and the like, as the devices' owners have published it. */
typedef struct {
  const gchar *platform, *name;
  cl_uint units, mhz;
  cl_bool unified;
  /* A driver does not know the queries whose answers are 0 here. */
  cl_uint capability, simds, simd_width;
  size_t smallest_sub_group;
} Report;

#define NVIDIA "NVIDIA CUDA"
#define ROCM "AMD Accelerated Parallel Processing"
#define INTEL "Intel(R) OpenCL Graphics"
#define MESA "rusticl"
#define POCL "Portable Computing Language"

/* clang-format off */
static const Report reports[] = {
  { NVIDIA, "RTX 3090", 82, 1695, .capability = 8 },
  { NVIDIA, "RTX 2080 Ti", 68, 1755, .capability = 7 },
  { NVIDIA, "MX130", 3, 1189, .capability = 5 },
  { ROCM, "RX 7900 XTX", 48, 2304, .simds = 4, .simd_width = 32 },
  { ROCM, "RX 6600 XT", 16, 2900, .simds = 4, .simd_width = 32 },
  { ROCM, "Vega Frontier", 64, 1600, .simds = 4, .simd_width = 16 },
  { ROCM, "Ryzen 2500U", 11, 1100, CL_TRUE, .simds = 4, .simd_width = 16 },
  /* This is a Ryzen's GPU, which older drivers call discrete. */
  { ROCM, "gfx1103", 4, 2599, CL_FALSE, .simds = 4, .simd_width = 32 },
  { INTEL, "Arc B580", 160, 2850, .smallest_sub_group = 16 },
  { INTEL, "Arc A750", 448, 2400, .smallest_sub_group = 8 },
  { INTEL, "Arc A380", 128, 2450, .smallest_sub_group = 8 },
  { INTEL, "Core Ultra 285H", 128, 2350, CL_TRUE, .smallest_sub_group = 8 },
  { INTEL, "Iris Xe", 96, 1300, CL_TRUE, .smallest_sub_group = 8 },
  { INTEL, "Graphics [0x4c8a]", 32, 0, CL_TRUE, .smallest_sub_group = 8 },
  /* These figures are from Clover, which asks the same driver as Rusticl. */
  { MESA, "RX 5500 XT", 22, 1900 },
  { MESA, "Mali-G52", 2, 800, CL_TRUE },
  { POCL, "Ryzen 7 2700", 16, 3200, CL_TRUE },
};
/* clang-format on */

/* While these are set, the four functions below stand in for the drivers of a
 * machine with these two devices. A report is its own platform and device. */
static const Report *machine[2];

#define REAL(name) ((__typeof__ (&(name))) dlsym (RTLD_NEXT, #name))

cl_int
clGetPlatformIDs (cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
  if (!machine[0])
    return REAL (clGetPlatformIDs) (room, platforms, count);
  memcpy (platforms, machine, sizeof (machine));
  *count = G_N_ELEMENTS (machine);
  return CL_SUCCESS;
}

cl_int
clGetPlatformInfo (cl_platform_id platform, cl_platform_info what, size_t size,
    void *value, size_t *used)
{
  if (!machine[0])
    return REAL (clGetPlatformInfo) (platform, what, size, value, used);
  g_strlcpy (value, ((const Report *) platform)->platform, size);
  return CL_SUCCESS;
}

cl_int
clGetDeviceIDs (cl_platform_id platform, cl_device_type type, cl_uint room,
    cl_device_id *devices, cl_uint *count)
{
  if (!machine[0])
    return REAL (clGetDeviceIDs) (platform, type, room, devices, count);
  devices[0] = (cl_device_id) platform;
  *count = 1;
  return CL_SUCCESS;
}

static cl_int
answer (guint64 number, size_t size, void *value)
{
  if (size == sizeof (cl_uint))
    *(cl_uint *) value = number;
  else
    *(cl_ulong *) value = number;
  return CL_SUCCESS;
}

static cl_int
answer_if_known (guint64 number, size_t size, void *value)
{
  return number ? answer (number, size, value) : CL_INVALID_VALUE;
}

cl_int
clGetDeviceInfo (cl_device_id device, cl_device_info what, size_t size,
    void *value, size_t *used)
{
  const Report *report = (const Report *) device;

  if (!machine[0])
    return REAL (clGetDeviceInfo) (device, what, size, value, used);

  switch (what) {
    case CL_DEVICE_NAME:
      g_strlcpy (value, report->name, size);
      return CL_SUCCESS;
    case CL_DEVICE_OPENCL_C_VERSION:
      g_strlcpy (value, "OpenCL C 1.2", size);
      return CL_SUCCESS;
    case CL_DEVICE_TYPE:
      return answer (g_str_equal (report->platform, POCL) ? CL_DEVICE_TYPE_CPU
                                                          : CL_DEVICE_TYPE_GPU,
          size, value);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
      return answer (CL_TRUE, size, value);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return answer (report->units, size, value);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return answer (report->mhz, size, value);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return answer (report->unified, size, value);
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
      return answer_if_known (report->capability, size, value);
    case CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD:
      return answer_if_known (report->simds, size, value);
    case CL_DEVICE_SIMD_WIDTH_AMD:
      return answer_if_known (report->simd_width, size, value);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return answer_if_known (report->smallest_sub_group, size, value);
    default:
      memset (value, 0, size);
      return CL_SUCCESS;
  }
}

static const Report *
report_named (const gchar *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (reports); i++) {
    if (g_str_equal (reports[i].name, name))
      return &reports[i];
  }
  g_assert_not_reached ();
}

/* The flag must never give a GPU an instruction that it lacks. */
static void
test_architecture_only_falls (void)
{
  static const struct {
    guint major, minor;
    const gchar *flags;
    guint sm, paired_depth;
  } cases[] = {
    { 9, 0, "", 90, 16 },
    { 12, 0, "", 120, 16 },
    { 8, 9, "", 89, 14 },
    { 7, 5, "", 75, 0 },
    { 9, 0, "SM=86", 86, 14 },
    { 9, 0, "general,sm=61", 61, 0 },
    { 8, 6, "sm=90", 86, 14 },
    { 9, 0, "portable,sm=86", 0, 0 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    ClfCapabilities capabilities =
        clf_capabilities_choose (&(ClfDeviceInfo){ .family = CLF_DRIVER_NVIDIA,
            .compute_capability = cases[i].major,
            .compute_capability_minor = cases[i].minor,
            .max_group_size = 1024 });

    g_assert_true (clf_capabilities_impose (&capabilities, cases[i].flags));
    g_assert_false (clf_capabilities_impose (&capabilities, "sm=8.6"));
    g_assert_cmpuint (capabilities.sm, ==, cases[i].sm);
    g_assert_cmpuint (capabilities.paired_depth, ==, cases[i].paired_depth);
  }
}

static void
test_auto_takes_the_faster (void)
{
  /* The first of each pair is the one to take. */
  static const gchar *const pairs[][2] = {
    /* The slower card has more compute units times clock. */
    { "RTX 3090", "Arc A750" },
    { "RTX 2080 Ti", "Arc A380" },
    { "RX 7900 XTX", "Arc A750" },
    { "RX 7900 XTX", "RTX 2080 Ti" },
    { "RX 6600 XT", "Arc A380" },
    /* A unit's width differs between the generations of one vendor. */
    { "RX 7900 XTX", "Vega Frontier" },
    { "Arc B580", "RX 6600 XT" },
    /* A card beats an integrated GPU, whatever its driver calls that. */
    { "RX 5500 XT", "Core Ultra 285H" },
    { "RX 5500 XT", "gfx1103" },
    { "Arc A380", "gfx1103" },
    { "MX130", "Graphics [0x4c8a]" },
    { "RX 6600 XT", "Ryzen 2500U" },
    /* A large integrated GPU beats a small card. */
    { "Core Ultra 285H", "MX130" },
    { "Iris Xe", "Graphics [0x4c8a]" },
    /* Any GPU comes before a CPU. */
    { "Graphics [0x4c8a]", "Ryzen 7 2700" },
    { "Mali-G52", "Ryzen 7 2700" },
  };

  if (!child_step ()) {
    child_setenv ("GST_CLFILTERS_DEVICE", NULL, NULL);
    child_run ("", NULL);
    return;
  }
  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++) {
    for (guint first = 0; first < 2; first++) {
      ClfDeviceInfo chosen;

      machine[0] = report_named (pairs[i][first]);
      machine[1] = report_named (pairs[i][!first]);
      g_assert_true (clf_select_device ("auto", &chosen, NULL));
      g_assert_cmpstr (chosen.name, ==, pairs[i][0]);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test_with_children ("/devices/errors", test_errors_name_the_cause);
  add_test_with_children ("/devices/bad-one", test_bad_device_hides_no_other);
  add_test_with_children ("/devices/auto-moves-on", test_auto_moves_on);
  add_test_with_children ("/devices/auto-takes-the-faster",
      test_auto_takes_the_faster);
  g_test_add_func ("/devices/architecture", test_architecture_only_falls);
  add_test_with_children ("/devices/threads", test_threads_are_spread);
  return g_test_run ();
}

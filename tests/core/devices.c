/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Listing and choosing devices, and what users are told when there is none. */

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "child.h"
#include "clfilters.h"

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

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test_with_children ("/devices/errors", test_errors_name_the_cause);
  add_test_with_children ("/devices/bad-one", test_bad_device_hides_no_other);
  add_test_with_children ("/devices/auto-moves-on", test_auto_moves_on);
  add_test_with_children ("/devices/threads", test_threads_are_spread);
  return g_test_run ();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tests the caches of programs and of failed builds. Each test runs its steps
 * in new processes; see child.h. */

#include <glib/gstdio.h>
#include <unistd.h>
#include <utime.h>

#include "program/disk-cache.h"
#include "runtime/stream.h"
#include "user.h"

/* The step is what the error has to mention, or empty if the copy works. Where
 * the driver has been mended, only the cache can know of its fault. */
static void
test_failure_is_remembered (void)
{
  if (!child_step ()) {
    /* Another program may be filling the GPU. */
    child_run ("out of resources", "refuses-launches");
    g_assert_cmpuint (age_failures (0), ==, 0);

    child_run ("This compiler is broken", "reject");
    age_failures (23);
    child_run ("This compiler is broken", NULL);
    child_run ("remembered", NULL);
    child_run ("", "upgraded");
    child_run_a_day_later ("", NULL);
  } else if (*child_step ()) {
    g_auto (User) user = user_new (NULL);
    g_assert_false (user_run (&user, "copy"));
    g_assert_error (user.error, CLF_ERROR, CLF_ERROR_DRIVER);
    assert_mentions (user.error->message, child_step ());
  } else {
    child_copies ();
  }
}

/* A compiler that crashes shows that nothing is compiled. */
static void
test_warm_start (void)
{
  if (child_copies ())
    return;
  child_run ("", NULL);
  child_setenv ("POCL_KERNEL_CACHE", "0", NULL);
  child_run ("", "crash");
  child_setenv ("POCL_KERNEL_CACHE", NULL, NULL);
  child_run ("", "refuses-binaries");
  assert_cache_holds (1);
  child_run ("", "upgraded");
  assert_cache_holds (2);
}

static void
test_damaged_cache (void)
{
  if (child_copies ())
    return;
  child_run ("", NULL);

  g_autoptr (GPtrArray) files = cache_files ();
  g_autofree gchar *bytes = NULL;
  gsize size;
  g_assert_true (g_file_get_contents (files->pdata[0], &bytes, &size, NULL));
  bytes[size / 2] ^= 1;

  const gsize lengths[] = { size, size / 3, 0 };
  for (guint i = 0; i < G_N_ELEMENTS (lengths); i++) {
    g_assert_true (g_file_set_contents (files->pdata[0], bytes,
        (gssize) lengths[i], NULL));
    child_run ("", NULL);
    /* The entry has been replaced with a good one. */
    child_run ("", "crash");
  }
}

static void
test_unwritable_cache (void)
{
  if (child_copies ())
    return;
  g_assert_true (g_file_set_contents (child_cache_directory (), "", 0, NULL));
  child_run ("", NULL);
}

static void
test_disk_cache_is_bounded (void)
{
  if (child_copies ())
    return;

  g_autofree gchar *old =
      g_build_filename (child_cache_directory (), "old", NULL);
  g_mkdir (child_cache_directory (), 0700);
  g_assert_true (g_file_set_contents (old, "", 0, NULL));
  g_assert_no_errno (truncate (old, CLF_MAX_DISK_CACHE_BYTES));
  g_assert_no_errno (g_utime (old, &(struct utimbuf){ 1, 1 }));
  child_run ("", NULL);
  g_assert_false (g_file_test (old, G_FILE_TEST_EXISTS));
  assert_cache_holds (1);
}

static void
test_memory_cache_is_bounded (void)
{
  static const ClfSourceKind kind;
  ClfSource source = { &kind };
  ClfProgramCache cache = { 0 };
  ClfProgram *program;

  clf_source_define (&source, "N", 0);
  const ClfSource busy = source;
  clf_program_cache_add (&cache, &busy, NULL);
  for (guint i = 1; i < 3 * CLF_MAX_CACHED_PROGRAMS; i++) {
    source.defines[0].value = i;
    clf_program_cache_add (&cache, &source, NULL);
    g_assert_true (clf_program_cache_find (&cache, &busy, &program));
  }
  g_assert_cmpuint (cache.entries.length, ==, CLF_MAX_CACHED_PROGRAMS);
  clf_program_cache_clear (&cache);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test_with_children ("/cache/failures", test_failure_is_remembered);
  add_test_with_children ("/cache/warm-start", test_warm_start);
  add_test_with_children ("/cache/damaged", test_damaged_cache);
  add_test_with_children ("/cache/unwritable", test_unwritable_cache);
  add_test_with_children ("/cache/disk-is-bounded", test_disk_cache_is_bounded);
  g_test_add_func ("/cache/memory-is-bounded", test_memory_cache_is_bounded);
  return g_test_run ();
}

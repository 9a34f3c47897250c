/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "child.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#define DEADLINE (120 * G_TIME_SPAN_SECOND)

static gchar *cache_directory;

void
child_setenv (const gchar *name, ...)
{
  va_list args;

  va_start (args, name);
  for (; name; name = va_arg (args, const gchar *)) {
    const gchar *value = va_arg (args, const gchar *);
    if (value)
      g_setenv (name, value, TRUE);
    else
      g_unsetenv (name);
  }
  va_end (args);
}

void
child_run (const gchar *step, const gchar *fault)
{
  child_setenv ("CLFILTERS_TEST_STEP", step, "BAD_DRIVER", fault, NULL);
  g_test_trap_subprocess (NULL, DEADLINE, G_TEST_SUBPROCESS_INHERIT_STDERR);
  g_test_trap_assert_passed ();
}

const gchar *
child_step (void)
{
  return g_test_subprocess () ? g_getenv ("CLFILTERS_TEST_STEP") : NULL;
}

const gchar *
child_cache_directory (void)
{
  return cache_directory;
}

static int
remove_file (const char *path, const struct stat *status, int type,
    struct FTW *place)
{
  return remove (path);
}

static void
run_with_children (gconstpointer test)
{
  if (g_test_subprocess ()) {
    ((GTestFunc) test) ();
    return;
  }

  g_auto (GStrv) before = g_get_environ ();
  g_autofree gchar *home = g_dir_make_tmp ("clfilters-XXXXXX", NULL);
  /* PoCL keeps its own cache where it was, which saves most of the time. */
  g_autofree gchar *pocl =
      g_build_filename (g_get_user_cache_dir (), "pocl", "kcache", NULL);

  cache_directory = g_build_filename (home, "gst-clfilters", NULL);
  child_setenv ("XDG_CACHE_HOME", home, "POCL_CACHE_DIR", pocl, "LD_PRELOAD",
      g_getenv ("CLFILTERS_TEST_BAD_DRIVER"), NULL);
  ((GTestFunc) test) ();

  nftw (home, remove_file, 8, FTW_DEPTH | FTW_PHYS);
  g_clear_pointer (&cache_directory, g_free);
  clearenv ();
  for (gchar **entry = before; *entry; entry++) {
    g_auto (GStrv) pair = g_strsplit (*entry, "=", 2);
    g_setenv (pair[0], pair[1], TRUE);
  }
}

void
add_test_with_children (const gchar *path, GTestFunc test)
{
  g_test_add_data_func (path, (gconstpointer) test, run_with_children);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tests how the helper process is started, and the ways in which it can end.
 * Each test runs its steps in new processes; see child.h. */

#include <glib/gstdio.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/stream.h"
#include "user.h"

/* One mishap says nothing about the compiler, so it costs no speed. */
static void
test_one_mishap (void)
{
  static const gchar *const faults[] = { "alarm", "killed", "hung-up", "crash",
    "damaged-binary" };

  if (child_copies ())
    return;

  g_autofree gchar *struck =
      g_strconcat (child_cache_directory (), "-struck", NULL);
  child_setenv ("BAD_DRIVER_ONCE", struck, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (faults); i++) {
    child_run ("", faults[i]);

    g_autoptr (GPtrArray) files = cache_files ();
    g_assert_no_errno (g_unlink (files->pdata[0]));
    g_assert_no_errno (g_unlink (struck));
  }
}

/* A shortage says nothing about the compiler, and it may pass. The step is what
 * the error has to mention. */
static void
test_shortages (void)
{
  if (!child_step ()) {
    child_run ("disk is full", "full-disk");
    child_run ("disk is full", "full-disk-in-log");
    child_run ("out of memory", "memory-limit");
    child_run ("is full", "silent-full-disk");
    child_run ("memory limit", "crash");
    child_run ("File size limit", "file-size-limit");
    child_run ("Hangup", "hung-up");
    child_run ("out of memory", "out-of-memory");
    g_assert_cmpuint (age_failures (0), ==, 0);
    child_run ("lack of memory", "killed");
    return;
  }

  /* The limit is high enough for the sanitisers. */
  if (g_str_equal (child_step (), "memory limit"))
    g_assert_no_errno (setrlimit (RLIMIT_DATA,
        &(struct rlimit){ RLIM_INFINITY / 2, RLIM_INFINITY }));

  g_auto (User) user = user_new (NULL);
  g_assert_false (user_run (&user, "copy"));
  g_assert_error (user.error, CLF_ERROR, CLF_ERROR_OPENCL);
  assert_mentions (user.error->message, child_step ());
  if (g_str_equal (g_getenv ("BAD_DRIVER"), "killed")) {
    g_clear_error (&user.error);
    g_unsetenv ("BAD_DRIVER");
    assert_works (&user, "copy", NULL);
  }
}

static gint forks;

static void
count_fork (void)
{
  g_atomic_int_inc (&forks);
}

/* A fork stalls a large application, and runs its libraries' fork handlers. The
 * helper must not keep the application's camera or sockets open, either. The
 * build fails, because a driver that loads a binary may fork by itself. */
static void
test_helper_is_spawned (void)
{
  if (!child_step ()) {
    child_run ("", "reports-descriptor-100");
    return;
  }

  g_auto (User) user = user_new (NULL);
  g_assert_no_errno (dup2 (STDERR_FILENO, 100));
  g_assert_cmpint (pthread_atfork (count_fork, NULL, NULL), ==, 0);
  g_assert_false (user_run (&user, "copy"));
  assert_mentions (user.error->message, "The descriptor is closed");
  g_assert_cmpint (g_atomic_int_get (&forks), ==, 0);
}

static void
test_broken_helper (void)
{
  static const gchar *const helpers[] = { "/no/such/helper", "/bin/false",
    "/bin/echo" };

  if (child_copies ())
    return;
  for (guint i = 0; i < G_N_ELEMENTS (helpers); i++) {
    child_setenv ("CLFILTERS_HELPER", helpers[i], NULL);
    child_run (helpers[i], NULL);

    g_autoptr (GPtrArray) files = cache_files ();
    g_assert_no_errno (g_unlink (files->pdata[0]));
  }
}

static gpointer
copy_until_cancelled (gpointer data)
{
  User *user = data;

  g_assert_false (user_run (user, "copy"));
  g_assert_error (user->error, CLF_ERROR, CLF_ERROR_CANCELLED);
  return NULL;
}

/* The build hangs, so anything that waited for it would miss the deadline. */
static void
test_nothing_waits_for_a_build (void)
{
  if (!child_step ()) {
    child_run ("", "hang");
    return;
  }

  g_auto (User) user = user_new (NULL);
  GThread *thread = g_thread_new (NULL, copy_until_cancelled, &user);
  gint status;

  g_usleep (300 * G_TIME_SPAN_MILLISECOND);
  const pid_t forked = fork ();
  if (forked == 0)
    exit (0);
  g_assert_cmpint (waitpid (forked, &status, 0), ==, forked);
  g_assert_true (WIFEXITED (status));

  clf_stream_set_flushing (user.stream, TRUE);
  g_thread_join (thread);
}

static gpointer
copy_once (gpointer user)
{
  user_run (user, "copy");
  return NULL;
}

/* The step is the number of microseconds that the first build gets. Mesa
 * crashes if exit() meets a thread inside the driver, so the queues are opened
 * first, and the build never ends. */
static void
test_exit_during_a_build (void)
{
  if (!child_step ()) {
    child_setenv ("POCL_KERNEL_CACHE", "0", "XDG_CACHE_HOME", "/dev/null",
        NULL);
    child_run ("0", "hang");
    child_run ("1000", "hang");
    child_run ("200000", "hang");
    return;
  }

  static User user;
  user = user_new (NULL);
  g_assert_true (clf_stream_throttle (user.stream, NULL));
  g_thread_unref (g_thread_new (NULL, copy_once, &user));
  g_usleep (g_ascii_strtoull (child_step (), NULL, 10));
  exit (0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test_with_children ("/helper/broken", test_broken_helper);
  add_test_with_children ("/helper/one-mishap", test_one_mishap);
  add_test_with_children ("/helper/shortages", test_shortages);
  add_test_with_children ("/helper/spawned", test_helper_is_spawned);
  add_test_with_children ("/helper/nothing-waits",
      test_nothing_waits_for_a_build);
  add_test_with_children ("/helper/exit", test_exit_during_a_build);
  return g_test_run ();
}

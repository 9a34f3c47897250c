/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds, their proofs and their caches, on drivers that misbehave. Each test
 * runs its steps in new processes; see child.h. */

#include <glib/gstdio.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include "child.h"
#include "description.h"
#include "program/disk-cache.h"
#include "runtime/stream.h"
#include "variants.h"

/* The filter with the shortest builds that also has specialised programs. */
#define FILTER "minmaxfilter"
#define GENERAL_PROGRAMS 2 /* One filters, and one refines the result. */
#define ONLY_SPECIALISED "#define RX "

typedef struct {
  ClfStream *stream;
  ClfFrame src, dst, expected;
  GPtrArray *warnings;
  GError *error;
} User;

static void
keep_warning (const gchar *message, gpointer warnings)
{
  g_ptr_array_add (warnings, g_strdup (message));
}

static User
user_new (const gchar *flags)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  const Layout *layout = layout_find ("GRAY8");
  User user = { clf_stream_new (test_device ()),
    picture_new (layout, 72, 150, (Packing){ 0 }),
    picture_new (layout, 72, 150, (Packing){ 0 }),
    picture_new (layout, 72, 150, (Packing){ 0 }),
    g_ptr_array_new_with_free_func (g_free) };

  picture_fill (&user.src, PATTERN_RANDOM, rand);
  g_assert_true (impose_flags (user.stream, flags));
  clf_stream_set_warning_func (user.stream, keep_warning, user.warnings);
  return user;
}

static void
user_clear (User *user)
{
  clf_stream_free (user->stream);
  picture_clear (&user->src);
  picture_clear (&user->dst);
  picture_clear (&user->expected);
  g_ptr_array_unref (user->warnings);
  g_clear_error (&user->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (User, user_clear)

/* A call may fail, but one that succeeds has to be right. "copy" is clf_copy(),
 * whose program takes least time to build. */
static gboolean
run (User *user, const gchar *description)
{
  const gboolean copies = g_str_equal (description, "copy");

  memset (user->dst.data, 0, user->dst.size);
  if (copies) {
    if (!clf_copy (user->stream, &user->src, &user->dst, &user->error))
      return FALSE;
  } else {
    const Filter filter = description_filter (description);
    if (!filter_run (&filter, user->stream, &user->src, &user->dst,
            &user->error))
      return FALSE;
    reference_run (&filter, &user->src, &user->expected);
  }

  g_autofree gchar *difference =
      pictures_differ (&user->dst, copies ? &user->src : &user->expected, 0);
  g_assert_cmpstr (difference, ==, NULL);
  return TRUE;
}

#define assert_mentions(text, part) \
  g_assert_cmpstr (strstr (text, part) ? part : text, ==, part)

/* Asserts a right result, and one warning that holds `warning` or else none. */
static void
assert_works (User *user, const gchar *description, const gchar *warning)
{
  run (user, description);
  g_assert_no_error (user->error);
  if (user->warnings->len > 0)
    assert_mentions ((gchar *) user->warnings->pdata[0],
        (warning ? warning : "no warning"));
  g_assert_cmpuint (user->warnings->len, ==, warning != NULL);
}

/* The step is the warning to expect from a copy. */
static gboolean
child_copies (void)
{
  if (!child_step ())
    return FALSE;

  g_auto (User) user = user_new (NULL);
  assert_works (&user, "copy", *child_step () ? child_step () : NULL);
  return TRUE;
}

/* Returns the paths of the remembered failures, or else of the binaries. */
static GPtrArray *
list_cache (gboolean failures)
{
  g_autoptr (GDir) listing = g_dir_open (child_cache_directory (), 0, NULL);
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);

  for (const gchar *name; listing && (name = g_dir_read_name (listing));) {
    if (g_str_has_suffix (name, ".failed") == failures)
      g_ptr_array_add (paths,
          g_build_filename (child_cache_directory (), name, NULL));
  }
  return paths;
}

static GPtrArray *
cache_files (void)
{
  return list_cache (FALSE);
}

static void
assert_cache_holds (guint count)
{
  g_autoptr (GPtrArray) files = cache_files ();

  g_assert_cmpuint (files->len, ==, count);
}

/* Dates the remembered failures back, and returns how many there are. */
static guint
age_failures (time_t hours)
{
  g_autoptr (GPtrArray) files = list_cache (TRUE);
  const time_t then = time (NULL) - hours * 3600;

  for (guint i = 0; i < files->len; i++)
    g_assert_no_errno (g_utime (files->pdata[i],
        &(struct utimbuf){ then, then }));
  return files->len;
}

/* Runs a child whose builds are not spared by an earlier child's failures. */
static void
child_run_a_day_later (const gchar *step, const gchar *fault)
{
  age_failures (25);
  child_run (step, fault);
}

static void
test_plain_rebuild (void)
{
  if (child_copies ())
    return;
  child_run ("failed its test", "wrong-unless-plain");
  /* The next process takes the plain binary, and still says so. */
  child_run ("plainer, slower build", "crash");
}

/* The step is what the error has to mention. */
static void
test_hopeless_driver (void)
{
  if (!child_step ()) {
    child_run ("sample (", "wrong");
    child_run_a_day_later ("This compiler is broken", "reject");
    child_run_a_day_later ("crashed", "crash");
    child_run_a_day_later ("out of resources", "refuses-launches");
    child_run_a_day_later ("in time", "hang");
    assert_cache_holds (0);
    return;
  }

  g_auto (User) user = user_new (NULL);
  if (g_str_equal (child_step (), "in time"))
    user.stream->build_deadline_seconds = 1;
  g_assert_false (run (&user, "copy"));
  g_assert_error (user.error, CLF_ERROR, CLF_ERROR_DRIVER);
  assert_mentions (user.error->message, child_step ());
  assert_mentions (user.error->message, test_device ()->info.driver);
}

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
    g_assert_false (run (&user, "copy"));
    g_assert_error (user.error, CLF_ERROR, CLF_ERROR_DRIVER);
    assert_mentions (user.error->message, child_step ());
  } else {
    child_copies ();
  }
}

static void
keep_line (const gchar *line, gpointer report)
{
  g_string_append_printf (report, "%s\n", line);
}

/* The check reports failures, and gives all earlier ones another chance. That
 * includes those of programs which it does not build itself. */
static void
test_check (void)
{
  if (!child_step ()) {
    child_run ("fail", "wrong-unless-plain");
    child_run ("check", "crash");
    child_run ("work", NULL);
    return;
  }

  g_auto (User) user = user_new ("general");
  if (g_str_equal (child_step (), "fail")) {
    assert_works (&user, "copy", "plainer");
    g_setenv ("BAD_DRIVER", "crash", TRUE);
    g_assert_false (run (&user, FILTER));
  } else if (g_str_equal (child_step (), "work")) {
    assert_works (&user, "copy", NULL);
    assert_works (&user, FILTER, NULL);
  } else {
    g_autoptr (GString) report = g_string_new (NULL);
    g_assert_false (clf_device_check (test_device (), keep_line, report,
        &user.error));
    g_assert_error (user.error, CLF_ERROR, CLF_ERROR_DRIVER);
    g_assert_true (g_regex_match_simple ("histeq +GRAY16 +FAILED.*\n.*crashed",
        report->str, 0, 0));
    g_assert_null (strstr (report->str, " right"));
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
  g_assert_false (run (&user, "copy"));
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
  g_assert_false (run (&user, "copy"));
  assert_mentions (user.error->message, "The descriptor is closed");
  g_assert_cmpint (g_atomic_int_get (&forks), ==, 0);
}

static void
test_smaller_groups (void)
{
  if (!child_step ()) {
    child_run ("", "small-groups");
    return;
  }

  g_auto (User) user = user_new ("gpu-shape,general");
  assert_works (&user, FILTER, "allows it 64");
}

/* Mesa 25.0 miscompiles this filter when its functions are forced inline. */
static void
test_without_the_mesa_workaround (void)
{
  if (!strstr (test_device ()->info.driver, "rusticl 25.0")) {
    g_test_skip ("This needs Mesa 25.0");
  } else if (!child_step ()) {
    child_run ("", NULL);
  } else {
    g_auto (User) user = user_new ("force-inline");
    assert_works (&user, "histeq", "plainer, slower build");
  }
}

static guint
count_cached_programs (void)
{
  return test_device ()->programs.entries.length;
}

/* The step is the warning to expect once the background build has ended. */
static void
test_background_build (void)
{
  if (!child_step ()) {
    child_setenv ("BAD_DRIVER_SOURCE", ONLY_SPECIALISED, NULL);
    child_run ("differ from the general", "wrong");
    child_run_a_day_later ("This compiler is broken", "reject");
    child_run_a_day_later ("crashed", "crash");
    assert_cache_holds (GENERAL_PROGRAMS);
    child_run_a_day_later ("", NULL);
    assert_cache_holds (GENERAL_PROGRAMS + 1);
    return;
  }

  g_auto (User) user = user_new (NULL);
  g_assert_true (run (&user, FILTER));
  const ClfProgram *general = user.stream->launched->pdata[0];

  /* child_run() has the deadline for this loop. */
  while (count_cached_programs () <= GENERAL_PROGRAMS) {
    g_usleep (20 * G_TIME_SPAN_MILLISECOND);
    g_assert_true (run (&user, FILTER));
  }
  for (guint i = 0; i < 3; i++)
    assert_works (&user, FILTER, *child_step () ? child_step () : NULL);
  g_assert_cmpint (user.stream->launched->pdata[0] == general, ==,
      *child_step () != '\0');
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

  g_assert_false (run (user, "copy"));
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
  run (user, "copy");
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

static void
test_host_memory_refused (void)
{
  if (!child_copies ())
    child_run ("", "refuses-host-memory");
}

static gpointer
copy_often (gpointer user)
{
  for (guint i = 0; i < 300; i++)
    assert_works (user, "copy", NULL);
  return NULL;
}

/* Two filters behind a tee get the same memory at the same time. */
static void
test_shared_input (void)
{
  if (!child_step ()) {
    child_run ("", "wraps-once");
    return;
  }

  g_auto (User) first = user_new (NULL);
  g_auto (User) second = user_new (NULL);
  const ClfFrame own = second.src;

  second.src = first.src;
  GThread *thread = g_thread_new (NULL, copy_often, &first);
  copy_often (&second);
  g_thread_join (thread);
  second.src = own;
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_test_with_children ("/proofs/plain-rebuild", test_plain_rebuild);
  add_test_with_children ("/proofs/hopeless-driver", test_hopeless_driver);
  add_test_with_children ("/proofs/smaller-groups", test_smaller_groups);
  add_test_with_children ("/proofs/mesa", test_without_the_mesa_workaround);
  add_test_with_children ("/proofs/background-build", test_background_build);
  add_test_with_children ("/proofs/check", test_check);
  add_test_with_children ("/cache/failures", test_failure_is_remembered);
  add_test_with_children ("/cache/warm-start", test_warm_start);
  add_test_with_children ("/cache/damaged", test_damaged_cache);
  add_test_with_children ("/cache/unwritable", test_unwritable_cache);
  add_test_with_children ("/cache/disk-is-bounded", test_disk_cache_is_bounded);
  g_test_add_func ("/cache/memory-is-bounded", test_memory_cache_is_bounded);
  add_test_with_children ("/helper/broken", test_broken_helper);
  add_test_with_children ("/helper/one-mishap", test_one_mishap);
  add_test_with_children ("/helper/shortages", test_shortages);
  add_test_with_children ("/helper/spawned", test_helper_is_spawned);
  add_test_with_children ("/helper/nothing-waits",
      test_nothing_waits_for_a_build);
  add_test_with_children ("/helper/exit", test_exit_during_a_build);
  add_test_with_children ("/host-memory/refused", test_host_memory_refused);
  add_test_with_children ("/host-memory/shared", test_shared_input);
  return g_test_run ();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tests what follows when a driver builds a program wrongly. Each test runs its
 * steps in new processes; see child.h. */

#include "runtime/stream.h"
#include "user.h"

/* The filter with the shortest builds that also has specialised programs. */
#define FILTER "minmaxfilter"
#define GENERAL_PROGRAMS 3 /* They filter, apply min-valid, and snap. */
#define ONLY_SPECIALISED "#define RX "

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
  g_assert_false (user_run (&user, "copy"));
  g_assert_error (user.error, CLF_ERROR, CLF_ERROR_DRIVER);
  assert_mentions (user.error->message, child_step ());
  assert_mentions (user.error->message, test_device ()->info.driver);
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
    g_assert_false (user_run (&user, FILTER));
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
  g_assert_true (user_run (&user, FILTER));
  const ClfProgram *general = user.stream->launched->pdata[0];

  /* child_run() has the deadline for this loop. */
  while (count_cached_programs () <= GENERAL_PROGRAMS) {
    g_usleep (20 * G_TIME_SPAN_MILLISECOND);
    g_assert_true (user_run (&user, FILTER));
  }
  for (guint i = 0; i < 3; i++)
    assert_works (&user, FILTER, *child_step () ? child_step () : NULL);
  g_assert_cmpint (user.stream->launched->pdata[0] == general, ==,
      *child_step () != '\0');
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
  return g_test_run ();
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tests frames that a driver uses where they lie in the host's memory. Each
 * test runs its steps in new processes; see child.h. */

#include "user.h"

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
  add_test_with_children ("/host-memory/refused", test_host_memory_refused);
  add_test_with_children ("/host-memory/shared", test_shared_input);
  return g_test_run ();
}

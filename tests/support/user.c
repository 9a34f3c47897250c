/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "user.h"

#include <glib/gstdio.h>
#include <utime.h>

#include "description.h"

static void
keep_warning (const gchar *message, gpointer warnings)
{
  g_ptr_array_add (warnings, g_strdup (message));
}

User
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

void
user_clear (User *user)
{
  clf_stream_free (user->stream);
  picture_clear (&user->src);
  picture_clear (&user->dst);
  picture_clear (&user->expected);
  g_ptr_array_unref (user->warnings);
  g_clear_error (&user->error);
}

gboolean
user_run (User *user, const gchar *description)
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

void
assert_works (User *user, const gchar *description, const gchar *warning)
{
  user_run (user, description);
  g_assert_no_error (user->error);
  if (user->warnings->len > 0)
    assert_mentions ((gchar *) user->warnings->pdata[0],
        (warning ? warning : "no warning"));
  g_assert_cmpuint (user->warnings->len, ==, warning != NULL);
}

gboolean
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

GPtrArray *
cache_files (void)
{
  return list_cache (FALSE);
}

void
assert_cache_holds (guint count)
{
  g_autoptr (GPtrArray) files = cache_files ();

  g_assert_cmpuint (files->len, ==, count);
}

guint
age_failures (time_t hours)
{
  g_autoptr (GPtrArray) files = list_cache (TRUE);
  const time_t then = time (NULL) - hours * 3600;

  for (guint i = 0; i < files->len; i++)
    g_assert_no_errno (g_utime (files->pdata[i],
        &(struct utimbuf){ then, then }));
  return files->len;
}

void
child_run_a_day_later (const gchar *step, const gchar *fault)
{
  age_failures (25);
  child_run (step, fault);
}

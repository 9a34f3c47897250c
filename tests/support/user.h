/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Stands in for a user of the library in a child process (see child.h), and
 * looks at the cache that the child leaves. */

#pragma once

#include <string.h>

#include "child.h"
#include "variants.h"

typedef struct {
  ClfStream *stream;
  ClfFrame src, dst, expected;
  GPtrArray *warnings;
  GError *error;
} User;

User user_new (const gchar *flags);

void user_clear (User *user);

/* A call may fail, but one that succeeds has to be right. "copy" is clf_copy(),
 * whose program takes least time to build. */
gboolean user_run (User *user, const gchar *description);

/* Asserts a right result, and one warning that holds `warning` or else none. */
void assert_works (User *user, const gchar *description, const gchar *warning);

/* The step is the warning to expect from a copy. */
gboolean child_copies (void);

/* Returns the paths of the binaries in the children's cache. */
GPtrArray *cache_files (void);

void assert_cache_holds (guint count);

/* Dates the remembered failures back, and returns how many there are. */
guint age_failures (time_t hours);

/* Runs a child whose builds are not spared by an earlier child's failures. */
void child_run_a_day_later (const gchar *step, const gchar *fault);

#define assert_mentions(text, part) \
  g_assert_cmpstr (strstr (text, part) ? part : text, ==, part)

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (User, user_clear)

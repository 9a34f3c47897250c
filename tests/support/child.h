/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs part of a test in a new process, with a driver that misbehaves and a
 * program cache of the test's own. */

#pragma once

#include <glib.h>

/* Sets variables for the following children, from name and value pairs that end
 * with NULL. A NULL value removes the variable. */
void child_setenv (const gchar *name, ...) G_GNUC_NULL_TERMINATED;

/* Runs the current test again in a new process, where child_step() returns
 * `step`. `fault` is one of those in bad-driver.c, or NULL. Asserts that the
 * process ends well and in time. */
void child_run (const gchar *step, const gchar *fault);

/* Returns NULL in the parent. */
const gchar *child_step (void);

/* Returns where the children of this test keep their binaries. */
const gchar *child_cache_directory (void);

/* Adds a test whose children start with an empty cache and the usual variables.
 */
void add_test_with_children (const gchar *path, GTestFunc test);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Stands between the plugin and OpenCL in the programs that link it. */

#pragma once

#include <glib.h>

/* Makes the `nth` call from now fail; 0 makes none. */
void intercept_fail_call (gint nth);

/* The function that was made to fail since, or NULL. */
const gchar *intercept_failed_function (void);

typedef struct {
  gint objects; /* references to OpenCL objects of any kind */
  gint allocations, builds; /* so far */
  gssize device_bytes;
} Usage;

Usage intercept_usage (void);

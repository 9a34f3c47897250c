/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A program that links this file has its OpenCL calls and the plugin's CUDA
 * calls counted, and can make one of them fail. */

#pragma once

#include <glib.h>

/* Makes the `nth` call from now fail. With 0, none fails. */
void intercept_fail_call (gint nth);

/* Returns the name of the function that has failed since then, or NULL. */
const gchar *intercept_failed_function (void);

typedef struct {
  gint objects; /* This counts live references to objects of both APIs. */
  gint allocations, builds,
      cuda_copies; /* These count from the program's start. */
  gssize device_bytes;
} Usage;

Usage intercept_usage (void);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns OpenCL's status codes into GErrors. */

#pragma once

#include <CL/cl.h>

#include "clfilters.h"

/* Sets `error` to "Could not <action>: <reason>" unless `status` is success. */
gboolean clf_check (cl_int status, const gchar *action, GError **error);

/* Returns whether clf_check() set `error` for a lack of memory. */
gboolean clf_error_is_out_of_memory (const GError *error);

/* Does the same for CL_OUT_OF_RESOURCES. Drivers give that for a kernel that
 * faults or is too large, but also for a device that other programs have
 * filled. */
gboolean clf_error_is_out_of_resources (const GError *error);

/* Sets a CLF_ERROR_INVALID and evaluates to FALSE. */
#define clf_invalid(error, ...) \
  (g_set_error (error, CLF_ERROR, CLF_ERROR_INVALID, __VA_ARGS__), FALSE)

/* Refuses an argument that is NULL. */
#define clf_check_given(pointer, name, error) \
  ((pointer) || clf_invalid (error, "The %s is NULL", name))

/* Releases `*mem`, if there is one, and sets it to NULL. */
void clf_mem_clear (cl_mem *mem);

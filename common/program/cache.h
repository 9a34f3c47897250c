/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each device's bounded cache of programs, and the thread that builds them
 * while streams go on. */

#pragma once

#include "opencl/device.h"
#include "program/source.h"

#define CLF_MAX_CACHED_PROGRAMS 64

/* Returns a reference to the built program, or NULL. Without `wait`, NULL and
 * no error mean that it is being built: ask again with the next frame. */
cl_program clf_program_get (ClfDevice *device, const ClfSource *source,
    gboolean wait, GError **error);

/* Call on any thread that may be the one to end the process. */
void clf_programs_guard_exit (void);

/* Empties the cache of a device that nobody uses any more. */
void clf_programs_clear (ClfDevice *device);

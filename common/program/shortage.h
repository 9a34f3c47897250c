/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells a build that ran short of disk space or memory from a driver's fault.
 */

#pragma once

#include "opencl/status.h"

/* Turns a CLF_ERROR_DRIVER whose text shows such a shortage into a
 * CLF_ERROR_OPENCL that names it. Leaves any other error, or NULL, as it is. */
void clf_name_shortage (GError *error);

/* Does the same where the text shows nothing, but a disk that compilers write
 * to is full, or the compiler has `crashed` under a memory limit. That is
 * weaker evidence, so call this only after every build level has failed. */
void clf_name_likely_shortage (GError *error, gboolean crashed);

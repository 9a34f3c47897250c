/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives kernels device memory that another API has allocated. */

#pragma once

#include "device/device.h"

/* Takes over `fd`, also when it fails. */
cl_mem clf_import_memory (const ClfDevice *device, ClfHandleType type, gint fd,
    gsize size, GError **error);

/* Kernels may use imported memory only between these two commands. */
gboolean clf_import_acquire (const ClfDevice *device, cl_command_queue queue,
    cl_mem mem, GError **error);
gboolean clf_import_release (const ClfDevice *device, cl_command_queue queue,
    cl_mem mem, GError **error);

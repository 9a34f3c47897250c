/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists the devices for users, and finds the one that a selector means. */

#pragma once

#include "opencl/discovery.h"

/* See clf_device_open() for `selector`. */
gboolean clf_select_device (const gchar *selector, ClfDeviceInfo *info,
    GError **error);

/* Makes selectors prefer every other matching device to this one, for the rest
 * of the process. */
void clf_demote_device (cl_device_id id);

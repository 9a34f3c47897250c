/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps PoCL's threads on different cores.
 *
 * They sleep between kernels, and the first to wake calls the others. Linux can
 * queue those on the caller's core, and a short kernel is over before it moves
 * them to an idle one. */

#pragma once

#include "device/device.h"

/* Divides the cores that the threads may use among them, once in a process. It
 * does nothing on another driver, or if it cannot reach all the threads. */
void clf_spread_driver_threads (const ClfDevice *device);

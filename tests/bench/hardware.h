/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the hardware can do at best, measured through OpenCL. */

#pragma once

#include "device/device.h"
#include "reference.h"

/* Seconds a call, with calls queued back to back for about `budget` seconds:
 * the best of three rounds. */
gdouble time_queued (ClfDevice *device, void (*call) (gpointer data),
    gpointer data, gdouble budget);

/* The least time in which a GPU could run `filter`, and which of copying,
 * comparing or exponentials sets it. */
gdouble hardware_floor (ClfDevice *device, const Filter *filter,
    const ClfFrame *picture, guint outputs, const gchar **bound);

typedef struct {
  gdouble both_ways, pageable_up; /* seconds */
} BusTimes;

BusTimes hardware_bus (ClfDevice *device, gsize bytes);

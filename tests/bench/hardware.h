/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Measures through OpenCL what the hardware can do at best. */

#pragma once

#include "device/queues.h"
#include "filter.h"

/* Returns the seconds that a call takes, in the best of three rounds. The calls
 * are queued back to back for about `budget` seconds. `queue` is where
 * they go, or NULL if each call is complete on return. */
gdouble time_queued (cl_command_queue queue, void (*call) (gpointer data),
    gpointer data, gdouble budget);

/* Returns the least time in which a GPU could run `filter`. `bound` says
 * whether copying, comparing or exponentials set it. */
gdouble hardware_floor (ClfDevice *device, const Filter *filter,
    const ClfFrame *picture, guint outputs, const gchar **bound);

typedef struct {
  gdouble both_ways, pageable_up; /* seconds */
} BusTimes;

BusTimes hardware_bus (ClfDevice *device, gsize bytes);

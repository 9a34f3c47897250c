/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Times many streams on one device, for pipeline.c. */

#pragma once

#include "device/device.h"

/* These return the seconds on a steady clock, and those that the process has
 * spent on all cores. */
gdouble now (void);
gdouble processor_seconds (void);

/* Runs a light live stream beside heavy ones, and small frames side by side.
 * This needs a GPU. */
void measure_neighbours (ClfDevice *device);

/* `clip` is a raw H.264 file. This decodes it seven times at once to CUDA
 * memory, with and without filters. */
void measure_decoding (const gchar *clip);

/* Decodes `count` copies of `clip` at 30 frames a second, and runs each through
 * `filters`. */
void measure_cameras (const gchar *clip, guint count, const gchar *filters);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A process that builds programs first, which fills the driver's cache.
 *
 * While PoCL or NVIDIA's driver compiles, it holds up every launch of that
 * process. Loading from the cache takes too little time to show. */

#pragma once

#include "opencl/device.h"

/* What precedes each program's text on the helper's standard input. It answers
 * with one byte when it is done. */
typedef struct {
  gsize device_index, args_size, text_size;
} ClfHelperRequest;

/* For one thread only. Failures show when the caller builds `text` itself. */
void clf_helper_build (const ClfDevice *device, const gchar *text,
    gsize args_size);

/* Lets the helper go, and its context with it. */
void clf_helper_dismiss (void);

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An open device: its context, its queues, and the kernels that suit it. */

#pragma once

#include "discovery.h"

typedef enum {
  CLF_SPECIALISE_IN_BACKGROUND,
  CLF_SPECIALISE_AT_ONCE,
  CLF_SPECIALISE_NEVER,
} ClfSpecialise;

/* What picks a kernel variant. Tests impose their own on a stream. */
typedef struct {
  gboolean cpu_shape; /* lone work-items with explicit vectors */
  gboolean nvidia; /* takes inline PTX */
  gboolean paired; /* two 16-bit keys to a word */
  gboolean ptx; /* with NVIDIA's instructions for such pairs */
  guint group_size; /* a power of two, at most 256 */
  gsize local_bytes;
  ClfSpecialise specialise;
  guint tile_override[5]; /* for the benchmark's sweeps */
} ClfTraits;

struct ClfDevice {
  guint references; /* under the lock of the open devices */
  ClfDeviceInfo info;
  ClfTraits traits;
  gboolean shares_memory;
  cl_context context;
  cl_command_queue upload, compute, download; /* each in order */
  GQueue programs; /* under the lock in program.c; most recently used first */
};

/* Applies a comma-separated list of the flags that CLFILTERS_DEBUG takes. */
void clf_traits_impose (ClfTraits *traits, const gchar *flags);

/* Whether the device's compiler takes the named file of kernels/. */
gboolean clf_device_can_build (ClfDevice *device, const gchar *file);

/* Sleeps until `*event`, if there is one, is complete; then clears it. */
gboolean clf_device_wait (const ClfDevice *device, cl_event *event,
    GError **error);

/* Waits for all the kernels that were queued so far. */
gboolean clf_device_finish (const ClfDevice *device, GError **error);

/* Device memory, which is zero by the time that a kernel sees it. */
cl_mem clf_device_allocate (const ClfDevice *device, gsize size,
    GError **error);

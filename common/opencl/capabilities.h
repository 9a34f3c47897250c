/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Which kernel variants suit a device. */

#pragma once

#include "clfilters.h"

typedef enum {
  CLF_SPECIALISE_IN_BACKGROUND,
  CLF_SPECIALISE_AT_ONCE,
  CLF_SPECIALISE_NEVER,
} ClfSpecialise;

/* Tests impose their own on a stream. */
typedef struct {
  gboolean cpu_shape; /* lone work-items with explicit vectors */
  gboolean nvidia; /* takes inline PTX */
  gboolean paired; /* two 16-bit keys to a word */
  gboolean ptx; /* with NVIDIA's instructions for such pairs */
  guint group_size; /* a power of two, at most 256 */
  gsize local_bytes;
  ClfSpecialise specialise;
  guint tile_override[5]; /* for the benchmark's sweeps */
} ClfCapabilities;

/* Sets the device's capabilities, and whether it shares memory with the host.
 */
void clf_capabilities_choose (ClfDevice *device);

/* Applies a comma-separated list of the flags that CLFILTERS_DEBUG takes. */
void clf_capabilities_impose (ClfCapabilities *capabilities,
    const gchar *flags);

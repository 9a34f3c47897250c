/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says which kernel variants suit a device. */

#pragma once

#include "opencl/discovery.h"

typedef enum {
  CLF_SPECIALISE_IN_BACKGROUND,
  CLF_SPECIALISE_AT_ONCE,
  CLF_SPECIALISE_NEVER,
} ClfSpecialise;

/* Each stream has a copy, which tests change. */
typedef struct {
  gboolean cpu_shape; /* Lone work-items run on explicit vectors. */
  gboolean nvidia; /* The compiler takes inline PTX. */
  gboolean paired; /* Two 16-bit keys share 32 bits. */
  gboolean ptx; /* NVIDIA's instructions for such pairs exist. */
  gboolean fma; /* fma() is one instruction, and not a software routine. */
  gboolean force_inline; /* The compiler is right about always_inline. */
  gboolean many_registers; /* A work-item can have 255, and not just 128. */
  gboolean groups_can_wait; /* A work-group that has started keeps running. */
  gboolean shares_memory; /* Kernels read the host's memory where it is. */
  guint group_size; /* a power of two, at most 256 */
  gsize local_bytes;
  gdouble taps_per_launch; /* A tap is one sample of one window. */
  ClfSpecialise specialise;
} ClfCapabilities;

/* The choice follows from the driver's answers and from CLFILTERS_DEBUG. No
 * test program is compiled for it, as a compiler may end the process. */
ClfCapabilities clf_capabilities_choose (const ClfDeviceInfo *info);

/* Applies a comma-separated list of the flags that CLFILTERS_DEBUG takes.
 * Returns FALSE if one of them is unknown. */
gboolean clf_capabilities_impose (ClfCapabilities *capabilities,
    const gchar *flags);

/* Returns how many parts of a frame, such as bands of rows, one launch may take
 * without waking a display GPU's watchdog. That is at least one. */
guint clf_parts_per_launch (const ClfCapabilities *capabilities, guint n_parts,
    gdouble taps_per_part);

/* Returns one line for a report. Free it with g_free(). */
gchar *clf_capabilities_describe (const ClfCapabilities *capabilities);

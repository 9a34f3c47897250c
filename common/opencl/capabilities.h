/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says which kernel variants suit a device. */

#pragma once

#include "opencl/discovery.h"

typedef enum {
  CLF_SPECIALISE_IN_BACKGROUND,
  CLF_SPECIALISE_AT_ONCE,
  CLF_SPECIALISE_NEVER,
} ClfSpecialise;

/* These are the first of NVIDIA's architectures to have the instructions that
 * the kernels use. All others that they use are in every GPU since Kepler. */
enum {
  CLF_SM_DOT_PRODUCT = 61, /* dp4a */
  CLF_SM_FAST_MULTIPLY = 70, /* mad.u32 is one instruction, not several. */
  CLF_SM_HALF_PAIRS = 80, /* min, max, cvt and fma.relu on f16x2 */
  CLF_SM_INTEGER_PAIRS = 90, /* min, max and add on u16x2 */
};

/* Half floats sort as their bits do only up to 0x7c00, which is infinity. */
#define CLF_HALF_KEY_DEPTH 14

/* Each stream has a copy, which tests change. */
typedef struct {
  gboolean cpu_shape; /* Lone work-items run on explicit vectors. */
  gboolean nvidia; /* The compiler takes inline PTX. */
  guint sm; /* NVIDIA's architecture, such as 86 for sm_86; otherwise 0 */
  guint paired_depth; /* Two keys of up to this many bits share 32 bits. */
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

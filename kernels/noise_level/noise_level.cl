/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program measures the noise of each plane by brightness. One kernel finds
 * an upper bound on the noise of each patch, and the other pools those bounds.
 * common/filters/noise-level/reference.c defines the result.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items that pool a plane: 1 on a CPU */

#include "noise_level/patches.cl"
#include "noise_level/pool.cl"

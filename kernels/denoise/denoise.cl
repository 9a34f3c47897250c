/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program is the denoiser. Its kernels import a frame, find its motion,
 * move the running average along that, and filter the two together.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   HALF_UNITS  whether it has their newer instructions for half floats
 *   GROUP       the number of work-items in a work-group: 1 on a CPU, and
 *               otherwise a multiple of 8 */

#include "denoise/frame_io.cl"
#include "denoise/motion_search.cl"
#include "denoise/motion_compensate.cl"
#include "denoise/dct_filter.cl"

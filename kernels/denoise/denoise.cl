/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program is the denoiser. Its kernels import a frame, find its motion,
 * move the running average along that, estimate the noise, filter the two
 * pictures together, and bound what that removes. docs/denoiser.md explains
 * them, and common/filters/denoise/reference/ defines their results.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   HALF_UNITS  whether the device has NVIDIA's instructions for half floats
 *               that came with sm_80
 *   SURVEY_GROUP  the number of work-items that survey a channel's tiles
 *   GROUP       the number of work-items in a work-group: 1 on a CPU, and
 *               otherwise 32 or 64 */

#include "denoise/frame_io.cl"
#include "denoise/motion_search.cl"
#include "denoise/motion_compensate.cl"
#include "denoise/noise/describe.cl"
#include "denoise/noise/survey.cl"
#include "denoise/noise/decide.cl"
#include "denoise/dct_filter.cl"
#include "denoise/bound.cl"

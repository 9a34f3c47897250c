/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Measures the sigma of each plane's noise by brightness, on the device. */

#pragma once

#include "noise_level/args.h"
#include "runtime/channel-sets.h"

/* Builds the program, so that a later change of settings need not wait. */
const ClfProgram *clf_noise_level_require (const ClfJob *job);

/* Measures the job's source, and returns a ClfNoiseLevel for each channel of
 * each set, in their order. With no sets, it only returns that memory. */
cl_mem clf_noise_level_measure (const ClfJob *job, const ClfChannelSet *sets,
    guint n_sets, const ClfValidRange *valid);

/* Waits for the latest ClfNoiseLevel of a plane that has been measured. */
gboolean clf_noise_level_read (ClfStream *stream, guint field, guint plane,
    ClfNoiseLevel *level, GError **error);

/* Spreads patches over a plane, or over one field of it. */
ClfPatchGrid clf_noise_level_grid (const ClfPlane *plane);

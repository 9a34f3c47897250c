/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These passes change few samples of a frame, or of a window filter's result.
 *
 * A change of settings should never have to wait for a build. So each requires
 * its program even if the settings do not ask for the pass. */

#pragma once

#include "runtime/job.h"

typedef void (*ClfRunFunc) (const ClfJob *job, gconstpointer params);

/* Runs `filter` on the job, with `params`, and applies the window's `min_valid`
 * and `holes_only` to its result. `keeps_valid` says that with `holes_only`,
 * the filter itself leaves the valid samples as they are. */
void clf_refine (const ClfJob *job, const ClfWindow *window,
    gboolean keeps_valid, ClfRunFunc filter, gconstpointer params);

/* Runs `filter` on the job. With `params->isolated`, it keeps the result only
 * for holes and for samples that stand out alone. */
void clf_isolate (const ClfJob *job, const ClfMedianParams *params,
    ClfRunFunc filter);

/* Runs CLF_MINMAX_SNAP if that is the mode, and otherwise `filter`. */
void clf_snap (const ClfJob *job, const ClfMinmaxParams *params,
    ClfRunFunc filter);

/* Returns whether the planes are floats, or some are gray. Only those can have
 * holes, or be snapped. */
gboolean clf_may_be_depth (const ClfFormat *format, const ClfPlane *planes,
    guint n_planes);

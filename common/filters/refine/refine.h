/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a window filter's result only where the settings ask for it. The filter
 * writes to scratch memory, and a last pass chooses each sample. */

#pragma once

#include "runtime/job.h"

typedef struct {
  ClfWindow window; /* It gives `min_valid` and `holes_only`. */
  gboolean may_isolate; /* The filter has the next two settings. */
  gboolean isolated;
  gdouble threshold;
} ClfRefinement;

/* Runs `filter` on the job, with `params`, and refines its result. */
void clf_refine (const ClfJob *job, const ClfRefinement *refinement,
    void (*filter) (const ClfJob *job, gconstpointer params),
    gconstpointer params);

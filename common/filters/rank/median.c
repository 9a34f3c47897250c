/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Filters with the median, or any other percentile, of each window. */

#include <math.h>

#include "filters/filters.h"
#include "filters/rank/dispatch.h"
#include "filters/rank/proof.h"
#include "filters/refine/refine.h"

static void
find_ranks (const ClfJob *job, gconstpointer data)
{
  const ClfMedianParams *params = data;
  const gboolean is_float = job->format.type == CLF_SAMPLE_F32;
  ClfPass passes[CLF_MAX_PLANES];
  const guint n_passes = clf_passes_join (passes,
      clf_passes_init (passes, job, &params->window,
          clf_job_filtered_planes (job, &params->window)));

  for (ClfPass *pass = passes; pass < passes + n_passes; pass++) {
    pass->args.window_size = clf_window_size (&pass->args.window);
    pass->percentile =
        lround (params->percentile * (CLF_WHOLE_PERCENTILE / 100.0));
    if (params->window.holes_only) {
      /* No valid sample is further than this from its result. */
      pass->args.finish = CLF_FINISH_THRESHOLD;
      pass->args.threshold = pass->args.white;
    } else if (params->threshold > 0 && !params->isolated) {
      pass->args.finish = CLF_FINISH_THRESHOLD;
      pass->args.threshold = clf_sample_bits (&job->format,
          is_float ? params->threshold : floor (params->threshold));
    }

    clf_dispatch_rank (pass);
  }
}

static void
replace_samples (const ClfJob *job, gconstpointer params)
{
  clf_isolate (job, params, find_ranks);
}

static void
filter_field (const ClfJob *job, gconstpointer data)
{
  const ClfMedianParams *params = data;

  clf_refine (job, &params->window, TRUE, replace_samples, params);
}

const ClfFilter clf_median_filter = { "median", sizeof (ClfMedianParams),
  .run = filter_field, .prove = clf_prove_median };

gboolean
clf_median (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfMedianParams *given, GError **error)
{
  ClfMedianParams params = given ? *given : (ClfMedianParams){ 0 };

  if (params.percentile == 0)
    params.percentile = 50;
  else if (params.percentile == CLF_PERCENTILE_LOWEST)
    params.percentile = 0;
  return clf_resolve_window (&params.window, 1, CLF_MAX_MEDIAN_RADIUS, src,
             error) &&
      clf_check_range ("The percentile", params.percentile, 0, 100, error) &&
      clf_check_range ("The threshold", params.threshold, 0, INFINITY, error) &&
      clf_job_run (stream, &clf_median_filter, src, dst, NULL, &params, error);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Medians and other percentiles: a network where the window is small, bit
 * planes where it is middling, and sliding histograms where it is large or the
 * other kernels are not built yet. */

#include <math.h>

#include "filters/rank/median-radix.h"
#include "filters/rank/median-histogram.h"
#include "filters/rank/network/launch.h"
#include "filters/filters.h"
#include "proof/proof.h"

static void
filter_field (const ClfJob *job, gconstpointer data)
{
  const ClfMedianParams *params = data;
  const gboolean is_float = job->format.type == CLF_SAMPLE_F32;
  ClfPass passes[CLF_MAX_PLANES];
  const guint n_passes = clf_passes_init (passes, job, &params->window,
      clf_job_filtered_planes (job, &params->window));

  /* So that no later frame has to wait for them. */
  clf_histograms_require (job);

  for (ClfPass *pass = passes; pass < passes + n_passes; pass++) {
    pass->args.window_size = clf_window_size (&pass->args.window);
    pass->percentile =
        lround (params->percentile * (CLF_WHOLE_PERCENTILE / 100.0));
    if (params->threshold > 0) {
      pass->args.finish = CLF_FINISH_THRESHOLD;
      pass->args.threshold = clf_sample_bits (&job->format,
          is_float ? params->threshold : floor (params->threshold));
    }

    const gboolean launched = clf_select_suits (pass)
        ? clf_select_by_network (pass)
        : clf_select_by_bitplanes (pass);
    if (!launched)
      clf_select_by_histograms (pass);
  }
}

/* TODO: check known answers. */
static void
prove (ClfProof *proof)
{
  clf_proof_run (proof, &clf_median_filter,
      &(const ClfMedianParams){ { 2, 2 }, 50 });
  clf_proof_run (proof, &clf_median_filter,
      &(const ClfMedianParams){ { 2, 2, CLF_SHAPE_DISK }, 50 });
}

const ClfFilter clf_median_filter = { "median", sizeof (ClfMedianParams),
  .run = filter_field, .prove = prove };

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

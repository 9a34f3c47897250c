/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Medians and other percentiles: a network where the window is small, bit
 * planes where it is middling, and sliding histograms where it is large or the
 * other kernels are not built yet. */

#include <math.h>

#include "filters/rank/median-radix.h"
#include "filters/rank/median-histogram.h"
#include "filters/rank/network/launch.h"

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
      pass->args.threshold = clf_job_sample_bits (job,
          is_float ? params->threshold : floor (params->threshold));
    }

    const gboolean launched = clf_select_suits (pass)
        ? clf_select_by_network (pass)
        : clf_select_by_bitplanes (pass);
    if (!launched)
      clf_select_by_histograms (pass);
  }
}

gboolean
clf_median (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfMedianParams *params, GError **error)
{
  return clf_check_window (&params->window, CLF_MAX_MEDIAN_RADIUS, src,
             error) &&
      clf_check_range ("The percentile", params->percentile, 0, 100, error) &&
      clf_check_range ("The threshold", params->threshold, 0, INFINITY,
          error) &&
      clf_job_run (stream, src, dst, NULL, filter_field, params, error);
}

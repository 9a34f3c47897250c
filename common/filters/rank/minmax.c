/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the morphological modes out of passes that find a minimum or a maximum.
 */

#include <math.h>

#include "filters/filters.h"
#include "filters/rank/dispatch.h"
#include "filters/rank/proof.h"
#include "filters/refine/refine.h"

typedef struct {
  guint first_pick;
  gboolean has_second; /* The opposite extreme follows the first. */
  guint finish;
} Stages;

static const Stages stages_of_mode[] = {
  [CLF_MINMAX_MIN] = { CLF_PICK_LOW, FALSE, CLF_FINISH_NONE },
  [CLF_MINMAX_MAX] = { CLF_PICK_HIGH, FALSE, CLF_FINISH_NONE },
  [CLF_MINMAX_RANGE] = { CLF_PICK_BOTH, FALSE, CLF_FINISH_MINUS_OTHER },
  [CLF_MINMAX_OPEN] = { CLF_PICK_LOW, TRUE, CLF_FINISH_NONE },
  [CLF_MINMAX_CLOSE] = { CLF_PICK_HIGH, TRUE, CLF_FINISH_NONE },
  [CLF_MINMAX_TOPHAT] = { CLF_PICK_LOW, TRUE, CLF_FINISH_FROM_ORIGINAL },
  [CLF_MINMAX_BLACKHAT] = { CLF_PICK_HIGH, TRUE, CLF_FINISH_MINUS_ORIGINAL },
};

static void
run_stages (const ClfJob *job, gconstpointer data)
{
  static const ClfStateKind first_stage_kind = { sizeof (ClfScratch) };
  const ClfMinmaxParams *params = data;
  const Stages *stages = &stages_of_mode[params->mode];
  const guint planes = clf_job_filtered_planes (job, &params->window);
  /* A difference of colours is no colour, so such modes give gray. */
  const guint blanked =
      stages->finish ? planes & clf_job_planes (job, CLF_ROLE_CHROMA) : 0;
  ClfPass passes[CLF_MAX_PLANES];
  const guint count = clf_passes_join (passes,
      clf_passes_init (passes, job, &params->window, planes & ~blanked));

  for (ClfPass *pass = passes; pass < passes + count; pass++) {
    pass->args.pick = stages->first_pick;
    if (stages->has_second) {
      ClfPass first = *pass;
      first.dst = pass->src = clf_job_scratch_image (job,
          clf_stream_state (job->stream, &first_stage_kind));
      clf_dispatch_extreme (&first);
      pass->args.pick = !stages->first_pick;
    }
    pass->args.finish = MAX (pass->args.finish, stages->finish);
    clf_dispatch_extreme (pass);
  }
  clf_fill_planes (job, blanked, clf_job_neutral_chroma (job));
}

static void
run_mode (const ClfJob *job, gconstpointer params)
{
  clf_snap (job, params, run_stages);
}

static void
filter_field (const ClfJob *job, gconstpointer data)
{
  const ClfMinmaxParams *params = data;

  clf_refine (job, &params->window, FALSE, run_mode, params);
}

const ClfFilter clf_minmax_filter = { "min/max", sizeof (ClfMinmaxParams),
  .run = filter_field, .prove = clf_prove_minmax };

static gboolean
check_snap (const ClfMinmaxParams *params, const ClfFrame *src, GError **error)
{
  if (params->mode != CLF_MINMAX_SNAP || !src ||
      clf_may_be_depth (&src->format, src->planes,
          MIN (src->n_planes, CLF_MAX_PLANES)))
    return TRUE;
  g_set_error_literal (error, CLF_ERROR, CLF_ERROR_INVALID,
      "The mode snap needs a gray, Bayer or float frame");
  return FALSE;
}

gboolean
clf_minmax (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfMinmaxParams *given, GError **error)
{
  ClfMinmaxParams params = given ? *given : (ClfMinmaxParams){ 0 };

  return clf_resolve_window (&params.window, 1, CLF_MAX_MINMAX_RADIUS, src,
             error) &&
      clf_check_range ("The mode", params.mode, 0, CLF_MINMAX_SNAP, error) &&
      clf_check_range ("The threshold", params.threshold, 0, INFINITY, error) &&
      check_snap (&params, src, error) &&
      clf_job_run (stream, &clf_minmax_filter, src, dst, NULL, &params, error);
}

static void
find_extrema (const ClfJob *job, gconstpointer data)
{
  const ClfWindow *window = data;
  ClfPass passes[CLF_MAX_PLANES];
  const guint count = clf_passes_join (passes,
      clf_passes_init (passes, job, window,
          clf_job_filtered_planes (job, window)));

  for (ClfPass *pass = passes; pass < passes + count; pass++) {
    pass->args.pick = CLF_PICK_BOTH;
    pass->other = job->second_dst;
    clf_dispatch_extreme (pass);
  }
}

static void
filter_field_twice (const ClfJob *job, gconstpointer data)
{
  const ClfWindow *window = data;

  clf_refine (job, window, FALSE, find_extrema, window);
}

const ClfFilter clf_extrema_filter = { "extrema", sizeof (ClfWindow),
  .has_two_outputs = TRUE, .run = filter_field_twice,
  .prove = clf_prove_extrema };

gboolean
clf_extrema (ClfStream *stream, const ClfFrame *src, const ClfFrame *min,
    const ClfFrame *max, const ClfWindow *given, GError **error)
{
  ClfWindow window = given ? *given : (ClfWindow){ 0 };

  return clf_resolve_window (&window, 1, CLF_MAX_MINMAX_RADIUS, src, error) &&
      clf_job_run (stream, &clf_extrema_filter, src, max, min, &window, error);
}

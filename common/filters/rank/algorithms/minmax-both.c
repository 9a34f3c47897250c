/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds both extremes with one pass for each. */

#include "filters/rank/algorithms/algorithms.h"
#include "filters/rank/dispatch.h"

static gboolean
launch (const ClfPass *pass)
{
  static const ClfStateKind minimum_kind = { sizeof (ClfScratch) };
  ClfPass low = *pass;
  ClfPass high = *pass;

  /* A range has no output for its minimum. */
  if (pass->other.mem == pass->dst.mem)
    high.other = clf_job_scratch_image (pass->job,
        clf_stream_state (pass->job->stream, &minimum_kind));
  low.dst = high.other;
  low.args.pick = CLF_PICK_LOW;
  low.args.finish = pass->holes ? CLF_FINISH_HOLES : CLF_FINISH_NONE;
  high.args.pick = CLF_PICK_HIGH;
  clf_dispatch_extreme (&low);
  clf_dispatch_extreme (&high);
  return TRUE;
}

const ClfAlgorithm clf_extremes_in_turn = { .launch = launch,
  .takes_joined = TRUE };

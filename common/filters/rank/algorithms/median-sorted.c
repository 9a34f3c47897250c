/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of any window on a CPU, by searching sorted tiles. */

#include "filters/rank/algorithms/algorithms.h"

static const ClfSourceKind kind = { "rank/cpu/sorted_search.cl",
  sizeof (ClfRankArgs), NULL };

static const ClfProgram *
require (const ClfJob *job)
{
  const ClfSource source = clf_job_source (job, &kind);

  return clf_stream_require (job->stream, &source);
}

/* A larger tile spends less on sorting its halo. But fewer of the samples in
 * each bucket then lie in a given window, so a search takes more buckets. */
static gint
tile_side (gint radius)
{
  return CLAMP ((gint) clf_round_up (4 * (gsize) radius, 32), 32,
      CLF_MAX_SORTED_SIDE);
}

static gboolean
launch (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  ClfRankArgs lanes[CLF_MAX_PLANES];
  const guint count = clf_pass_bind_lanes (pass, lanes);

  for (ClfRankArgs *args = lanes; args < lanes + count; args++) {
    args->tile_width = MIN (args->width, tile_side (window->rx));
    args->tile_height =
        (cl_int) clf_even_part (args->height, tile_side (window->ry), 1);
    args->pitch = CLF_SORTED_ROOM ((args->tile_width + 2 * window->rx) *
        (args->tile_height + 2 * window->ry));
    clf_pass_launch_workers (pass, require (pass->job), args, args->width,
        clf_div_up (CLF_SORTED_SAMPLE_BYTES,
            clf_sample_bytes (&pass->job->format)));
  }
  return TRUE;
}

const ClfAlgorithm clf_sorted_search = { .launch = launch, .require = require };

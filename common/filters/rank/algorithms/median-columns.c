/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of an 8-bit box on a CPU, from a histogram of each column. */

#include "filters/rank/algorithms/algorithms.h"

static const ClfSourceKind kind = { "rank/cpu/column_histograms.cl",
  sizeof (ClfRankArgs), NULL };

static const ClfProgram *
require (const ClfJob *job)
{
  const ClfSource source = clf_job_source (job, &kind);

  return clf_stream_require (job->stream, &source);
}

static gboolean
launch (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  ClfRankArgs lanes[CLF_MAX_PLANES];
  const guint count = clf_pass_bind_lanes (pass, lanes);

  for (ClfRankArgs *args = lanes; args < lanes + count; args++) {
    args->tile_width =
        (cl_int) clf_even_part (args->width, MAX (512, 8 * window->rx), 1);
    args->tile_height = clf_pass_tile_height (pass,
        clf_div_up (args->width, args->tile_width), MAX (256, 8 * window->ry),
        1);
    args->pitch = args->tile_width + 2 * window->rx + 1;
    clf_pass_launch_workers (pass, require (pass->job), args, args->width,
        CLF_COLUMNS_ROWS (window->ry));
  }
  return TRUE;
}

const ClfAlgorithm clf_column_histograms = { .launch = launch,
  .require = require };

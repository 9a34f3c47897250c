/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the extremes of any window on a CPU, as it streams through the rows. */

#include "filters/rank/algorithms/algorithms.h"

/* Whole rows are much the fastest to read and write. So a tile is as wide as it
 * can be while its rows in use take this much of a core's cache. */
#define CACHE_BYTES (512 << 10)

static const ClfSourceKind kind = { "rank/cpu/minmax.cl", sizeof (ClfRankArgs),
  NULL };

static const ClfProgram *
require (const ClfJob *job)
{
  const ClfSource source = clf_job_source (job, &kind);

  return clf_stream_require (job->stream, &source);
}

static gboolean
launch (const ClfPass *pass)
{
  const guint bytes = clf_sample_bytes (&pass->job->format);
  const guint vector = CLF_VECTOR_BYTES / bytes;
  ClfRankArgs args = clf_pass_bind (pass);
  const guint halo = args.window.rx * args.step;
  const guint rows = CLF_MINMAX_ROWS (args.window.ry);
  const guint widest_bytes = CLAMP (CACHE_BYTES / rows, 2048, 16384);

  args.tile_width = (cl_int) clf_even_part (args.row_samples,
      MAX (widest_bytes / bytes, 4 * halo), vector);
  args.tile_height = clf_pass_tile_height (pass,
      clf_div_up (args.row_samples, args.tile_width),
      MAX (64, 16 * args.window.ry), 1);
  args.pitch = (cl_int) clf_round_up (args.tile_width + 2 * halo + 2 * vector,
      2 * (gsize) vector);
  clf_pass_launch_workers (pass, require (pass->job), &args, args.row_samples,
      rows);
  return TRUE;
}

const ClfAlgorithm clf_streamed_rows = { .launch = launch, .require = require };

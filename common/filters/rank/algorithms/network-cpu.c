/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a small window on a CPU, with a selection network on
 * vectors. */

#include "filters/rank/algorithms/algorithms.h"
#include "filters/rank/network/source.h"

/* Long rows suit the prefetcher, so a tile is as wide as most frames. */
#define TILE_BYTES 16384
#define TILE_HEIGHT 64

static const ClfSourceKind kind = { "rank/cpu/network.cl", sizeof (ClfRankArgs),
  clf_network_generate };

static gboolean
launch (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  const guint step = pass->args.step;
  const guint bytes = clf_sample_bytes (&pass->job->format);
  const guint vector = CLF_VECTOR_BYTES / bytes;
  const guint item_height = clf_pass_rank_varies (pass) ? 4 : 8;
  const guint pitch = clf_round_up (vector + 2 * window->rx * step, vector);
  ClfSource source = clf_job_source (pass->job, &kind);

  clf_source_define (&source, "HOLES", pass->holes);
  clf_source_define (&source, "REVERSED", !pass->holes && pass->args.pick);
  clf_source_define (&source, "FINISH", pass->args.finish);
  clf_source_define (&source, "ALL_LANES", clf_pass_count_lanes (pass) == step);
  clf_source_define (&source, "STEP", step);
  clf_source_define (&source, "RX", window->rx);
  clf_source_define (&source, "RY", window->ry);
  clf_source_define (&source, "PATCH_PITCH", pitch);
  clf_network_define (&source, pass, item_height, item_height);

  const ClfProgram *program = clf_stream_prefer (pass->job->stream, &source);
  if (!program)
    return FALSE;

  ClfRankArgs args = clf_pass_bind (pass);
  args.tile_width =
      (cl_int) clf_even_part (args.row_samples, TILE_BYTES / bytes, vector);
  args.tile_height = clf_pass_tile_height (pass,
      clf_div_up (args.row_samples, args.tile_width), TILE_HEIGHT, item_height);
  args.pitch = (cl_int) pitch;
  clf_pass_launch_workers (pass, program, &args, args.row_samples,
      item_height + 2 * window->ry);
  return TRUE;
}

const ClfAlgorithm clf_cpu_network = { .launch = launch, .specialised = TRUE };

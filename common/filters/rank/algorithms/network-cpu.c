/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a small window on a CPU, with a selection network on
 * vectors. */

#include "filters/rank/algorithms/algorithms.h"
#include "filters/rank/network/source.h"

#define TILE_BYTES 1024
#define TILE_HEIGHT 64

/* Windows up to this area cost so little that copying their rows would show. */
#define MAX_DIRECT_AREA 25
#define DIRECT_TILE_BYTES 4096

static const ClfSourceKind kind = { "rank/cpu/network.cl", sizeof (ClfRankArgs),
  clf_network_generate };

/* The network can work on the frame itself if each sample is its own key, and
 * each result is stored as it is. */
static gboolean
is_direct (const ClfPass *pass)
{
  return clf_window_area (&pass->args.window) <= MAX_DIRECT_AREA &&
      pass->args.finish == CLF_FINISH_NONE && !pass->holes &&
      !pass->job->format.swapped &&
      clf_pass_count_lanes (pass) == (guint) pass->args.step;
}

static gboolean
launch (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  const guint bytes = clf_sample_bytes (&pass->job->format);
  const guint vector = CLF_VECTOR_BYTES / bytes;
  const gboolean direct = is_direct (pass);
  const guint item_height =
      clf_window_area (window) <= 9 || clf_pass_rank_varies (pass) ? 4 : 8;
  const guint widest = (direct ? DIRECT_TILE_BYTES : TILE_BYTES) / bytes;
  const guint halo = CLF_NETWORK_HALO (window->rx * pass->args.step, vector);
  const guint pitch = widest + 2 * halo + 2 * vector;
  ClfSource source = clf_job_source (pass->job, &kind);

  clf_source_define (&source, "DIRECT", direct);
  clf_source_define (&source, "REVERSED", direct && pass->args.pick);
  clf_source_define (&source, "STEP", pass->args.step);
  clf_source_define (&source, "RX", window->rx);
  clf_source_define (&source, "RY", window->ry);
  clf_source_define (&source, "PITCH", pitch);
  clf_network_define (&source, pass, item_height, item_height);

  const ClfProgram *program = clf_stream_prefer (pass->job->stream, &source);
  if (!program)
    return FALSE;

  ClfRankArgs args = clf_pass_bind (pass);
  args.tile_width = (cl_int) clf_even_part (args.row_samples, widest, vector);
  args.tile_height = clf_pass_tile_height (pass,
      clf_div_up (args.row_samples, args.tile_width), TILE_HEIGHT, item_height);
  args.pitch = (cl_int) pitch;
  clf_pass_launch_workers (pass, program, &args, args.row_samples,
      CLF_NETWORK_ROWS (item_height, args.tile_height, window->ry));
  return TRUE;
}

const ClfAlgorithm clf_cpu_network = { .launch = launch, .specialised = TRUE };

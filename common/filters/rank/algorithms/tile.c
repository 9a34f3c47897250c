/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/algorithms/tile.h"

/* Kernels and drivers keep this much local memory for themselves. */
#define RESERVED_LOCAL_BYTES 64

gboolean
clf_tile_fits (const ClfTile *tile, const ClfPass *pass)
{
  const ClfCapabilities *capabilities = &pass->job->stream->capabilities;
  const guint rx = pass->args.window.rx;
  const guint ry = pass->args.window.ry;
  const guint size = CLF_TILE_SIZE (tile->width, tile->height, rx, ry);
  const gsize bytes = sizeof (cl_uint) * size * clf_pass_count_lanes (pass);

  /* Each column of chunks needs a work-item to load it. */
  return bytes + RESERVED_LOCAL_BYTES <= capabilities->local_bytes &&
      tile->group <= capabilities->group_size &&
      MAX (tile->width / 4, 2 * CLF_HALO_CHUNKS (rx)) <= tile->group;
}

/* Returns the size of the widest load that every chunk is aligned for. */
static guint
access_bytes (const ClfPass *pass)
{
  const ClfJob *job = pass->job;
  const ClfImage *images[] = { &job->src, &pass->src, &pass->dst,
    &pass->other };
  guint bits = 16 | 4 * pass->args.step * clf_sample_bytes (&job->format);

  for (guint i = 0; i < G_N_ELEMENTS (images); i++) {
    const ClfRows rows = clf_cluster_rows (job, images[i], pass->plane);
    bits |= rows.offset | (guint) rows.stride;
  }
  return bits % 4 ? 1 : bits & -bits;
}

ClfSource
clf_tile_source (const ClfTile *tile, const ClfPass *pass,
    const ClfSourceKind *kind)
{
  const ClfRankArgs *args = &pass->args;
  ClfSource source = clf_job_source (pass->job, kind);

  clf_source_define (&source, "PAIRED", clf_job_is_paired (pass->job));
  clf_source_define (&source, "PTX", pass->job->stream->capabilities.ptx);
  clf_source_define (&source, "STEP", args->step);
  clf_source_define (&source, "LANE_MASK", args->lane_mask);
  clf_source_define (&source, "ACCESS_BYTES", access_bytes (pass));
  clf_source_define (&source, "RAGGED",
      args->row_samples % (4 * args->step) != 0);
  clf_source_define (&source, "HOLES", pass->holes);
  clf_source_define (&source, "FINISH", args->finish);
  clf_source_define (&source, "PICK", args->pick);
  clf_source_define (&source, "RX", args->window.rx);
  clf_source_define (&source, "RY", args->window.ry);
  clf_source_define (&source, "TILE_WIDTH", tile->width);
  clf_source_define (&source, "TILE_HEIGHT", tile->height);
  clf_source_define (&source, "GROUP", tile->group);
  return source;
}

void
clf_tile_launch (const ClfTile *tile, const ClfPass *pass,
    const ClfProgram *program)
{
  const ClfRankArgs args = clf_pass_bind (pass);

  clf_stream_launch (pass->job->stream, program, "filter",
      CLF_BUFFERS (pass->src.mem, pass->dst.mem, pass->job->src.mem,
          pass->other.mem),
      &args,
      CLF_GROUPS (clf_div_up (args.width, tile->width),
          clf_div_up (args.height,
              (gsize) tile->height << clf_job_is_paired (pass->job)),
          1));
}

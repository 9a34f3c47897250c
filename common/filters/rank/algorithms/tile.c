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

ClfSource
clf_packed_source (const ClfJob *job, const ClfSourceKind *kind)
{
  const gboolean paired = clf_job_is_paired (job);
  const guint sm = paired ? job->stream->capabilities.sm : 0;
  ClfSource source = clf_job_source (job, kind);

  clf_source_define (&source, "PAIRED", paired);
  clf_source_define (&source, "U16X2", sm >= CLF_SM_INTEGER_PAIRS);
  clf_source_define (&source, "F16X2",
      sm >= CLF_SM_HALF_PAIRS && job->format.depth <= CLF_HALF_KEY_DEPTH);
  return source;
}

/* Defines the parameters that depend on how the pass's planes lie in memory. */
static void
define_layout (ClfSource *source, const ClfPass *pass)
{
  const ClfJob *job = pass->job;
  const cl_int step = pass->args.step;
  guint address_bits = 16 | 4 * step * clf_sample_bytes (&job->format);
  gboolean ragged = FALSE;
  gboolean zips = FALSE;

  for (guint i = 0; i <= pass->n_joined; i++) {
    const ClfPass part = clf_pass_part (pass, i);
    const ClfImage *images[] = { &job->src, &part.src, &part.dst, &part.other };

    for (guint j = 0; j < G_N_ELEMENTS (images); j++) {
      const ClfRows rows = clf_cluster_rows (job, images[j], part.plane);
      address_bits |= rows.offset | (guint) rows.stride;
    }
    ragged |= part.args.row_samples % (4 * part.args.step) != 0;
    zips |= part.args.step != step;
  }
  clf_source_define (source, "PLANES", 1 + pass->n_joined);
  clf_source_define (source, "ZIPS", zips);
  clf_source_define (source, "STEP", step);
  clf_source_define (source, "LANE_MASK", pass->args.lane_mask);
  clf_source_define (source, "ACCESS_BYTES", address_bits & -address_bits);
  clf_source_define (source, "RAGGED", ragged);
}

ClfSource
clf_tile_source (const ClfTile *tile, const ClfPass *pass,
    const ClfSourceKind *kind)
{
  const ClfRankArgs *args = &pass->args;
  ClfSource source = clf_packed_source (pass->job, kind);

  define_layout (&source, pass);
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
  const gsize groups_x = clf_div_up (pass->args.width, tile->width);
  ClfTileArgs args = { 0 };
  cl_uint n_tiles = 0;

  for (guint i = 0; i <= pass->n_joined; i++) {
    const ClfPass part = clf_pass_part (pass, i);
    const ClfRankArgs a = clf_pass_bind (&part);
    const gboolean pairs_rows = clf_job_is_paired (pass->job) &&
        a.step == pass->args.step;
    const cl_uint tiles_x = clf_div_up (a.width, tile->width);

    if (i == 0)
      args.first = a;
    else
      args.later[i - 1] = (ClfTilePlane){ a.src, a.dst, a.original, a.other,
        a.width, a.height, a.step, a.row_samples, a.window.border_sample,
        n_tiles, tiles_x };
    n_tiles += tiles_x *
        clf_div_up (a.height, (gsize) tile->height << pairs_rows);
  }
  clf_stream_launch (pass->job->stream, program, "filter",
      CLF_BUFFERS (pass->src.mem, pass->dst.mem, pass->job->src.mem,
          pass->other.mem),
      &args, CLF_GROUPS (groups_x, clf_div_up (n_tiles, groups_x), 1));
}

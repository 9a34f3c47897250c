/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/minmax-cover.h"

static const ClfSourceKind kind = { "rank/gpu/minmax_cover.cl",
  sizeof (ClfOrderArgs), NULL };

const ClfProgram *
clf_bricks_require (const ClfJob *job)
{
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "PAIRED", clf_job_is_paired (job));
  clf_source_define (&source, "PTX", job->stream->capabilities.ptx);
  clf_source_define (&source, "GROUP", job->stream->capabilities.group_size);
  clf_source_define (&source, "MAX_RADIUS", CLF_MAX_MINMAX_RADIUS);
  return clf_stream_require (job->stream, &source);
}

ClfWindowArgs
clf_bricks_choose (const ClfWindowArgs *window)
{
  ClfWindowArgs brick = *window;

  brick.shape = CLF_SHAPE_BOX;
  brick.rx = brick.ry = 0;
  if (window->rx == 0 || window->ry == 0)
    return brick;
  while (clf_window_has (window, brick.rx + 1, window->ry))
    brick.rx++;
  /* A box is a stack of its rows. */
  while (window->shape != CLF_SHAPE_BOX &&
      clf_window_has (window, window->rx, brick.ry + 1))
    brick.ry++;
  return brick;
}

void
clf_bricks_launch (const ClfPass *pass, const ClfWindowArgs *brick)
{
  const ClfJob *job = pass->job;
  const ClfProgram *kernels = clf_bricks_require (job);
  const guint group = job->stream->capabilities.group_size;
  const guint items_x = MIN (group, 32);
  const gboolean paired = clf_job_is_paired (job);
  ClfOrderArgs lanes[CLF_MAX_PLANES];

  for (guint i = 0, count = clf_pass_bind_lanes (pass, lanes); i < count; i++) {
    ClfOrderArgs *args = &lanes[i];
    const gsize width =
        clf_round_up (args->width, (gsize) items_x * CLF_COVER_COLUMNS);

    args->brick_rx = brick->rx;
    args->brick_ry = brick->ry;
    args->pitch = (cl_int) clf_round_up (width +
            2 * (gsize) (args->window.rx - brick->rx),
        32);
    args->tile_height =
        (cl_int) clf_round_up (clf_div_up (args->height, 1 + paired),
            CLF_COVER_ROWS);

    const gsize rows =
        clf_round_up (args->tile_height + 2 * (args->window.ry - brick->ry),
            CLF_PAD_ROWS);
    cl_mem padded = clf_stream_scratch (job->stream,
        &clf_rank_state (pass->job)->work,
        rows * args->pitch *
            (paired ? sizeof (cl_uint) : clf_sample_bytes (&job->format)));
    clf_stream_launch (job->stream, kernels, "pad",
        CLF_BUFFERS (pass->src.mem, padded), args,
        CLF_GROUPS (clf_div_up (args->pitch, group), rows / CLF_PAD_ROWS, 1));
    clf_stream_launch (job->stream, kernels, "cover",
        CLF_BUFFERS (padded, pass->dst.mem, job->src.mem, pass->other.mem),
        args,
        CLF_GROUPS (width / items_x / CLF_COVER_COLUMNS,
            clf_div_up (args->tile_height / CLF_COVER_ROWS, group / items_x),
            1));
  }
}

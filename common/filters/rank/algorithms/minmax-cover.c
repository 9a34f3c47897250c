/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds an extreme of any window on a GPU, from those of small boxes that cover
 * it. */

#include "filters/rank/algorithms/algorithms.h"
#include "filters/rank/algorithms/tile.h"

static const ClfSourceKind kind = { "rank/gpu/minmax_cover.cl",
  sizeof (ClfRankArgs), NULL };

static const ClfProgram *
require (const ClfJob *job)
{
  ClfSource source = clf_packed_source (job, &kind);

  clf_source_define (&source, "GROUP", job->stream->capabilities.group_size);
  clf_source_define (&source, "MAX_RADIUS", CLF_MAX_MINMAX_RADIUS);
  return clf_stream_require (job->stream, &source);
}

/* Returns the largest box that is no wider than the window's top row, and no
 * taller than its outer column. A window that is itself a box is covered with
 * its rows, and a single row or column with single samples. */
static ClfWindowArgs
choose_box (const ClfWindowArgs *window)
{
  ClfWindowArgs box = *window;

  box.shape = CLF_SHAPE_BOX;
  box.rx = box.ry = 0;
  if (window->rx == 0 || window->ry == 0)
    return box;
  while (clf_window_has (window, box.rx + 1, window->ry))
    box.rx++;
  while (window->shape != CLF_SHAPE_BOX &&
      clf_window_has (window, window->rx, box.ry + 1))
    box.ry++;
  return box;
}

/* The pass's source holds the extremes of `box`. It is padded into scratch
 * memory first, so it may also be the destination. */
static void
cover_lane (const ClfPass *pass, ClfRankArgs *args, const ClfWindowArgs *box)
{
  const ClfJob *job = pass->job;
  const ClfProgram *program = require (job);
  const guint group = job->stream->capabilities.group_size;
  const guint group_width = CLF_COVER_ITEMS_X (group) * CLF_COVER_COLUMNS;
  const guint group_rows = group / CLF_COVER_ITEMS_X (group) * CLF_COVER_ROWS;
  const gboolean paired = clf_job_is_paired (job);
  const gsize width = clf_round_up (args->width, group_width);
  const gsize margin_x = args->window.rx - box->rx;
  const gsize margin_y = args->window.ry - box->ry;

  args->box_rx = box->rx;
  args->box_ry = box->ry;
  args->pitch = (cl_int) clf_round_up (width + 2 * margin_x, 32);
  args->tile_height =
      (cl_int) clf_round_up (clf_div_up (args->height, 1 + paired),
          CLF_COVER_ROWS);

  const gsize rows =
      clf_round_up (args->tile_height + 2 * margin_y, CLF_PAD_ROWS);
  cl_mem padded = clf_pass_scratch (pass,
      rows * args->pitch *
          (paired ? sizeof (cl_uint) : clf_sample_bytes (&job->format)));
  clf_stream_launch (job->stream, program, "pad",
      CLF_BUFFERS (pass->src.mem, padded), args,
      CLF_GROUPS (clf_div_up (args->pitch, group), rows / CLF_PAD_ROWS, 1));
  clf_pass_launch_bands (pass, program, "cover",
      CLF_BUFFERS (padded, pass->dst.mem, job->src.mem, pass->other.mem), args,
      CLF_GROUPS (width / group_width,
          clf_div_up (args->tile_height, group_rows), 1),
      group_rows, 4 * (margin_x + margin_y + 1));
}

/* `for_boxes` finds the extremes of the boxes. */
static gboolean
cover (const ClfPass *pass, const ClfAlgorithm *for_boxes)
{
  static const ClfStateKind boxes_kind = { sizeof (ClfScratch) };
  ClfPass first = *pass;
  ClfPass second = *pass;
  ClfRankArgs lanes[CLF_MAX_PLANES];

  first.args.window = choose_box (&pass->args.window);
  if (clf_window_area (&first.args.window) > 1) {
    first.dst = second.src = clf_job_scratch_image (pass->job,
        clf_stream_state (pass->job->stream, &boxes_kind));
    first.args.finish = CLF_FINISH_NONE;
    if (!for_boxes->launch (&first))
      return FALSE;
  }

  const guint count = clf_pass_bind_lanes (&second, lanes);
  for (guint i = 0; i < count; i++)
    cover_lane (&second, &lanes[i], &first.args.window);
  return TRUE;
}

static gboolean
launch_separable (const ClfPass *pass)
{
  return cover (pass, &clf_separable);
}

static gboolean
launch_general (const ClfPass *pass)
{
  return cover (pass, &clf_general_cover);
}

const ClfAlgorithm clf_separable_cover = { .launch = launch_separable,
  .specialised = TRUE };
const ClfAlgorithm clf_general_cover = { .launch = launch_general,
  .require = require };

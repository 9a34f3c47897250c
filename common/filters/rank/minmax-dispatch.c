/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/minmax-dispatch.h"

#include "filters/rank/minmax-separable.h"
#include "filters/rank/minmax-cover.h"
#include "filters/rank/network/launch.h"

/* Boxes this small go to a network, as do all windows this small on a CPU. */
#define MAX_NETWORK_BOX_AREA 25

static const ClfSourceKind cpu_kind = { "rank/cpu/minmax.cl",
  sizeof (ClfOrderArgs), NULL };

static void
stream_rows (const ClfPass *pass, const ClfProgram *kernels)
{
  const guint *override = pass->job->stream->capabilities.tile_override;
  const guint bytes = clf_sample_bytes (&pass->job->format);
  const guint vector = CLF_VECTOR_BYTES / bytes;
  ClfOrderArgs args = clf_pass_bind (pass);
  const guint halo = args.window.rx * args.step;
  const guint widest = override[0]                                ? override[1]
      : args.window.shape == CLF_SHAPE_BOX && args.window.ry < 32 ? 4096
                                                                  : 2048;

  args.tile_width = (cl_int) clf_even_part (args.row_samples,
      MAX (widest / bytes, 4 * halo), vector);
  args.tile_height = (cl_int) clf_even_part (args.height,
      override[0] ? override[2] : (guint) MAX (64, 16 * args.window.ry), 1);
  args.pitch = (cl_int) clf_round_up (args.tile_width + 2 * halo + 2 * vector,
      2 * (gsize) vector);
  clf_pass_launch_workers (pass, kernels, &args, args.row_samples,
      (gsize) (CLF_WORK_ROWS + 2 * args.window.ry + 1) * args.pitch * bytes);
}

static void
launch_on_cpu (const ClfPass *pass)
{
  ClfSource source = clf_job_source (pass->job, &cpu_kind);

  clf_source_define (&source, "VECTOR_KEYS", 1);
  const ClfProgram *general = clf_stream_require (pass->job->stream, &source);
  if (pass->args.pick == CLF_PICK_BOTH ||
      clf_window_area (&pass->args.window) > MAX_NETWORK_BOX_AREA ||
      !clf_select_by_network (pass))
    stream_rows (pass, general);
}

/* Without `specialised` it asks for no kernels that have to be built. */
static void
cover_with_bricks (const ClfPass *pass, gboolean specialised)
{
  ClfPass first = *pass;
  ClfPass second = *pass;

  first.args.window = clf_bricks_choose (&pass->args.window);
  if (clf_window_area (&first.args.window) > 1) {
    first.dst = second.src = clf_job_scratch_image (pass->job,
        &clf_rank_state (pass->job)->between[1]);
    first.args.finish = CLF_FINISH_NONE;
    if (!specialised || !clf_boxes_launch (&first))
      cover_with_bricks (&first, FALSE);
  }
  clf_bricks_launch (&second, &first.args.window);
}

static void
launch_one_extreme (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  const gboolean network = clf_select_suits (pass) &&
      (window->shape != CLF_SHAPE_BOX ||
          clf_window_area (window) <= MAX_NETWORK_BOX_AREA);

  if (!network && window->shape == CLF_SHAPE_DISK)
    cover_with_bricks (pass, TRUE);
  else if (!(network ? clf_select_by_network (pass) : clf_boxes_launch (pass)))
    cover_with_bricks (pass, FALSE);
}

static void
launch_on_gpu (const ClfPass *pass)
{
  /* So that no later frame has to wait for them. */
  clf_bricks_require (pass->job);

  if (pass->args.pick != CLF_PICK_BOTH) {
    launch_one_extreme (pass);
  } else if (pass->args.window.shape != CLF_SHAPE_BOX ||
      !clf_boxes_launch (pass)) {
    ClfPass low = *pass;
    ClfPass high = *pass;

    if (pass->other.mem == pass->dst.mem)
      high.other =
          clf_job_scratch_image (pass->job, &clf_rank_state (pass->job)->held);
    low.dst = high.other;
    low.args.pick = CLF_PICK_LOW;
    low.args.finish = pass->holes ? CLF_FINISH_HOLES : CLF_FINISH_NONE;
    high.args.pick = CLF_PICK_HIGH;
    launch_one_extreme (&low);
    launch_one_extreme (&high);
  }
}

void
clf_extreme_launch (const ClfPass *pass)
{
  if (pass->job->stream->capabilities.cpu_shape)
    launch_on_cpu (pass);
  else
    launch_on_gpu (pass);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/refine/refine.h"

#include <math.h>

#include "filters/pass/pass.h"
#include "refine/args.h"

#define GPU_GROUP 128

static const ClfSourceKind sparse_kind = { "refine/sparse.cl",
  sizeof (ClfSparseArgs), NULL };
static const ClfSourceKind isolated_kind = { "refine/isolated.cl",
  sizeof (ClfIsolatedArgs), NULL };
static const ClfSourceKind snap_kind = { "refine/snap.cl", sizeof (ClfSnapArgs),
  NULL };

gboolean
clf_may_be_depth (const ClfFormat *format, const ClfPlane *planes,
    guint n_planes)
{
  for (guint i = 0; i < n_planes; i++) {
    if (planes[i].role == CLF_ROLE_GRAY)
      return TRUE;
  }
  return format->type == CLF_SAMPLE_F32;
}

static gboolean
has_kernel_for_aligned_rows (const ClfJob *job)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;

  return capabilities->many_registers && !capabilities->cpu_shape;
}

static const ClfProgram *
require_program (const ClfJob *job, const ClfSourceKind *kind)
{
  ClfSource source = clf_job_source (job, kind);

  clf_source_define (&source, "GROUP", clf_job_group_size (job, GPU_GROUP));
  if (kind == &isolated_kind)
    clf_source_define (&source, "ALIGNED_ROWS",
        has_kernel_for_aligned_rows (job));
  return clf_stream_require (job->stream, &source);
}

/* Returns the work-groups along a row; see FOR_ITEMS in refine/runs.cl. */
static gsize
groups_across (const ClfJob *job, guint samples, guint unit)
{
  return job->stream->capabilities.cpu_shape
      ? 1
      : clf_div_up (samples,
            (gsize) unit * clf_job_group_size (job, GPU_GROUP));
}

static guint
init_passes (ClfPass *passes, const ClfJob *job, const ClfWindow *window)
{
  return clf_passes_init (passes, job, window,
      clf_job_filtered_planes (job, window));
}

/* Returns the holes that `min-valid` makes. Cameras mark holes with 0, so that
 * is the first choice. */
static cl_uint
new_hole (const ClfJob *job, const ClfRankArgs *args)
{
  const gboolean is_float = job->format.type == CLF_SAMPLE_F32;
  const cl_uint zero_ordinal = is_float ? 1U << 31 : 0;

  if (zero_ordinal < args->valid_min || zero_ordinal > args->valid_max)
    return 0;
  return is_float ? clf_sample_bits (&job->format, NAN) : args->white;
}

static void
overrule_pass (const ClfPass *pass, const ClfProgram *program,
    const ClfWindow *window, gboolean keeps_valid)
{
  const ClfJob *job = pass->job;
  const ClfWindowArgs *reach = &pass->args.window;
  const guint width = pass->args.width;
  const guint size = clf_window_size (reach);
  /* Reading the bits from any place on takes a word more. */
  const gsize pitch = clf_div_up (width, 32) +
      2 * (gsize) CLF_MASK_MARGIN (reach->rx) + 1;
  const gsize rows = pass->args.height + 2 * (gsize) reach->ry;
  cl_mem mask = clf_pass_scratch (pass, rows * pitch * sizeof (cl_uint));
  ClfRankArgs lanes[CLF_MAX_PLANES];
  const guint n_lanes = clf_pass_bind_lanes (pass, lanes);

  for (guint i = 0; i < n_lanes; i++) {
    /* A share such as 0.28 of 25 must not be rounded up to one sample more. */
    ClfSparseArgs args = { lanes[i],
      .least_valid =
          pass->holes ? (cl_uint) ceil (window->min_valid * size - 1e-7) : 0,
      .hole = new_hole (job, &pass->args), .holes_only = window->holes_only,
      .restores_valid = window->holes_only && !keeps_valid };

    args.pass.window_size = size;
    args.pass.pitch = (cl_int) pitch;
    clf_stream_launch (job->stream, program, "mark_valid",
        CLF_BUFFERS (job->src.mem, mask), &args,
        CLF_GROUPS (groups_across (job, pitch, 1), rows, 1));
    clf_pass_launch_bands (pass, program, "overrule",
        CLF_BUFFERS (job->src.mem, pass->dst.mem, mask), &args.pass,
        CLF_GROUPS (groups_across (job, width, 32), args.pass.height, 1), 1,
        4 * reach->ry + 2);
  }
}

void
clf_refine (const ClfJob *job, const ClfWindow *window, gboolean keeps_valid,
    ClfRunFunc filter, gconstpointer params)
{
  const gboolean may_have_holes =
      clf_may_be_depth (&job->format, job->src.planes, job->n_planes);
  const ClfProgram *program =
      may_have_holes ? require_program (job, &sparse_kind) : NULL;

  if (window->holes_only && !may_have_holes) {
    clf_copy_planes (job, &job->dst, ~0U);
    if (job->second_dst.mem)
      clf_copy_planes (job, &job->second_dst, ~0U);
    return;
  }
  filter (job, params);
  if (!may_have_holes ||
      (window->min_valid == 0 && (keeps_valid || !window->holes_only)))
    return;

  ClfPass passes[CLF_MAX_PLANES];
  const guint count = init_passes (passes, job, window);
  for (ClfPass *pass = passes; pass < passes + count; pass++) {
    pass->follows = TRUE;
    overrule_pass (pass, program, window, keeps_valid);
    pass->dst = job->second_dst;
    if (pass->dst.mem)
      overrule_pass (pass, program, window, keeps_valid);
  }
}

static void
locate_adjacent_pixels (ClfIsolatedArgs *args, const ClfPass *pass)
{
  const ClfJob *job = pass->job;
  const gboolean is_mosaic = clf_job_is_mosaic (job);
  /* A mosaic's planes 0 and 1 are its even rows, and 2 and 3 its odd ones. */
  const guint adjacent = is_mosaic ? pass->plane ^ 2 : pass->plane;

  args->adjacent_result = clf_cluster_rows (job, &pass->src, adjacent);
  args->adjacent_original = clf_cluster_rows (job, &job->src, adjacent);
  args->adjacent_height = (cl_int) job->src.planes[adjacent].height;
  args->above = adjacent < pass->plane ? 0 : -1;
  args->below = adjacent > pass->plane ? 0 : 1;
  args->whole_row = is_mosaic ? (cl_int) pass->cluster.samples
                              : args->pass.row_samples;
  args->beside = is_mosaic ? 1 : args->pass.step;
}

static gboolean
has_aligned_rows (const ClfJob *job, const ClfRankArgs *args)
{
  const guint bytes = clf_sample_bytes (&job->format);
  const guint places = args->original.offset | args->original.stride |
      args->src.offset | args->src.stride | args->dst.offset | args->dst.stride;

  return args->step == 1 && args->row_samples % CLF_REFINE_RUN (FALSE) == 0 &&
      places % CLF_GPU_RUN_ALIGNMENT (bytes) == 0;
}

void
clf_isolate (const ClfJob *job, const ClfMedianParams *params,
    ClfRunFunc filter)
{
  static const ClfStateKind result_kind = { sizeof (ClfScratch) };
  const ClfProgram *program = require_program (job, &isolated_kind);

  if (!params->isolated || params->window.holes_only) {
    filter (job, params);
    return;
  }

  ClfJob plain = *job;
  plain.dst =
      clf_job_scratch_image (job, clf_stream_state (job->stream, &result_kind));
  filter (&plain, params);

  ClfPass passes[CLF_MAX_PLANES];
  const guint count = init_passes (passes, job, &params->window);
  for (ClfPass *pass = passes; pass < passes + count; pass++) {
    pass->src = plain.dst;

    ClfIsolatedArgs args = { clf_pass_bind (pass),
      (cl_float) params->threshold };
    locate_adjacent_pixels (&args, pass);

    const gboolean is_aligned = has_kernel_for_aligned_rows (job) &&
        has_aligned_rows (job, &args.pass);
    clf_stream_launch (job->stream, program,
        is_aligned ? "replace_in_aligned_rows" : "replace_isolated",
        CLF_BUFFERS (pass->src.mem, pass->dst.mem, job->src.mem), &args,
        CLF_GROUPS (groups_across (job, args.pass.row_samples,
                        is_aligned ? CLF_REFINE_RUN (FALSE) : 1),
            clf_div_up (args.pass.height, CLF_ISOLATED_ROWS), 1));
  }
}

void
clf_snap (const ClfJob *job, const ClfMinmaxParams *params, ClfRunFunc filter)
{
  const ClfProgram *program =
      clf_may_be_depth (&job->format, job->src.planes, job->n_planes)
      ? require_program (job, &snap_kind)
      : NULL;

  if (params->mode != CLF_MINMAX_SNAP) {
    filter (job, params);
    return;
  }

  ClfPass passes[CLF_MAX_PLANES];
  const guint count = init_passes (passes, job, &params->window);
  for (const ClfPass *pass = passes; pass < passes + count; pass++) {
    ClfRankArgs lanes[CLF_MAX_PLANES];
    const guint n_lanes = clf_pass_bind_lanes (pass, lanes);

    for (guint i = 0; i < n_lanes; i++) {
      ClfSnapArgs args = { lanes[i], (cl_float) params->threshold };

      clf_pass_launch_bands (pass, program, "snap",
          CLF_BUFFERS (job->src.mem, job->dst.mem), &args.pass,
          CLF_GROUPS (groups_across (job, args.pass.width,
                          CLF_REFINE_RUN (FALSE)),
              args.pass.height, 1),
          1, 8 * (args.pass.window.rx + args.pass.window.ry));
    }
  }
}
